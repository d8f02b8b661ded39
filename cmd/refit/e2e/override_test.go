package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const frozenAndTooNew = `version: {minAge: 72h}, schedule: {freezes: [{from: "2020-01-01T00:00:00Z", until: "2099-01-01T00:00:00Z", reason: sale}]}`

// runInShell runs kubectl commands as a user's shell would.
func runInShell(t *testing.T, l *labtest.Lab, kubeconfig, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-e")
	cmd.Stdin = strings.NewReader(`kubectl() { "$KUBECTL" "$@"; }` + "\n" + script)
	cmd.Env = []string{"KUBECTL=" + l.Program("kubectl"), "KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// as returns a function that runs a command with a kubeconfig, requires the exit code, and returns all output.
func as(t *testing.T, kubeconfig string) func(code int, args ...string) string {
	return func(code int, args ...string) string {
		t.Helper()
		got := run(t, kubeconfig, "", args...)
		if got.code != code {
			t.Fatalf("refit %s: exit code %d, want %d\n%s%s", strings.Join(args, " "), got.code, code, got.stdout, got.stderr)
		}
		return got.stdout + got.stderr
	}
}

// createAsDocumented runs the docs' recipe for an action, with n2 as the node and ended as the override to end. It returns the new name.
func createAsDocumented(t *testing.T, l *labtest.Lab, action v1.Action, ended string) string {
	t.Helper()
	recipes := regexp.MustCompile(`(?s)kubectl create -f - <<'EOF'\n.*?action: (\w+).*?\nEOF\n`).FindAllStringSubmatch(readDoc(t, "docs/guides/steering.md"), -1)
	i := slices.IndexFunc(recipes, func(recipe []string) bool { return recipe[1] == string(action) })
	if i < 0 {
		t.Fatalf("the docs have no recipe for %s", action)
	}
	output := runInShell(t, l, l.Kubeconfig(), strings.NewReplacer("worker-1", "n2", "pause-x7k2p", ended).Replace(recipes[i][0]))
	return strings.TrimPrefix(strings.Fields(output)[0], "updateoverride.refit.dev/")
}

func waitForOverride(l *labtest.Lab, what string, matches func(v1.OverrideRecord) bool) {
	l.Wait(what, func() bool { return slices.ContainsFunc(l.Ledger().Overrides, matches) })
}

func TestOnCallStaffSteerWithoutEditingThePolicy(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{Labels: map[string]string{"pool": "workers"}})})
	l.ApplyPolicy("workers", "{canary: {requireApproval: true, soak: 0s}, "+frozenAndTooNew+"}")
	l.Kubectl("create", "clusterrolebinding", "on-call-alice", "--clusterrole=refit-on-call", "--serviceaccount=default:alice")
	kubeconfig := account(t, l.ControlPlane, "alice", "[]")
	alice, admin := as(t, kubeconfig), as(t, l.Kubeconfig())
	released := as(t, account(t, l.ControlPlane, "released", `[{apiGroups: [refit.dev], resources: [updatepolicies, nodeupdates], verbs: [get, list, patch]},
  {apiGroups: [refit.dev], resources: [updateledgers], verbs: [get]},
  {apiGroups: ["", apps, policy], resources: [nodes, pods, persistentvolumes, poddisruptionbudgets, deployments], verbs: [list]}]`))
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonTooNew)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonTooNew)

	expectMentions(t, alice(1, "reboot", "-l", "pool=none"), "no node matches")
	expectMentions(t, alice(2, "reboot", "n1", "--wait", "--timeout=100ms"), "Stopped waiting", "Node n1 is Waiting")
	expectMentions(t, alice(0, "reboot", "-l", "pool=workers", "--ignore-schedule", "--wait", "--timeout=2m"),
		"the reboot of n1, n2 will not install "+lab.NewVersion, "refit expedite workers", "n1 has rebooted", "n2 has rebooted")
	if l.ExpectReboots("n1", "n2"); l.Node("n1").Spec.Unschedulable || l.Node("n2").Spec.Unschedulable {
		t.Error("--wait returned before the nodes were back in service")
	}

	// The commands agree with each other before the scheduler has seen any of it.
	l.Service(lab.Scheduler).Freeze()
	const reason = `it's "$HOME" EOF $(false) \n: #` + " `false`"
	runInShell(t, l, kubeconfig, run(t, kubeconfig, "", "pause", "--reason", reason, "--dry-run").stdout)
	if got := l.Kubectl("get", "updateoverrides", "-o", "jsonpath={.items[*].spec.by} {.items[*].spec.reason}"); got != "system:serviceaccount:default:alice "+reason {
		t.Errorf("the dry run's override has %q", got)
	}
	expectMentions(t, alice(0, "pause"), "already paused")
	expectMentions(t, admin(0, "pause", "--for=1h", "--reason=failover"), "Added a pause of your own")
	expectMentions(t, alice(2, "resume"), "Ended your pause", `"failover"`)
	expectMentions(t, alice(2, "resume"), "--everyone")
	l.Service(lab.Scheduler).Thaw()
	waitForOverride(l, "the other pause", func(o v1.OverrideRecord) bool { return o.Reason == "failover" })
	expectMentions(t, released(2, "resume"), "You cannot end that pause")
	expectMentions(t, released(0, "pause"), "Paused policy workers.", "A sync from Git can undo this")
	expectMentions(t, alice(2, "resume", "--everyone"), "you may not edit policies")
	admin(0, "resume")

	// The lab's cache may not have that resume yet.
	storedGeneration := func() string {
		return l.Kubectl("get", "updatepolicy", "workers", "-o", "jsonpath={.metadata.generation}")
	}
	generation := storedGeneration()
	alice(0, "hold", "n2")
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonTooNew)
	expectMentions(t, admin(0, "expedite", "--for=6h", "--reason=CVE", "--dry-run"), "about 1 of 2 nodes start in that time", "action: Expedite")
	expectMentions(t, alice(0, "expedite", "--for=6h", "--reason=CVE"), "It installs "+lab.NewVersion+" on 2 nodes", `("sale")`, "minimum age of 72h", "held nodes", "the rollout takes about")
	l.WaitUntilUpdated("n1")
	expectMentions(t, released(2, "plan"), "Expedited by system:serviceaccount:default:alice", "Held")
	alice(0, "release", "n2")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonAwaitingApproval)
	alice(0, "approve")
	waitUntilAllRun(l, lab.NewVersion)
	alice(0, "expedite", "--cancel")

	expectMentions(t, alice(0, "rollback"), "waits for the schedule", "--now", "refit approve workers", "{pin: "+lab.OldVersion)
	expectMentions(t, alice(0, "rollback", "--now"), "replaces the earlier rollback", "starts now")
	l.WaitForPolicy("workers", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonAwaitingApproval)
	alice(0, "approve")
	waitUntilAllRun(l, lab.OldVersion)
	alice(0, "rollback", "--cancel")
	l.Wait("every override to end", func() bool { return l.Kubectl("get", "updateoverrides", "-o", "name") == "" })
	if got := storedGeneration(); got != generation {
		t.Errorf("the policy's generation went from %s to %s", generation, got)
	}
}

func TestOverridesWithKubectlAsDocumented(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.ApplyPolicy("workers", "{canary: {requireApproval: true, soak: 0s}, "+frozenAndTooNew+"}")
	create := func(action v1.Action, ended string) string { return createAsDocumented(t, l, action, ended) }
	pause, hold, expedite := create(v1.ActionPause, ""), create(v1.ActionHold, ""), create(v1.ActionExpedite, "")
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonPaused)
	create(v1.ActionEnd, pause)
	l.WaitUntilUpdated("n1")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHeld)
	create(v1.ActionEnd, hold)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonAwaitingApproval)
	create(v1.ActionApprove, "")
	waitUntilAllRun(l, lab.NewVersion)
	create(v1.ActionEnd, expedite)
	l.ApplyPolicy("workers", "{canary: {nodes: 0}, "+frozenAndTooNew+"}")
	resume := create(v1.ActionResume, "")
	waitForOverride(l, "the resume to be acted on", func(o v1.OverrideRecord) bool { return o.Name == resume && o.LiftBar && o.Ended != nil })
	create(v1.ActionRollback, "")
	waitUntilAllRun(l, lab.OldVersion)
}
