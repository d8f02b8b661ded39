package planner

import (
	"time"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// unscheduled reports whether a person has allowed a turn outside the schedule.
func (n *node) unscheduled(needed *turn) bool {
	return n.asksToIgnoreSchedule(needed) || needed.purpose == v1.PurposeUpdate && n.policy().leavesAtOnce(n.release())
}

func (n *node) asksToIgnoreSchedule(needed *turn) bool {
	if needed.request != nil {
		return needed.request.Spec.IgnoreSchedule
	}
	return needed.onRequest && n.requests.IgnoreSchedule
}

func scheduleClosed(_ *fleet, n *node) *status {
	pol := n.policy()
	if pol.moment.Open || n.unscheduled(n.turn) {
		return nil
	}
	cause := scheduleClosedCause(pol)
	if pol.leaves(n.release()) && n.turn.request == nil {
		cause.Message = rollbackAwaitsSchedule(pol)
	}
	return &status{v1.PhaseWaiting, *cause}
}

func scheduleClosedCause(pol *policyState) *v1.Cause {
	next := "it never opens again"
	if start := pol.moment.Start; !start.IsZero() {
		next = "it opens at " + text.Time(start)
	}
	switch {
	case !pol.moment.Frozen:
		return because(v1.ReasonWindowClosed, "The schedule is outside its windows; %s", next)
	case pol.moment.FreezeReason == "":
		return because(v1.ReasonFrozen, "The schedule is frozen; %s", next)
	default:
		return because(v1.ReasonFrozen, "The schedule is frozen (%q); %s", pol.moment.FreezeReason, next)
	}
}

// windowClosing keeps back a node that would likely be drained for nothing. The first
// half of a window is always good enough, or a slow node would never go.
func windowClosing(f *fleet, n *node) *status {
	pol := n.policy()
	opening, settings := pol.moment.Opening, pol.rules.Drain
	if opening.End.IsZero() || n.unscheduled(n.turn) || n.goesWithoutDrain(f) {
		return nil
	}
	delays := settings.FirstEvictionDelay() + pol.rules.RebootDelay
	need := max(0, time.Duration(n.rollout.DrainSeconds)*time.Second-delays)
	for _, pod := range drainStartingNow(f, n).Leaving(f.Pods.OnNode(n.Name)) {
		if settings.GracePeriod != nil {
			need = max(need, *settings.GracePeriod)
		} else {
			need = max(need, pod.GracePeriod)
		}
	}
	need = delays + min(need, settings.Timeout)
	if wouldBeWitness(f, n) {
		need += pol.rules.Soak
	}
	if !opening.Start.IsZero() {
		need = min(need, opening.End.Sub(opening.Start)/2)
	}
	if opening.End.Sub(f.Now) < need {
		return statusOf(v1.PhaseWaiting, v1.ReasonWindowClosing, "The schedule closes at %s, and the node may need %s to reach its reboot", text.Time(opening.End), text.Duration(need))
	}
	return nil
}
