package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file hold Refit to what it tells a borrower.

// checkBorrowing judges a new grant for a MaintenanceRequest. policy is nil for a node that has none.
func (w *world) checkBorrowing(d decided, policy *v1.UpdatePolicy, g *v1.Grant) {
	t, request := w.history.grants[g.ID], objects[*v1.MaintenanceRequest](d.in.Requests).get(g.Request.Name)
	if request == nil || request.UID != g.Request.UID || request.Spec.NodeName != g.Node {
		w.fail("maintenance: %s has a grant, but nobody asks for it", g.Node)
		return
	}
	t.request, t.unscheduled = *g.Request, request.Spec.IgnoreSchedule
	w.checkQuorum(d, g, "is drained for a request")
	if policy != nil {
		version := w.history.versionOf(policy)
		w.checkSteered(d, version, g, "is drained for a request")
		w.checkZone(d, version, g)
		w.checkGates(d, version, g, v1.GateBeforeDrain)
		return
	}
	w.reach(borrowedWithoutPolicy)
	unbudgeted := func(n *corev1.Node) bool {
		return n != nil && !slices.ContainsFunc(d.in.Policies, func(p *v1.UpdatePolicy) bool { return covers(p, n) }) &&
			!slices.ContainsFunc(d.in.UpdateBudgets, func(b *v1.UpdateBudget) bool { return selects(b.Spec.NodeSelector, n) })
	}
	if unbudgeted(d.nodeOf(g)) && len(filter(d.Ledger.Grants, func(other v1.Grant) bool { return unbudgeted(d.nodeOf(&other)) })) > 1 {
		w.fail("promise 1: %s is the second node out of service that has no budget", g.Node)
	}
}

// checkLending judges the write that lends a node. A pod that was bound since the scheduler began to decide may be missed.
func (w *world) checkLending(d decided, g *v1.Grant, t *grantHistory) {
	if t.toldReady {
		return
	}
	t.lent = true
	var drain v1.DrainPolicy
	if policy := d.policy(g.Policy); policy != nil {
		drain = policy.Spec.Drain
		w.checkGates(d, w.history.versionOf(policy), g, v1.GateBeforeReboot)
	}
	w.checkQuorum(d, g, "is lent")
	if i := slices.IndexFunc(w.podsOn(g.Node), func(pod *cluster.Pod) bool {
		return mustLeave(drain, pod, w.now) && !t.letsStay(pod) && w.history.bound[pod.UID].Before(d.gathered)
	}); i >= 0 && !t.overruled {
		w.fail("maintenance: %s is lent with pod %s", g.Node, w.podsOn(g.Node)[i].Name)
	}
}

// checkReady runs as a request's status is stored.
func (w *world) checkReady(request *v1.MaintenanceRequest) {
	if !isReady(request) {
		return
	}
	t, m := w.history.grants[request.Status.Grant], w.machine(request.Spec.NodeName)
	switch {
	case t == nil || !t.lent || t.request.UID != request.UID:
		w.fail("maintenance: %s is Ready, though its node was never lent to it", request.Name)
	case !t.overruled && (m == nil || m.markedFor != t || m.cordonedBy == ""):
		w.fail("maintenance: %s is Ready, though %s is not cordoned for it", request.Name, request.Spec.NodeName)
	default:
		t.toldReady = true
	}
}

// checkReadyEnds gives Refit time to notice that a person has uncordoned or deleted a lent node.
func (b *borrower) checkReadyEnds(request *v1.MaintenanceRequest) {
	w, node := b.w, b.w.api.nodes.get(request.Spec.NodeName)
	switch {
	case !isReady(request) || node != nil && node.Spec.Unschedulable:
		b.wrongSince = time.Time{}
	case b.wrongSince.IsZero():
		b.wrongSince = w.now
	case w.now.Sub(later(b.wrongSince, w.history.disturbedUntil)) > reactWithin:
		w.fail("maintenance: %s stays Ready, though %s is not cordoned", request.Name, request.Spec.NodeName)
	}
}

// isLent reports whether the request that a grant is for still exists, and has or may yet hear that it is Ready.
func (w *world) isLent(t *grantHistory) bool {
	request := w.api.requests.get(t.request.Name)
	return request != nil && request.UID == t.request.UID && (t.toldReady || t.lent && !t.lostByLedger)
}

// checkStaysLent runs for a borrowed node in a scheduler's write. Only a scheduler whose cache is behind may drain a lent node again.
func (w *world) checkStaysLent(d decided, old, g *v1.Grant, t *grantHistory) {
	switch request := objects[*v1.MaintenanceRequest](d.in.Requests).get(g.Request.Name); {
	case g.Step == v1.StepDrain && request != nil && request.Status.Grant == g.ID && isReady(request) && d.nodeOf(g) != nil:
		w.fail("maintenance: %s is drained again, though MaintenanceRequest %s is Ready", g.Node, request.Name)
	case g.Step != v1.StepDrain && g.Step != v1.StepReboot && (old == nil || old.Step != g.Step):
		w.checkTakenBack(t, g.Node)
	}
}

// checkTakenBack runs as the ledger moves a grant past the step in which its node is lent, and as a drainer uncordons a node.
func (w *world) checkTakenBack(t *grantHistory, node string) {
	// A person's uncordon has ended Ready, and only the ledger knew that the node was lent before that.
	if w.isLent(t) && (!t.overruled || !t.lostByLedger) {
		w.fail("maintenance: %s is taken back, though MaintenanceRequest %s is not deleted", node, t.request.Name)
	}
}
