package planner

import v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"

func (p *pass) facts(n *node) v1.NodeFacts {
	facts := v1.NodeFacts{
		Phase: n.status.phase, Reason: n.status.Reason, Message: n.status.Message,
		Driver: n.shown.Driver, Version: p.version(n), BootID: n.bootID(),
	}
	pol := n.policy()
	if pol != nil {
		facts.Policy = pol.Name
	}
	if n.agent != nil {
		facts.Driver = n.agent.Host.Driver
	}
	switch {
	case n.grant != nil:
		facts.Policy, facts.Target = n.grant.Policy, n.grant.Target
	case pol == nil:
	case n.status.Reason == v1.ReasonAgentAbsent && p.reconnecting(n) && n.shown.Driver != "" && n.shown.Policy == pol.Name && !n.shown.Phase.HoldsSlot():
		shown := n.shown
		shown.BootID = facts.BootID
		return shown
	case n.rollout == nil:
		facts.Target = n.shown.Target
	case !n.agent.Host.Versioned:
	case p.onlyChoice(n, pol) != "":
		facts.Target = p.onlyChoice(n, pol)
	case facts.Reason == v1.ReasonTooNew:
	case facts.Phase == v1.PhaseUpToDate:
		facts.Target = facts.Version
	default:
		facts.Target = n.rollout.Target
	}
	return facts
}

// version is the running version or, without an agent, the last one shown.
func (p *pass) version(n *node) string {
	if n.agent == nil || n.agent.Host.Version == "" {
		return n.shown.Version
	}
	return n.agent.Host.Version
}

// explainFrozen gives every node the reason why nothing moves.
func (p *pass) explainFrozen() {
	for _, n := range p.nodes {
		n.status = status{v1.PhaseBlocked, v1.Cause{Reason: v1.ReasonLedgerUnusable, Message: p.Frozen}}
		if hold := unmanaged(p, n); hold != nil && n.grant == nil {
			n.status = *hold
		}
	}
}
