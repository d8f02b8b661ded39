package preview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// world plays the agents, the workers and Kubernetes for the planner. Nothing in it fails.
type world struct {
	*Cluster
	// policy is the previewed one, as the planner sees it.
	policy *v1.UpdatePolicy
	rules  policy.Rules
	in     planner.Input
	last   planner.Decision
	// horizon is when the agents were heard, so that none falls silent.
	horizon time.Time
	// work counts what has been looked at, in pods. Unlike a timer, it cuts a preview short at the same place each time.
	work int

	machines []*machine
	// calm are the machines that wait for no update.
	calm       []*machine
	named      map[string]*machine
	byHost     map[string][]*machine
	byWorkload map[string][]*cluster.Pod
	whole      map[*cluster.Pod]*pod
	pending    []*pod

	// drains holds the outcome of each grant's drain, and events the reasons told since the last wave.
	drains    map[string]drained
	events    map[string]bool
	witnesses map[string]bool

	// The findings, by node, pod and workload.
	unable             map[string]v1.Cause
	assumed, fromImage map[string]bool
	hadPeer            map[string]bool
	homeless           map[string]HomelessPod
	single             map[string]SingleReplica
	notes              map[string]DrainNote
	// unused names, by node, the attached volumes that no pod there claims.
	unused map[string][]string
}

func newWorld(c *Cluster, policy *v1.UpdatePolicy, settings policy.Rules, o Options) *world {
	w := &world{
		Cluster: c, policy: policy.DeepCopy(), rules: settings, horizon: o.From.AddDate(200, 0, 0),
		named: map[string]*machine{}, byHost: map[string][]*machine{}, byWorkload: map[string][]*cluster.Pod{}, whole: make(map[*cluster.Pod]*pod, len(c.pods)),
		drains: map[string]drained{}, events: map[string]bool{}, witnesses: map[string]bool{},
		unable: map[string]v1.Cause{}, assumed: map[string]bool{}, fromImage: map[string]bool{},
		homeless: map[string]HomelessPod{}, single: map[string]SingleReplica{}, hadPeer: map[string]bool{},
		notes: map[string]DrainNote{}, unused: map[string][]string{},
	}
	w.policy.Spec.Paused, w.policy.Spec.Canary.RequireApproval, w.policy.Spec.Gates = false, false, nil
	grants, budgets := 0, cluster.NewBudgetSet(c.budgets...)
	w.in = planner.Input{
		// No deadline runs out during an outage.
		Now: o.From, Outage: planner.Outage{Began: time.Time{}.Add(time.Second)}, Namespace: c.namespace,
		NewID:  func() string { grants++; return fmt.Sprint("preview-", grants) },
		Ledger: c.ledger, Policies: []*v1.UpdatePolicy{w.policy}, Nodes: c.nodes, Pods: w,
		Budgets: func(namespace string) []*cluster.Budget { w.work += len(budgets(namespace)); return budgets(namespace) },
		Agents:  map[types.UID][]planner.Agent{}, Results: map[bus.Ticket]bus.Result{},
	}
	for _, other := range c.policies {
		if other.Name != policy.Name {
			other.Spec.Paused, w.in.Policies = true, append(w.in.Policies, other)
		}
	}
	for _, node := range c.nodes {
		w.addMachine(node, cmp.Or(settings.Pin, o.Target))
	}
	for _, p := range c.pods {
		w.dismissPeer(p.Pod)
		w.whole[p.Pod], w.byWorkload[p.Workload] = p, append(w.byWorkload[p.Workload], p.Pod)
		if m := w.named[p.Node]; m != nil {
			m.add(p)
		}
	}
	for _, m := range w.machines {
		w.unused[m.Name] = drain.Unused(m.pods, c.attached[m.Name])
	}
	for _, g := range w.grants() {
		w.takeOver(g)
	}
	w.placePending()
	return w
}

func (w *world) addMachine(node *corev1.Node, target string) {
	m, host := &machine{Node: node, free: thousandths(node.Status.Allocatable)}, node.Labels[corev1.LabelHostname]
	w.machines, w.named[node.Name], w.byHost[host] = append(w.machines, m), m, append(w.byHost[host], m)
	if state := w.stateOf(node, target); state != nil {
		w.in.Agents[node.UID] = []planner.Agent{{State: *state, Heard: w.horizon}}
	}
	if update := w.updates[node.Name]; update == nil || !update.IsFor(node.UID) {
		w.updates[node.Name] = &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	}
	w.in.NodeUpdates = append(w.in.NodeUpdates, w.updates[node.Name])
}

// takeOver lets a node that is in flight, and the pods that it has moved, do well.
func (w *world) takeOver(g *v1.Grant) {
	if g.Step != v1.StepDrain && w.named[g.Node].Status.NodeInfo.BootID != g.BootID {
		booted(w.agent(g.NodeUID), g)
	}
	for _, moved := range g.Workloads {
		for _, trimmed := range w.byWorkload[moved.Name] {
			p := w.whole[trimmed]
			if !p.Active() || p.Ready || p.Crashing || p.recovers || p.CreationTimestamp.Before(&g.Started) {
				continue
			}
			if p.recovers = true; p.Node == "" {
				w.pending = append(w.pending, p)
			} else {
				w.setReady(p, true)
			}
		}
	}
}

// grants lists the grants that can get on without a person.
func (w *world) grants() (grants []*v1.Grant) {
	if w.in.Ledger == nil {
		return nil
	}
	for i, g := range w.in.Ledger.Grants {
		if g.Failure == nil && g.Purpose != v1.PurposeQuarantine && w.agent(g.NodeUID) != nil && w.named[g.Node] != nil {
			grants = append(grants, &w.in.Ledger.Grants[i])
		}
	}
	return grants
}

func (w *world) agent(node types.UID) *bus.State {
	if boots := w.in.Agents[node]; len(boots) > 0 {
		return &boots[0].State
	}
	return nil
}

// nodeWork is what a node costs in a pass, in pods.
const nodeWork = 30

// pass asks the planner once and answers it. It reports whether another pass could differ.
func (w *world) pass() (changed bool) {
	w.work += nodeWork * len(w.nodes)
	w.last = planner.Plan(w.in)
	w.in.Ledger = &w.last.Ledger
	for _, event := range w.last.Events {
		w.events[event.Reason] = true
	}
	open := map[string]*v1.Grant{}
	for _, g := range w.grants() {
		open[g.ID], w.witnesses[g.Node] = g, w.witnesses[g.Node] || g.Witness
		if m := w.named[g.Node]; g.Step == v1.StepDrain && !cluster.MarkedFor(m.Node, g.ID) {
			m.cordon(g)
			changed = true
		}
	}
	for _, c := range w.last.Commands {
		switch agent := w.agent(types.UID(c.Node.UID)); {
		case agent == nil:
		case c.Action == bus.ActionReport && agent.Echo != c.Echo:
			agent.Echo, changed = c.Echo, true
		case c.Action == bus.ActionCancel && open[c.Grant] != nil && agent.Reboot.Grant != c.Grant:
			agent.Reboot, changed = bus.Reboot{Grant: c.Grant, Answer: bus.RebootRefused}, true
		}
	}
	for _, task := range w.last.Tasks {
		if g := open[task.Grant]; g != nil && w.in.Results[task.Ticket].Outcome == "" {
			w.in.Results[task.Ticket], changed = bus.Result{Ticket: task.Ticket, Outcome: w.perform(task.Step, g)}, true
		}
	}
	return w.lookLive() || changed || w.last.Wake.Equal(w.in.Now)
}

func (w *world) perform(step bus.Step, g *v1.Grant) bus.Outcome {
	switch m := w.named[g.Node]; step {
	case bus.StepDrain:
		if w.drains[g.ID] = w.drain(m, g.Started.Time); w.drains[g.ID].blocked != nil {
			return bus.OutcomeWaiting
		}
	case bus.StepRestore:
		m.restore()
		w.placePending()
	}
	return bus.OutcomeDone
}

// lookLive answers the live checks, and those of granted nodes before they are asked, which saves a pass.
func (w *world) lookLive() (changed bool) {
	answered := w.in.Live
	w.in.Live = map[types.UID]planner.Live{}
	look := func(uid types.UID, node, policy string) {
		var live planner.Live
		if m := w.named[node]; m != nil {
			live.Node, live.Pods = m.Node, m.pods
		}
		if i := slices.IndexFunc(w.in.Policies, func(p *v1.UpdatePolicy) bool { return p.Name == policy }); i >= 0 {
			live.Policy = w.in.Policies[i]
		}
		w.in.Live[uid] = live
	}
	for _, g := range w.grants() {
		look(g.NodeUID, g.Node, g.Policy)
	}
	for _, check := range w.last.LiveChecks {
		_, known := answered[types.UID(check.Node.UID)]
		changed = changed || !known
		look(types.UID(check.Node.UID), check.Node.Name, check.Policy)
	}
	return changed
}

func (w *world) reboot(g *v1.Grant) {
	m, agent := w.named[g.Node], w.agent(g.NodeUID)
	agent.BootID = "after-" + g.ID
	m.Status.NodeInfo.BootID = agent.BootID
	booted(agent, g)
	w.calm = append(w.calm, m)
}

func (m *machine) cordon(g *v1.Grant) {
	// A Grant always encodes. The planner reads this in each pass, so it is kept short.
	mark, _ := json.Marshal(v1.Grant{ID: g.ID, NodeUID: g.NodeUID})
	m.Spec.Unschedulable = true
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, v1.GrantAnnotation, string(mark))
}

func (m *machine) restore() {
	m.Spec.Unschedulable = false
	delete(m.Annotations, v1.GrantAnnotation)
	m.Spec.Taints = slices.DeleteFunc(m.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	m.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
}

// wake is the next time at which the planner could decide otherwise, or zero.
func (w *world) wake() time.Time {
	if w.last.Wake.Before(w.horizon) {
		return w.last.Wake
	}
	return time.Time{}
}
