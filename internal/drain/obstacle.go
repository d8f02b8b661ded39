package drain

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// Obstacle is what keeps a pod from being evicted now.
type Obstacle int

// The obstacles. Where a node has several, its drain meets the one that is last in this list first.
const (
	None Obstacle = iota
	// OperatorDecides is a ClosedBudget that an operator is expected to open once it sees the drain.
	OperatorDecides
	// ClosedBudget is a PodDisruptionBudget that allows no eviction now.
	ClosedBudget
	// SeveralBudgets select the pod, and Kubernetes evicts no such pod.
	SeveralBudgets
	// Ownerless is a pod without a controller that drain.evictOwnerless does not select.
	Ownerless
	// MustFinish is a pod that the drain waits for, and does not evict.
	MustFinish
)

// Obstacle says what keeps a remaining pod from being evicted. budgets are the PodDisruptionBudgets that select it.
func (d Drain) Obstacle(pod *cluster.Pod, budgets []*cluster.Budget) Obstacle {
	switch {
	case pod.Terminating():
		return None
	case d.Finishing(pod):
		return MustFinish
	case pod.Owner == cluster.OwnerNone && !d.EvictOwnerless.Match(pod):
		return Ownerless
	default:
		return d.BudgetObstacle(pod, budgets, len(budgets) > 0 && budgets[0].Refuses(pod) && !d.Surges(pod))
	}
}

// BudgetObstacle is the part of Obstacle that PodDisruptionBudgets cause. refused says whether one
// refuses the eviction, going by its status or by the eviction API's answer.
func (d Drain) BudgetObstacle(pod *cluster.Pod, budgets []*cluster.Budget, refused bool) Obstacle {
	switch {
	case len(budgets) > 1:
		return SeveralBudgets
	case len(budgets) == 0 || !refused:
		return None
	case d.LeftToOperator(pod, budgets):
		return OperatorDecides
	default:
		return ClosedBudget
	}
}

// Refusing lists those of a pod's PodDisruptionBudgets that allow no eviction of it now.
func Refusing(pod *cluster.Pod, budgets []*cluster.Budget) (refusing []*cluster.Budget) {
	for _, b := range budgets {
		if !pod.Terminating() && b.Refuses(pod) {
			refusing = append(refusing, b)
		}
	}
	return refusing
}

// LeftToOperator reports whether the pod's budget may be closed on purpose. An
// operator keeps it so until it has moved a primary, or until the node's other
// pods have stopped using its storage.
func (d Drain) LeftToOperator(pod *cluster.Pod, budgets []*cluster.Budget) bool {
	return len(budgets) > 0 && (pod.OfOperator || d.EvictLast.Match(pod) || slices.ContainsFunc(budgets, func(b *cluster.Budget) bool { return b.OfOperator }))
}
