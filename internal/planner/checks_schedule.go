package planner

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const shownWindows = 3

func (n *node) unscheduled() bool { return n.requested() && n.overrides.IgnoreSchedule }

func scheduleClosed(_ *pass, n *node) *status {
	if pol := n.policy(); !pol.moment.Open && !n.unscheduled() {
		return &status{v1.PhaseWaiting, *closedCause(pol)}
	}
	return nil
}

func closedCause(pol *policyState) *v1.Cause {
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

// windowClosing holds a node that would likely be drained for nothing. The first
// half of a window is always good enough, or a slow node would never go.
func windowClosing(p *pass, n *node) *status {
	pol := n.policy()
	opening, drain := pol.moment.Opening, pol.rules.Drain
	if opening.End.IsZero() || n.unscheduled() {
		return nil
	}
	delays := drain.Lead() + pol.rules.RebootDelay
	need := max(0, time.Duration(n.rollout.DrainSeconds)*time.Second-delays)
	for _, pod := range p.drainNow(n).Leaving(p.Pods.OnNode(n.Name)) {
		if drain.GracePeriod != nil {
			need = max(need, *drain.GracePeriod)
		} else {
			need = max(need, pod.GracePeriod)
		}
	}
	need = delays + min(need, drain.Timeout)
	if p.needsWitness(n) {
		need += pol.rules.Soak
	}
	if !opening.Start.IsZero() {
		need = min(need, opening.End.Sub(opening.Start)/2)
	}
	if opening.End.Sub(p.Now) < need {
		return held(v1.PhaseWaiting, v1.ReasonWindowClosing, "The schedule closes at %s, and the node may need %s to reach its reboot", text.Time(opening.End), text.Duration(need))
	}
	return nil
}

// windowEndAsUptime errs early: the agent read its uptime before it was heard.
func windowEndAsUptime(n *node, pol *policyState) time.Duration {
	if pol.moment.End.IsZero() || n.grant.Unscheduled {
		return 0
	}
	const farOff = 365 * 24 * time.Hour
	return n.agent.Uptime + min(pol.moment.End.Sub(n.agent.Heard), farOff)
}

func (p *pass) nextWindows(pol *policyState) []v1.Opening {
	var shown []v1.Opening
	for _, opening := range pol.rules.Schedule.Next(p.Now, shownWindows) {
		if !opening.Start.IsZero() && !opening.End.IsZero() {
			shown = append(shown, v1.Opening{Start: metav1.NewTime(opening.Start), End: metav1.NewTime(opening.End)})
		}
	}
	return shown
}

// paceCondition reckons with the time that the last node took.
func paceCondition(pol *policyState, counts v1.NodeCounts) metav1.Condition {
	var perNode time.Duration
	spilled, opening := false, pol.moment.Opening
	for _, r := range pol.rollouts {
		if r.open() && r.Updated > 0 {
			perNode = max(perNode, time.Duration(r.NodeSeconds)*time.Second, time.Second)
			spilled = spilled || r.FirstGrant != nil && r.FirstGrant.Time.Before(opening.Start)
		}
	}
	if perNode > 0 && !pol.rules.Schedule.RunsToEnd() && counts.Waiting > 0 && !opening.Start.IsZero() && !opening.End.IsZero() {
		perWindow := max(1, int(opening.End.Sub(opening.Start)/(perNode+pol.rules.Gap))*pol.budget.limit)
		if windows := (int(counts.Waiting) + perWindow - 1) / perWindow; windows > 1 || spilled {
			return condition(v1.PolicyFallingBehind, true, because(v1.ReasonTooFewWindows,
				"The rollout does not fit into one window: the nodes that wait need about %s. Lengthen the windows, or raise the budget", text.Count(windows, "window")))
		}
	}
	return condition(v1.PolicyFallingBehind, false, because(v1.ReasonOnPace, ""))
}
