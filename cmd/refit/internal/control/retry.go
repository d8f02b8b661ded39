package control

import (
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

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
	awaitsHook := granted && node.Status.Reason == v1.ReasonHookRunning
	_, hasPolicy := f.policy(grant.Policy)
	switch quarantined := grant.Purpose == v1.PurposeQuarantine && grant.Failure != nil && hasPolicy; {
	case quarantined && f.inForce(grant.Policy).Rollback() != nil:
		d.needsAttention(`Node %s is cordoned for a bad release until the rollback has taken it back, which a retry does not hasten. "refit why %[1]s" says what it waits for.`, node.Name)
	case quarantined:
		d.needsAttention(`Node %s is cordoned for a bad release, which a retry does not end. Use "refit rollback %s" or "refit resume %[2]s --lift-bar".`, node.Name, grant.Policy)
	case grant.Request != nil && grant.Step == v1.StepReboot:
		d.needsAttention(`Node %s is lent to MaintenanceRequest %s, which a retry does not end. If the work is over, run "kubectl delete maintenancerequest %[2]s".`, node.Name, grant.Request.Name)
	case grant.Failure == nil && !awaitsPods && !awaitsHook && (granted || !waits):
		d.note("Node %s has not failed and is not in a back-off, so there is nothing to retry.", node.Name)
	case planner.RequestPending(node.Spec.Retry, f.handledRequests(node).Retry):
		d.note("Node %s already has a request to retry, which the scheduler has yet to act on.", node.Name)
	case planner.HookToRepeat(&grant) >= 0:
		d.patchNode(node.Name, patch{Retry: f.newRequestID()}, "Running hook %s again for node %s.", grant.Hooks[planner.HookToRepeat(&grant)].Name, node.Name)
	case grant.Failure != nil:
		d.patchNode(node.Name, patch{Retry: f.newRequestID()}, "Returning node %s to service after %s.", node.Name, grant.Failure.Reason)
	case awaitsHook:
		d.patchNode(node.Name, patch{Retry: f.newRequestID()}, "Stopping the hook that node %s waits for.", node.Name)
	case awaitsPods:
		d.patchNode(node.Name, patch{Retry: f.newRequestID()}, "Node %s no longer waits for its evicted pods to become ready.", node.Name)
	default:
		d.patchNode(node.Name, patch{Retry: f.newRequestID()}, "Ended the back-off of node %s after %s.", node.Name, backoff.Reason)
	}
}
