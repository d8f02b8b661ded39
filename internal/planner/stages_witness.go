package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A canary comes back from its reboot with no pods, and so proves nothing. To put real pods
// on it, Refit drains one more node, the witness, and delays that node's reboot until the soak passes.

// scheduledWithin is how long a witness's pods get to be created again and scheduled.
const scheduledWithin = 30 * time.Second

// untaintedWithin is how long Kubernetes gets to take its own taints off a node that is back in service.
const untaintedWithin = 30 * time.Second

// canaryTakesPods keeps the witness from starting while its pods could not be scheduled on the canary.
func canaryTakesPods(f *nodeFacts) outcome {
	r := f.rollout()
	if r == nil || !needsProof(f.policy, r) || f.grant.Undo != nil {
		return done()
	}
	if taints := cluster.OutdatedTaints(f.node.Node); len(taints) > 0 && !f.overdue(untaintedWithin) {
		return waitWithoutTimeout(statusOf(v1.PhaseSettling, v1.ReasonUncordoning, "The node is uncordoned. Waiting for Kubernetes to remove these taints: %s", text.List(taints)))
	}
	return done()
}

// trackWitness starts a witness's wait once it is drained, and ends it once the release needs no further proof.
func trackWitness(f *nodeFacts) outcome {
	if !f.grant.Witness {
		return done()
	}
	r, waiting := f.rollout(), f.grant.Drained != nil
	needed := r != nil && needsProof(f.policy, r) && r.canariesBack(f.policy)
	switch {
	case !needed && waiting:
		return done().with(stopBeingWitness, endWitnessWait)
	case !needed:
		return done().with(stopBeingWitness)
	case waiting && f.drainer.Outcome == bus.OutcomeWaiting:
		// Pods have arrived, and the drain goes on.
		return done().with(endWitnessWait)
	case !waiting && f.drainer.Outcome == bus.OutcomeDone:
		return done().with(beginWitnessWait)
	default:
		return done()
	}
}

// witnessWaitsForProof does not count its time against the drain's timeout.
func witnessWaitsForProof(f *nodeFacts) outcome {
	g := f.grant
	if !g.Witness || g.Drained == nil {
		return done()
	}
	r := f.rollout()
	placing := waitWithoutTimeout(statusOf(v1.PhaseDraining, v1.ReasonWaitingForCanary, "The node is drained, and its reboot waits until its pods have been scheduled on other nodes"))
	pending := movedPods(f.fleet, g, func(pod *cluster.Pod) bool {
		return fitsNoNode(pod) || pod.SchedulingDelayed && f.clock.TimedOut(g.Drained.Time, scheduledWithin)
	})
	switch {
	case r.evidence.Testing() && len(pending) > 0:
		return abort(because(v1.ReasonSoaking, "Pod %s could not be scheduled elsewhere, so this node returns to service until the release is proven", slices.Min(cluster.Keys(pending))))
	case r.evidence.Testing():
		return waitWithoutTimeout(&status{v1.PhaseDraining, *soaking(f.policy, r)})
	case witnessPodsScheduled(f.fleet, g):
		return placing.with(stopBeingWitness, endWitnessWait, planAgainAtOnce,
			announce("FurtherCanary", "None of this node's pods moved to an updated node, so Refit updates this node too, and tries with the next"))
	default:
		return placing
	}
}

// witnessPodsScheduled reports whether a drained witness's pods have each found a node, or been found to fit none.
func witnessPodsScheduled(f *fleet, g *v1.Grant) bool {
	if g.Drained == nil {
		return false
	}
	missing := slices.ContainsFunc(g.Workloads, func(w v1.WorkloadBaseline) bool {
		// A grant of an older release has only Ready.
		return countActive(f.Pods.OfWorkload(w.Name)) < max(w.Pods, w.Ready)
	})
	undecided := movedPods(f, g, func(pod *cluster.Pod) bool { return pod.Node == g.Node || pod.Node == "" && !fitsNoNode(pod) })
	return !missing && len(undecided) == 0 || f.clock.TimedOut(g.Drained.Time, scheduledWithin)
}

func fitsNoNode(pod *cluster.Pod) bool { return pod.Unschedulable && !pod.SchedulingDelayed }

// movedPods lists the matching pods of a grant's workloads that are still on its node, or were created during its drain.
func movedPods(f *fleet, g *v1.Grant, matches func(*cluster.Pod) bool) (moved []*cluster.Pod) {
	for _, w := range g.Workloads {
		for _, pod := range f.Pods.OfWorkload(w.Name) {
			if matches(pod) && pod.Active() && !pod.ToleratesCordon && !pod.Pinned() && (pod.Node == g.Node || !pod.CreationTimestamp.Before(&g.Started)) {
				moved = append(moved, pod)
			}
		}
	}
	return moved
}

func countActive(pods []*cluster.Pod) (n int32) {
	for _, pod := range pods {
		if pod.Active() {
			n++
		}
	}
	return n
}
