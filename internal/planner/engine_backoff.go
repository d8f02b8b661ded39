package planner

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	firstBackoff   = 10 * time.Minute
	longestBackoff = 24 * time.Hour
	// A host without versions that asks for a reboot again within repeatWithin of its last
	// has not converged. After maxRepeats reboots like that, it is blocked until a person retries it.
	repeatWithin = time.Hour
	maxRepeats   = 3
)

// reasonsToBackOff are the reasons for an abort after which the node would otherwise be drained again at once. For any
// other, such as a pause, an admission check keeps the node back. The grant stores only the reason, so that must decide.
var reasonsToBackOff = []v1.Reason{v1.ReasonDrainTimeout, v1.ReasonUncordoned, v1.ReasonRebootRefused, v1.ReasonAgentAbsent, v1.ReasonHookFailed}

// backOff remembers an attempt that counts against its node.
func (e *engine) backOff(result v1.Cause) {
	n, g, attempts := e.node, e.grant, int32(1)
	if n.backoff != nil && n.backoff.Reason == result.Reason {
		attempts += n.backoff.Attempts
	}
	var delay time.Duration
	switch {
	case g.Undo == nil:
		if n.backoff = nil; g.Target != "" || g.Purpose != v1.PurposeUpdate {
			return
		}
		delay, result.Message = repeatWithin, ""
	case slices.Contains(reasonsToBackOff, result.Reason):
		delay = min(firstBackoff<<min(attempts-1, 10), longestBackoff)
	default:
		return
	}
	n.backoff = &v1.Backoff{
		Node: n.Name, NodeUID: n.UID, Attempts: attempts, Until: metav1.NewTime(e.clock.Stamp().Add(delay)), Obstacle: g.Obstacle, Cause: *shortened(result),
	}
	if g.Request != nil {
		n.backoff.Request = g.Request.UID
	}
}

// retryNode acts on a person's request: it ends the node's back-off, and lets a failed node return to service.
func retryNode(f *fleet, out *output, n *node) {
	if n.backoff = nil; n.grant != nil {
		engineFor(f, out, n).retry()
	}
}

// backoffsToStore drops the entries that have done their job and, if there are
// still too many, those that matter least.
func backoffsToStore(f *fleet) []v1.Backoff {
	upToDate := func(n *node) bool { return n.status.phase == v1.PhaseUpToDate }
	var kept []*node
	for _, n := range f.nodes {
		if b := n.backoff; b != nil && b.Request != "" {
			if n.backsOffForRequest() {
				kept = append(kept, n)
			}
		} else if b != nil && (!upToDate(n) || b.Reason == v1.ReasonUpdated && !f.clock.Reached(b.Until.Time)) {
			kept = append(kept, n)
		}
	}
	if len(kept) > maxBackoffs {
		slices.SortStableFunc(kept, func(a, b *node) int {
			return cmp.Or(falseFirst(upToDate(a), upToDate(b)), b.backoff.Until.Compare(a.backoff.Until.Time))
		})
		kept = kept[:maxBackoffs]
		slices.SortFunc(kept, func(a, b *node) int { return cmp.Compare(a.Name, b.Name) })
	}
	var backoffs []v1.Backoff
	for _, n := range kept {
		backoffs = append(backoffs, *n.backoff)
	}
	return backoffs
}
