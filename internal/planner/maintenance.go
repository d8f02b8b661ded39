package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A MaintenanceRequest is a source of turns. Those go ahead of the queue, oldest first, and need no agent,
// rollout or policy. If the node has a policy, the turn keeps to its budget, schedule, gates and hooks.

type request struct {
	*v1.MaintenanceRequest
	// node is nil if there is none of that name.
	node *node
	// waiting says why the request has no grant.
	waiting *v1.Cause
}

func (f *fleet) readRequests() {
	for _, object := range f.Requests {
		f.requests = append(f.requests, &request{MaintenanceRequest: object, node: f.index.nodes[object.Spec.NodeName]})
	}
	slices.SortFunc(f.requests, func(a, b *request) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, r := range f.requests {
		if r.node != nil {
			r.node.maintenance = append(r.node.maintenance, r)
		}
	}
}

// requestOf is nil unless the cache has the request that a grant of this node is for.
func (n *node) requestOf(g *v1.Grant) *request {
	for _, r := range n.maintenance {
		if g != nil && g.Request != nil && g.Request.UID == r.UID {
			return r
		}
	}
	return nil
}

func (r *request) granted() bool { return r.node != nil && r.node.requestOf(r.node.grant) == r }

// describe completes "for".
func (r *request) describe() string {
	description := "MaintenanceRequest " + r.Name
	if r.Spec.Requester != "" {
		description += fmt.Sprintf(" of %q", r.Spec.Requester)
	}
	if r.Spec.Reason != "" {
		description += fmt.Sprintf(" (%.200q)", r.Spec.Reason)
	}
	return description
}

var (
	// borrowChecks pass for any node that may be lent now. A halt is about a release, so it is not among them.
	borrowChecks = slices.Concat([]check{ignored, policyConflict}, nodeChecks, []check{packageManagerRunning, sharedBudgetSpent, controlPlaneBusy, ledgerFull})
	// borrowChecksOfPolicy are for a node that has a policy.
	borrowChecksOfPolicy = []check{invalidPolicy, paused, scheduleClosed, budgetSpent, otherDomain, hooksLeftBehind}
)

// lendNodes gives each request either a grant, or its reason for none.
func (a admission) lendNodes() {
	for _, r := range a.requests {
		if r.granted() {
			continue
		}
		needed := &turn{purpose: v1.PurposeMaintenance, onRequest: true, request: r}
		if r.waiting = a.whyNotLent(r, needed); r.waiting == nil {
			a.grant(r.node, needed)
		} else if r.waiting.Message == awaitingGates {
			// A policy without gates would take each place as it comes free.
			for _, b := range r.node.sharedBudgets {
				b.keptForRequest = true
			}
		}
	}
}

func (a admission) whyNotLent(r *request, needed *turn) *v1.Cause {
	n := r.node
	switch {
	case n == nil:
		return because(v1.ReasonNodeNotFound, "There is no Node named %q", r.Spec.NodeName)
	case r.CreationTimestamp.Before(&n.CreationTimestamp):
		return because(v1.ReasonNodeNotFound, "Node %s is newer than this request, so it may be another machine. To borrow it, delete the request and create it anew", n.Name)
	case r.DeletionTimestamp != nil:
		return because(v1.ReasonRequestWithdrawn, "The request is being deleted")
	case n.requestOf(n.grant) != nil:
		return because(v1.ReasonNodeBusy, "The node is out of service for %s", n.requestOf(n.grant).describe())
	case n.grant != nil:
		return because(v1.ReasonNodeBusy, `Refit has the node out of service already. Run "refit why %s" to see what it waits for`, n.Name)
	}
	n.turn = needed
	defer func() { n.turn = nil }()
	lists := [][]check{borrowChecks, {oneAtATimeWithoutBudget, requestBackingOff, workloadAtRisk}}
	if n.policy() != nil {
		lists = slices.Insert(lists, 1, borrowChecksOfPolicy)
	}
	if why := runChecks(a.fleet, n, lists...); why != nil {
		return &why.Cause
	}
	if pol := n.policy(); pol != nil {
		return a.drainGates(pol)
	}
	return nil
}

func ignored(_ *fleet, n *node) *status {
	if why := exclusion(n.Node); why != nil && why.Reason == v1.ReasonIgnored {
		return statusOf(v1.PhaseUnmanaged, why.Reason, "%s, so Refit leaves it alone", why.Message)
	}
	return nil
}

// oneAtATimeWithoutBudget is the budget of the nodes that have neither a policy nor an UpdateBudget.
func oneAtATimeWithoutBudget(f *fleet, n *node) *status {
	unbudgeted := func(n *node) bool { return len(n.policies)+len(n.sharedBudgets) == 0 }
	if unbudgeted(n) && (f.ledgerInDoubt || slices.ContainsFunc(f.nodes, func(other *node) bool { return other.grant != nil && unbudgeted(other) })) {
		return statusOf(v1.PhaseWaiting, v1.ReasonWaitingForSlot, "Waiting its turn; nodes with no UpdatePolicy and no UpdateBudget go one at a time")
	}
	return nil
}

// requestBackingOff goes only by the node's attempts for MaintenanceRequests that are still there.
func requestBackingOff(f *fleet, n *node) *status {
	if !n.backsOffForRequest() {
		return nil
	}
	return awaitingNextAttempt(f, n)
}

func (n *node) backsOffForRequest() bool {
	return n.backoff != nil && slices.ContainsFunc(n.maintenance, func(r *request) bool { return r.UID == n.backoff.Request })
}

// requestStatus returns false while the ledger may have lost the request's grant. The stored status then says whether the node was lent.
func requestStatus(f *fleet, r *request) (_ v1.MaintenanceRequestStatus, known bool) {
	n, lent, overdue := r.node, false, because(v1.ReasonNotOverdue, "")
	status := v1.MaintenanceRequestStatus{ReportedConditions: v1.ReportedConditions{ObservedGeneration: r.Generation, ObservedUID: r.UID}}
	cause := r.waiting
	switch {
	case r.granted():
		g := n.grant
		status.Grant, cause, lent = g.ID, &n.status.Cause, g.Step == v1.StepReboot && g.Undo == nil
		if lent {
			cause = because(v1.ReasonDrained, "Node %s is cordoned and drained until its request is deleted%s", n.Name, windowWarning(n))
		}
		if g.Request.Overdue {
			overdue = overdueCause(r)
		}
	case cause == nil, n != nil && n.requestOf(n.annotated) == r, n == nil && f.ledgerInDoubt:
		return status, false
	case cause.Reason == v1.ReasonNodeNotFound && f.clock.waited(r.CreationTimestamp.Time, policy.ExpectedDuration(r.Spec)):
		overdue = because(v1.ReasonMaintenanceOverdue, `The request has no Node. Run "kubectl delete maintenancerequest %s"`, r.Name)
	}
	status.Conditions = []metav1.Condition{condition(v1.RequestReady, lent, cause), condition(v1.RequestOverdue, overdue.Reason == v1.ReasonMaintenanceOverdue, overdue)}
	return status, true
}

func windowWarning(n *node) string {
	switch pol := n.policy(); {
	case pol == nil || n.grant.Unscheduled || pol.moment.Open && pol.moment.End.IsZero():
		return ""
	case pol.moment.Open:
		return fmt.Sprintf(". The schedule of policy %s closes at %s, and Refit cannot keep the work inside it", pol.Name, text.Time(pol.moment.End))
	default:
		return fmt.Sprintf(". The schedule of policy %s has closed, and Refit cannot keep the work inside it", pol.Name)
	}
}

func overdueCause(r *request) *v1.Cause {
	return because(v1.ReasonMaintenanceOverdue, `%s has had node %s for over %s. If the work is over, run "kubectl delete maintenancerequest %s". If not, raise its spec.expectedDuration`,
		r.describe(), r.Spec.NodeName, text.Duration(policy.ExpectedDuration(r.Spec)), r.Name)
}
