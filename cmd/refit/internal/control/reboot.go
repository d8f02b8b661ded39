package control

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Reboot asks for one drain and reboot of each of f.Nodes. It always sets ignoreSchedule, which an earlier request may have left on.
func Reboot(f Facts, r Request) (d Decision, _ error) {
	if f.Ledger.SchemaVersion == 0 {
		return d, errors.New(`the cluster has no UpdateLedger yet, so the scheduler would ignore the request: run "refit doctor"`)
	}
	var requested []*v1.NodeUpdate
	var delayed []string
	for i := range f.Nodes {
		if node := &f.Nodes[i]; d.askForReboot(f, node, r.IgnoreSchedule) {
			requested = append(requested, node)
		}
	}
	for _, node := range requested {
		if d.noteRebootWaits(f, node, r.IgnoreSchedule) {
			delayed = append(delayed, node.Name)
		}
	}
	if len(delayed) == 1 {
		d.note(`The request stands until then. "refit reboot %s --cancel" withdraws it.`, delayed[0])
	} else if len(delayed) > 1 {
		d.note("The requests stand until then. The same command with --cancel withdraws them.")
	}
	d.warnOfMinAge(f, requested)
	return d, nil
}

// askForReboot reports whether the node then has a request that has yet to start.
func (d *Decision) askForReboot(f Facts, node *v1.NodeUpdate, ignoreSchedule bool) bool {
	schedule := "within the schedule"
	if ignoreSchedule {
		schedule = "ignoring the schedule"
	}
	switch asked := f.rebootPending(node); {
	case asked && node.Spec.IgnoreSchedule == ignoreSchedule:
		d.note("Node %s already has a request to reboot.", node.Name)
	case asked:
		d.patchNode(node.Name, patch{IgnoreSchedule: &ignoreSchedule}, "Node %s already has a request to reboot, which now applies %s.", node.Name, schedule)
	case f.aboutToReboot(node):
		d.note("Node %s is already on its way to a reboot, so no second one was asked for.", node.Name)
		return false
	default:
		d.patchNode(node.Name, patch{Reboot: new(f.newRequestID()), IgnoreSchedule: &ignoreSchedule}, "Asked for a drain and reboot of node %s, %s.", node.Name, schedule)
	}
	return true
}

func (f Facts) rebootPending(node *v1.NodeUpdate) bool {
	return planner.RequestPending(node.Spec.Reboot, f.handledRequests(node).Reboot)
}

func (f Facts) aboutToReboot(node *v1.NodeUpdate) bool {
	grant, _ := f.grant(node.Name)
	return !forMaintenance(grant) && grant.Undo == nil && grant.Failure == nil && (grant.Step == v1.StepDrain || grant.Step == v1.StepReboot)
}

// noteRebootWaits reports whether anything delays a node's reboot.
func (d *Decision) noteRebootWaits(f Facts, node *v1.NodeUpdate, ignoreSchedule bool) bool {
	before := len(d.Notes)
	grant, granted := f.grant(node.Name)
	if forMaintenance(grant) {
		d.note("The reboot of %s waits until the node is back from its MaintenanceRequest.", node.Name)
	}
	switch status := node.Status; {
	case forMaintenance(grant) && grant.Policy == "":
		d.note("The reboot of %s also waits until a policy covers the node.", node.Name)
	case forMaintenance(grant):
	case granted:
		d.note("The reboot of %s waits until its current update has ended.", node.Name)
	case status.Phase == v1.PhaseUnmanaged:
		d.note("The reboot of %s waits until a policy covers the node. %s.", node.Name, status.Message)
	case status.Phase == v1.PhaseUnknown, status.Reason == v1.ReasonPolicyConflict, status.Reason == v1.ReasonCordoned, status.Reason == v1.ReasonOtherUpdater,
		status.Reason == v1.ReasonNodeNotReady, status.Reason == v1.ReasonNodeLeaving, status.Reason == v1.ReasonGateClosed:
		d.note("The reboot of %s waits, since the node shows %s: %s.", node.Name, status.Reason, status.Message)
	}
	if f.held(node) {
		d.note(`The reboot of %s waits while the node is held: "refit release %[1]s" ends that.`, node.Name)
	}
	pol, covered := f.policy(node.Status.Policy)
	return covered && d.noteWaits(f, &pol, ignoreSchedule) || len(d.Notes) > before
}

// warnOfMinAge is for someone who reboots a node to get a fix.
func (d *Decision) warnOfMinAge(f Facts, nodes []*v1.NodeUpdate) {
	byCause := map[string][]string{}
	for _, node := range nodes {
		pol, _ := f.policy(node.Status.Policy)
		rules, _ := f.inForce(pol.Name).Rules(pol.Spec)
		if waiting, oldEnough := f.tooNew(node, rules); waiting != "" {
			cause := fmt.Sprintf(`will not install %s, which reaches the minimum age of policy %s at %s. To install it now, run "refit expedite %[2]s --for 6h --reason TEXT".`,
				waiting, pol.Name, text.Time(oldEnough))
			byCause[cause] = append(byCause[cause], node.Name)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		d.Warnings = append(d.Warnings, fmt.Sprintf("Warning: the reboot of %s %s", text.List(byCause[cause]), cause))
	}
}

// CancelReboot withdraws the requests of f.Nodes whose drain has not begun.
func CancelReboot(f Facts) (d Decision) {
	for i := range f.Nodes {
		node := &f.Nodes[i]
		switch grant, granted := f.grant(node.Name); {
		case f.rebootPending(node):
			d.patchNode(node.Name, patch{Reboot: new(v1.Token("")), IgnoreSchedule: new(false)}, "Withdrew the request to reboot node %s.", node.Name)
		case granted && mayCommit(grant) && !forMaintenance(grant):
			d.needsAttention(`Node %s is already draining: "refit hold %[1]s" aborts the drain.`, node.Name)
		default:
			d.note("Node %s has no open request to reboot, so there is nothing to withdraw.", node.Name)
		}
	}
	return d
}
