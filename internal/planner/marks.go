package planner

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodestate"
	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// shieldFor keeps an autoscaler from removing an updated node before the next drain has filled it.
	shieldFor = 10 * time.Minute
	// stalledAfter is how long a rollout may stand still before its waiting nodes lose their taint.
	stalledAfter = 5 * time.Minute
	// maxMarkTasks leaves the drainer time for its drains.
	maxMarkTasks = 50
)

// inLine are the reasons of nodes whose turn will come with nobody's help.
var inLine = []v1.Reason{
	v1.ReasonDownloading, v1.ReasonStageQueued, v1.ReasonWaitingForSlot, v1.ReasonWaitingForCanary, v1.ReasonSoaking,
	v1.ReasonGateClosed, v1.ReasonControlPlaneBusy, v1.ReasonOtherDomain, v1.ReasonWorkloadAtRisk, v1.ReasonLedgerFull,
	v1.ReasonPackageManagerRunning, v1.ReasonReleaseSuspect, v1.ReasonMovedPodsDown, v1.ReasonHookRunning,
}

// InLine reports whether a node with this reason gets its turn with nobody's help.
func InLine(reason v1.Reason) bool { return slices.Contains(inLine, reason) }

// markNodes has the drainer taint the nodes that wait, so that pods move only once, and lift the
// protection from autoscalers that updated nodes keep for a while. Both last only while their rollout runs.
// A verdict may steer pods another way.
func markNodes(f *fleet, out *output) {
	running, tainting := map[*policyState]bool{}, map[*policyState]bool{}
	for _, pol := range f.policies {
		// An older return no longer shows that the rollout advances.
		if returned := pol.record.LastReturn; returned != nil && f.clock.Reached(returned.Add(stalledAfter)) {
			pol.record.LastReturn = nil
		}
		running[pol] = rolloutRuns(f, pol)
		tainting[pol] = rolloutAdvances(f, pol) && running[pol] && !pol.rules.Drain.NoPendingTaint
	}
	open := 0
	for _, n := range f.nodes {
		pol := n.policy()
		if n.grant != nil && n.grant.Step != v1.StepSettle && !n.grant.WithoutDrain || n.annotated != nil && n.grant != nil || open >= maxMarkTasks {
			continue
		}
		want, steered := steeredTaints(f, n)
		if !steered {
			if pol != nil && n.agent == nil && reconnecting(f, n) && running[pol] {
				continue
			}
			want = softTaints{pending: n.grant == nil && tainting[pol] && !n.rebootOnly() && InLine(n.status.Reason) && n.expectsDrain(f), avoid: runsBadVersion(f, n)}
		}
		// A failed node that had to be uncordoned should get only the pods that have no other.
		want.avoid = want.avoid || n.failedUncordoned()
		task := bus.MarkTask{Pending: want.pending, Avoid: want.avoid, Unshield: n.grant == nil && n.shielded && !keepsShield(f, n, running[pol])}
		if want != taintsOn(n.Node) || task.Unshield || n.badAnnotation && n.grant == nil {
			open++
			out.Tasks = append(out.Tasks, Task{Node: n.ref(), Task: bus.Task{Ticket: bus.Ticket{Step: bus.StepMark}, Mark: &task}})
		}
	}
}

// softTaints are Refit's two taints, which tell kube-scheduler what to prefer.
type softTaints struct{ pending, avoid bool }

func taintsOn(node *corev1.Node) softTaints {
	return softTaints{pending: nodestate.HasPendingTaint(node), avoid: nodestate.HasAvoidTaint(node)}
}

// steeredTaints returns false unless a verdict steers pods among the nodes of this one's policy. The first that does decides.
func steeredTaints(f *fleet, n *node) (softTaints, bool) {
	pol := n.policy()
	if pol == nil {
		return softTaints{}, false
	}
	var want softTaints
	steered := false
	for _, r := range pol.rollouts {
		// In a halt every rollout steers the same way, each off its own updated nodes.
		if steering := r.verdict.Steering; steering.To != verdict.Ignored && (!steered || pol.haltedOnBadRelease() && !want.avoid) {
			want, steered = releaseView{f, pol, r}.taintsFor(n, steering), true
		}
	}
	return want, steered
}

func (n *node) failedUncordoned() bool {
	return n.grant != nil && (n.grant.Unverified || n.grant.WithoutDrain) && n.grant.Failure != nil
}

// runsBadVersion reports whether a node runs a barred version, or waits to leave a denied one.
func runsBadVersion(f *fleet, n *node) bool {
	if n.agent == nil {
		return len(f.bars) > 0 && reconnecting(f, n) && nodestate.HasAvoidTaint(n.Node)
	}
	bar := barOn(f, n, n.release())
	if n.policy() == nil {
		return bar != nil && !n.excluded && nodestate.HasAvoidTaint(n.Node) && awaitedPolicy(f, bar.Policy) != nil
	}
	return bar != nil || n.rollout != nil && n.rollout.open() && n.runsDeniedVersion() && n.rollout.neededBy(n) && !n.policy().rules.Drain.NoPendingTaint
}

// keepsShield keeps an updated node from autoscalers until the next drain has filled it. A canary
// waits longer for that, and the rollout could not be proven without it.
func keepsShield(f *fleet, n *node, rolloutRuns bool) bool {
	// A host with packages may wait for its next set already.
	if updated := n.packages != nil && n.rollout != nil && n.version() == n.rollout.Target; !updated && n.status.phase != v1.PhaseUpToDate && n.status.phase != v1.PhaseUnknown {
		return false
	}
	if pol, r := n.policy(), n.rollout; r != nil && r.open() && int(r.Updated) <= pol.rules.CanaryNodes+int(r.FurtherCanaries) && pol.halt() == nil {
		unapproved := pol.Spec.Canary.RequireApproval && !r.Approved
		awaitsPerson := func(other *node) bool {
			reason := other.status.Reason
			return reason == v1.ReasonAwaitingApproval || reason == v1.ReasonNoEvidence || unapproved && reason == v1.ReasonWindowClosed
		}
		if needsProof(pol, r) && rolloutRuns || slices.ContainsFunc(r.nodes, awaitsPerson) {
			return true
		}
	}
	return rolloutRuns && !f.clock.Reached(n.shieldedSince.Add(shieldFor))
}

// rolloutAdvances is false once a rollout has only waited for some minutes. Some
// controllers take the pending taint for a hard one, so it must not stay then.
func rolloutAdvances(f *fleet, pol *policyState) bool {
	return pol.record.LastReturn != nil || slices.ContainsFunc(pol.granted, func(n *node) bool {
		g := n.grant
		return g != nil && g.Request == nil && (!g.Finishing && !n.status.Reason.AwaitsWorkloadOwner() || !f.clock.Reached(g.Since.Add(stalledAfter)))
	})
}

// rolloutRuns reports whether a policy is moving pods, or is about to again.
func rolloutRuns(f *fleet, pol *policyState) bool {
	if pol.invalid != nil || pol.paused() || !pol.moment.Open || pol.halt() != nil {
		return false
	}
	return slices.ContainsFunc(pol.nodes, func(n *node) bool {
		return n.grant != nil && n.grant.Request == nil || n.grant == nil && InLine(n.status.Reason) && n.status.Reason != v1.ReasonControlPlaneBusy && n.rollout.FirstGrant != nil
	})
}
