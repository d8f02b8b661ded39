package drainer

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
)

// retryAfter spaces out evictions that were refused, unless their PodDisruptionBudget allows one sooner.
const retryAfter = 5 * time.Second

// drainState is one node's drain at one moment. Its methods decide, and do no I/O.
type drainState struct {
	drain.Drain
	// leftBalancers is when the node was taken out of load balancers.
	leftBalancers time.Time
	delayBegan    time.Time
	volumes       []drain.Volume
	pods          []*cluster.Pod
	budgets       cluster.Budgets
	tried         map[types.UID]eviction
	replaced      replacementCounts
	// hold is set while the scheduler waits for room or for replacements.
	hold bool
}

// returning lists the pods that are not evicted, since their workload keeps putting them on the cordoned node.
func (s drainState) returning() []*cluster.Pod {
	return slices.DeleteFunc(s.Leaving(s.pods), func(pod *cluster.Pod) bool { return !s.returns(pod) })
}

func (s drainState) returns(pod *cluster.Pod) bool {
	return s.replaced.givenUp(pod) && !pod.Terminating() && !s.Finishing(pod)
}

func (s drainState) next() drain.Step {
	return s.Next(slices.DeleteFunc(slices.Clone(s.pods), s.returns), s.budgets)
}

// due is what to evict now.
func (s drainState) due() drain.Step {
	step := s.next()
	if s.hold || step.HeldBy != drain.None || s.balancerWait() > 0 || s.delayWait() > 0 {
		return drain.Step{}
	}
	step.Pods = slices.DeleteFunc(step.Pods, func(pod *cluster.Pod) bool {
		last, tried := s.tried[pod.UID]
		switch {
		case pod.Terminating(), last.accepted, s.firstSecondWait(pod) > 0:
			return true
		case !tried, slices.Contains(step.Deletable, pod) && !last.mayDelete, s.Now.Sub(last.at) >= retryAfter:
			return false
		default:
			evictable := evictableState(s.budgets.Covering(pod))
			return evictable == "" || evictable == last.evictable
		}
	})
	return step
}

// evictableState identifies a state of a pod's PodDisruptionBudgets in which an eviction should
// succeed, and is empty if it should not. Each new state is worth one immediate attempt.
func evictableState(budgets []*cluster.Budget) string {
	switch {
	case len(budgets) == 0:
		return "unprotected"
	case len(budgets) == 1 && budgets[0].Allowed > 0:
		return budgets[0].ResourceVersion
	default:
		return ""
	}
}
