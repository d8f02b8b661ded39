package control

import (
	"errors"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Hold keeps nodes from being updated.
func Hold(nodes []v1.NodeUpdate) (d Decision) {
	for _, node := range nodes {
		if node.Spec.Hold {
			d.note("Node %s is already held.", node.Name)
		} else {
			d.write(kindNode, node.Name, patch{Hold: new(true)}, "Held node %s.", node.Name)
		}
	}
	return d
}

// Release ends holds.
func Release(nodes []v1.NodeUpdate) (d Decision) {
	for _, node := range nodes {
		if node.Spec.Hold {
			d.write(kindNode, node.Name, patch{Hold: new(false)}, "Released node %s.", node.Name)
		} else {
			d.note("Node %s is not held, so there is nothing to release.", node.Name)
		}
	}
	return d
}

// Retry returns the failed nodes among f.Nodes to service, and ends the back-off of the others.
func Retry(f Facts) (d Decision) {
	for i := range f.Nodes {
		d.retry(f, &f.Nodes[i])
	}
	return d
}

func (d *Decision) retry(f Facts, node *v1.NodeUpdate) {
	grant, granted := f.grant(node.Name)
	backoff, waits := find(f.Ledger.Backoffs, func(b v1.Backoff) bool {
		return b.Node == node.Name && (b.Reason != v1.ReasonUpdated && b.Until.After(f.Now) || node.Status.Reason == v1.ReasonNotConverging)
	})
	awaitsPods := grant.Step == v1.StepSettle && node.Status.Reason.AwaitsWorkloadOwner()
	switch {
	case grant.Purpose == v1.PurposeQuarantine && grant.Failure != nil:
		d.needsAttention(`Node %s is cordoned for a bad release, which a retry does not end. Use "refit rollback %s" or "refit resume %[2]s --lift-bar".`, node.Name, grant.Policy)
	case grant.Failure == nil && !awaitsPods && (granted || !waits):
		d.note("Node %s has not failed and is not in a back-off, so there is nothing to retry.", node.Name)
	case planner.RequestPending(node.Spec.Retry, f.handledRequests(node).Retry):
		d.note("Node %s already has a request to retry, which the scheduler has yet to act on.", node.Name)
	case grant.Failure != nil:
		d.write(kindNode, node.Name, patch{Retry: f.newRequestID()}, "Returning node %s to service after %s.", node.Name, grant.Failure.Reason)
	case awaitsPods:
		d.write(kindNode, node.Name, patch{Retry: f.newRequestID()}, "Node %s no longer waits for its evicted pods to become ready.", node.Name)
	default:
		d.write(kindNode, node.Name, patch{Retry: f.newRequestID()}, "Ended the back-off of node %s after %s.", node.Name, backoff.Reason)
	}
}

// Reboot asks for one drain and reboot. It always sets ignoreSchedule, which an earlier request may have left on.
func Reboot(f Facts, node *v1.NodeUpdate, ignoreSchedule bool) (d Decision, _ error) {
	grant, granted := f.grant(node.Name)
	asked := planner.RequestPending(node.Spec.Reboot, f.handledRequests(node).Reboot)
	schedule := "within the schedule"
	if ignoreSchedule {
		schedule = "ignoring the schedule"
	}
	switch {
	case f.Ledger.SchemaVersion == 0:
		return d, errors.New(`the cluster has no UpdateLedger yet, so the scheduler would ignore the request: run "refit doctor"`)
	case asked && node.Spec.IgnoreSchedule == ignoreSchedule:
		d.note("Node %s already has a request to reboot.", node.Name)
	case asked:
		d.write(kindNode, node.Name, patch{IgnoreSchedule: &ignoreSchedule}, "Node %s already has a request to reboot, which now applies %s.", node.Name, schedule)
	case granted && grant.Undo == nil && grant.Failure == nil && (grant.Step == v1.StepDrain || grant.Step == v1.StepReboot):
		d.note("Node %s is already on its way to a reboot, so no second one was asked for.", node.Name)
		return d, nil
	default:
		d.write(kindNode, node.Name, patch{Reboot: new(f.newRequestID()), IgnoreSchedule: &ignoreSchedule}, "Asked for a drain and reboot of node %s, %s.", node.Name, schedule)
	}

	before := len(d.Notes)
	switch status := node.Status; {
	case granted:
		d.note("The reboot waits until the node's current update has ended.")
	case status.Phase == v1.PhaseUnmanaged:
		d.note("The reboot waits until a policy covers the node. %s.", status.Message)
	case status.Phase == v1.PhaseUnknown, status.Reason == v1.ReasonPolicyConflict, status.Reason == v1.ReasonCordoned, status.Reason == v1.ReasonOtherUpdater,
		status.Reason == v1.ReasonNodeNotReady, status.Reason == v1.ReasonNodeLeaving, status.Reason == v1.ReasonGateClosed:
		d.note("The reboot waits, since the node shows %s: %s.", status.Reason, status.Message)
	}
	if node.Spec.Hold {
		d.note(`The reboot waits while the node is held: "refit release %s" ends that.`, node.Name)
	}
	if policy, ok := f.policy(node.Status.Policy); ok {
		d.noteWaits(f, policy, ignoreSchedule)
	}
	if len(d.Notes) > before {
		d.note(`The request stands until then. "refit reboot %s --cancel" withdraws it.`, node.Name)
	}
	return d, nil
}

// CancelReboot withdraws a request whose drain has not begun.
func CancelReboot(f Facts, node *v1.NodeUpdate) (d Decision) {
	switch grant, granted := f.grant(node.Name); {
	case planner.RequestPending(node.Spec.Reboot, f.handledRequests(node).Reboot):
		d.write(kindNode, node.Name, patch{Reboot: new(v1.Token("")), IgnoreSchedule: new(false)}, "Withdrew the request to reboot node %s.", node.Name)
	case granted && mayCommit(grant):
		d.needsAttention(`Node %s is already draining: "refit hold %[1]s" aborts the drain.`, node.Name)
	default:
		d.note("Node %s has no open request to reboot, so there is nothing to withdraw.", node.Name)
	}
	return d
}
