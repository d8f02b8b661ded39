package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
	refitclient "github.com/refit-operator/refit/pkg/generated/clientset/versioned/typed/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

const onCallUser = "system:serviceaccount:default:carol"

// onCall is a person who has the role refit-on-call and no other.
type onCall struct {
	t          *testing.T
	kubeconfig string
	api        refitclient.RefitV1Interface
}

func newOnCall(t *testing.T, l *labtest.Lab) onCall {
	kubeconfig := account(t, l.ControlPlane, "carol", "[]")
	l.Kubectl("create", "clusterrolebinding", "on-call-carol", "--clusterrole=refit-on-call", "--user="+onCallUser)
	l.Wait("the role to apply", func() bool { return run(t, kubeconfig, "", "status").code == 0 })
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	l.Must(err)
	config.QPS = -1
	return onCall{t, kubeconfig, versioned.NewForConfigOrDie(config).RefitV1()}
}

func (c onCall) refit(code int, args ...string) string {
	c.t.Helper()
	got := run(c.t, c.kubeconfig, "", args...)
	if got.code != code {
		c.t.Fatalf("refit %s: exit code %d, want %d\n%s%s", strings.Join(args, " "), got.code, code, got.stdout, got.stderr)
	}
	return got.stdout
}

// refusalOf is the API server's answer to an override with that spec, or empty if it would take it.
func refusalOf(t *testing.T, api refitclient.RefitV1Interface, spec string) string {
	t.Helper()
	override := &v1.UpdateOverride{ObjectMeta: metav1.ObjectMeta{Name: "trial"}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &override.Spec); err != nil {
		t.Fatal(err)
	}
	if _, err := api.UpdateOverrides().Create(t.Context(), override, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return err.Error()
	}
	return ""
}

func expectOnlySoundOverridesInOwnName(t *testing.T, l *labtest.Lab, carol onCall) {
	const (
		pause, forged = "action: Pause, policy: p", "action: Pause, policy: p, by: alice"
		expedite      = "action: Expedite, policy: p, "
		rollback      = "action: Rollback, policy: p, "
		resume        = "action: Resume, policy: p"
	)
	l.Wait("the admission policy to be in force", func() bool { return refusalOf(t, carol.api, forged) != "" })
	for spec, want := range map[string]string{
		pause:                                "",
		pause + ", by: '" + onCallUser + "'": "",
		pause + ", for: 90m, reason: why":    "",
		"action: Hold, node: n1, for: 1h":    "",
		expedite + "for: 168h, reason: CVE":  "",
		resume:                               "",
		resume + ", liftBar: true":           "",
		"action: Approve, policy: p":         "",
		"action: End, overrides: [a]":        "",
		rollback + "to: v1.0.0, versions: [1.1.0], ignoreSchedule: true": "",
		resume + ", liftBar: true, versions: [1.1.0]":                    "",

		forged:                                    "spec.by must be your own user name",
		"action: Stop, policy: p":                 "Unsupported value",
		"action: Pause":                           "needs a policy",
		"action: Hold":                            "a Hold needs a node",
		"action: Hold, node: n1, policy: p":       "which take none",
		pause + ", node: n1":                      "no other action takes one",
		pause + ", for: 0s":                       "for must be above zero",
		pause + ", for: 2d":                       "must be a duration",
		resume + ", for: 1h":                      "only Pause, Hold and Expedite take it",
		expedite + "for: 1h":                      "an Expedite needs a reason",
		expedite + "reason: CVE":                  "an Expedite needs a reason",
		expedite + "for: 169h, reason: CVE":       "at most 168h",
		rollback + "to: 1.0.0":                    "a Rollback needs to",
		rollback + "versions: [1.1.0]":            "a Rollback needs to",
		rollback + "to: 1.0.0, versions: [1.0.0]": "a Rollback needs to",
		rollback + "to: old, versions: [1.1.0]":   "should match",
		pause + ", ignoreSchedule: true":          "no other action takes to or ignoreSchedule",
		pause + ", liftBar: true":                 "only Resume takes liftBar",
		resume + ", versions: [1.1.0]":            "take versions",
		"action: End":                             "an End needs overrides",
		pause + ", overrides: [a]":                "no other action takes them",
	} {
		if got := refusalOf(t, carol.api, spec); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("{%s}: got %q, want %q", spec, got, want)
		}
	}
	if got := refusalOf(t, l.Refit.RefitV1(), forged); got != "" {
		t.Errorf("an administrator cannot restore another's override: %s", got)
	}
	expectMentions(t, refusalOf(t, l.Refit.RefitV1(), expedite+"for: 1h, reason: CVE, by: alice"), "your own user name")
	l.Apply("{apiVersion: refit.dev/v1, kind: UpdateOverride, metadata: {name: kept}, spec: {" + forged + "}}")
	_, err := l.Refit.RefitV1().UpdateOverrides().Patch(t.Context(), "kept", types.MergePatchType, []byte(`{"spec":{"by":"bob"}}`), metav1.PatchOptions{})
	expectMentions(t, fmt.Sprint(err), "cannot be changed")
}

// marksOfNodes is what Refit may change of each Node, as text.
func marksOfNodes(l *labtest.Lab) map[string]string {
	marks := map[string]string{}
	for _, host := range l.Hosts() {
		node := l.Node(host.Name)
		marks[host.Name] = fmt.Sprint(node.Labels, node.Annotations, node.Spec.Unschedulable, node.Spec.Taints)
	}
	return marks
}

func TestOnCallStaffSteerAnIncidentAndUninstallEndsIt(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{})})
	for _, name := range lab.ServiceNames {
		// A service may outlive its role by a moment.
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2", "n3"}})
	l.CrashOnTheRelease("web")
	before, carol := marksOfNodes(l), newOnCall(t, l)
	expectOnlySoundOverridesInOwnName(t, l, carol)

	shut := fmt.Sprintf("schedule: {windows: [{start: %q, duration: 1h}]}", time.Now().UTC().Add(12*time.Hour).Format("15:04"))
	l.ApplyPolicy("all", shut)
	l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonWindowClosed)
	_, err := carol.api.UpdatePolicies().Patch(t.Context(), "all", types.MergePatchType, []byte(`{"spec":{"paused":true}}`), metav1.PatchOptions{})
	expectMentions(t, fmt.Sprint(err), "forbidden")

	carol.refit(0, "pause", "--reason", "db failover")
	carol.refit(0, "hold", "n3")
	l.Wait("both to show", func() bool { return len(l.Policy("all").Status.Overrides) == 2 })
	paused := "Paused by " + onCallUser + ` ("db failover")`
	expectMentions(t, carol.refit(0, "status"), paused, "paused: true", "refit release n3")
	expectMentions(t, carol.refit(0, "status", "-o", "json"), `"paused": true`)
	carol.refit(0, "release", "n3")
	carol.refit(0, "resume")
	carol.refit(0, "expedite", "all", "--for", "1h", "--reason", "CVE")

	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonBadRelease)
	canary := l.Rebooted()[0]
	l.WaitForNode(canary, v1.PhaseFailed, v1.ReasonBadRelease)
	l.Wait("the other nodes to be back in service", func() bool { return l.Policy("all").Status.Nodes.Blocked == 2 })
	statusSettle(t, l, "all")
	expectMentions(t, reportText(carol.refit(0, "report")), "Nodes with a problem 1\n", "Expedited by "+onCallUser)
	carol.refit(2, "watch", "--until-done")

	carol.refit(0, "expedite", "all", "--cancel")
	carol.refit(0, "rollback", "--reason", "web crashes")
	l.Wait("the rollback to wait", func() bool { return strings.Contains(l.Status(canary).Message, "--now") })
	expectMentions(t, carol.refit(2, "status"), "web crashes", fmt.Sprintf("pin: %q", lab.OldVersion), "refit rollback all --now")
	expectMentions(t, carol.refit(0, "why", canary), "In force:", "refit rollback all --cancel")
	expectMentions(t, carol.refit(0, "history"), paused, "Ended by "+onCallUser)

	l.Kubectl("delete", "updatepolicy", "all")
	l.ApplyPolicy("all", shut)
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonBadRelease)
	expectMentions(t, carol.refit(2, "status"), "web crashes")
	l.Kubectl("delete", "updatepolicy", "all")
	expectMentions(t, carol.refit(2, "status"), "Policy all was deleted", "refit retry "+canary, "Overrides whose policy does not exist")
	expectMentions(t, refit(t, l, 2, "doctor").stdout, "Policy all was deleted")

	// The role is enough to see that the statuses are stale.
	l.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=0")
	l.Wait("the warning", func() bool {
		return strings.Contains(carol.refit(2, "status"), "refit-status-writer has no ready replica")
	})

	l.Apply("{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: synced, labels: {kustomize.toolkit.fluxcd.io/name: a}}, spec: {nodeSelector: {matchLabels: {a: b}}}}")
	if node := l.Node(canary); !node.Spec.Unschedulable {
		t.Errorf("node %s is not cordoned any more", canary)
	}
	// The pause of policy p, the rollback, and the uninstall's own pause of the synced policy.
	expectMentions(t, refit(t, l, 0, "uninstall").stdout, "Uncordoned Node "+canary, "Deleted 3 UpdateOverrides", "Deleted ClusterRole refit-on-call",
		"Deleted ValidatingAdmissionPolicy refit-override-author")
	diff := ""
	if l.Lab.Wait("the Nodes to be as before", func() bool { diff = cmp.Diff(before, marksOfNodes(l)); return diff == "" }) != nil {
		t.Errorf("the Nodes (-before +after):\n%s", diff)
	}
}
