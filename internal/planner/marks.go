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

// markNodes keeps the marks that nodes carry outside of a grant, for as long as their rollout runs.
func (p *pass) markNodes() {
	running, tainting := map[*policyState]bool{}, map[*policyState]bool{}
	for _, pol := range p.policies {
		running[pol] = p.running(pol)
		tainting[pol] = p.advancing(pol) && running[pol] && !pol.rules.Drain.NoPendingTaint
	}
	open := 0
	for _, n := range p.nodes {
		if n.grant != nil || open >= maxMarkTasks || n.policy() != nil && n.agent == nil && p.reconnecting(n) && running[n.policy()] {
			continue
		}
		runs := running[n.policy()]
		task := bus.MarkTask{Pending: tainting[n.policy()] && !n.plain && slices.Contains(inLine, n.status.Reason)}
		if n.shielded {
			updated := n.status.phase == v1.PhaseUpToDate || n.status.phase == v1.PhaseUnknown
			task.Unshield = !runs || !updated || p.reached(n.shieldedSince.Add(shieldFor))
		}
		if task.Pending != nodestate.Pending(n.Node) || task.Unshield || n.stray {
			open++
			p.out.Tasks = append(p.out.Tasks, Task{Node: n.ref(), Task: bus.Task{Ticket: bus.Ticket{Step: bus.StepMark}, Mark: &task}})
		}
	}
}

// advancing is false once a rollout has only waited for some minutes. Some
// controllers take the pending taint for a hard one, so it must not stay then.
func (p *pass) advancing(pol *policyState) bool {
	if last := pol.record.LastReturn; last != nil && p.reached(last.Add(stalledAfter)) {
		pol.record.LastReturn = nil
	}
	return pol.record.LastReturn != nil || slices.ContainsFunc(pol.granted, func(n *node) bool {
		g := n.grant
		return g != nil && (!g.Finishing && !n.status.Reason.AwaitsWorkloadOwner() || !p.reached(g.Since.Add(stalledAfter)))
	})
}

// running reports whether a policy is moving pods, or is about to again.
func (p *pass) running(pol *policyState) bool {
	if pol.invalid != nil || pol.Spec.Paused || !pol.moment.Open || pol.halt() != nil {
		return false
	}
	return slices.ContainsFunc(pol.nodes, func(n *node) bool {
		return n.grant != nil || slices.Contains(inLine, n.status.Reason) && n.status.Reason != v1.ReasonControlPlaneBusy && n.rollout.FirstGrant != nil
	})
}
