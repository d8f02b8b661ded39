package planner

import (
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// wasRunningToEnd reads the stored ledger, so that it also serves a policy from a live check.
func (p *pass) wasRunningToEnd(pol *policyState) bool {
	return p.Ledger != nil && slices.ContainsFunc(p.Ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == pol.Name && r.RunningToEnd })
}

// trackRunToEnd begins a run in a window, and ends it once no node is on its way.
func (p *pass) trackRunToEnd(pol *policyState) {
	was, times := pol.record.RunningToEnd, pol.rules.Schedule
	if !times.RunsToEnd() {
		pol.record.RunningToEnd = false
		return
	}
	pol.record.RunningToEnd = pol.moment.Open && slices.ContainsFunc(pol.nodes, func(n *node) bool {
		return n.onItsWay() || was && n.agent == nil && p.reconnecting(n)
	})
	if pol.record.RunningToEnd {
		return
	}
	pol.moment = times.At(p.Now)
	p.reached(pol.moment.End)
	if was {
		// The nodes' reasons were given while the schedule counted as open.
		p.again()
	}
}

// onItsWay leaves out the grants that last until a person acts.
func (n *node) onItsWay() bool {
	if g := n.grant; g != nil {
		return g.Failure == nil && g.Purpose != v1.PurposeQuarantine
	}
	return slices.Contains(inLine, n.status.Reason)
}
