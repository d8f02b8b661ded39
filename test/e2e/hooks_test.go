package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

// jobHooks gives each hook, written as NAME@POINT and then any further fields, a template of its own name in namespace ops.
func jobHooks(l *labtest.Lab, hooks ...string) string {
	l.Bind("ops", "refit-hooks")
	var entries []string
	for _, hook := range hooks {
		name, rest, _ := strings.Cut(hook, "@")
		l.AddHookTemplate("ops", name)
		entries = append(entries, fmt.Sprintf("{name: %s, job: {namespace: ops, cronJob: %[1]s, onNode: %t}, at: %s}", name, name == "gpu", rest))
	}
	return "hooks: [" + strings.Join(entries, ", ") + "]\n"
}

func waitForHooks(t *testing.T, l *labtest.Lab, ran func() []string, want ...string) {
	t.Helper()
	l.Wait("the hooks to have run", func() bool { return len(ran()) >= len(want) && len(l.Ledger().HookSequences) == 0 })
	l.WaitUntilNothingIsLeft()
	if diff := cmp.Diff(want, ran()); diff != "" {
		t.Errorf("hooks (-want +got):\n%s", diff)
	}
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func waitForMessage(l *labtest.Lab, node, part string) {
	l.Wait(node+" to say "+part, func() bool { return strings.Contains(l.Status(node).Message, part) })
}

func TestHooksRunOnceAtEachPointAndLeaveNoJob(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}})
	ran, spec := l.WatchHooks(), jobHooks(l, "close@AfterRollout", "noout@BeforeDrain", "drained@AfterDrain", "gpu@BeforeUncordon", "in@AfterUncordon", "open@BeforeRollout")
	release := l.SetFate(lab.Match{App: "gpu"}, kubelet.NeverReady)
	l.ApplyN1First(spec)

	expectIn(t, l.WaitForNode("n1", v1.PhaseRestoring, v1.ReasonHookRunning).Message, "BeforeUncordon hook gpu")
	l.Wait("the health test to run on the cordoned node", func() bool { pods := l.Pods("gpu"); return len(pods) == 1 && pods[0].Spec.NodeName == "n1" })
	if !l.Node("n1").Spec.Unschedulable {
		t.Error("n1 was uncordoned before its health test had passed")
	}
	release()
	l.WaitUntilUpdated()
	waitForHooks(t, l, ran, "open",
		"noout n1", "drained n1", "gpu n1 Succeeded", "in n1 Succeeded", "noout n2", "drained n2", "gpu n2 Succeeded", "in n2 Succeeded", "close Succeeded")
}

func TestAFailedHookStopsItsNodeOrIsOnlyReported(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	ran, spec := l.WatchHooks(), jobHooks(l, "note@BeforeDrain, onFailure: Report", "noout@BeforeDrain", "gpu@BeforeUncordon", "in@AfterUncordon")
	l.SetFate(lab.Match{App: "note"}, kubelet.Crashes)
	repair := l.SetFate(lab.Match{App: "noout"}, kubelet.Crashes)
	l.ApplyPolicy("all", spec)
	expectIn(t, l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonHookFailed).Message, "BeforeDrain hook noout has failed", "BackoffLimitExceeded", "exited with 1")
	aborted := []string{"note n1", "noout n1", "gpu n1 Aborted", "in n1 Aborted"}
	waitForHooks(t, l, ran, aborted...)
	l.ExpectReboots()

	repair()
	repair = l.SetFate(lab.Match{App: "gpu"}, kubelet.Crashes)
	l.Kubectl("patch", "nodeupdate", "n1", "--type=merge", `--patch={"spec":{"retry":"1"}}`)
	expectIn(t, l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonHookFailed).Message, "BeforeUncordon hook gpu has failed")
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodeFailed)
	if !l.Node("n1").Spec.Unschedulable || len(l.HookJobs("gpu")) != 1 {
		t.Error("a node that fails its health test must stay cordoned, and keep the Job for its logs")
	}
	repair()
	l.Kubectl("patch", "nodeupdate", "n1", "--type=merge", `--patch={"spec":{"retry":"2"}}`)
	l.WaitUntilUpdated()
	waitForHooks(t, l, ran, append(aborted, "note n1", "noout n1", "gpu n1 Succeeded", "gpu n1 Succeeded", "in n1 Succeeded")...)
}

func TestClosingHooksOutliveTheirNodeAndTheirPolicy(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	ran := l.WatchHooks()
	l.ApplyN1First(jobHooks(l, "open@BeforeRollout", "noout@BeforeDrain", "gpu@BeforeUncordon", "in@AfterUncordon", "close@AfterRollout"))
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)

	l.Service(lab.Scheduler).Kill()
	l.Kubectl("delete", "updatepolicy", "all")
	l.Host("n1").DeleteNode()
	l.Service(lab.Scheduler).Start()
	l.Wait("the closing hooks", func() bool { return len(ran()) == 4 })
	l.WaitUntilNothingIsLeft()
	if diff := cmp.Diff([]string{"close Aborted", "in n1 NodeDeleted", "noout n1", "open"}, slices.Sorted(slices.Values(ran()))); diff != "" {
		t.Errorf("hooks (-want +got):\n%s", diff)
	}
}

func TestAPolicyRunsOnlyTheJobsThatAnAdministratorHasPrepared(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	ran := l.WatchHooks()
	own := `{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: all}, spec: {hooks: [{name: x, at: BeforeDrain, job: {namespace: ops, cronJob: x, image: evil}}]}}`
	if _, err := l.Lab.Kubectl(l.Context(), own, "apply", "--filename=-"); err == nil || !strings.Contains(err.Error(), "unknown field") {
		t.Errorf("a policy with an image of its own: %v", err)
	}

	// Even a binding in Refit's own namespace must not hand out Refit's accounts.
	l.Bind(lab.Namespace, "refit-hooks")
	l.AddHookTemplate(lab.Namespace, "inside")
	l.Observer.Allow(observer.Forbidden, lab.Integrator.Account())
	l.Bind("team")
	l.AddHookTemplate("team", "backup")
	l.Kubectl("--namespace=team", "patch", "cronjob", "backup", `--patch={"spec":{"suspend":false}}`)
	l.ApplyPolicy("all", fmt.Sprintf(`hooks:
- {name: inside, at: BeforeDrain, onFailure: Report, job: {namespace: %s, cronJob: inside}}
- {name: backup, at: BeforeDrain, job: {namespace: team, cronJob: backup}}`, lab.Namespace))
	waitForMessage(l, "n1", "kubectl -n team create rolebinding refit-hooks --clusterrole refit-hooks --serviceaccount refit-system:refit-integrator")
	l.Bind("team", "refit-hooks")
	waitForMessage(l, "n1", "CronJob team/backup is not suspended")
	if len(ran()) > 0 {
		t.Errorf("these ran: %q", ran())
	}
	l.Kubectl("--namespace=team", "patch", "cronjob", "backup", `--patch={"spec":{"suspend":true}}`)
	l.WaitUntilUpdated()
	waitForHooks(t, l, ran, "backup n1")
}

// receiver is an HTTP server that records the Authorization header of each request.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	logins []string
}

func newReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.logins = append(r.logins, request.Header.Get("Authorization"))
		answer(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) heard() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.logins)
}

func gateSecret(data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {%s}}`, v1.GateSecret, lab.Namespace, data)
}

func TestAnHTTPHookIsAskedUntilItPassesAndItsTokenGoesNowhereElse(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	var keys, bodies []string
	approved := make(chan struct{})
	changes := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		var told struct{ Hook, At, Node, Policy, Target string }
		_ = json.NewDecoder(r.Body).Decode(&told)
		keys, bodies = append(keys, r.Header.Get("Idempotency-Key")), append(bodies, fmt.Sprint(told))
		select {
		case <-approved:
		default:
			w.WriteHeader(http.StatusAccepted)
			_, _ = io.WriteString(w, `{"refitMessage": "CHG-7 awaits approval for s3cret-token", "other": "private"}`)
		}
	})
	thief := newReceiver(t, func(http.ResponseWriter, *http.Request) {})
	l.Apply(gateSecret(fmt.Sprintf(`changes.token: s3cret-token, changes.url: "%s/refit"`, changes.URL)))
	l.ApplyPolicy("all", fmt.Sprintf(`
silences: [{url: %[1]q, credentials: changes}]
hooks:
- {name: thief, at: BeforeDrain, onFailure: Report, timeout: 1s, http: {url: %[1]q, credentials: changes}}
- {name: proxy, at: BeforeDrain, onFailure: Report, timeout: 1s, http: {url: "%[2]s/refit", proxy: %[1]q, credentials: changes}}
- {name: ticket, at: BeforeDrain, http: {url: "%[2]s/refit/open", credentials: changes}}`, thief.URL, changes.URL))

	waitForMessage(l, "n1", "answered 202 Accepted: CHG-7 awaits approval for [hidden]")
	close(approved)
	l.WaitUntilUpdated()
	if heard := thief.heard(); len(heard) > 0 {
		t.Errorf("another server got %q", heard)
	}
	if diff := cmp.Diff([]string{"Bearer s3cret-token"}, slices.Compact(changes.heard())); diff != "" {
		t.Error(diff)
	}
	if len(keys) < 2 || len(slices.Compact(keys)) != 1 || bodies[0] != "{ticket BeforeDrain n1 all "+lab.NewVersion+"}" {
		t.Errorf("the calls had the keys %q and the bodies %q", keys, bodies)
	}
}

func TestAGatesCredentialsStayWithTheURLOfTheirFirstUse(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	answer := func(value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1,%q]}]}}`, value)
		}
	}
	prometheus, other := newReceiver(t, answer("0")), newReceiver(t, answer("1"))
	gate := func(url string) string {
		return fmt.Sprintf(`gates: [{name: up, prometheusQuery: {url: %q, credentials: prom, query: up}}]`, url)
	}
	// This Secret has no key prom.url, which gates have never needed.
	l.Apply(gateSecret("prom.token: s3cret-token"))
	l.ApplyPolicy("all", gate(prometheus.URL))
	l.Wait("the gate to be checked", func() bool { return slices.Contains(prometheus.heard(), "Bearer s3cret-token") })

	l.Service(lab.Verifier).Kill()
	l.ApplyPolicy("all", gate(other.URL))
	l.Service(lab.Verifier).Start()
	waitForMessage(l, "n1", "the credentials prom were first used for "+prometheus.URL)
	if heard := other.heard(); len(heard) > 0 {
		t.Errorf("another server got %q", heard)
	}
	l.Apply(gateSecret(fmt.Sprintf(`prom.token: s3cret-token, prom.url: %q`, other.URL)))
	l.WaitUntilUpdated()
}
