package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// handleRequests acts once on each new value of spec.resume, spec.approve and spec.retry. A request
// that finds nothing to do is used up all the same, so that it cannot excuse a later failure.
func handleRequests(f *fleet, out *output) {
	for _, pol := range f.policies {
		if request := pol.Spec.Resume; request != "" && request != pol.record.Resumed {
			pol.record.Resumed = request
			resume(f, out, pol)
		}
		if request := pol.Spec.Approve; request != "" && request != pol.record.Approved {
			pol.record.Approved = request
			approve(out, pol)
		}
	}
	for _, n := range f.nodes {
		// A request stays on record when its field is emptied: a cache that is behind could bring it back.
		if request := n.overrides.Retry; RequestPending(request, n.handled.Retry) {
			n.handled.NodeUID, n.handled.Retry = n.UID, request
			retryNode(f, out, n)
		}
	}
}

func resume(f *fleet, out *output, pol *policyState) {
	f.bars = slices.DeleteFunc(f.bars, func(bar v1.Bar) bool { return bar.Policy == pol.Name || f.index.policies[bar.Policy] == nil })
	if !pol.haltedOnBadRelease() {
		dismissSuspects(f, out, pol)
	}
	if pol.record.Halt == nil {
		return
	}
	if pol.haltedOnBadRelease() {
		for _, r := range pol.rollouts {
			// The release must prove itself again, before a further node takes it.
			r.Proven, r.Soaking, r.Watched, r.Updated = false, nil, nil, min(r.Updated, int32(pol.rules.CanaryNodes))
			r.Suspects, r.Incidents, r.ToQuarantine, r.NoRoom, r.FurtherCanaries = nil, nil, nil, false, 0
		}
	}
	pol.record.Halt, pol.record.Lost = nil, nil
	out.policyEvent(pol, bus.ReasonRolloutResumed, "The halt was lifted on request")
}

func dismissSuspects(f *fleet, out *output, pol *policyState) {
	for _, r := range pol.rollouts {
		next := verdict.Dismiss(r.Suspects, f.clock.Stamp())
		rolloutTracker{f, out}.announceSuspects(pol, r, next)
		r.Suspects = next
	}
}

// LacksEvidence reports whether a rollout has updated as many nodes as it may without a proof. An approval lets it go on.
func LacksEvidence(r v1.Rollout) bool {
	return r.Finished == nil && !r.Proven && r.Soaking == nil && r.FurtherCanaries >= maxWithoutEvidence
}

func approve(out *output, pol *policyState) {
	for _, r := range pol.rollouts {
		if asksForProof(pol) && LacksEvidence(r.Rollout) {
			r.Proven = true
			out.policyEvent(pol, "RolloutApproved", "Going on without evidence, on request")
		}
		if r.open() && !r.Approved && r.canariesBack(pol) {
			r.Approved = true
			out.policyEvent(pol, "RolloutApproved", "Approved "+r.describe())
		}
	}
}
