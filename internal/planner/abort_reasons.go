package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// objection says why a granted node should not reboot after all, going by the caches.
func (p *pass) objection(n *node) *v1.Cause {
	g := n.grant
	pol := p.byName[g.Policy]
	if cause := p.policyObjection(g, pol, n.Node); cause != nil {
		return cause
	}
	if conflict := policyConflict(p, n); conflict != nil {
		return &conflict.Cause
	}
	if halt := pol.halt(); halt != nil && g.Purpose != v1.PurposeRollback {
		return because(v1.ReasonHalted, "The rollout halted. %s", halt.Message)
	}
	if hold := firstHold(p, n, []check{heldByUser, nodeLeaving, otherUpdater, controlPlaneBusy}); hold != nil {
		return &hold.Cause
	}
	if n.markedFor(g) && !n.Spec.Unschedulable {
		return uncordoned()
	}
	if g.Purpose == v1.PurposeReboot {
		return nil
	}
	if stage := n.stage(g.Target); stage.Phase == bus.StageFailed {
		return because(v1.ReasonStageFailed, "The update is no longer ready for its reboot: %s", stage.Message)
	}
	if g.Purpose == v1.PurposeUpdate && n.checked() && !slices.Contains(p.candidatesOf(n, pol), g.Target) {
		return because(v1.ReasonTargetChanged, "The node no longer needs, or may no longer take, this update")
	}
	return nil
}

// liveObjection is the same question, asked of objects fresh from the API server.
func (p *pass) liveObjection(g *v1.Grant, live Live) *v1.Cause {
	var pol *policyState
	if live.Policy != nil {
		pol = p.newPolicy(live.Policy)
	}
	if cause := p.policyObjection(g, pol, live.Node); cause != nil {
		return cause
	}
	if !cluster.MarkedFor(live.Node, g.ID) || !live.Node.Spec.Unschedulable {
		return uncordoned()
	}
	return drivenBy(cluster.PeerAgents(live.Pods))
}

func (p *pass) policyObjection(g *v1.Grant, pol *policyState, node *corev1.Node) *v1.Cause {
	switch {
	case pol == nil || pol.DeletionTimestamp != nil:
		return because(v1.ReasonPolicyGone, "Policy %s was deleted", g.Policy)
	case pol.invalid != nil:
		return because(v1.ReasonInvalidPolicy, "Policy %s is invalid: %v", pol.Name, pol.invalid)
	case !pol.selects(node):
		return because(v1.ReasonPolicyGone, "Policy %s no longer covers the node", pol.Name)
	case pol.Spec.Paused:
		return because(v1.ReasonPaused, "Policy %s was paused", pol.Name)
	case !pol.moment.Open && !g.Unscheduled && !staysCordoned(g, pol):
		return closedCause(pol)
	case slices.Contains(pol.rules.Deny, g.Target):
		return because(v1.ReasonTargetChanged, "Policy %s now denies %s", pol.Name, g.Target)
	case g.Purpose == v1.PurposeUpdate && g.Target != "" && pol.rules.Pin != "" && pol.rules.Pin != g.Target:
		return because(v1.ReasonTargetChanged, "Policy %s now pins %s", pol.Name, pol.rules.Pin)
	}
	return nil
}

func uncordoned() *v1.Cause {
	return because(v1.ReasonUncordoned, "Something else uncordoned the node before its reboot")
}
