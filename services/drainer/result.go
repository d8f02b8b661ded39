package drainer

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// result says what the drain waits for, and why.
func (s drainState) result() bus.Result {
	if s.balancerWait() > 0 {
		return worker.Waiting(v1.ReasonLeavingLoadBalancers, "Giving load balancers "+text.Duration(s.LoadBalancerDelay)+" to stop sending traffic")
	}
	if s.delayWait() > 0 {
		return worker.Waiting(v1.ReasonDrainDelay, "Waiting "+text.Duration(s.Delay)+" between the cordon and the first eviction")
	}
	step := s.next()
	pods, names := step.Pods, text.List(cluster.Keys(step.Pods))
	switch {
	case len(pods) == 0:
		return s.explainEmpty()
	case step.HeldBy == drain.MustFinish:
		return worker.Waiting(v1.ReasonPodMustFinish, "Waiting for these pods to finish before any is evicted: "+names)
	case step.HeldBy == drain.Ownerless:
		return worker.Waiting(v1.ReasonOwnerlessPod, "No controller would create these pods again, so they are not evicted without drain.evictOwnerless: "+names+s.alsoBlocked())
	case s.hold:
		return worker.Waiting(bus.ReasonReadyToEvict, "These pods are to be evicted: "+names)
	}
	refused := slices.DeleteFunc(pods, func(p *cluster.Pod) bool { return p.Terminating() || s.tried[p.UID].refusal == "" })
	// An operator's pod may only be waiting for the others, so those are named first.
	waits := func(p *cluster.Pod) bool { return s.LeftToOperator(p, s.budgets.Covering(p)) }
	if i := slices.IndexFunc(refused, func(p *cluster.Pod) bool { return !waits(p) }); i > 0 {
		refused[0], refused[i] = refused[i], refused[0]
	}
	if len(refused) == 0 {
		return worker.Waiting(v1.ReasonEvicting, "Waiting for evicted pods to stop: "+names+s.theseStay())
	}
	result := s.explainRefusal(refused[0])
	if len(refused) > 1 {
		result.Message += "; also refused: " + text.List(cluster.Keys(refused[1:]))
	}
	return result
}

func (s drainState) explainEmpty() bus.Result {
	switch returning, attached := s.returning(), s.Detaching(s.pods, s.volumes); {
	case len(returning) > 0:
		// This comes before the volumes, or the scheduler's check before the reboot would not let those pods stay.
		return worker.Done(v1.ReasonPodReturns, "These pods were put on the cordoned node each time that they were evicted, so they stay: "+text.List(cluster.Keys(returning)))
	case len(attached) > 0:
		return worker.Waiting(v1.ReasonVolumeAttached, "All pods have left; waiting for these volumes to detach: "+text.List(attached))
	case s.Quarantine:
		return worker.Done(v1.ReasonDrained, "The failing pods have left"+s.theseStay())
	default:
		return worker.Done(v1.ReasonDrained, "All pods have left"+s.theseStay())
	}
}

func (s drainState) theseStay() string {
	if staying := s.Staying(s.pods); len(staying) > 0 {
		return "; these stay: " + text.List(cluster.Keys(staying))
	}
	return ""
}

// alsoBlocked names what would block the drain next, so that the user can fix both at once.
func (s drainState) alsoBlocked() string {
	var blocked []string
	for _, pod := range s.Leaving(s.pods) {
		if budgets := s.budgets.Covering(pod); len(drain.Refusing(pod, budgets)) > 0 {
			blocked = append(blocked, pod.Key()+" (PodDisruptionBudget "+budgetNames(budgets)+")")
		}
	}
	if len(blocked) == 0 {
		return ""
	}
	return "; also, these pods have a budget that allows no eviction: " + text.List(blocked)
}

func (s drainState) explainRefusal(pod *cluster.Pod) bus.Result {
	budgets, last := s.budgets.Covering(pod), s.tried[pod.UID]
	switch s.BudgetObstacle(pod, budgets, last.byBudget) {
	case drain.SeveralBudgets:
		return worker.Waiting(v1.ReasonDisruptionBudget, fmt.Sprintf(
			"Pod %s is selected by several PodDisruptionBudgets (%s), and Kubernetes evicts no such pod", pod.Key(), budgetNames(budgets)))
	case drain.OperatorDecides:
		return worker.Waiting(v1.ReasonDisruptionBudget, fmt.Sprintf("Pod %s is protected by PodDisruptionBudget %s, until its operator lets it go", pod.Key(), budgets[0].Key()))
	case drain.ClosedBudget:
		return worker.Waiting(v1.ReasonDisruptionBudget, fmt.Sprintf("Pod %s is protected by PodDisruptionBudget %s", pod.Key(), budgets[0].Key()))
	default:
		return worker.Waiting(v1.ReasonEvictionRefused, fmt.Sprintf("The eviction of pod %s was refused: %s", pod.Key(), last.refusal))
	}
}

func budgetNames(budgets []*cluster.Budget) string {
	names := make([]string, len(budgets))
	for i, b := range budgets {
		names[i] = b.Key()
	}
	return text.List(names)
}
