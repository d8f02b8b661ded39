package planner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// world is a cluster that a test moves by hand, with a fake clock. Its agents
// answer questions and stay alive unless they are silenced.
type world struct {
	t *testing.T
	Input
	pods    []*cluster.Pod
	budgets []*cluster.Budget
	silent  map[string]bool
	// fresh edits what a live check finds, to play a cache that is behind.
	fresh  func(*Live)
	last   Decision
	events []string
	// evicted has the pods that were evicted outside a drain, as they were then.
	evicted []cluster.Pod
	// apiClockAhead shifts the creation time of their replacements.
	apiClockAhead time.Duration
	// afterPass, if set, plays what else answers a decision. It reports whether it has changed anything.
	afterPass func() bool
}

var monday = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// newWorld has one policy, "main", and nodes on 1.0.0 that have staged 1.1.0.
func newWorld(t *testing.T, spec string, nodes ...string) *world {
	checkThatStagesChangeNothing(t)
	ids := 0
	w := &world{t: t, silent: map[string]bool{}, fresh: func(*Live) {}, Input: Input{
		Now: monday, Listening: monday.Add(-time.Hour), Epoch: "e1", Memo: &Memo{}, Namespace: "refit-system",
		NewID:  func() string { ids++; return fmt.Sprintf("g%03d", ids) },
		Agents: map[types.UID][]Agent{}, Catalogs: map[string]*compliance.Catalog{}, Results: map[bus.Ticket]bus.Result{},
		Ledger: &v1.UpdateLedgerSpec{SchemaVersion: v1.LedgerSchemaVersion},
	}}
	w.setPolicy("main", spec)
	for _, name := range nodes {
		w.addNode(name).CreationTimestamp = metav1.NewTime(monday.Add(-24 * time.Hour))
	}
	return w
}

// setPolicy gives a policy no canary, unless its spec has one.
func (w *world) setPolicy(name, spec string) {
	w.t.Helper()
	policy := &v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if !strings.Contains(spec, "canary") {
		policy.Spec.Canary.Nodes = new(int32(0))
	}
	if err := yaml.UnmarshalStrict([]byte(spec), &policy.Spec); err != nil {
		w.t.Fatal(err)
	}
	w.Policies = append(slices.DeleteFunc(w.Policies, func(p *v1.UpdatePolicy) bool { return p.Name == name }), policy)
}

func (w *world) addNode(name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID("uid-" + name + "-" + w.NewID()), CreationTimestamp: metav1.NewTime(w.Now),
		Labels: map[string]string{}, Annotations: map[string]string{},
	}}
	node.Status.NodeInfo.BootID = "boot0"
	w.Nodes = append(w.Nodes, node)
	w.NodeUpdates = append(w.NodeUpdates, &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: name}})
	w.setReady(name, true)
	w.Agents[node.UID] = []Agent{{Heard: w.Now, State: bus.State{
		BootID: "boot0", Nonce: "nonce",
		Host:  bus.Host{Driver: "bottlerocket", Versioned: true, Variant: "k8s", Arch: "x86_64", Version: "1.0.0"},
		Check: bus.Check{Result: bus.CheckWanted, Offered: []string{"1.1.0", "1.0.0"}, Choice: "1.1.0"},
		Stage: bus.Stage{Target: "1.1.0", Phase: bus.StageDone},
	}}}
	return node
}

func (w *world) deleteNode(name string) {
	w.Nodes = slices.DeleteFunc(w.Nodes, func(n *corev1.Node) bool { return n.Name == name })
	w.NodeUpdates = slices.DeleteFunc(w.NodeUpdates, func(u *v1.NodeUpdate) bool { return u.Name == name })
}

func find[T any](list []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return found
}

func (w *world) node(name string) *corev1.Node {
	return find(w.Nodes, func(n *corev1.Node) bool { return n.Name == name })
}

func (w *world) update(name string) *v1.NodeUpdate {
	return find(w.NodeUpdates, func(u *v1.NodeUpdate) bool { return u.Name == name })
}

func (w *world) agent(name string) *Agent { return &w.Agents[w.node(name).UID][0] }

func (w *world) grant(name string) v1.Grant {
	return find(w.Ledger.Grants, func(g v1.Grant) bool { return g.Node == name })
}

func (w *world) setReady(name string, ready bool) {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	w.node(name).Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
}

// asSentinel makes a node's host one without versions that asks for a reboot.
func (w *world) asSentinel(name string) {
	agent := w.agent(name)
	agent.Host, agent.Check, agent.Stage = bus.Host{Driver: "sentinel", Version: "12"}, bus.Check{Result: bus.CheckWanted}, bus.Stage{Phase: bus.StageDone}
}

func (w *world) addPod(workload, node string) *cluster.Pod {
	name := fmt.Sprintf("%s-%s", workload, w.NewID())
	pod := &cluster.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(name), Labels: map[string]string{"app": workload}, CreationTimestamp: metav1.NewTime(w.Now),
		},
		Node: node, Owner: cluster.OwnerService, Workload: "Deployment/shop/" + workload, Revision: "r1", Ready: true,
	}
	w.pods = append(w.pods, pod)
	return pod
}

// plan makes passes, as the scheduler would, until the agents have nothing more to answer.
func (w *world) plan() *world {
	w.t.Helper()
	for answered, passes := true, 0; answered; passes++ {
		if w.onePass(); passes > 100 {
			w.t.Fatalf("the planner does not come to rest; the fleet is %s", w.fleet())
		}
		answered = w.afterPass != nil && w.afterPass() || w.last.Wake.Equal(w.Now)
		for _, c := range w.last.Commands {
			if c.Action == bus.ActionReport && !w.silent[c.Node.Name] && len(w.Agents[types.UID(c.Node.UID)]) > 0 && w.agent(c.Node.Name).Echo != c.Echo {
				w.agent(c.Node.Name).Echo, answered = c.Echo, true
			}
		}
	}
	return w
}

func (w *world) onePass() {
	w.t.Helper()
	for _, node := range w.Nodes {
		if boots := w.Agents[node.UID]; len(boots) > 0 && !w.silent[node.Name] {
			boots[0].Heard = w.Now
		}
	}
	w.Pods, w.Budgets, w.Live = cluster.NewPodSet(w.pods...), cluster.NewBudgetSet(w.budgets...), nil
	before := w.Ledger.DeepCopy()
	if w.last = Plan(w.Input); len(w.last.LiveChecks) > 0 {
		w.Live = map[types.UID]Live{}
		for _, check := range w.last.LiveChecks {
			live := Live{
				Node: w.node(check.Node.Name).DeepCopy(), Pods: w.Pods.OnNode(check.Node.Name), Overrides: w.Overrides, RequestName: check.Request,
				Policy: find(w.Policies, func(p *v1.UpdatePolicy) bool { return p.Name == check.Policy }).DeepCopy(),
			}
			w.fresh(&live)
			w.Live[types.UID(check.Node.UID)] = live
		}
		w.last = Plan(w.Input)
	}
	if diff := cmp.Diff(before, w.Ledger); diff != "" {
		w.t.Fatalf("Plan changed its input:\n%s", diff)
	}
	w.Ledger, w.Catalogs = w.last.Ledger.DeepCopy(), maps.Clone(w.Catalogs)
	for group, catalog := range w.last.Catalogs {
		// Reading back what would be stored makes each pass that of a new leader.
		if catalog != w.Catalogs[group] {
			w.Catalogs[group] = compliance.Read(catalog.Stored())
		}
	}
	if w.last.OutageSettled {
		w.Outage = Outage{}
	}
	for _, view := range w.last.Nodes {
		w.update(view.Node.Name).Status.NodeFacts = view.NodeFacts
	}
	for _, view := range w.last.Nodes {
		if status := &w.update(view.Node.Name).Status; view.Finished != nil {
			status.History = slices.Insert(status.History, 0, *view.Finished)
		}
	}
	for _, event := range w.last.Events {
		w.events = append(w.events, event.Reason)
	}
}

func (w *world) after(d time.Duration) *world {
	w.t.Helper()
	w.Now = w.Now.Add(d)
	return w.plan()
}

func (w *world) task(name string, step bus.Step) Task {
	return find(w.last.Tasks, func(t Task) bool { return t.Node.Name == name && t.Step == step })
}

func (w *world) commanded(name string, action bus.Action) bool {
	return slices.ContainsFunc(w.last.Commands, func(c Command) bool { return c.Node.Name == name && c.Action == action })
}

func (w *world) report(name string, step bus.Step, outcome bus.Outcome, reason v1.Reason) *world {
	w.t.Helper()
	task := w.task(name, step)
	if task.Step == "" {
		w.t.Fatalf("%s has no %s task; the fleet is %s", name, step, w.fleet())
	}
	w.Results[task.Ticket] = bus.Result{Ticket: task.Ticket, Outcome: outcome, Reason: string(reason), Message: "says the worker"}
	return w.plan()
}

func (w *world) cordon(name string) *world {
	text, err := json.Marshal(w.grant(name))
	if err != nil {
		w.t.Fatal(err)
	}
	node := w.node(name)
	node.Spec.Unschedulable, node.Annotations[v1.GrantAnnotation] = true, string(text)
	return w
}

// drain cordons a granted node and evicts its pods, whose replacements are not yet scheduled.
func (w *world) drain(name string) *world {
	w.t.Helper()
	for _, pod := range w.pods {
		if pod.Node == name && new(drain.Settings).At("", w.Now, w.Now).MustLeave(pod) {
			pod.Node, pod.Ready, pod.CreationTimestamp = "", false, metav1.NewTime(w.Now)
		}
	}
	return w.cordon(name).report(name, bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained)
}

func (w *world) answer(name string, answer bus.RebootAnswer) *world {
	w.t.Helper()
	w.agent(name).Reboot = bus.Reboot{Grant: w.grant(name).ID, Answer: answer}
	if answer == bus.RebootAccepted {
		w.agent(name).Reboot.Attempts = 1
	}
	return w.plan()
}

// boot restarts a node into its grant's target.
func (w *world) boot(name string) *world {
	w.t.Helper()
	agent := w.agent(name)
	agent.BootID = "boot" + w.NewID()
	w.node(name).Status.NodeInfo.BootID = agent.BootID
	agent.Check.Result, agent.Check.Choice, agent.Stage, agent.Reboot, agent.Echo = bus.CheckCurrent, "", bus.Stage{}, bus.Reboot{}, ""
	if target := w.grant(name).Target; target != "" {
		agent.Host.Version = target
	}
	return w.plan()
}

func (w *world) restore(name string) *world {
	w.t.Helper()
	node := w.node(name)
	node.Spec.Unschedulable = false
	delete(node.Annotations, v1.GrantAnnotation)
	return w.report(name, bus.StepRestore, bus.OutcomeDone, "")
}

// complete takes a granted node through an update that works.
func (w *world) complete(name string) *world {
	w.t.Helper()
	w.drain(name).boot(name).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore(name)
	if w.task(name, bus.StepSettle).Step != "" {
		w.report(name, bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated)
	}
	return w
}

func (w *world) fleet() string {
	var parts []string
	for _, view := range w.last.Nodes {
		parts = append(parts, fmt.Sprintf("%s=%s/%s", view.Node.Name, view.Phase, view.Reason))
	}
	return strings.Join(parts, " ")
}

// expect takes words such as a=Waiting/Paused, or a=Draining for any reason.
func (w *world) expect(want string) *world {
	w.t.Helper()
	got := strings.Fields(w.fleet())
	for _, word := range strings.Fields(want) {
		if !slices.ContainsFunc(got, func(g string) bool { return g == word || strings.HasPrefix(g, word+"/") }) {
			w.t.Fatalf("want %s, but the fleet is %s", word, w.fleet())
		}
	}
	return w
}

// expectCondition checks policy main. want is such as True/NodeFailed.
func (w *world) expectCondition(kind, want string, mentions ...string) *world {
	w.t.Helper()
	status := find(w.last.Policies, func(v PolicyView) bool { return v.Name == "main" }).Status
	c := find(status.Conditions, func(c metav1.Condition) bool { return c.Type == kind })
	if got := string(c.Status) + "/" + c.Reason; got != want {
		w.t.Fatalf("%s is %s (%s), want %s", kind, got, c.Message, want)
	}
	for _, text := range mentions {
		if !strings.Contains(c.Message, text) {
			w.t.Fatalf("%s says %q, which lacks %q", kind, c.Message, text)
		}
	}
	return w
}

func (w *world) expectCommand(name string, action bus.Action, want bool) *world {
	w.t.Helper()
	if got := w.commanded(name, action); got != want {
		w.t.Fatalf("%s sent to %s: %v, want %v; the fleet is %s", action, name, got, want, w.fleet())
	}
	return w
}
