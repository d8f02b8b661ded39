package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
)

// An agent can say anything about its own host. What is here keeps one node's
// word from holding up the others.

const (
	// downloadPatience is how far into a rollout others wait for one node's download.
	downloadPatience = time.Hour
	// maxEmptyRollouts is how many groups without a host a policy remembers.
	maxEmptyRollouts = 16
)

// sharedVersions finds those that at least two nodes run or are offered. It
// reads no further into the nodes than a question takes.
type sharedVersions struct {
	read   int
	first  map[string]*node
	shared map[string]bool
}

// has must be asked about the same nodes each time.
func (s *sharedVersions) has(nodes []*node, version string) bool {
	if s.first == nil {
		s.first, s.shared = map[string]*node{}, map[string]bool{}
	}
	for ; s.read < len(nodes) && !s.shared[version]; s.read++ {
		if n := nodes[s.read]; n.agent != nil {
			s.add(n, n.agent.Host.Version)
			for _, offered := range n.agent.Check.Offered {
				s.add(n, offered)
			}
		}
	}
	return s.shared[version]
}

func (s *sharedVersions) add(n *node, version string) {
	if other, ok := s.first[version]; !ok {
		s.first[version] = n
	} else if other != n {
		s.shared[version] = true
	}
}

// confirmed reports whether a target rests on more than one host's word.
func (r *rollout) confirmed(target string) bool { return target == "" || r.shared.has(r.nodes, target) }

// anyCanTake is false if all nodes that want a target are stuck.
func (p *pass) anyCanTake(r *rollout, target string) bool {
	return slices.ContainsFunc(r.nodes, func(n *node) bool {
		return slices.Contains(n.candidates, target) && n.stage(target).Phase != bus.StageFailed &&
			(n.grant != nil || firstHold(p, n, nodeChecks, []check{notConverging, backingOff}) == nil)
	})
}

// worthWaiting reports whether so many unfinished downloads may hold up other nodes.
func (p *pass) worthWaiting(r *rollout, downloads int) bool {
	return downloads > 1 || downloads == 1 && !p.reached(r.Started.Add(downloadPatience))
}

// hasNodesToGo reports whether any node can still take the rollout's target.
func (p *pass) hasNodesToGo(r *rollout) bool {
	downloads := 0
	for _, n := range r.nodes {
		if !r.wants(n) || p.joinedLate(n, r) || firstHold(p, n, nodeChecks, historyChecks) != nil {
			continue
		}
		if n.stage(r.Target).Phase == bus.StageDone {
			return true
		}
		downloads++
	}
	return p.worthWaiting(r, downloads)
}

// forgetEmptyRollouts keeps a host that names ever new groups from filling the
// ledger. The rollouts that got furthest stay.
func (p *pass) forgetEmptyRollouts(pol *policyState) {
	empty := slices.DeleteFunc(slices.Clone(pol.rollouts), func(r *rollout) bool {
		return len(r.nodes) > 0 || slices.ContainsFunc(pol.granted, func(n *node) bool { return n.grant != nil && n.grant.Group == r.Group })
	})
	if len(empty) <= maxEmptyRollouts {
		return
	}
	slices.SortStableFunc(empty, func(a, b *rollout) int {
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), a.Started.Compare(b.Started.Time))
	})
	pol.rollouts = slices.DeleteFunc(pol.rollouts, func(r *rollout) bool { return slices.Contains(empty[maxEmptyRollouts:], r) })
}
