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
	// A host without versions that asks again within repeatWithin of its reboot
	// has not converged. After maxRepeats reboots like that it is parked.
	repeatWithin = time.Hour
	maxRepeats   = 3
)

// recordOutcome remembers an attempt that counts against its node.
func (p *pass) recordOutcome(n *node, g *v1.Grant, outcome v1.Cause) {
	attempts := int32(1)
	if n.backoff != nil && n.backoff.Reason == outcome.Reason {
		attempts += n.backoff.Attempts
	}
	var wait time.Duration
	switch outcome.Reason {
	case v1.ReasonUpdated:
		if n.backoff = nil; g.Target != "" || g.Purpose != v1.PurposeUpdate {
			return
		}
		wait, outcome.Message = repeatWithin, ""
	case v1.ReasonDrainTimeout, v1.ReasonUncordoned, v1.ReasonRebootRefused, v1.ReasonAgentAbsent:
		wait = min(firstBackoff<<min(attempts-1, 10), longestBackoff)
	default:
		return
	}
	n.backoff = &v1.Backoff{Node: n.Name, NodeUID: n.UID, Attempts: attempts, Until: metav1.NewTime(p.stamp().Add(wait)), Obstacle: g.Obstacle, Cause: *stored(outcome)}
}

// keptBackoffs drops the entries that have done their job and, if there are
// still too many, those that matter least.
func (p *pass) keptBackoffs() []v1.Backoff {
	var kept []*node
	for _, n := range p.nodes {
		if b := n.backoff; b != nil && (!needsNothing(n) || b.Reason == v1.ReasonUpdated && !p.reached(b.Until.Time)) {
			kept = append(kept, n)
		}
	}
	if len(kept) > maxBackoffs {
		slices.SortStableFunc(kept, func(a, b *node) int {
			return cmp.Or(falseFirst(needsNothing(a), needsNothing(b)), b.backoff.Until.Compare(a.backoff.Until.Time))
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

func needsNothing(n *node) bool {
	return n.status.phase == v1.PhaseUpToDate
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
