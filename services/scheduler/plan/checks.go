package plan

import (
	"cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// check says why a node does not start, or returns nil. The first that objects
// gives the reason that users see, and may rely on all before it having passed.
type check func(*pass, *node) *status

var (
	// needChecks pass for a node that needs its rollout's target.
	needChecks = []check{unmanaged, policyConflict, invalidPolicy, agentAbsent, notChecked, targetNotWanted, joinedDuringRollout}
	// policyChecks pass while the node's policy allows work.
	policyChecks = []check{paused, halted}
	// nodeChecks pass for a node that has nothing wrong with it.
	nodeChecks = []check{nodeLeaving, cordonedByOthers, notReady, notConverging, backingOff, stageFailed}
	// turnChecks pass for a staged node whose turn has come.
	turnChecks = []check{budgetSpent, ledgerFull}
)

func firstHold(p *pass, n *node, lists ...[]check) *status {
	for _, checks := range lists {
		for _, c := range checks {
			if hold := c(p, n); hold != nil {
				return hold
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
	return held(v1.PhaseBlocked, v1.ReasonPolicyConflict, "Policies %s all select this node; change their selectors so that one does", words.List(names))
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

func targetNotWanted(p *pass, n *node) *status {
	r, host, pin, lock := n.rollout, n.agent.Host, n.policy().rules.Pin, n.agent.Check.Lock
	switch {
	case !r.Started.IsZero() && r.wants(n):
		return nil
	case !host.Versioned:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host does not ask for a reboot")
	case pin == host.Version:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host runs the pinned version")
	case pin != "":
		return notOffered(pin)
	case lock == host.Version:
		return held(v1.PhaseUpToDate, v1.ReasonHostLocked, "The host's own settings lock it to %s; a pin in the policy overrides that", lock)
	case lock != "" && len(n.candidates) == 0:
		return notOffered(lock)
	case p.onlyChoice(n, n.policy()) == "" && p.versions.newer(r.Target, host.Version) && r.offered:
		return notOffered(r.Target)
	case len(n.candidates) > 0 && host.Version == r.Target:
		return held(v1.PhaseUpToDate, v1.ReasonNextRollout, "The host runs the rollout's target; %s follows when this rollout ends", n.candidates[0])
	case len(n.candidates) > 0:
		return held(v1.PhaseWaiting, v1.ReasonNextRollout, "The host will take %s when the rollout of %s ends", n.candidates[0], r.Target)
	default:
		return held(v1.PhaseUpToDate, v1.ReasonUpToDate, "The host is offered nothing newer")
	}
}

func notOffered(version string) *status {
	return held(v1.PhaseWaiting, v1.ReasonNotOffered, "The host is not offered %s: its wave has not opened, or its repository lacks that version", version)
}

func joinedDuringRollout(p *pass, n *node) *status {
	if !p.joinedLate(n, n.rollout) {
		return nil
	}
	return held(v1.PhaseWaiting, v1.ReasonNextRollout, "The node joined during a rollout, and waits until %s after its end", words.Duration(joinerCoolDown))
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

func nodeLeaving(_ *pass, n *node) *status {
	if n.DeletionTimestamp != nil {
		return held(v1.PhaseWaiting, v1.ReasonNodeLeaving, "The Node is being deleted")
	}
	return nil
}

func cordonedByOthers(_ *pass, n *node) *status {
	if n.Spec.Unschedulable {
		return held(v1.PhaseBlocked, v1.ReasonCordoned, "Someone else cordoned the node, so Refit leaves it alone; it counts against the budget")
	}
	return nil
}

func notReady(_ *pass, n *node) *status {
	if !cluster.NodeReady(n.Node) {
		return held(v1.PhaseBlocked, v1.ReasonNodeNotReady, "The node is not Ready, so Refit leaves it alone; it counts against the budget")
	}
	return nil
}

func notConverging(_ *pass, n *node) *status {
	if b := n.backoff; b != nil && b.Reason == v1.ReasonUpdated && b.Attempts >= maxRepeats {
		return held(v1.PhaseBlocked, v1.ReasonNotConverging,
			"The host still asks for a reboot after %d in a row; find what asks, then set spec.retry to any new text", b.Attempts)
	}
	return nil
}

func backingOff(p *pass, n *node) *status {
	if b := n.backoff; b != nil && b.Reason != v1.ReasonUpdated && !p.reached(b.Until.Time) {
		return held(v1.PhaseBlocked, b.Reason, "%s. Attempt %d follows at %s, or when spec.retry changes", b.Message, b.Attempts+1, words.Time(b.Until.Time))
	}
	return nil
}

func stageFailed(_ *pass, n *node) *status {
	if stage := n.stage(n.rollout.Target); stage.Phase == bus.StageFailed {
		return held(v1.PhaseBlocked, v1.ReasonStageFailed, "The download failed, and will be tried again: %s", stage.Message)
	}
	return nil
}

func ledgerFull(p *pass, _ *node) *status {
	if p.load.grants >= maxGrants || p.load.baselines >= maxBaselines {
		return held(v1.PhaseWaiting, v1.ReasonLedgerFull, "As many nodes are updating as one cluster's ledger can record")
	}
	return nil
}
