package plan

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

// sharedVersions returns those that at least two of the nodes run or are offered.
func sharedVersions(nodes []*node) map[string]bool {
	first, shared := map[string]*node{}, map[string]bool{}
	name := func(n *node, version string) {
		if other, ok := first[version]; !ok {
			first[version] = n
		} else if other != n {
			shared[version] = true
		}
	}
	for _, n := range nodes {
		if n.agent != nil {
			name(n, n.agent.Host.Version)
			for _, version := range n.agent.Check.Offered {
				name(n, version)
			}
		}
	}
	return shared
}

// confirmed reports whether a target rests on more than one host's word.
func (r *rollout) confirmed(target string) bool {
	if target == "" {
		return true
	}
	if r.shared == nil {
		r.shared = sharedVersions(r.nodes)
	}
	return r.shared[target]
}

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
func (p *pass) forgetEmptyRollouts(pol *policy) {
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
