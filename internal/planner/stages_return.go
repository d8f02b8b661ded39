package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// restore ends only when the cache shows it too. The node would otherwise look
// like an orphan, or like one that someone else had cordoned.
func (p *pass) restore(n *node, g *v1.Grant) *status {
	result := p.ask(n, bus.StepRestore, bus.Task{})
	if result.Outcome == bus.OutcomeDone && !n.markedFor(g) {
		p.enter(g, v1.StepSettle)
		return nil
	}
	if result.Outcome == bus.OutcomeDone && p.overdue(g, answerWithin) {
		// The result is from before the mark, as after a restored ledger has repeated the drain.
		g.Round, g.Since = g.Round+1, p.stamp()
		return nil
	}
	waiting := held(v1.PhaseRestoring, v1.ReasonUncordoning, "Returning the node to service")
	if g.Undo != nil {
		waiting = held(v1.PhaseRestoring, g.Undo.Reason, "Returning the node to service. %s", g.Undo.Message)
	}
	return p.reported(g, "drainer", result, waiting)
}

// settle keeps the slot until the moved workloads have recovered.
func (p *pass) settle(n *node, g *v1.Grant) *status {
	if g.Unverified && !retried(g) {
		return p.verify(n, g)
	}
	// After a bad release, the workloads recover only once this slot goes to the bad node.
	if pol := p.byName[g.Policy]; retried(g) || pol != nil && pol.badRelease() {
		return p.release(n, g)
	}
	if len(g.Workloads) == 0 || g.Settled != nil {
		return p.coolDown(n, g)
	}
	task := &bus.SettleTask{}
	for _, w := range g.Workloads {
		task.Workloads = append(task.Workloads, bus.WorkloadSeen{Name: w.Name, Revision: w.Revision, Ready: w.Ready})
	}
	result := p.ask(n, bus.StepSettle, bus.Task{Settle: task})
	if result.Outcome == bus.OutcomeDone {
		return p.coolDown(n, g)
	}
	waiting := p.reported(g, "verifier", result, held(v1.PhaseSettling, v1.ReasonWorkloadNotReady, "Checking that the moved workloads have recovered"))
	if limit := p.rulesFor(g).VerifyTimeout; p.outOfTime(g, limit, result) {
		if g.Undo != nil {
			// Nothing was updated, so there is nothing to keep from the other nodes.
			return p.release(n, g)
		}
		if waiting.Reason.AwaitsWorkloadOwner() {
			return p.awaitOwners(g, waiting)
		}
		p.fail(g, *because(waiting.Reason, "Workloads had not recovered %s after the node's return. %s", text.Duration(limit), waiting.Message))
	}
	return waiting
}

// awaitOwners keeps the slot, with no deadline, while a pod is down through no
// fault of the node. The next drain would take down another.
func (p *pass) awaitOwners(g *v1.Grant, waiting *status) *status {
	g.Failure = nil
	gone := func(w v1.WorkloadBaseline) bool { return len(p.Pods.OfWorkload(w.Name)) == 0 }
	if i := slices.IndexFunc(g.Workloads, gone); i >= 0 && waiting.Reason == v1.ReasonPodMissing {
		p.warnGrant(g, *because(v1.ReasonPodMissing, "%s has no pod left, so it is taken to be deleted", cluster.DescribeWorkload(g.Workloads[i].Name)))
		g.Workloads, g.Round = slices.Delete(g.Workloads, i, i+1), g.Round+1
		return nil
	}
	return awaitingOwner(waiting)
}

func awaitingOwner(waiting *status) *status {
	return held(v1.PhaseSettling, waiting.Reason, "%s. The rollout waits for that. To go on without it, set spec.retry to any new text", waiting.Message)
}

// coolDown keeps an updated node's slot until budget.gap after its return to service.
func (p *pass) coolDown(n *node, g *v1.Grant) *status {
	gap := p.rulesFor(g).Gap
	if g.Undo != nil || p.waited(g.Since.Time, gap) {
		return p.release(n, g)
	}
	if g.Settled == nil {
		g.Settled, g.Failure = new(p.stamp()), nil
	}
	return held(v1.PhaseSettling, v1.ReasonCoolingDown, "Back in service, and keeping its slot for the gap of %s", text.Duration(gap))
}

// workEnded is now, but for a grant that has since waited out budget.gap, which is no part of a node's time.
func (p *pass) workEnded(g *v1.Grant) time.Time {
	if g.Settled != nil {
		return g.Settled.Time
	}
	return p.stamp().Time
}

// outOfTime lets no mere lack of an answer replace the cause of a failure.
func (p *pass) outOfTime(g *v1.Grant, limit time.Duration, result bus.Result) bool {
	return p.overdue(g, limit) && (g.Failure == nil || result.Reason != "")
}
