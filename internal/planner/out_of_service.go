package planner

import (
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// outOfService reports whether a node counts against a budget, whoever took it out.
func (n *node) outOfService() bool { return n.grant != nil || n.downWithoutGrant() }

// downWithoutGrant reports whether a node is out of service through none of Refit's doing.
func (n *node) downWithoutGrant() bool { return n.grant == nil && (n.Spec.Unschedulable || !n.ready) }

// DownWithoutGrant reports whether a node that shows this reason is out of service through none of Refit's doing.
func DownWithoutGrant(reason v1.Reason) bool {
	return reason == v1.ReasonCordoned || reason == v1.ReasonNodeNotReady
}

func cordonedByOthers(_ *fleet, n *node) *status {
	if n.Spec.Unschedulable {
		return statusOf(v1.PhaseBlocked, v1.ReasonCordoned, "Someone else cordoned the node, so Refit leaves it alone; it counts against the budget")
	}
	return nil
}

func notReady(_ *fleet, n *node) *status {
	if !n.ready {
		return statusOf(v1.PhaseBlocked, v1.ReasonNodeNotReady, "The node is not Ready, so Refit leaves it alone; it counts against the budget")
	}
	return nil
}

// nodesDownWithoutGrant lists the policy's nodes that are cordoned or not Ready, and have no grant.
func (pol *policyState) nodesDownWithoutGrant() (down []*node) {
	for _, n := range pol.nodes {
		if n.downWithoutGrant() {
			down = append(down, n)
		}
	}
	return down
}
