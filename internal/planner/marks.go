package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// shieldFor keeps an autoscaler from removing an updated node before the next drain has filled it.
	shieldFor = 10 * time.Minute
	// stalledAfter is how long a rollout may stand still before its waiting nodes lose their taint.
	stalledAfter = 5 * time.Minute
	// maxMarkTasks leaves the drainer time for its drains.
	maxMarkTasks = 50
)

// inLine are the reasons of nodes whose turn will come with nobody's help.
var inLine = []v1.Reason{
	v1.ReasonDownloading, v1.ReasonStageQueued, v1.ReasonWaitingForSlot, v1.ReasonWaitingForCanary, v1.ReasonSoaking,
	v1.ReasonGateClosed, v1.ReasonControlPlaneBusy, v1.ReasonOtherDomain, v1.ReasonWorkloadAtRisk, v1.ReasonLedgerFull,
	v1.ReasonPackageManagerRunning,
}

// InLine reports whether a node with this reason gets its turn with nobody's help.
func InLine(reason v1.Reason) bool { return slices.Contains(inLine, reason) }

// markNodes has the drainer taint the nodes that wait, so that pods move only once, and lift the
// protection from autoscalers that updated nodes keep for a while. Both last only while their rollout runs.
func markNodes(f *fleet, out *output) {
	running, tainting := map[*policyState]bool{}, map[*policyState]bool{}
	for _, pol := range f.policies {
		// An older return no longer shows that the rollout advances.
		if returned := pol.record.LastReturn; returned != nil && f.clock.Reached(returned.Add(stalledAfter)) {
			pol.record.LastReturn = nil
		}
		running[pol] = rolloutRuns(f, pol)
		tainting[pol] = rolloutAdvances(f, pol) && running[pol] && !pol.rules.Drain.NoPendingTaint
	}
	open := 0
	for _, n := range f.nodes {
		if n.grant != nil || open >= maxMarkTasks || n.policy() != nil && n.agent == nil && reconnecting(f, n) && running[n.policy()] {
			continue
		}
		runs := running[n.policy()]
		task := bus.MarkTask{Pending: tainting[n.policy()] && !n.rebootOnly() && InLine(n.status.Reason)}
		if n.shielded {
			updated := n.status.phase == v1.PhaseUpToDate || n.status.phase == v1.PhaseUnknown
			task.Unshield = !runs || !updated || f.clock.Reached(n.shieldedSince.Add(shieldFor))
		}
		if task.Pending != nodestate.HasPendingTaint(n.Node) || task.Unshield || n.badAnnotation {
			open++
			out.Tasks = append(out.Tasks, Task{Node: n.ref(), Task: bus.Task{Ticket: bus.Ticket{Step: bus.StepMark}, Mark: &task}})
		}
	}
}

// rolloutAdvances is false once a rollout has only waited for some minutes. Some
// controllers take the pending taint for a hard one, so it must not stay then.
func rolloutAdvances(f *fleet, pol *policyState) bool {
	return pol.record.LastReturn != nil || slices.ContainsFunc(pol.granted, func(n *node) bool {
		g := n.grant
		return g != nil && (!g.Finishing && !n.status.Reason.AwaitsWorkloadOwner() || !f.clock.Reached(g.Since.Add(stalledAfter)))
	})
}

// rolloutRuns reports whether a policy is moving pods, or is about to again.
func rolloutRuns(f *fleet, pol *policyState) bool {
	if pol.invalid != nil || pol.Spec.Paused || !pol.moment.Open || pol.halt() != nil {
		return false
	}
	return slices.ContainsFunc(pol.nodes, func(n *node) bool {
		return n.grant != nil || InLine(n.status.Reason) && n.status.Reason != v1.ReasonControlPlaneBusy && n.rollout.FirstGrant != nil
	})
}
