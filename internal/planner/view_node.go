package planner

import (
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func nodeView(f *fleet, n *node) v1.NodeFacts {
	facts := v1.NodeFacts{
		Phase: n.status.phase, Reason: n.status.Reason, Message: n.status.Message,
		Driver: n.shown.Driver, Version: n.version(), BootID: n.bootID(), Packages: packageFacts(n),
		OS: n.Status.NodeInfo.OSImage, Kernel: n.Status.NodeInfo.KernelVersion, Compliance: complianceFacts(f, n),
	}
	if facts.Joined = n.previous.Joined; facts.Joined == "" {
		facts.Joined = v1.TimestampOf(n.CreationTimestamp.Time)
	}
	facts.SelfUpdate = selfUpdateFacts(n)
	facts.Message += selfUpdateNote(facts.SelfUpdate)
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
	case n.status.Reason == v1.ReasonAgentAbsent && reconnecting(f, n) && n.shown.Driver != "" && n.shown.Policy == pol.Name && !n.shown.Phase.HoldsSlot():
		shown := n.shown
		shown.BootID, shown.OS, shown.Kernel, shown.Joined, shown.Compliance = facts.BootID, facts.OS, facts.Kernel, facts.Joined, facts.Compliance
		return shown
	case n.rollout == nil:
		facts.Target = n.shown.Target
	case !n.agent.Host.Versioned:
	case onlyChoice(f, n, pol) != "":
		facts.Target = onlyChoice(f, n, pol)
	case facts.Reason == v1.ReasonTooNew, facts.Reason == v1.ReasonNotPromoted:
	case facts.Phase == v1.PhaseUpToDate, n.packages != nil && len(n.candidates) == 0 && !f.index.versions.Newer(n.rollout.Target, facts.Version):
		facts.Target = facts.Version
	default:
		facts.Target = n.rollout.Target
	}
	return facts
}

// explainFrozen gives every node the reason why nothing moves.
func explainFrozen(f *fleet) {
	for _, n := range f.nodes {
		n.status = status{v1.PhaseBlocked, v1.Cause{Reason: v1.ReasonLedgerUnusable, Message: f.Frozen}}
		if why := unmanaged(f, n); why != nil && n.grant == nil {
			n.status = *why
		}
	}
}
