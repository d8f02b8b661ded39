package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// evictAgainAfter spaces out the passes over a quarantined node on which more pods fail.
const evictAgainAfter = 10 * time.Second

// condemn halts a policy on a bad release, and bars that for every policy.
func (p *pass) condemn(pol *policyState, r *rollout, why *v1.Cause) {
	if pol.badRelease() {
		return
	}
	barred := ""
	if r.Target != "" {
		p.bars = last(append(p.bars, v1.Bar{Group: r.Group, Version: r.Target, Policy: pol.Name}), maxBars)
		barred = ", so " + r.Target + " is barred"
	}
	pol.record.Halt, r.Soaking = nil, nil
	p.haltPolicy(pol, because(v1.ReasonBadRelease, "%s%s. To go on, set spec.resume to any new text", why.Message, barred))
	p.again()
}

// quarantineBadNodes cordons the nodes on which pods fail, within the budget,
// once the drained nodes are back and can take those pods.
func (p *pass) quarantineBadNodes(pol *policyState) {
	returning := func(n *node) bool { return n.grant.Purpose == v1.PurposeUpdate && n.grant.Undo != nil }
	if !pol.badRelease() || pol.invalid != nil || p.unconfirmed || slices.ContainsFunc(pol.granted, returning) {
		return
	}
	for _, r := range pol.rollouts {
		refuge := func(n *node) bool { return !n.unavailable() && !p.updatedBy(pol, r, n) }
		if len(r.trial.failing) == 0 || !slices.ContainsFunc(p.nodes, refuge) {
			continue
		}
		slices.SortFunc(r.trial.failing, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
		for _, pod := range r.trial.failing {
			n := p.nodeNamed[pod.Node]
			if n.unavailable() || n.policy() != pol || pol.budget.full() || firstHold(p, n, []check{heldByUser, otherUpdater, backingOff, ledgerFull}) != nil {
				continue
			}
			g := p.newGrant(n, pol)
			g.Purpose, g.Group, g.Failure = v1.PurposeQuarantine, r.Group, stored(*describeFailure(pod))
			p.warnGrant(g, *because("Quarantined", "Cordoning the node and moving its failing pods off. %s", g.Failure.Message))
			p.open(n, pol, g)
		}
	}
}

// quarantine keeps a node cordoned for as long as its policy is halted.
func (p *pass) quarantine(n *node, g *v1.Grant) *status {
	switch pol := p.byName[g.Policy]; {
	case pol == nil || !pol.selects(n.Node):
		return p.undo(g, because(v1.ReasonPolicyGone, "Policy %s no longer covers the node", g.Policy))
	case !pol.badRelease():
		return p.undo(g, because(v1.ReasonResumed, "Back in service, since policy %s was resumed", g.Policy))
	}
	result := p.askToDrain(n, g)
	waiting := p.reported(g, "drainer", result, draining())
	switch {
	case result.Outcome == bus.OutcomeFailed:
		return p.undo(g, &waiting.Cause)
	case result.Outcome == bus.OutcomeDone && g.Failure.Reason == v1.ReasonBadRelease && p.rollBack(n, g):
		return nil
	case result.Outcome == bus.OutcomeDone && slices.ContainsFunc(p.Pods.OnNode(n.Name), func(pod *cluster.Pod) bool {
		return pod.Active() && p.drainOf(g).Awaits(pod) && !p.drainOf(g).Late(pod)
	}) && p.overdue(g, evictAgainAfter):
		g.Round, g.Since = g.Round+1, p.stamp()
		return nil
	}
	return waiting
}

// rollBackCanary is for a node that came back on an unproven release, but not healthy.
func (p *pass) rollBackCanary(n *node, g *v1.Grant) bool {
	r, why := p.rolloutOf(g), because(v1.ReasonBadRelease, "Node %s failed with %s: %s", n.Name, g.Failure.Reason, g.Failure.Message)
	if r == nil || r.Proven || !p.rollBack(n, g) {
		return false
	}
	p.condemn(p.byName[g.Policy], r, why)
	return true
}

// rollBack turns a grant into one for the version that its rollout began from, if that is wanted and can be had.
func (p *pass) rollBack(n *node, g *v1.Grant) bool {
	pol := p.byName[g.Policy]
	i := slices.IndexFunc(pol.rollouts, func(r *rollout) bool { return r.Group == g.Group })
	if !pol.Spec.Version.AutoRollback || i < 0 || !n.checked() || n.overrides.Hold {
		return false
	}
	r := pol.rollouts[i]
	back := *g
	back.Purpose, back.BootID, back.From, back.Target = v1.PurposeRollback, n.bootID(), r.Target, r.From
	if r.Target == "" || n.agent.Host.Version != r.Target || !slices.Contains(n.agent.Check.Offered, r.From) || p.policyObjection(&back, pol, n.Node) != nil {
		return false
	}
	*g = back
	g.Failure, g.Unverified, g.Round = nil, false, g.Round+1
	p.enter(g, v1.StepDrain)
	p.tellGrant(g, "RollbackStarted", "Rolling back to "+g.Target)
	return true
}
