package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func requestsOf(n *node) v1.NodeRequests {
	return v1.NodeRequests{NodeUID: n.UID, Retry: n.overrides.Retry, Reboot: n.overrides.Reboot}
}

// honourRequests acts once on each new token. One that finds nothing to do is
// used up all the same, so that it cannot excuse a later failure.
func (p *pass) honourRequests() {
	for _, pol := range p.policies {
		if token := pol.Spec.Resume; token != "" && token != pol.record.Resumed {
			pol.record.Resumed = token
			p.resume(pol)
		}
		if token := pol.Spec.Approve; token != "" && token != pol.record.Approved {
			pol.record.Approved = token
			p.approve(pol)
		}
	}
	for _, n := range p.nodes {
		// An emptied token stays on record: a cache that is behind could bring it back.
		if token := n.overrides.Retry; RequestPending(token, n.honoured.Retry) {
			n.honoured.NodeUID, n.honoured.Retry = n.UID, token
			p.retry(n)
		}
	}
}

func (p *pass) resume(pol *policyState) {
	p.bars = slices.DeleteFunc(p.bars, func(bar v1.Bar) bool { return bar.Policy == pol.Name || p.byName[bar.Policy] == nil })
	if pol.record.Halt == nil {
		return
	}
	if pol.record.Halt.Reason == v1.ReasonBadRelease {
		for _, r := range pol.rollouts {
			// The release must prove itself again, before a further node takes it.
			r.Proven, r.Soaking, r.Watched, r.Updated = false, nil, nil, min(r.Updated, int32(pol.rules.CanaryNodes))
		}
	}
	pol.record.Halt, pol.record.Lost = nil, nil
	p.tellPolicy(pol, bus.ReasonRolloutResumed, "The halt was lifted on request")
}

func (p *pass) approve(pol *policyState) {
	for _, r := range pol.rollouts {
		if r.open() && !r.Approved && int(r.Updated) >= pol.rules.CanaryNodes {
			r.Approved = true
			p.tellPolicy(pol, "RolloutApproved", "Approved "+r.describe())
		}
	}
}

// requested reports whether a user has asked for a reboot that has not begun.
func (n *node) requested() bool {
	return RequestPending(n.overrides.Reboot, n.honoured.Reboot)
}

func (p *pass) retry(n *node) {
	n.backoff = nil
	g := n.grant
	if g != nil && g.Failure == nil && g.Step == v1.StepSettle && n.shown.Reason.AwaitsWorkloadOwner() {
		p.tellGrant(g, string(v1.ReasonRetried), "Stopped waiting for its pods, on request")
		g.Workloads, g.Unverified = nil, false
	}
	if g == nil || g.Failure == nil {
		return
	}
	g.Undo = stored(*because(v1.ReasonRetried, "Returned to service on request, after %s: %s", g.Failure.Reason, g.Failure.Message))
	g.Failure = nil
	switch g.Step {
	case v1.StepReboot:
		// The agent must first stop trying to reboot.
		g.Since = p.stamp()
	case v1.StepDrain, v1.StepVerify:
		p.enter(g, v1.StepRestore)
	}
}

func retried(g *v1.Grant) bool { return g.Undo != nil && g.Undo.Reason == v1.ReasonRetried }
