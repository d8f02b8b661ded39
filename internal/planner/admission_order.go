package planner

import (
	"cmp"
	"slices"
)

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
	p := newPass(in)
	for _, pol := range p.policies {
		p.chooseTargets(pol)
		pol.takeStock()
	}
	var turns [lastOfAll + 1][]Turn
	for _, n := range p.queue() {
		rank := p.rank(n)
		turns[rank] = append(turns[rank], Turn{Node: n.Name, Domain: n.domain, Alone: n.controlPlane, Last: rank != inTurn})
	}
	return slices.Concat(turns[:]...)
}

// queue lists the nodes that need a turn, in order. All others get their status.
func (p *pass) queue() []*node {
	var queue []*node
	for _, n := range p.nodes {
		if n.grant != nil {
			continue
		}
		hold := firstHold(p, n, knownChecks)
		switch {
		case hold != nil:
		case n.requested():
			n.plain = firstHold(p, n, needChecks, []check{stageFailed}) != nil
			hold = firstHold(p, n, policyChecks, nodeChecks)
		default:
			hold = firstHold(p, n, needChecks, policyChecks, nodeChecks, historyChecks)
		}
		if hold != nil {
			n.status = *hold
		} else {
			n.status, queue = status{}, append(queue, n)
		}
	}
	return inOrder(queue)
}

// inOrder sorts the queue. Nodes that are otherwise alike keep their order.
func inOrder(queue []*node) []*node {
	type place struct {
		*node
		unrequested, runsAllowed, elsewhere bool
		attempts                            int32
		index                               int
	}
	places := make([]place, len(queue))
	for i, n := range queue {
		places[i] = place{n, !n.requested(), !n.runsDenied(), n.domain != n.policy().record.Domain, n.attempts(), i}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(
			falseFirst(a.unrequested, b.unrequested),
			falseFirst(a.runsAllowed, b.runsAllowed),
			// Nodes that have failed before go last, so that they cannot starve the rest.
			cmp.Compare(a.attempts, b.attempts),
			// A control-plane node makes a poor canary: it runs few pods, and matters most.
			falseFirst(a.controlPlane, b.controlPlane),
			falseFirst(a.elsewhere, b.elsewhere),
			a.lastUpdated.Compare(b.lastUpdated),
			cmp.Compare(a.index, b.index),
		)
	})
	for i := range places {
		queue[i] = places[i].node
	}
	return queue
}

func (n *node) runsDenied() bool { return slices.Contains(n.policy().rules.Deny, n.agent.Host.Version) }

func (n *node) attempts() int32 {
	if n.backoff == nil {
		return 0
	}
	return n.backoff.Attempts
}
