package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
)

// An agent can say anything about its own host. What is here keeps one node's
// reports from holding up the others.

const (
	// downloadPatience is how far into a rollout others wait for one node's download.
	downloadPatience = time.Hour
	// maxEmptyRollouts is how many groups without a host a policy remembers.
	maxEmptyRollouts = 16
	// maxOffers keeps one host from crowding out the versions of the others.
	maxOffers = 32
)

func (r *rollout) seenByTwoHosts(target string) bool {
	return target == "" || r.index.sharedVersions.has(r.nodes, target)
}

// anyCanTake is false if all nodes that want a target are stuck.
func anyCanTake(f *fleet, r *rollout, target string) bool {
	return slices.ContainsFunc(r.nodes, func(n *node) bool {
		return slices.Contains(n.candidates, target) && n.staging(target).Phase != bus.StageFailed &&
			(n.grant != nil || runChecks(f, n, nodeChecks, []check{notConverging, backingOff}) == nil)
	})
}

// worthWaitingFor reports whether so many unfinished downloads may hold up other nodes.
func worthWaitingFor(f *fleet, r *rollout, downloads int) bool {
	return downloads > 1 || downloads == 1 && !f.clock.Reached(r.Started.Add(downloadPatience))
}

// forgetEmptyRollouts keeps a host that names ever new groups from filling the
// ledger. The rollouts that got furthest stay.
func forgetEmptyRollouts(pol *policyState) {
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
