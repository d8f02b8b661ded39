package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// lastCallWithin is how long the agent of an overdue node gets to show that
// the host never went down.
const lastCallWithin = 3 * time.Second

// slowInstall is when an activation is worth a status of its own.
const slowInstall = 5 * time.Second

// reboot waits out a commit. The host may restart at any moment, so no timer
// ends this step: only a new boot ID, the agent's stored refusal, or a person.
func (p *pass) reboot(n *node, g *v1.Grant) *status {
	if boot := n.bootID(); boot != g.BootID && boot != "" {
		if retried(g) {
			return p.undo(g, g.Undo)
		}
		g.Undo = nil
		p.enter(g, v1.StepVerify)
		p.tellGrant(g, "Rebooted", "The node is back with a new boot ID")
		return nil
	}

	answer := n.answer()
	switch {
	case answer.Answer == bus.RebootRefused && g.Failure != nil:
		// With a back-off, or the node would take the slot that this frees.
		return p.undo(g, because(v1.ReasonRebootRefused, "%s", g.Failure.Message))
	case answer.Answer == bus.RebootRefused && g.Undo != nil:
		return p.undo(g, g.Undo)
	case answer.Answer == bus.RebootRefused:
		return p.undo(g, because(v1.ReasonRebootRefused, "The agent did not reboot: %s", answer.Message))
	case retried(g):
		return p.abandon(n, g)
	}

	installing := answer.Answer == bus.RebootAccepted && answer.Attempts == 0
	if installing && p.overdue(g, p.rulesFor(g).RebootTimeout/2) {
		// The agent's own timeout bounds an install, but nothing bounds someone else's. This deadline is for the reboot.
		if hold := packageManagerRunning(p, n); hold != nil && g.Undo == nil {
			g.Undo = stored(hold.Cause)
		}
		g.Since = p.stamp()
	}
	p.checkRebootDeadline(n, g)
	if g.Undo == nil && n.agent != nil {
		g.Undo = p.pursueReboot(n, g)
	}
	if g.Undo != nil {
		// If the host has been asked, this only keeps it from being asked again.
		p.command(n, bus.Command{Action: bus.ActionCancel, Grant: g.ID})
	}
	if g.Undo != nil && answer.Attempts == 0 {
		return held(v1.PhaseRebooting, v1.ReasonCancelling, "Asking the agent not to reboot. %s", g.Undo.Message)
	}
	if hold := packageManagerRunning(p, n); hold != nil && answer.Attempts == 0 {
		return &status{v1.PhaseRebooting, hold.Cause}
	}
	if installing && p.reached(g.Since.Add(slowInstall)) {
		return held(v1.PhaseRebooting, v1.ReasonInstalling, "The agent is installing the update")
	}
	return held(v1.PhaseRebooting, v1.ReasonRebootRequested, "Waiting for the node to reboot%s", into(g.Target))
}

// pursueReboot returns why the reboot should be cancelled. Otherwise, until the
// host has been asked, it sends the command, each time after a live check.
func (p *pass) pursueReboot(n *node, g *v1.Grant) *v1.Cause {
	if cause := p.objection(n); cause != nil {
		return stored(*cause)
	}
	if late := slices.DeleteFunc(p.drainOf(g).Leaving(p.Pods.OnNode(n.Name)), (*cluster.Pod).Terminating); slices.ContainsFunc(late, p.drainOf(g).Late) {
		return podsArrived(late)
	}
	accepted := n.answer().Answer == bus.RebootAccepted
	if n.answer().Attempts > 0 || !accepted && !p.prepared(n, g) {
		return nil
	}
	live, ok := p.live(n, LiveCheck{Leisurely: accepted})
	if !ok {
		return nil
	}
	if cause := p.liveObjection(g, live); cause != nil {
		return stored(*cause)
	}
	if late := p.stillThere(g, live); len(late) > 0 {
		return podsArrived(late)
	}
	p.command(n, bus.Command{
		Action: bus.ActionReboot, Grant: g.ID, Target: g.Target, Nonce: n.agent.Nonce,
		Plain: g.Purpose == v1.PurposeReboot, Before: windowEndAsUptime(n, p.newPolicy(live.Policy)),
	})
	return nil
}

func podsArrived(pods []*cluster.Pod) *v1.Cause {
	return stored(*because(v1.ReasonUncordoned, "Pods arrived on the drained node, or were marked to finish there: %s", text.List(cluster.Keys(pods))))
}

func (p *pass) checkRebootDeadline(n *node, g *v1.Grant) {
	limit := p.rulesFor(g).RebootTimeout
	if g.Failure != nil && g.Failure.Reason == v1.ReasonDidNotReboot || !p.overdue(g, limit) {
		return
	}
	switch stillUp := p.echoes(n, bus.Command{Echo: g.ID + "/overdue"}); {
	case stillUp && n.ready:
		cause := because(v1.ReasonDidNotReboot, "The host is still in the same boot %s after it was asked to reboot", text.Duration(limit))
		if message := n.answer().Message; message != "" {
			cause.Message += ": " + message
		}
		p.fail(g, *cause)
	case g.Failure == nil && p.overdue(g, limit+lastCallWithin):
		p.fail(g, *because(v1.ReasonDidNotReturn, "The node did not come back within %s of its reboot", text.Duration(limit)))
	}
}

// abandon ends a commit on a person's word. An agent that can be reached is
// stopped first, so that it does not reboot a node that is back in service.
func (p *pass) abandon(n *node, g *v1.Grant) *status {
	if n.agent == nil && !n.ready || p.overdue(g, answerWithin) {
		return p.undo(g, g.Undo)
	}
	p.command(n, bus.Command{Action: bus.ActionAbandon, Grant: g.ID})
	return held(v1.PhaseRebooting, v1.ReasonCancelling, "Asking the agent to give up its reboot")
}
