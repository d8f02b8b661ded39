package planner

import (
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// trackRunToEnd keeps the schedule open past its window, as schedule.runToEnd asks, until no node is on its way.
func (t rolloutTracker) trackRunToEnd(pol *policyState) {
	was, times := pol.record.RunningToEnd, pol.rules.Schedule
	if !times.RunsToEnd() {
		pol.record.RunningToEnd = false
		return
	}
	// An expedite must end when it says, so only a window counts here.
	pol.record.RunningToEnd = times.ForRollout(t.Now, was).Open && slices.ContainsFunc(pol.nodes, func(n *node) bool {
		return n.onItsWay() || was && n.agent == nil && reconnecting(t.fleet, n)
	})
	if pol.record.RunningToEnd || pol.expedite != nil {
		return
	}
	pol.moment = times.At(t.Now)
	t.clock.wake(pol.moment.End)
	if was {
		// The nodes' reasons were given while the schedule counted as open.
		t.clock.wakeAtOnce()
	}
}

// onItsWay leaves out the grants that last until a person acts.
func (n *node) onItsWay() bool {
	if g := n.grant; g != nil {
		return g.Failure == nil && g.Purpose != v1.PurposeQuarantine && g.Request == nil
	}
	return InLine(n.status.Reason)
}
