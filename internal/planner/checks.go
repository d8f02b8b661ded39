package planner

import (
	"cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// check says why a node does not start, or returns nil. The first that objects
// gives the reason that users see, and may rely on all before it having passed.
type check func(*pass, *node) *status

var (
	// knownChecks pass for a node that has one sound policy, and whose needs are known.
	knownChecks = []check{unmanaged, policyConflict, invalidPolicy, agentAbsent, notChecked}
	// needChecks pass for a node that needs its rollout's target.
	needChecks = []check{targetNotWanted, joinedDuringRollout}
	// policyChecks pass while the node's policy allows work.
	policyChecks = []check{paused, halted, crdOutdated}
	// nodeChecks pass for a node that is Refit's to take.
	nodeChecks = []check{heldByUser, nodeLeaving, otherUpdater, cordonedByOthers, notReady}
	// historyChecks pass for a node whose last attempts do not count against it.
	historyChecks = []check{notConverging, backingOff, stageFailed}
	// turnChecks pass for a staged node whose turn has come. Those that look at pods come last.
	turnChecks = []check{
		barredMeanwhile, scheduleClosed, packageManagerRunning, canariesFirst, awaitingApproval, unprovenRelease, budgetSpent, rampingUp,
		controlPlaneBusy, otherDomain, ledgerFull, windowClosing, workloadAtRisk,
	}
)

func firstHold(p *pass, n *node, lists ...[]check) *status {
	for _, checks := range lists {
		for _, c := range checks {
			if hold := c(p, n); hold != nil {
				return withLeftovers(p, n, hold)
			}
		}
	}
	return nil
}

func unmanaged(_ *pass, n *node) *status {
	if len(n.policies) > 0 {
		return nil
	}
	return &status{v1.PhaseUnmanaged, *cmp.Or(exclusion(n.Node), because(v1.ReasonNoPolicy, "No UpdatePolicy selects this node"))}
}

func policyConflict(_ *pass, n *node) *status {
	if len(n.policies) < 2 {
		return nil
	}
	var names []string
	for _, pol := range n.policies {
		names = append(names, pol.Name)
	}
	return held(v1.PhaseBlocked, v1.ReasonPolicyConflict, "Policies %s all select this node; change their selectors so that one does", text.List(names))
}

func invalidPolicy(_ *pass, n *node) *status {
	if pol := n.policy(); pol.invalid != nil {
		return held(v1.PhaseBlocked, v1.ReasonInvalidPolicy, "Policy %s is invalid: %v", pol.Name, pol.invalid)
	}
	return nil
}

func agentAbsent(p *pass, n *node) *status {
	if n.agent != nil {
		return nil
	}
	for _, other := range p.Agents[n.UID] {
		if other.BootID != n.bootID() && other.Heard.Add(silenceLimit).After(p.Now) {
			return held(v1.PhaseUnknown, v1.ReasonAgentAbsent, "No agent has reported from the boot that the Node's status names (%s)", cmp.Or(n.bootID(), "none"))
		}
	}
	return held(v1.PhaseUnknown, v1.ReasonAgentAbsent, "No agent is reporting; check that a refit-agent pod runs on the node and can reach the bus")
}

func notChecked(_ *pass, n *node) *status {
	switch check := n.agent.Check; {
	case n.checked():
		return nil
	case check.Result == bus.CheckPending:
		return held(v1.PhaseUnknown, v1.ReasonChecking, "The agent is looking for an update")
	case check.Result == bus.CheckUnsupported:
		return held(v1.PhaseUnknown, v1.ReasonUnsupported, "The agent cannot update this host: %s", check.Message)
	default:
		return held(v1.PhaseUnknown, v1.ReasonCheckFailed, "The agent could not check for an update: %s", check.Message)
	}
}

func paused(_ *pass, n *node) *status {
	if pol := n.policy(); pol.Spec.Paused || pol.DeletionTimestamp != nil {
		return held(v1.PhaseWaiting, v1.ReasonPaused, "Policy %s is paused", pol.Name)
	}
	return nil
}

func halted(_ *pass, n *node) *status {
	if halt := n.policy().budget.halt; halt != nil {
		return held(v1.PhaseWaiting, v1.ReasonHalted, "The rollout is halted. %s", halt.Message)
	}
	return nil
}

// barredMeanwhile is for a target that was chosen earlier in this pass, before another policy barred it.
func barredMeanwhile(p *pass, n *node) *status {
	if n.plain {
		return nil
	}
	return p.barred(n, n.rollout.Target)
}

func ledgerFull(p *pass, _ *node) *status {
	if p.load.full() {
		return held(v1.PhaseWaiting, v1.ReasonLedgerFull, "As many nodes are updating as one cluster's ledger can record")
	}
	return nil
}
