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
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/planner/verdict"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// model stands in for the agents, the drainer, the verifier and Kubernetes, and answers the planner.
// Nothing in it fails.
type model struct {
	*Cluster
	// runs has every policy, the previewed ones first. noPolicy has the settings for a node that none selects.
	runs     []*run
	noPolicy *run
	// inForce has the overrides at the start.
	inForce steering.Overrides
	in      planner.Input
	last    planner.Decision
	// horizon is far in the future. It is every agent's last-heard time, so that none counts as absent.
	horizon time.Time
	// work counts the pods and nodes examined. Limiting this, and not the time, ends a large preview at
	// the same point on every run.
	work, maxWork int

	modelNodes []*modelNode
	// settled lists the nodes that wait for no update.
	settled    []*modelNode
	named      map[string]*modelNode
	byHost     map[string][]*modelNode
	byWorkload map[string][]*cluster.Pod
	whole      map[*cluster.Pod]*pod
	pending    []*pod

	// drains holds the result of each grant's drain.
	drains map[string]drainResult
	// rebootedUnplayed has the IDs of the grants that rebootUnplayed has dealt with.
	rebootedUnplayed []string
	// loans has the MaintenanceRequests that have had their turn.
	loans []*Loan

	// The findings, by node.
	notUpdated         map[string]v1.Cause
	assumed, fromImage map[string]bool
	hadPeer            map[string]bool
	// unused names, by node, the attached volumes that no pod there claims.
	unused map[string][]string
}

// newModel takes the previewed policies in place of any others of their names.
func newModel(c *Cluster, previewed []*v1.UpdatePolicy, o Options) *model {
	m := &model{
		Cluster: c, horizon: o.From.AddDate(200, 0, 0),
		named: map[string]*modelNode{}, byHost: map[string][]*modelNode{}, byWorkload: map[string][]*cluster.Pod{}, whole: make(map[*cluster.Pod]*pod, len(c.pods)),
		drains: map[string]drainResult{}, notUpdated: map[string]v1.Cause{}, assumed: map[string]bool{}, fromImage: map[string]bool{},
		hadPeer: map[string]bool{}, unused: map[string][]string{},
	}
	grants, budgets := 0, cluster.NewBudgetSet(c.budgets...)
	m.in = planner.Input{
		// The model claims a permanent outage, because the planner lets no timeout expire during one.
		Now: o.From, Outage: planner.Outage{Began: time.Time{}.Add(time.Second)}, Namespace: c.namespace,
		NewID:  func() string { grants++; return fmt.Sprint("preview-", grants) },
		Ledger: c.ledger, Nodes: c.nodes, Pods: m, NothingFails: true,
		Volumes: c.volumeOfClaim, PatchSets: c.sets.Items, UpdateBudgets: c.updateBudgets, Requests: slices.Clone(c.requests), Records: c.records,
		Budgets: func(namespace string) []*cluster.Budget { m.work += len(budgets(namespace)); return budgets(namespace) },
		Agents:  map[types.UID][]planner.Agent{}, Results: map[bus.Ticket]bus.Result{},
	}
	policies := inPlaceOf(inPlaceOf(c.policies, c.supposedPolicies), previewed)
	steered := c.steeringAt(policies, o)
	m.inForce = steered.InForce
	m.noPolicy = m.newRun(&v1.UpdatePolicy{})
	for i, written := range policies {
		r := m.newRun(written)
		r.previewed, m.runs, m.in.Policies = i < len(previewed), append(m.runs, r), append(m.in.Policies, r.policy)
	}
	m.takeOverrides(steered)
	m.clearSuspects()
	m.passHooks()
	m.aimAt(o.Target)
	for _, node := range c.nodes {
		m.addModelNode(node, o.Target)
	}
	m.findSharedBudgets()
	for _, r := range m.runs[:len(previewed)] {
		r.play()
	}
	for _, r := range m.runs {
		r.policy.Spec.Paused = !r.played
	}
	for _, p := range c.pods {
		m.ignorePeer(p.Pod)
		m.whole[p.Pod], m.byWorkload[p.Workload] = p, append(m.byWorkload[p.Workload], p.Pod)
		if n := m.named[p.Node]; n != nil {
			n.add(p)
		}
	}
	for _, n := range m.modelNodes {
		m.unused[n.Name] = drain.Unused(n.pods, c.attached[n.Name])
	}
	for _, g := range m.grants() {
		m.adoptInFlight(g)
	}
	m.placePending()
	return m
}

// passHooks assumes that the hooks which are under way or still to come succeed.
func (m *model) passHooks() {
	if m.in.Ledger == nil {
		return
	}
	m.in.Ledger.HookSequences = nil
	for i, g := range m.in.Ledger.Grants {
		if g.Failure == nil {
			m.in.Ledger.Grants[i].Hooks = nil
		}
	}
}

func (m *model) findSharedBudgets() {
	for _, b := range m.updateBudgets {
		// The planner reports an invalid one.
		rules, _ := policy.ReadBudget(b.Spec)
		for _, n := range m.modelNodes {
			if r := n.run; !slices.Contains(r.sharedBudgets, b) && rules.Selector.Matches(labels.Set(n.Labels)) {
				r.sharedBudgets = append(r.sharedBudgets, b)
			}
		}
	}
}

// clearSuspects assumes that the failures which hold a rollout now turn out not to be the release's.
func (m *model) clearSuspects() {
	if m.in.Ledger == nil {
		return
	}
	for _, record := range m.in.Ledger.Policies {
		for i := range record.Rollouts {
			r := &record.Rollouts[i]
			if own := m.runOf(record.Name); own != nil && verdict.Suspected(r.Suspects) && record.Halt == nil {
				own.suspect = true
			}
			r.Suspects, r.Evictions = nil, nil
		}
	}
}

func (m *model) addModelNode(node *corev1.Node, target string) {
	n, host := &modelNode{Node: node, run: m.noPolicy, free: thousandths(node.Status.Allocatable)}, node.Labels[corev1.LabelHostname]
	m.modelNodes, m.named[node.Name], m.byHost[host] = append(m.modelNodes, n), n, append(m.byHost[host], n)
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.selects(n) }); i >= 0 {
		n.run = m.runs[i]
	}
	if state := n.run.stateOf(node, cmp.Or(n.run.rules.Pin, target)); state != nil {
		m.in.Agents[node.UID] = []planner.Agent{{State: *state, Heard: m.horizon}}
		if state.Packages != nil {
			n.run.packageHosts = append(n.run.packageHosts, m.agent(node.UID))
		}
	}
	if update := m.updates[node.Name]; update == nil || !update.IsFor(node.UID) {
		m.updates[node.Name] = &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	}
	m.in.NodeUpdates = append(m.in.NodeUpdates, m.updates[node.Name])
}

// adoptInFlight assumes that an update which is already under way succeeds, and that its evicted pods
// become ready.
func (m *model) adoptInFlight(g *v1.Grant) {
	if g.Request != nil && g.Request.Overdue {
		m.loans = append(m.loans, &Loan{Request: g.Request.Name, Node: g.Node, Start: g.Since.UTC()})
	}
	if g.Request == nil && g.Step != v1.StepDrain && m.named[g.Node].Status.NodeInfo.BootID != g.BootID {
		booted(m.agent(g.NodeUID), g)
	}
	for _, moved := range g.Workloads {
		for _, trimmed := range m.byWorkload[moved.Name] {
			p := m.whole[trimmed]
			if !p.Active() || p.Ready || p.Crashing || p.recovers || p.CreationTimestamp.Before(&g.Started) {
				continue
			}
			if p.recovers = true; p.Node == "" {
				m.pending = append(m.pending, p)
			} else {
				m.setReady(p, true)
			}
		}
	}
}

// grants lists the grants that can make progress without a person.
func (m *model) grants() (grants []*v1.Grant) {
	if m.in.Ledger == nil {
		return nil
	}
	for i, g := range m.in.Ledger.Grants {
		if g.Failure == nil && g.Purpose != v1.PurposeQuarantine && (m.agent(g.NodeUID) != nil || g.Request != nil) && m.named[g.Node] != nil {
			grants = append(grants, &m.in.Ledger.Grants[i])
		}
	}
	return grants
}

func (m *model) agent(node types.UID) *bus.State {
	if boots := m.in.Agents[node]; len(boots) > 0 {
		return &boots[0].State
	}
	return nil
}

// nodeWork is the cost of one node in a reconcile, where a pod costs 1.
const nodeWork = 30

// reconcile runs the planner once, and carries out its commands and tasks. It reports whether the next
// run could decide differently.
func (m *model) reconcile() (changed bool) {
	m.work += nodeWork * len(m.nodes)
	m.last = planner.Plan(m.in)
	m.in.Ledger = &m.last.Ledger
	for _, event := range m.last.Events {
		if r := m.runOf(cmp.Or(event.Policy, event.About.Policy)); r != nil {
			r.events[event.Reason] = true
		}
	}
	for _, r := range m.runs {
		r.hidePause()
		r.keepToOneRollout()
	}
	open, granted := map[string]*v1.Grant{}, map[*bus.State]bool{}
	for _, g := range m.grants() {
		n := m.named[g.Node]
		open[g.ID], granted[m.agent(g.NodeUID)] = g, true
		n.run.witnesses[g.Node], n.run.tested[g.Node] = n.run.witnesses[g.Node] || g.Witness, n.run.tested[g.Node] || g.Tested
		if g.Step == v1.StepDrain && !g.WithoutDrain && !cluster.HasGrant(n.Node, g.ID) {
			n.cordon(g)
			changed = true
		}
	}
	for _, c := range m.last.Commands {
		switch agent := m.agent(types.UID(c.Node.UID)); {
		case agent == nil:
		case c.Action == bus.ActionReport && agent.Echo != c.Echo:
			agent.Echo, changed = c.Echo, true
		case c.Action == bus.ActionStage && agent.Packages != nil && agent.Stage.Target != c.Target && agent.Host.Version != c.Target:
			m.named[c.Node.Name].run.download(agent, c.Target, granted)
			changed = true
		case c.Action == bus.ActionCancel && open[c.Grant] != nil && agent.Reboot.Grant != c.Grant:
			agent.Reboot, changed = bus.Reboot{Grant: c.Grant, Answer: bus.RebootRefused}, true
		}
	}
	for _, task := range m.last.Tasks {
		if g := open[task.Grant]; g != nil && !m.staysOut(g) && m.in.Results[task.Ticket].Outcome == "" {
			m.in.Results[task.Ticket], changed = bus.Result{Ticket: task.Ticket, Outcome: m.perform(task.Step, g)}, true
		}
	}
	return m.answerUncachedReads() || changed || m.last.Wake.Equal(m.in.Now)
}

// perform drains at once, with any surge and spare room, so that the planner asks for neither.
func (m *model) perform(step bus.Step, g *v1.Grant) bus.Outcome {
	switch n := m.named[g.Node]; step {
	case bus.StepDrain:
		if m.drains[g.ID] = m.drain(n, g.Started.Time); m.drains[g.ID].blocked != nil {
			return bus.OutcomeWaiting
		}
	case bus.StepRestore:
		n.restore()
		m.placePending()
	}
	return bus.OutcomeDone
}

// answerUncachedReads supplies the uncached reads that the planner asked for. It also supplies those
// of granted nodes in advance, which saves a reconcile.
func (m *model) answerUncachedReads() (changed bool) {
	answered := m.in.Live
	m.in.Live = map[types.UID]planner.Live{}
	look := func(uid types.UID, node, policy, request string) {
		live := planner.Live{Overrides: m.in.Overrides, RequestName: request}
		if n := m.named[node]; n != nil {
			live.Node, live.Pods = n.Node, n.pods
		}
		if i := slices.IndexFunc(m.in.Policies, func(p *v1.UpdatePolicy) bool { return p.Name == policy }); i >= 0 {
			live.Policy = m.in.Policies[i]
		}
		m.in.Live[uid] = live
	}
	for _, g := range m.grants() {
		look(g.NodeUID, g.Node, g.Policy, cmp.Or(g.Request, &v1.RequestRef{}).Name)
	}
	for _, check := range m.last.LiveChecks {
		last, known := answered[types.UID(check.Node.UID)]
		changed = changed || !known || check.Request != "" && check.Request != last.RequestName
		look(types.UID(check.Node.UID), check.Node.Name, check.Policy, check.Request)
	}
	return changed
}

func (m *model) reboot(g *v1.Grant) {
	n, agent := m.named[g.Node], m.agent(g.NodeUID)
	if !g.WithoutDrain {
		agent.BootID = "after-" + g.ID
		n.Status.NodeInfo.BootID = agent.BootID
	}
	booted(agent, g)
	m.settled = append(m.settled, n)
}

func (n *modelNode) cordon(g *v1.Grant) {
	// A Grant always encodes. The planner parses this annotation in each reconcile, so it is kept short.
	mark, _ := json.Marshal(v1.Grant{ID: g.ID, NodeUID: g.NodeUID})
	n.Spec.Unschedulable = true
	metav1.SetMetaDataAnnotation(&n.ObjectMeta, v1.GrantAnnotation, string(mark))
}

func (n *modelNode) restore() {
	n.Spec.Unschedulable = false
	delete(n.Annotations, v1.GrantAnnotation)
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
}

// wake is the next time at which the planner could decide otherwise, or zero.
func (m *model) wake() time.Time {
	if m.last.Wake.Before(m.horizon) {
		return m.last.Wake
	}
	return time.Time{}
}
