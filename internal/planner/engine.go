package planner

import (
	"fmt"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (p *pass) advanceAll(at func(v1.Step) bool) {
	for _, n := range p.nodes {
		if n.grant != nil && !n.advanced && at(n.grant.Step) {
			p.advance(n)
		}
	}
}

// advance takes a grant through as many steps as are already complete. A step
// returns what it waits for, or nil once it has moved the grant on.
func (p *pass) advance(n *node) {
	n.advanced = true
	for g := n.grant; n.grant != nil; {
		var waiting *status
		switch g.Step {
		case v1.StepDrain:
			waiting = p.drain(n, g)
		case v1.StepReboot:
			waiting = p.reboot(n, g)
		case v1.StepVerify:
			waiting = p.verify(n, g)
		case v1.StepRestore:
			waiting = p.restore(n, g)
		case v1.StepSettle:
			waiting = p.settle(n, g)
		default:
			waiting = held(v1.PhaseFailed, v1.ReasonLedgerUnusable, "The ledger has this node in step %q, which this scheduler does not know", g.Step)
		}
		if waiting == nil {
			continue
		}
		if n.status = *waiting; g.Purpose == v1.PurposeQuarantine && g.Failure != nil {
			n.status = *held(v1.PhaseFailed, g.Failure.Reason, "%s. The node stays cordoned until policy %s is resumed", g.Failure.Message, g.Policy)
		} else if g.Failure != nil {
			n.status = *held(v1.PhaseFailed, g.Failure.Reason, "%s. Repair the node, or set spec.retry to any new text to go on", g.Failure.Message)
		}
		return
	}
}

func (p *pass) enter(g *v1.Grant, step v1.Step) {
	p.clockStep(g)
	g.Step, g.Since, g.Emptied, g.Settled = step, p.stamp(), nil, nil
	g.Finishing, g.Detaching, g.AwaitingWindow, g.Waited = false, false, false, v1.DrainSeconds{}
}

// ask hands out a task unless it is done, and returns its latest result.
func (p *pass) ask(n *node, step bus.Step, task bus.Task) bus.Result {
	task.Ticket = bus.Ticket{Grant: n.grant.ID, Step: step, Nonce: fmt.Sprintf("%s-%d-%.8s", p.Epoch, n.grant.Round, n.bootID())}
	result := p.Results[task.Ticket]
	if result.Outcome != bus.OutcomeDone {
		p.out.Tasks = append(p.out.Tasks, Task{Node: n.ref(), Task: task})
	}
	return result
}

// reported turns a service's result into a status. Before the first, it shows the given one.
func (p *pass) reported(g *v1.Grant, service string, result bus.Result, before *status) *status {
	switch {
	case result.Reason != "":
		return &status{before.phase, v1.Cause{Reason: v1.Reason(result.Reason), Message: result.Message}}
	case result.Outcome == "" && p.overdue(g, answerWithin):
		return held(before.phase, v1.ReasonNoAnswer, "The %s has not answered; check Deployment refit-%[1]s", service)
	default:
		return before
	}
}

// undo sends a node that will not reboot back to service.
func (p *pass) undo(g *v1.Grant, cause *v1.Cause) *status {
	if g.Purpose == v1.PurposeRollback && !retried(g) {
		// The node still runs the bad release.
		g.Purpose, g.Undo, g.Round = v1.PurposeQuarantine, nil, g.Round+1
		g.Failure = stored(*because(cause.Reason, "The rollback did not complete. %s", cause.Message))
		p.enter(g, v1.StepDrain)
		return nil
	}
	g.Undo, g.Failure = stored(*cause), nil
	p.enter(g, v1.StepRestore)
	return nil
}

// fail keeps the first cause, unless a later step has learnt a better one.
func (p *pass) fail(g *v1.Grant, cause v1.Cause) {
	if g.Failure != nil && g.Failure.Reason == cause.Reason {
		return
	}
	first := g.Failure == nil
	g.Failure = stored(cause)
	p.tell(grantTopic(g), bus.Event{Reason: string(cause.Reason), Message: cause.Message, Grant: g.ID, Policy: g.Policy, Warning: true, Failed: true})
	if pol := p.byName[g.Policy]; pol != nil && first {
		p.warnPolicy(pol, bus.ReasonRolloutHalted, fmt.Sprintf("Node %s failed with %s: %s", g.Node, cause.Reason, cause.Message))
	}
}

// release frees a node's slot.
func (p *pass) release(n *node, g *v1.Grant) *status {
	outcome := outcomeOf(g)
	if g.Undo != nil && g.Purpose != v1.PurposeQuarantine {
		p.warnGrant(g, *because("UpdateUndone", "The update did not complete: %s", outcome.Message))
	} else {
		p.tellGrant(g, string(outcome.Reason), outcome.Message)
	}
	if pol := p.byName[g.Policy]; pol != nil {
		pol.record.LastReturn = new(p.stamp())
		if len(pol.Spec.Gates) > 0 {
			pol.record.Returns++
		}
		if g.Undo == nil {
			pol.record.Lost = nil
		}
	}
	if r := p.rolloutOf(g); r != nil {
		p.recordInRollout(r, g)
	}
	p.clockStep(g)
	n.finished = &v1.Attempt{
		Grant: g.ID, Policy: g.Policy, From: g.From, Target: g.Target, Started: g.Started, Finished: p.stamp(),
		Seconds: g.Seconds, Rebooted: n.bootID() != g.BootID, Cause: *outcome,
	}
	p.recordOutcome(n, g, *outcome)
	n.grant = nil
	p.load.grants--
	p.load.bytes -= sizeOf(g)
	return nil
}

func outcomeOf(g *v1.Grant) *v1.Cause {
	switch {
	case g.Undo != nil:
		return g.Undo
	case g.Purpose == v1.PurposeRollback:
		return because(v1.ReasonRolledBack, "Rolled back from %s to %s, and back in service", g.From, g.Target)
	case g.Target != "":
		return because(v1.ReasonUpdated, "Updated from %s to %s, and back in service", g.From, g.Target)
	default:
		return because(v1.ReasonUpdated, "Rebooted, verified and back in service")
	}
}
