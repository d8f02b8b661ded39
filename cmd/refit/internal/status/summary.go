package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/nodetime"
	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/status/attention"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Summary is the state of all rollouts at one time. It is what refit status prints.
type Summary struct {
	Time time.Time `json:"time"`
	// Stale says why the rest may be out of date.
	Stale []string `json:"stale,omitempty"`
	// Problems need a person, as a halt does.
	Problems []attention.Problem `json:"problems,omitempty"`
	Policies []Policy            `json:"policies"`
	// Others are the nodes that have no policy, or several.
	Others Nodes `json:"others,omitzero"`
	// OverridesWithoutPolicy are in force for a policy that does not exist.
	OverridesWithoutPolicy steering.Overrides `json:"overridesWithoutPolicy,omitempty"`
	// Bars keep every policy from installing a release.
	Bars []v1.Bar `json:"bars,omitempty"`

	UpdateBudgets       []Budget  `json:"updateBudgets,omitempty"`
	MaintenanceRequests []Request `json:"maintenanceRequests,omitempty"`
}

// Policy is where one policy stands.
type Policy struct {
	Name string `json:"name"`
	// Cause is the halt if there is one, and otherwise that of the condition Progressing.
	v1.Cause
	Halted bool `json:"halted"`
	// Paused is true for spec.paused, and for a pause by an override.
	Paused bool          `json:"paused"`
	Target string        `json:"target,omitempty"`
	Counts v1.NodeCounts `json:"counts"`
	// Compliance is missing until the scheduler has reported it.
	Compliance v1.ComplianceCounts `json:"compliance,omitzero"`
	// Suspicion is the condition Suspect, while that is true. Its message has the evidence.
	Suspicion v1.Cause `json:"suspicion,omitzero"`
	// Notices are the other conditions that someone should look at.
	Notices []v1.Cause      `json:"notices,omitempty"`
	Actions []advice.Action `json:"actions,omitempty"`
	// Overrides are those in force for the policy and its nodes, oldest first.
	Overrides []Override `json:"overrides,omitempty"`
	// Window is missing if the schedule is always open.
	Window *Window `json:"window,omitempty"`
	// Finish is missing if no rollout is open.
	Finish *Finish `json:"finish,omitempty"`
	Nodes

	// current is false while the status describes an earlier spec.
	current bool
	// steered has the overrides in force, without the holds.
	steered steering.Overrides
}

// Window is the present opening of a schedule, or the next. A missing time is no bound.
type Window struct {
	Open  bool      `json:"open"`
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// RunningToEnd is set while a rollout keeps the schedule open. End is then the next freeze.
	RunningToEnd bool `json:"runningToEnd,omitempty"`
}

// Nodes describes a set of nodes.
type Nodes struct {
	// Versions has the commonest first.
	Versions []Version `json:"versions,omitempty"`
	// InFlight has the node that has waited longest first.
	InFlight []Node `json:"inFlight,omitempty"`
	// Groups has all other nodes that are not up to date, the worst state first.
	Groups []Group `json:"groups,omitempty"`
	// Packages is missing if Refit patches none of them with a package manager.
	Packages Packages `json:"packages,omitzero"`
	// SelfUpdates has the commonest first.
	SelfUpdates []SelfUpdate `json:"selfUpdates,omitempty"`

	upToDate int
	// perNode is how long an update typically took, or 0.
	perNode time.Duration
}

// Version counts the nodes that run one version.
type Version struct {
	Version string `json:"version"`
	Nodes   int    `json:"nodes"`
}

// Group is the nodes with one phase and reason, by name.
type Group struct {
	Phase  v1.Phase  `json:"phase"`
	Reason v1.Reason `json:"reason"`
	Nodes  []Node    `json:"nodes"`
}

func (g Group) state() state { return g.Nodes[0].state() }

// Summarize describes one policy or, given no name, the whole cluster.
func (s *Snapshot) Summarize(only string, now time.Time) Summary {
	summary := Summary{Time: now.Truncate(time.Second), Stale: s.Services.Faults(now), Policies: []Policy{}, Bars: s.Ledger.Bars}
	byPolicy := map[string][]Node{}
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		node, policy := s.Nodes[name], ""
		if s.Policies[node.Policy] != nil {
			policy = node.Policy
		}
		byPolicy[policy] = append(byPolicy[policy], node)
	}
	servicesDown := len(summary.Stale) > 0
	for _, name := range slices.Sorted(maps.Keys(s.Policies)) {
		if only != "" && name != only {
			continue
		}
		policy := policyOf(s.Policies[name], nodesOf(byPolicy[name]), s.Services.Namespace, now)
		summary.Stale = append(summary.Stale, staleStatus(s.Policies[name])...)
		if servicesDown && policy.Finish != nil {
			policy.Finish = &Finish{Unknown: "Refit's services are not all running"}
		}
		summary.Policies = append(summary.Policies, policy)
	}
	cluster := s.cluster()
	if only == "" {
		summary.Others, summary.OverridesWithoutPolicy = nodesOf(byPolicy[""]), cluster.OverridesWithoutPolicy()
	}
	summary.UpdateBudgets, summary.MaintenanceRequests = s.budgets(), s.requests(only)
	summary.Problems = slices.DeleteFunc(append(cluster.Find(), cluster.FindShared()...), func(p attention.Problem) bool {
		return only != "" && p.Policy != only && p.Kind != attention.InvalidBudget
	})
	return summary
}

func (s *Snapshot) cluster() attention.Cluster {
	cluster := attention.Cluster{Policies: s.Policies, Nodes: make(map[string]v1.NodeFacts, len(s.Nodes)), Ledger: s.Ledger, Budgets: s.Budgets}
	for name, node := range s.Nodes {
		cluster.Nodes[name] = node.NodeFacts
	}
	return cluster
}

// NeedsAttention reports whether a policy is halted, or there is another problem.
func (s Summary) NeedsAttention() bool {
	return len(s.Problems) > 0 || slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.Halted })
}

func staleStatus(policy *v1.UpdatePolicy) []string {
	if policy.Status.ObservedGeneration >= policy.Generation {
		return nil
	}
	return []string{fmt.Sprintf("the status of policy %s does not show its latest spec yet", policy.Name)}
}

func causeOf(condition *metav1.Condition) v1.Cause {
	if condition == nil {
		return v1.Cause{}
	}
	return v1.Cause{Reason: shortText(v1.Reason(condition.Reason)), Message: term.Text(condition.Message)}
}

// headline is the part of a Policy that needs neither its nodes nor the time.
func headline(object *v1.UpdatePolicy) Policy {
	conditions := object.Status.Conditions
	p := Policy{
		Name: object.Name, Cause: causeOf(meta.FindStatusCondition(conditions, v1.PolicyProgressing)),
		Halted: meta.IsStatusConditionTrue(conditions, v1.PolicyHalted), steered: inForce(object).OfPolicy(object.Name),
		Target: shortText(object.Status.Target), Counts: object.Status.Nodes, Compliance: object.Status.Compliance, current: staleStatus(object) == nil,
	}
	p.Paused = object.Spec.Paused || len(p.steered.With(v1.ActionPause)) > 0
	if p.Halted {
		p.Cause = causeOf(meta.FindStatusCondition(conditions, v1.PolicyHalted))
	}
	if meta.IsStatusConditionTrue(conditions, v1.PolicySuspect) {
		p.Suspicion = causeOf(meta.FindStatusCondition(conditions, v1.PolicySuspect))
	}
	return p
}

func (p Policy) suspect() bool { return p.Suspicion.Reason != "" }

// actions is empty unless the policy needs a person.
func (p Policy) actions(namespace string) []advice.Action {
	subject := advice.Subject{Reason: p.Reason, Policy: p.Name, Namespace: namespace, RollingBack: p.steered.Rollback() != nil}
	if len(p.Groups) > 0 && p.Groups[0].state() == failed {
		subject.Node, subject.InstallFailed = p.Groups[0].Nodes[0].Name, p.Groups[0].Reason == v1.ReasonInstallFailed
	}
	switch {
	case p.suspect() && p.Reason == v1.ReasonNodeFailed && subject.Node == "":
		// A node that fails after its return to service has no update to retry.
		subject.Reason = v1.ReasonSuspicionLasts
	case p.Reason == v1.ReasonPaused && len(p.steered.With(v1.ActionPause)) > 0:
		// The list of overrides says how to end each pause.
		return nil
	case p.Halted || slices.Contains(needsAction, p.Reason):
	case p.Suspicion.Reason == v1.ReasonSuspicionLasts:
		subject.Reason = v1.ReasonSuspicionLasts
	default:
		return nil
	}
	return advice.ForStatus(subject)
}

func policyOf(object *v1.UpdatePolicy, nodes Nodes, namespace string, now time.Time) Policy {
	p := headline(object)
	p.Nodes, p.Overrides = nodes, overridesOf(object)
	for _, condition := range object.Status.Conditions {
		cause := causeOf(&condition)
		notable := condition.Status == metav1.ConditionTrue && !slices.Contains(shownApart, condition.Type)
		if condition.Type == v1.PolicyReady {
			notable = cause.Reason != v1.ReasonValid
		}
		if notable && cause.Reason != p.Reason {
			p.Notices = append(p.Notices, cause)
		}
	}
	p.Actions = p.actions(namespace)
	settings, invalid := p.steered.Rules(object.Spec)
	if invalid == nil {
		p.Window = windowOf(settings.Schedule, p, now)
	}
	if slices.ContainsFunc(object.Status.Rollouts, isOpen) {
		p.Finish = new(expectFinish(object, p, now))
	}
	return p
}

// shownApart lists the conditions that are no notices, since other lines say the same.
var shownApart = []string{v1.PolicyProgressing, v1.PolicySuspect, v1.PolicyStalled}

// needsAction lists the reasons, other than halts, that a policy keeps until a person acts.
var needsAction = []v1.Reason{
	v1.ReasonPaused, v1.ReasonAwaitingApproval, v1.ReasonNoEvidence, v1.ReasonInvalidPolicy, v1.ReasonNoNodes,
	v1.ReasonCRDOutdated, v1.ReasonLedgerUnusable, v1.ReasonInvalidBudget,
}

func isOpen(r v1.RolloutSummary) bool { return r.Finished == nil }

// nodesOf takes nodes in the order of their names.
func nodesOf(all []Node) (nodes Nodes) {
	versions := map[string]int{}
	type key struct {
		v1.Phase
		v1.Reason
	}
	groups := map[key][]Node{}
	var times []time.Duration
	for _, node := range all {
		times = append(times, node.took)
		versions[cmp.Or(node.Version, "unknown")]++
		switch node.state() {
		case upToDate:
			nodes.upToDate++
		case updating:
			nodes.InFlight = append(nodes.InFlight, node)
		default:
			k := key{node.Phase, node.Reason}
			groups[k] = append(groups[k], node)
		}
	}
	nodes.perNode = nodetime.Median(times)
	nodes.Versions, nodes.Packages, nodes.SelfUpdates = commonestFirst(versions), packagesOf(all), selfUpdatesOf(all)
	for k, members := range groups {
		nodes.Groups = append(nodes.Groups, Group{k.Phase, k.Reason, members})
	}
	slices.SortStableFunc(nodes.InFlight, func(a, b Node) int { return a.Since.Compare(b.Since) })
	slices.SortFunc(nodes.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.state(), b.state()), len(b.Nodes)-len(a.Nodes), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Phase, b.Phase))
	})
	return nodes
}

func commonestFirst(counts map[string]int) (versions []Version) {
	for version, count := range counts {
		versions = append(versions, Version{version, count})
	}
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Version, b.Version)) })
	return versions
}

// with lists the nodes that show one of the reasons.
func (n Nodes) with(reasons ...v1.Reason) (nodes []Node) {
	for _, group := range n.Groups {
		if slices.Contains(reasons, group.Reason) {
			nodes = append(nodes, group.Nodes...)
		}
	}
	for _, node := range n.InFlight {
		if slices.Contains(reasons, node.Reason) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
