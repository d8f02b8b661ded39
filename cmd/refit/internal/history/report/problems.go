package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// rank orders problems, the worst first.
type rank int

const (
	failed rank = iota
	blocked
	unknown
	abandoned
	waiting
)

func (r rank) String() string {
	return [...]string{"Failed", "Blocked", "Unknown", "Not completed", "Waiting"}[r]
}

// Noun is what is counted. A node may have several attempts that did not complete.
func (r rank) Noun() string {
	if r == abandoned {
		return "attempt"
	}
	return "node"
}

type cause struct {
	Rank   rank
	Reason v1.Reason
}

// problem is all nodes with one cause.
type problem struct {
	cause
	Cases []instance
}

type instance struct {
	id      nodeID
	Node    string
	Time    time.Time
	Message string
}

// drainObstacles hold up a drain until someone acts, or a workload recovers.
var drainObstacles = []v1.Reason{v1.ReasonDisruptionBudget, v1.ReasonEvictionRefused, v1.ReasonOwnerlessPod}

// causesElsewhere abort or block a node's update, and say nothing about that node.
var causesElsewhere = []v1.Reason{
	v1.ReasonReleaseSuspect, v1.ReasonHalted, v1.ReasonBarred, v1.ReasonPaused, v1.ReasonHeld, v1.ReasonWindowClosed, v1.ReasonFrozen,
	v1.ReasonGateClosed, v1.ReasonWaitingForCanary, v1.ReasonControlPlaneBusy, v1.ReasonTargetChanged, v1.ReasonPolicyGone, v1.ReasonInvalidPolicy,
}

// problems groups the nodes that had a problem, and those that still wait, by cause. It also counts
// the nodes with a problem of their own that no later update has mended. updates has the oldest first.
func problems(updates []history.Update, statuses []v1.NodeUpdate) (wrong, waits []problem, nodes int) {
	cases, troubled := map[cause][]instance{}, map[nodeID]bool{}
	add := func(c cause, i instance) {
		cases[c] = append(cases[c], i)
		if c.Rank == failed || c.Rank != waiting && !slices.Contains(causesElsewhere, c.Reason) {
			troubled[i.id] = true
		}
	}
	holdsSlot := map[nodeID]bool{}
	for _, u := range updates {
		holdsSlot[nodeOf(u)] = u.Open()
		switch at := (instance{nodeOf(u), u.NodeName(), u.Started, u.Message}); {
		case u.Phase == v1.PhaseFailed:
			add(cause{failed, u.Reason}, at)
		case u.Quarantine && !u.Open():
			// The attempt keeps only why the cordon ended.
			add(cause{failed, v1.ReasonBadRelease}, instance{nodeOf(u), u.NodeName(), u.Started, "Cordoned, since pods failed on this release. " + u.Message})
		case u.Reason == v1.ReasonRolledBack:
			add(cause{failed, v1.ReasonBadRelease}, instance{nodeOf(u), u.NodeName(), u.Started, "The release failed on this node. " + u.Message})
		case u.Unsuccessful():
			add(cause{abandoned, u.Reason}, at)
		case slices.Contains(drainObstacles, u.Reason):
			add(cause{blocked, u.Reason}, at)
		case !u.Open() && u.Reason == v1.ReasonUpdated:
			delete(troubled, nodeOf(u))
		}
	}
	ranks := map[v1.Phase]rank{
		v1.PhaseFailed: failed, v1.PhaseBlocked: blocked, v1.PhaseUnknown: unknown, v1.PhaseWaiting: waiting, v1.PhaseStaging: waiting,
	}
	for _, n := range statuses {
		id := nodeID{n.Name, n.NodeUID()}
		if rank, listed := ranks[n.Status.Phase]; listed && !holdsSlot[id] {
			if n.Status.Reason == v1.ReasonBarred {
				// The bar has spared this node.
				rank = waiting
			}
			add(cause{rank, n.Status.Reason}, instance{id, n.Name, cmp.Or(n.Status.Since, &n.CreationTimestamp).Time, n.Status.Message})
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(cases), func(a, b cause) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Reason, b.Reason))
	}) {
		if c.Rank == waiting {
			waits = append(waits, problem{c, cases[c]})
		} else {
			wrong = append(wrong, problem{c, cases[c]})
		}
	}
	return wrong, waits, len(troubled)
}
