package scheduler

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Each status costs a write, so a transient state is shown only once it has lasted.
const (
	shortestDelay = time.Second
	// delayPerNode lengthens that by about the time that a write for each node in a similar state would take.
	delayPerNode = 10 * time.Millisecond
	longestDelay = time.Minute
	// policyPause spaces out the statuses of a policy that differ only in counts and names.
	policyPause = 2 * time.Second
)

// transientNodes counts the nodes whose states change by themselves.
type transientNodes struct{ inLine, inFlight int }

func countTransient(views []planner.NodeView) (c transientNodes) {
	for i := range views {
		if views[i].Phase.HoldsSlot() {
			c.inFlight++
		} else if inLine(views[i].NodeFacts) {
			c.inLine++
		}
	}
	return c
}

func inLine(facts v1.NodeFacts) bool { return !facts.Phase.HoldsSlot() && planner.InLine(facts.Reason) }

// delay is how long next must last before it replaces shown.
func (c transientNodes) delay(shown, next v1.NodeFacts) time.Duration {
	among := func(nodes int) time.Duration {
		return min(shortestDelay+time.Duration(nodes)*delayPerNode, longestDelay)
	}
	switch {
	case shown.Phase == v1.PhaseUpToDate, shown.Phase == v1.PhaseFailed, next.Phase == v1.PhaseFailed, next.Phase == v1.PhaseBlocked:
		return 0
	case next.Phase.HoldsSlot():
		return among(c.inFlight)
	case inLine(next) && inLine(shown) && next.Policy == shown.Policy && next.Target == shown.Target:
		return among(c.inLine)
	case inLine(next), next.Reason == v1.ReasonChecking, next.Reason == v1.ReasonAgentAbsent:
		return shortestDelay
	default:
		return 0
	}
}

// debouncer chooses which of one node's states are shown.
type debouncer struct {
	shown v1.NodeFacts
	// outdated is since when the node has differed from shown, and entered since when it has had this reason.
	outdated, entered time.Time
	reason            v1.Reason
}

// offer takes the node's present state. If that is delayed, it says until when.
// A node that keeps changing is shown after twice the delay.
func (c *debouncer) offer(facts v1.NodeFacts, delay time.Duration, now time.Time) (until time.Time) {
	if facts != c.shown {
		if c.outdated.IsZero() {
			c.outdated = now
		}
		if c.entered.IsZero() || facts.Reason != c.reason {
			c.entered, c.reason = now, facts.Reason
		}
		if until = earliest(c.entered.Add(delay), c.outdated.Add(2*delay)); now.Before(until) {
			return until
		}
	}
	*c = debouncer{shown: facts}
	return time.Time{}
}

// onlyProgress reports whether two statuses are of one spec, and agree in each condition but for its message.
func onlyProgress(a, b v1.UpdatePolicyStatus) bool {
	return a.ObservedGeneration == b.ObservedGeneration && a.Target == b.Target &&
		slices.EqualFunc(a.Conditions, b.Conditions, func(a, b metav1.Condition) bool { return a.Status == b.Status && a.Reason == b.Reason })
}
