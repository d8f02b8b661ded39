package planner

import (
	"cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A check says why a node does not start, or returns nil. The first that returns a status
// gives the reason that users see. Each may rely on those before it having passed.
type check func(*fleet, *node) *status

var (
	// knownChecks pass for a node that has one valid policy, and whose needs are known.
	knownChecks = []check{unmanaged, policyConflict, invalidPolicy, agentAbsent, patchSetsUnavailable, notChecked}
	// needChecks pass for a node that needs its rollout's target.
	needChecks = []check{targetNotWanted, joinedDuringRollout}
	// policyChecks pass while the node's policy allows work.
	policyChecks = []check{paused, halted, crdOutdated}
	// nodeChecks pass for a node that nothing else has claimed or taken down.
	nodeChecks = []check{heldByUser, nodeLeaving, otherUpdater, cordonedByOthers, notReady}
	// historyChecks pass for a node whose last attempts do not count against it.
	historyChecks = []check{notConverging, backingOff, stageFailed}
	// admissionChecks pass for a queued and staged node that may go now. Those that look at pods come last.
	admissionChecks = []check{
		barredMeanwhile, scheduleClosed, packageManagerRunning, canariesFirst, awaitingApproval, noEvidence, releaseUnproven, budgetSpent, rampingUp,
		sharedBudgetSpent, controlPlaneBusy, otherDomain, hooksLeftBehind, ledgerFull, windowClosing, typeUnproven, movedPodsDown, workloadAtRisk,
	}
	// quarantineChecks pass for a node that may be cordoned after a bad release.
	quarantineChecks = []check{budgetSpent, sharedBudgetSpent, heldByUser, otherUpdater, quarantineBackingOff, ledgerFull}
)

// runChecks returns the status from the first check that does not pass, or nil.
func runChecks(f *fleet, n *node, lists ...[]check) *status {
	for _, checks := range lists {
		for _, c := range checks {
			if why := c(f, n); why != nil {
				return withLeftovers(f, n, why)
			}
		}
	}
	return nil
}

func unmanaged(_ *fleet, n *node) *status {
	if len(n.policies) > 0 {
		return nil
	}
	return &status{v1.PhaseUnmanaged, *cmp.Or(exclusion(n.Node), because(v1.ReasonNoPolicy, "No UpdatePolicy selects this node"))}
}

func policyConflict(_ *fleet, n *node) *status {
	if len(n.policies) < 2 {
		return nil
	}
	var names []string
	for _, pol := range n.policies {
		names = append(names, pol.Name)
	}
	return statusOf(v1.PhaseBlocked, v1.ReasonPolicyConflict, "More than one policy selects this node (%s); change their selectors so that only one does", text.List(names))
}

func invalidPolicy(_ *fleet, n *node) *status {
	if pol := n.policy(); pol.invalid != nil {
		return statusOf(v1.PhaseBlocked, v1.ReasonInvalidPolicy, "Policy %s is invalid: %v", pol.Name, pol.invalid)
	}
	return nil
}

func agentAbsent(f *fleet, n *node) *status {
	if n.agent != nil {
		return nil
	}
	for _, other := range f.Agents[n.UID] {
		if other.BootID != n.bootID() && other.Heard.Add(silenceLimit).After(f.Now) {
			return statusOf(v1.PhaseUnknown, v1.ReasonAgentAbsent, "The agent reports another boot ID than the one in the Node's status (%s). Check that the kubelet is running", cmp.Or(n.bootID(), "none"))
		}
	}
	return statusOf(v1.PhaseUnknown, v1.ReasonAgentAbsent, "No agent is reporting; check that a refit-agent pod runs on the node and can reach the bus")
}

func notChecked(_ *fleet, n *node) *status {
	switch check := n.agent.Check; {
	case n.checked():
		return nil
	case check.Result == bus.CheckPending:
		return statusOf(v1.PhaseUnknown, v1.ReasonChecking, "The agent is looking for an update")
	case check.Result == bus.CheckUnsupported:
		return statusOf(v1.PhaseUnknown, v1.ReasonUnsupported, "The agent cannot update this host: %s", check.Message)
	default:
		return statusOf(v1.PhaseUnknown, v1.ReasonCheckFailed, "The agent could not check for an update: %s", check.Message)
	}
}

func paused(_ *fleet, n *node) *status {
	if pol := n.policy(); pol.paused() || pol.DeletionTimestamp != nil {
		return statusOf(v1.PhaseWaiting, v1.ReasonPaused, "Policy %s is paused%s", pol.Name, pol.pausedBy())
	}
	return nil
}

func halted(_ *fleet, n *node) *status {
	if halt := n.policy().budget.halt; halt != nil {
		return statusOf(v1.PhaseWaiting, v1.ReasonHalted, "The rollout is halted. %s", halt.Message)
	}
	return nil
}

// barredMeanwhile is for a target that was chosen earlier in this call of Plan, before another policy barred it.
func barredMeanwhile(f *fleet, n *node) *status {
	if n.rebootOnly() {
		return nil
	}
	return barred(f, n, n.rollout.Target)
}

// crdOutdated starts no node, since an old CRD may also have dropped what a
// user asked for. Nodes that are under way finish.
func crdOutdated(f *fleet, _ *node) *status {
	if f.outdatedCRD == "" {
		return nil
	}
	return statusOf(v1.PhaseBlocked, v1.ReasonCRDOutdated, "%s", f.outdatedCRD)
}
