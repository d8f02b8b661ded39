package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// runningClock is the time that the drain's present wait had used before g.Since.
func runningClock(g *v1.Grant) *int32 {
	switch {
	case g.Finishing:
		return &g.Waited.MustFinish
	case g.Detaching:
		return &g.Waited.Volumes
	default:
		return &g.Waited.Evictions
	}
}

// switchClock stops the clock of the drain's last wait, and runs that of the wait which the drainer now reports.
func (p *pass) switchClock(g *v1.Grant, result bus.Result) {
	reason := v1.Reason(result.Reason)
	finishing, detaching := reason == v1.ReasonPodMustFinish, reason == v1.ReasonVolumeAttached
	if result.Outcome == "" || finishing == g.Finishing && detaching == g.Detaching {
		return
	}
	*runningClock(g) += int32(max(0, p.elapsed(g.Since.Time)) / time.Second)
	g.Finishing, g.Detaching, g.Since = finishing, detaching, p.stamp()
}

// waitIsOver reports whether the drain's present wait has lasted this long in all.
func (p *pass) waitIsOver(g *v1.Grant, limit time.Duration) bool {
	return p.overdue(g, limit-time.Duration(*runningClock(g))*time.Second)
}

// pastVolumes counts a drain as done once its volumes have had their time. An attachment can outlive its volume.
func (p *pass) pastVolumes(g *v1.Grant, result bus.Result) bus.Result {
	if limit := p.rulesFor(g).Drain.VolumeWait(); v1.Reason(result.Reason) == v1.ReasonVolumeAttached && p.waitIsOver(g, limit) {
		result.Outcome, result.Message = bus.OutcomeDone, result.Message+". Refit stopped waiting for them after "+text.Duration(limit)
	}
	return result
}

// timeDrain starts reboot.delay, and asks for a pass when a stuck pod's time runs out.
func (p *pass) timeDrain(n *node, g *v1.Grant, result bus.Result) {
	switch {
	case result.Outcome == bus.OutcomeWaiting:
		g.Emptied = nil
	case result.Outcome == bus.OutcomeDone && g.Emptied == nil && p.rulesFor(g).RebootDelay > 0:
		g.Emptied = new(p.stamp())
	}
	drain := p.drainOf(g)
	for _, pod := range drain.Leaving(p.Pods.OnNode(n.Name)) {
		p.reached(drain.GivesUpAt(pod))
	}
}

// keepDrainDeadline undoes a drain whose present wait has run out.
func (p *pass) keepDrainDeadline(n *node, g *v1.Grant, waiting *status) *status {
	rules := p.rulesFor(g)
	limit, delays := rules.Drain.Timeout, rules.Drain.Lead()
	switch {
	case g.Finishing:
		limit, delays = rules.Drain.MustFinishTimeout, 0
	case g.Detaching:
		delays = rules.Drain.VolumeWait()
	}
	if g.Emptied != nil {
		delays += rules.RebootDelay
	}
	if !p.waitIsOver(g, delays+limit) {
		return waiting
	}
	if leaving := p.drainOf(g).Leaving(p.Pods.OnNode(n.Name)); !g.Overdue && !g.Finishing && slices.ContainsFunc(leaving, rules.Drain.DeletePastBudget.Match) {
		// The deletions get a timeout of their own.
		g.Overdue, g.Since, g.Waited.Evictions = true, p.stamp(), 0
		p.again()
		return waiting
	}
	g.Obstacle = p.obstacle(n)
	return p.undo(g, because(v1.ReasonDrainTimeout, "The drain was undone after %s. %s", text.Duration(limit), waiting.Message))
}

// staysCordoned reports whether a grant outlasts its window, as drain.mustFinish.keepCordoned asks.
func staysCordoned(g *v1.Grant, pol *policyState) bool {
	return g.Step == v1.StepDrain && g.Finishing && pol.rules.Drain.KeepCordoned
}

// awaitWindow holds a node that stays cordoned while the schedule is closed, and returns nil for any other.
func (p *pass) awaitWindow(n *node, g *v1.Grant) *status {
	pol := p.byName[g.Policy]
	closed := !pol.moment.Open && !g.Unscheduled
	if g.AwaitingWindow && !closed {
		// What the drainer said in the last window no longer counts.
		g.Round++
		if !slices.ContainsFunc(p.Pods.OnNode(n.Name), p.drainOf(g).Finishing) {
			p.switchClock(g, bus.Result{Outcome: bus.OutcomeWaiting})
		}
	}
	if g.AwaitingWindow = closed; !closed {
		return nil
	}
	cause := closedCause(pol)
	return held(v1.PhaseDraining, cause.Reason, "%s. The node stays cordoned until then, as drain.mustFinish.keepCordoned asks", cause.Message)
}
