package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner/verdict"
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

// proof is what a witness waits for: that of the release or, after that, of its own instance type.
type proof struct {
	// testing is set while pods are on the updated nodes that it is about.
	testing bool
	soaking *v1.Cause
}

// awaitedProof is nil if the witness need not wait.
func awaitedProof(f *nodeFacts) *proof {
	r := f.rollout()
	if r == nil || !r.canariesBack(f.policy) {
		return nil
	}
	if needsProof(f.policy, r) {
		return &proof{r.verdict.Testing(), soaking(f.policy, r)}
	}
	if ofType := proofOfType(f.fleet, f.policy, r, f.node); !ofType.proven && ofType.updated > 0 {
		return &proof{ofType.testing, typeSoaking(f.policy, f.node)}
	}
	return nil
}

// trackWitness starts a witness's wait once it is drained, and ends it once the release needs no further proof.
func trackWitness(f *nodeFacts) outcome {
	if !f.grant.Witness {
		return done()
	}
	switch needed, waiting := awaitedProof(f) != nil, f.grant.Drained != nil; {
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
	r, proof := f.rollout(), awaitedProof(f)
	placing := waitWithoutTimeout(statusOf(v1.PhaseDraining, v1.ReasonWaitingForCanary, "The node is drained, and its reboot waits until its pods have been scheduled on other nodes"))
	unscheduled := movedPods(f.fleet, g, func(pod *cluster.Pod) bool { return pod.Node == "" })
	undecided := slices.DeleteFunc(slices.Clone(unscheduled), fitsNoNode)
	late := f.clock.TimedOut(g.Drained.Time, scheduledWithin)
	untilProven := func(format string, args ...any) outcome {
		return abort(because(v1.ReasonSoaking, format+", so this node returns to service until the release is proven", args...))
	}
	switch {
	case proof.testing && (len(unscheduled) > len(undecided) || late && slices.ContainsFunc(undecided, func(pod *cluster.Pod) bool { return pod.SchedulingDelayed })):
		return untilProven("Pod %s could not be scheduled elsewhere", slices.Min(cluster.Keys(unscheduled)))
	case proof.testing && late && missingWorkload(f.fleet, g) != "":
		return untilProven("A pod of %s has not been created again", cluster.DescribeWorkload(missingWorkload(f.fleet, g)))
	case r.suspected():
		return waitWithoutTimeout(&status{v1.PhaseDraining, *r.suspicion()})
	case gatesUnanswered(f.fleet, f.policy, r):
		return untilProven("The verifier has not answered about the gates of the proof")
	case proof.testing:
		return waitWithoutTimeout(&status{v1.PhaseDraining, *proof.soaking}).with(markTested)
	case len(undecided) > 0 && f.clock.TimedOut(g.Drained.Time, max(scheduledWithin, f.rules.VerifyTimeout)):
		return untilProven("Pod %s has not been scheduled", slices.Min(cluster.Keys(undecided)))
	case len(undecided) > 0, !witnessPodsScheduled(f.fleet, g):
		return placing
	case len(r.verdict.FailEverywhere) > 0:
		return untilProven("New pods of %s fail on every node", cluster.DescribeWorkload(r.verdict.FailEverywhere[0].Name))
	case !r.Proven && slices.ContainsFunc(r.Suspects, verdict.Inconclusive):
		return untilProven("A pod has failed on an updated node, and none of this node's pods reached one").with(exhaustFurtherCanaries)
	case g.Tested:
		return untilProven("The moved pods no longer run on an updated node")
	default:
		return placing.with(countFurtherCanary, stopBeingWitness, endWitnessWait, planAgainAtOnce,
			announce("FurtherCanary", "None of this node's pods moved to an updated node, so Refit updates this node too, and tries with the next"))
	}
}

// missingWorkload names one that has fewer pods than before the witness's drain, or is empty.
func missingWorkload(f *fleet, g *v1.Grant) string {
	for _, w := range g.Workloads {
		// A grant of an older release has only Ready.
		if countActive(f.Pods.OfWorkload(w.Name)) < max(w.Pods, w.Ready) {
			return w.Name
		}
	}
	return ""
}

// witnessPodsScheduled reports whether a drained witness's pods have each found a node, or been found to fit none.
func witnessPodsScheduled(f *fleet, g *v1.Grant) bool {
	if g.Drained == nil {
		return false
	}
	undecided := movedPods(f, g, func(pod *cluster.Pod) bool { return pod.Node == g.Node || pod.Node == "" && !fitsNoNode(pod) })
	return missingWorkload(f, g) == "" && len(undecided) == 0 || f.clock.TimedOut(g.Drained.Time, scheduledWithin)
}

func fitsNoNode(pod *cluster.Pod) bool { return pod.Unschedulable && !pod.SchedulingDelayed }

// movedPods lists the matching pods of a grant's workloads that are still on its node, or were created during its drain.
func movedPods(f *fleet, g *v1.Grant, matches func(*cluster.Pod) bool) (moved []*cluster.Pod) {
	for _, w := range g.Workloads {
		if w.Ready+w.Pods == 0 {
			continue
		}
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
