package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func policyStatus(f *fleet, pol *policyState) v1.UpdatePolicyStatus {
	counts := countNodes(pol.nodes)
	var targets []string
	for _, r := range pol.rollouts {
		if r.Target != "" && !slices.Contains(targets, r.Target) {
			targets = append(targets, r.Target)
		}
	}
	if pol.rules.Pin != "" {
		targets = []string{pol.rules.Pin}
	}
	halted := condition(v1.PolicyHalted, false, because(v1.ReasonNoFailure, ""))
	if halt := pol.halt(); halt != nil {
		halted = condition(v1.PolicyHalted, true, halt)
	}
	compliance, overdue, atRisk := deadlineStatus(f, pol)
	return v1.UpdatePolicyStatus{
		PolicyFacts: v1.PolicyFacts{
			ObservedGeneration: pol.Generation,
			Progress:           fmt.Sprintf("%d/%d", counts.UpToDate, counts.Total),
			Target:             strings.Join(targets, ","),
			Nodes:              counts,
			Compliance:         compliance,
			Rollouts:           pol.rolloutHistory(),
			VersionsRun:        pol.record.VersionsRun,
			Overrides:          overridesShown(f, pol),
			NextWindows:        nextWindows(f, pol),
		},
		Conditions: []metav1.Condition{
			readyCondition(f, pol), withNoWayBack(f, pol, progressingCondition(f, pol, counts)), halted, stalledCondition(pol), suspectCondition(pol),
			paceCondition(pol, counts), newNodesCondition(f, pol), overdue, atRisk,
		},
	}
}

func condition(kind string, holds bool, cause *v1.Cause) metav1.Condition {
	c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: string(cause.Reason), Message: cause.Message}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// stalledCondition is for what only a person can end, which kstatus reports as a failure.
func stalledCondition(pol *policyState) metav1.Condition {
	if pol.invalid != nil {
		return condition(v1.PolicyStalled, true, because(v1.ReasonInvalidPolicy, "%v", pol.invalid))
	}
	if halt := pol.halt(); halt != nil {
		return condition(v1.PolicyStalled, true, halt)
	}
	return condition(v1.PolicyStalled, false, because(v1.ReasonNoFailure, ""))
}

func countNodes(nodes []*node) v1.NodeCounts {
	counts := v1.NodeCounts{Total: int32(len(nodes))}
	for _, n := range nodes {
		switch n.shown.Phase {
		case v1.PhaseUpToDate:
			counts.UpToDate++
		case v1.PhaseStaging, v1.PhaseWaiting:
			counts.Waiting++
		case v1.PhaseBlocked:
			counts.Blocked++
		case v1.PhaseFailed:
			counts.Failed++
		case v1.PhaseUnknown:
			counts.Unknown++
		default:
			counts.Updating++
		}
	}
	return counts
}

// unusable says why a policy can do nothing at all.
func unusable(f *fleet, pol *policyState) *v1.Cause {
	switch {
	case pol.invalid != nil:
		return because(v1.ReasonInvalidPolicy, "%v", pol.invalid)
	case f.Frozen != "":
		return because(cmp.Or(f.FrozenReason, v1.ReasonLedgerUnusable), "%s", f.Frozen)
	case f.outdatedCRD != "":
		return because(v1.ReasonCRDOutdated, "%s", f.outdatedCRD)
	}
	return nil
}

func readyCondition(f *fleet, pol *policyState) metav1.Condition {
	if cause := unusable(f, pol); cause != nil {
		return condition(v1.PolicyReady, false, cause)
	}
	var shared, rivals []string
	for _, n := range pol.nodes {
		for _, other := range n.policies {
			if other != pol {
				shared, rivals = append(shared, n.Name), append(rivals, other.Name)
			}
		}
	}
	if len(shared) > 0 {
		return condition(v1.PolicyReady, false, because(v1.ReasonPolicyConflict,
			"These nodes are also selected by %s, and are not updated: %s", text.List(rivals), text.List(shared)))
	}
	if key := pol.Spec.Budget.TopologyKey; key != "" && len(pol.nodes) > 0 && !slices.ContainsFunc(pol.nodes, func(n *node) bool { return n.domain != "" }) {
		return condition(v1.PolicyReady, true, because(v1.ReasonTopologyKeyMissing,
			"The policy is in force, but none of its nodes has the label %s, so they all count as one zone. Check the spelling of spec.budget.topologyKey", key))
	}
	var unversioned []string
	if pol.rules.Pin != "" || pol.rules.MinAge > 0 || len(pol.rules.Deny) > 0 || pol.Spec.Version.After != nil {
		for _, n := range pol.nodes {
			if n.agent != nil && !n.agent.Host.Versioned {
				unversioned = append(unversioned, n.Name)
			}
		}
	}
	if len(unversioned) > 0 {
		return condition(v1.PolicyReady, true, because(v1.ReasonVersionsIgnored,
			"The policy is in force, but spec.version has no effect on these nodes, whose driver cannot choose a version: %s", text.List(unversioned)))
	}
	return condition(v1.PolicyReady, true, because(v1.ReasonValid, "The policy is in force"))
}

func progressingCondition(f *fleet, pol *policyState, counts v1.NodeCounts) metav1.Condition {
	idle := func(cause *v1.Cause) metav1.Condition { return condition(v1.PolicyProgressing, false, cause) }
	var updating []string
	var policyWide *v1.Cause
	staging := false
	for _, n := range pol.nodes {
		if n.grant != nil && n.grant.Failure == nil && n.grant.Request == nil {
			updating = append(updating, n.Name)
		}
		staging = staging || n.shown.Phase == v1.PhaseStaging
		switch n.shown.Reason {
		case v1.ReasonWindowClosed, v1.ReasonFrozen, v1.ReasonSoaking, v1.ReasonAwaitingApproval, v1.ReasonGateClosed, v1.ReasonTooNew, v1.ReasonNoEvidence, v1.ReasonNotPromoted, v1.ReasonInvalidBudget:
			policyWide = because(n.shown.Reason, "%s", withoutSelfUpdateNote(n.shown))
		}
	}
	switch suspected := slices.IndexFunc(pol.rollouts, (*rollout).suspected); {
	case unusable(f, pol) != nil:
		return idle(unusable(f, pol))
	case pol.halt() != nil:
		return idle(because(v1.ReasonHalted, "%s", pol.halt().Message))
	case suspected >= 0 && len(updating) == 0 && !pol.paused():
		return idle(pol.rollouts[suspected].suspicion())
	case len(updating) > 0:
		return condition(v1.PolicyProgressing, true, because(v1.ReasonRollingOut, "Updating %s", text.List(updating)))
	case hookOfPolicy(f, pol) != nil:
		return condition(v1.PolicyProgressing, true, hookOfPolicy(f, pol))
	case pol.paused():
		return idle(because(v1.ReasonPaused, "%s", pol.whyPaused()))
	case counts.Total == 0:
		return idle(because(v1.ReasonNoNodes, "The policy selects no node"))
	case counts.UpToDate == counts.Total:
		return idle(because(v1.ReasonUpToDate, "Every node is up to date"))
	case staging:
		return condition(v1.PolicyProgressing, true, because(v1.ReasonRollingOut, "Staging the update"))
	case policyWide != nil:
		return condition(v1.PolicyProgressing, policyWide.Reason == v1.ReasonSoaking, policyWide)
	case pol.budget.spentByOthers():
		return idle(because(v1.ReasonBudgetSpent,
			"Nodes that are not Ready, or that others cordoned, use up the budget of %s: %s. Bring them back, or label them %s=true",
			text.Count(pol.budget.limit, "node"), text.List(pol.budget.down), v1.IgnoreLabel))
	default:
		return idle(because(v1.ReasonNodesWaiting, "%s", summarize(pol.nodes)))
	}
}

// withNoWayBack warns of an update that cannot be undone, for as long as its rollout lasts.
func withNoWayBack(f *fleet, pol *policyState, c metav1.Condition) metav1.Condition {
	for _, r := range pol.rollouts {
		if r.open() && !strings.Contains(c.Message, cannotBeRolledBack) {
			c.Message += noWayBack(f, r, nil)
		}
	}
	return c
}

func newNodesCondition(f *fleet, pol *policyState) metav1.Condition {
	var joined []string
	for _, n := range pol.nodes {
		if n.policy() == pol && n.rollout != nil && n.rollout.neededBy(n) && joinedLate(f, n, n.rollout) {
			joined = append(joined, n.Name)
		}
	}
	if len(joined) == 0 {
		return condition(v1.PolicyNewNodesOutdated, false, because(v1.ReasonNoneSeen, ""))
	}
	return condition(v1.PolicyNewNodesOutdated, true, because(v1.ReasonStaleLaunchImage,
		"These nodes joined during the rollout and need its update, so the image that new nodes start from is stale: %s", text.List(joined)))
}

// summarize groups the nodes that are not up to date by their reason.
func summarize(nodes []*node) string {
	byReason := map[v1.Reason][]string{}
	for _, n := range nodes {
		if n.shown.Phase != v1.PhaseUpToDate {
			byReason[n.shown.Reason] = append(byReason[n.shown.Reason], n.Name)
		}
	}
	var parts []string
	for reason, names := range byReason {
		parts = append(parts, fmt.Sprintf("%s: %s", reason, text.List(names)))
	}
	slices.Sort(parts)
	return "No node can start. " + strings.Join(parts, "; ")
}
