package planner

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A borrower may reboot its node at any moment, so a lent node is in the Reboot step. Only the deletion of the request ends that.

// notAlreadyLent notices an older ledger: a request is Ready only after its node was lent.
func notAlreadyLent(f *nodeFacts) outcome {
	if r := f.node.requestOf(f.grant); r != nil && r.Status.Grant == f.grant.ID && meta.IsStatusConditionTrue(r.Status.Conditions, v1.RequestReady) {
		return skipTo(v1.StepReboot)
	}
	return done()
}

// requestStands is stillAllowed for a node that is being drained for a request.
func requestStands(f *nodeFacts) outcome {
	n, g, pol := f.node, f.grant, f.node.policy()
	r := n.requestOf(g)
	withdrawn := because(v1.ReasonRequestWithdrawn, "The MaintenanceRequest was deleted before the node was drained")
	if r == nil {
		// After an older ledger was restored, the node may be lent already.
		return onceRequestIsGone(f, v1.PhaseDraining, abort(withdrawn))
	}
	if r.DeletionTimestamp != nil {
		return abort(withdrawn)
	}
	why := runChecks(f.fleet, n, []check{ignored, policyConflict}, untilRebootChecks)
	if why == nil && pol != nil {
		why = runChecks(f.fleet, n, []check{invalidPolicy, paused})
	}
	switch {
	case why != nil:
		return abort(&why.Cause)
	case pol != f.policy:
		return abort(because(v1.ReasonPolicyGone, "The node's policy changed during its drain"))
	case pol != nil && !pol.moment.Open && !g.Unscheduled:
		return abort(scheduleClosedCause(pol))
	case n.cordonedFor(g) && !n.Spec.Unschedulable:
		return abort(uncordonedByOthers())
	default:
		return done()
	}
}

// checkBeforeLending is finalCheck for a request. If it is done, the request turns Ready.
func checkBeforeLending(f *nodeFacts) outcome {
	g, reading := f.grant, readUncached(LiveCheck{Key: f.drainer.Nonce})
	checking := statusOf(v1.PhaseDraining, v1.ReasonDrained, "%s. Making a last check", f.drainer.Message)
	live := f.Live[f.node.UID]
	switch {
	case live.Node == nil || live.Node.UID != f.node.UID:
		return wait(checking).with(reading)
	case !cluster.HasGrant(live.Node, g.ID) || !live.Node.Spec.Unschedulable:
		return abort(uncordonedByOthers()).with(reading)
	case len(f.drain().Remaining(live.Pods)) > 0:
		return wait(checking).with(reading, drainAgain, sendDrainTask(f))
	}
	record := func(e *engine) {
		e.grant.BootID = live.Node.Status.NodeInfo.BootID
		recordHealth(e.grant, live.Node, live.Pods)
	}
	return done().with(reading, record, announce("Drained", f.drainer.Message), announce(string(v1.ReasonBorrowed), "Lent the node to "+f.node.requestOf(g).describe()))
}

// onceRequestIsGone is for a request that the cache lacks. That may only be behind, so an uncached read must confirm the deletion.
func onceRequestIsGone(f *nodeFacts, phase v1.Phase, then outcome) outcome {
	wanted := cmp.Or(f.grant.Request, &v1.RequestRef{})
	reading := readUncached(LiveCheck{Key: "returned", Request: wanted.Name})
	if live, ok := f.Live[f.node.UID]; !ok || live.RequestName != wanted.Name || live.Request != "" && live.Request == wanted.UID {
		return waitWithoutTimeout(statusOf(phase, v1.ReasonBorrowed, "Checking that MaintenanceRequest %s was deleted", wanted.Name)).with(reading)
	}
	return then.with(reading)
}

// awaitReturn is never done.
func awaitReturn(f *nodeFacts) outcome {
	n, g := f.node, f.grant
	r := n.requestOf(g)
	if r == nil {
		returned := announce(string(v1.ReasonReturned), "MaintenanceRequest "+cmp.Or(g.Request, &v1.RequestRef{}).Name+" has given the node back")
		return onceRequestIsGone(f, v1.PhaseMaintenance, skipTo(v1.StepVerify).with(forgetCancel, setOverdue(false), returned))
	}
	if g.Undo == nil && n.cordonedFor(g) && !n.Spec.Unschedulable {
		cause := because(v1.ReasonUncordoned, "Something else uncordoned the node, so it may have pods again")
		return repeat().with(cancelReboot(cause), warn(cause))
	}
	overdue := f.clock.waited(g.Since.Time, policy.ExpectedDuration(r.Spec))
	waiting := statusOf(v1.PhaseMaintenance, v1.ReasonBorrowed, "The node is lent to %s, until that is deleted", r.describe())
	if g.Undo != nil {
		waiting = statusOf(v1.PhaseMaintenance, g.Undo.Reason, "%s. To have it drained again, delete MaintenanceRequest %s and create it anew", g.Undo.Message, r.Name)
	} else if overdue {
		waiting.Cause = *overdueCause(r)
	}
	if overdue && !g.Request.Overdue {
		return wait(waiting).with(setOverdue(true), warn(overdueCause(r)))
	}
	return wait(waiting).with(setOverdue(overdue))
}

func setOverdue(overdue bool) effect {
	return func(e *engine) {
		if e.grant.Request != nil {
			e.grant.Request.Overdue = overdue
		}
	}
}
