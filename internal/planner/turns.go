package planner

import (
	"iter"
	"slices"

	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A turn is a node's need to go out of service. A source says who needs one, and
// admission says who may go.
type turn struct {
	purpose v1.Purpose
	// onRequest is set if a person asked for it. The canary and the ramp do not hold such a turn back.
	onRequest bool
	// checks must pass before the node joins the queue.
	checks []check

	// request is set for a MaintenanceRequest's turn.
	request *request
	// group and failure are for a quarantine: the rollout's group, and how a pod fails.
	group   string
	failure *v1.Cause
}

// A source returns the turn that a node needs, or the status of a node that needs none.
// It returns neither to leave the node to the next source.
type source func(*fleet, *node) (*turn, *status)

var sources = []source{requestedReboot, rolloutUpdate}

var (
	rolloutTurn             = &turn{purpose: v1.PurposeUpdate, checks: slices.Concat(policyChecks, nodeChecks, historyChecks, []check{adoptsAfterProof})}
	requestedUpdateTurn     = &turn{purpose: v1.PurposeUpdate, onRequest: true, checks: slices.Concat(policyChecks, nodeChecks)}
	requestedRebootOnlyTurn = &turn{purpose: v1.PurposeReboot, onRequest: true, checks: requestedUpdateTurn.checks}
)

// turnOf returns the turn that a node without a grant needs, or else why it needs none.
func turnOf(f *fleet, n *node) (needed *turn, why *status) {
	for _, ask := range sources {
		if needed, why = ask(f, n); needed != nil || why != nil {
			break
		}
	}
	return needed, why
}

// requestedReboot gives a turn to a node whose NodeUpdate has a new spec.reboot. It takes the update along, if it needs one.
func requestedReboot(f *fleet, n *node) (*turn, *status) {
	if !RequestPending(n.requests.Reboot, n.handled.Reboot) {
		return nil, nil
	}
	if why := runChecks(f, n, knownChecks); why != nil {
		return nil, why
	}
	if runChecks(f, n, needChecks, []check{stageFailed}) != nil || onlyAdopts(f, n, n.rollout.Target) {
		return requestedRebootOnlyTurn, nil
	}
	return requestedUpdateTurn, nil
}

// rolloutUpdate gives a turn to a node that needs its rollout's target. It has an answer for every node.
func rolloutUpdate(f *fleet, n *node) (*turn, *status) {
	if why := runChecks(f, n, knownChecks, needChecks); why != nil {
		return nil, why
	}
	return rolloutTurn, nil
}

// quarantineTurns yields the nodes on which pods fail after a bad release, once the drained
// nodes are back and can take those pods. These turns do not queue, and no halt, gate or window holds them.
func quarantineTurns(f *fleet, pol *policyState) iter.Seq2[*node, *turn] {
	return func(yield func(*node, *turn) bool) {
		returning := func(n *node) bool { return n.grant.Purpose == v1.PurposeUpdate && n.grant.Undo != nil }
		if !pol.haltedOnBadRelease() || pol.invalid != nil || slices.ContainsFunc(pol.granted, returning) {
			return
		}
		for _, r := range pol.rollouts {
			if !(releaseView{f, pol, r}).HasOldNode() {
				continue
			}
			for name, why := range failedOn(r) {
				n := f.index.nodes[name]
				if n == nil || n.outOfService() || n.policy() != pol || !r.hasUpdated(pol, n) || !rollsBack(pol, r, n) && cordonWouldHurt(f, r, n) {
					continue
				}
				if !yield(n, &turn{purpose: v1.PurposeQuarantine, checks: quarantineChecks, group: r.Group, failure: shortened(v1.Cause{Reason: v1.ReasonBadRelease, Message: why})}) {
					return
				}
			}
		}
	}
}

// failedOn yields the nodes on which a bad release was confirmed, or on which pods fail now, and how.
func failedOn(r *rollout) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, s := range r.Suspects {
			if verdict.Confirmed(s) && slices.Contains(r.ToQuarantine, s.Node) && !yield(s.Node, verdict.Failure(s)) {
				return
			}
		}
		for _, pod := range r.verdict.Failing {
			if !yield(pod.Node, verdict.DescribePod(pod)) {
				return
			}
		}
	}
}

// rebootOnly reports whether the node's turn is for a requested reboot with no update.
func (n *node) rebootOnly() bool { return n.turn != nil && n.turn.purpose == v1.PurposeReboot }
