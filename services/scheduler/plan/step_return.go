package plan

import (
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// verify goes on asking after a failure, so that a node which turns healthy
// later returns by itself.
func (p *pass) verify(n *node, g *v1.Grant) *status {
	task := &bus.VerifyTask{OldBootID: g.BootID, Target: g.Target}
	if n.agent != nil {
		task.AgentBootID, task.AgentVersion = n.agent.BootID, n.agent.Host.Version
		task.Probes = p.probeAgain(n, g)
	}
	for _, ds := range g.DaemonSets {
		task.DaemonSets = append(task.DaemonSets, bus.DaemonSetSeen(ds))
	}
	result := p.ask(n, bus.StepVerify, bus.Task{Verify: task})
	waiting := p.reported(g, "verifier", result, held(v1.PhaseVerifying, v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since"))

	limit := p.rulesFor(g).VerifyTimeout
	switch {
	case result.Outcome == bus.OutcomeDone:
		g.Failure = nil
		p.enter(g, v1.StepRestore)
		p.tellGrant(g, "Verified", result.Message)
		return nil
	case result.Outcome == bus.OutcomeFailed:
		p.fail(g, waiting.Cause)
	case p.outOfTime(g, limit, result):
		p.fail(g, *because(waiting.Reason, "Not healthy %s after its reboot. %s", words.Duration(limit), waiting.Message))
	}
	if g.Failure != nil && p.rollBackCanary(n, g) {
		return nil
	}
	return waiting
}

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
		p.fail(g, *because(waiting.Reason, "Workloads had not recovered %s after the node's return. %s", words.Duration(limit), waiting.Message))
	}
	return waiting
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
	return held(v1.PhaseSettling, v1.ReasonCoolingDown, "Back in service, and keeping its slot for the gap of %s", words.Duration(gap))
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
