package planner

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// inOrder sorts the queue. Nodes that are otherwise alike keep their order, which is by name.
func inOrder(f *fleet, queue []*node) []*node {
	type place struct {
		*node
		unrequested, runsAllowed, elsewhere, elsewhereForAll, forGood bool
		attempts                                                      int32
		merit, index                                                  int
	}
	places := make([]place, len(queue))
	for i, n := range queue {
		places[i] = place{n, !n.turn.onRequest, !n.runsDeniedVersion(), n.domain != n.policy().record.Domain, n.outsideSharedZone(), n.updatesForGood(), n.attempts(), meritOf(f, n), i}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(
			falseFirst(a.unrequested, b.unrequested),
			falseFirst(a.runsAllowed, b.runsAllowed),
			// Nodes that have failed before go last, so that they cannot starve the rest.
			cmp.Compare(a.attempts, b.attempts),
			// A control-plane node makes a poor canary: it runs few pods, and matters most.
			falseFirst(a.controlPlane, b.controlPlane),
			// The zone that has been begun is finished first.
			falseFirst(a.elsewhereForAll, b.elsewhereForAll),
			falseFirst(a.elsewhere, b.elsewhere),
			// If the update turns out bad, the nodes that have it should have a way back.
			falseFirst(a.forGood, b.forGood),
			cmp.Compare(b.merit, a.merit),
			falseFirst(a.standing.due.IsZero(), b.standing.due.IsZero()),
			a.standing.due.Compare(b.standing.due),
			a.lastUpdated.Compare(b.lastUpdated),
			cmp.Compare(a.index, b.index),
		)
	})
	for i := range places {
		queue[i] = places[i].node
	}
	return queue
}

func (n *node) runsDeniedVersion() bool {
	return deniedAs(n.policy(), n.setGroup(), n.release()) != ""
}

// updatesForGood reports whether the host has staged an install that it could not undo.
func (n *node) updatesForGood() bool { return n.packages != nil && n.packages.Plan.NoWayBack != "" }

func (n *node) attempts() int32 {
	if n.backoff == nil {
		return 0
	}
	return n.backoff.Attempts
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

// priority puts off the nodes whose drain is less likely to go well. It looks at
// pods, so it is asked only of a node that has passed all checks.
type priority int

const (
	normalPriority priority = iota
	// lowPriority is for a node that needs an operator's consent, or would be a witness with no pod to move.
	lowPriority
	// lowestPriority is for a node whose drain would wait, or could not finish.
	lowestPriority
)

func priorityOf(f *fleet, n *node) priority {
	if n.turn.onRequest {
		return normalPriority
	}
	switch worst, _ := drainObstacles(f, n); {
	case n.goesWithoutDrain(f) && (!wouldBeWitness(f, n) || len(podsThatShow(f, n)) > 0):
		return normalPriority
	case worst > drain.OperatorDecides:
		return lowestPriority
	case worst == drain.OperatorDecides, wouldBeWitness(f, n) && len(podsThatShow(f, n)) == 0:
		return lowPriority
	default:
		return normalPriority
	}
}

// othersStaging keeps a node of low priority behind those that are still downloading.
func othersStaging(f *fleet, n *node) *status {
	if worthWaitingFor(f, n.rollout, n.rollout.downloads) {
		return statusOf(v1.PhaseWaiting, v1.ReasonWaitingForSlot, "Waiting its turn, after nodes that are still downloading")
	}
	return nil
}

// Turn is a node's place in the queue.
type Turn struct {
	Node string
	// Domain is its value of its policy's topology key.
	Domain string
	// Alone is set for a control-plane node.
	Alone bool
	// Last is set for a node that goes when no other can.
	Last bool
}

// Queue lists the nodes that wait for a turn, in the order in which Plan considers them.
func Queue(in Input) []Turn {
	discarded := &output{}
	f := readFleet(in, discarded)
	for _, pol := range f.policies {
		rolloutTracker{f, discarded}.chooseTargets(pol)
		pol.countBudget()
	}
	assessCompliance(f, discarded)
	var turns [lowestPriority + 1][]Turn
	for _, n := range buildQueue(f) {
		p := priorityOf(f, n)
		turns[p] = append(turns[p], Turn{Node: n.Name, Domain: n.domain, Alone: n.controlPlane, Last: p != normalPriority})
	}
	return slices.Concat(turns[:]...)
}
