package drain

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// Obstacle is what keeps a pod from being evicted now.
type Obstacle int

// The obstacles, from the least to the one that a drain meets first.
const (
	None Obstacle = iota
	// OperatorDecides is a closed budget that an operator is expected to open once it sees the drain.
	OperatorDecides
	ClosedBudget
	// SeveralBudgets select the pod, and Kubernetes evicts no such pod.
	SeveralBudgets
	// Ownerless is a pod that nothing would create again, with no opt-in.
	Ownerless
	MustFinish
)

// Obstacle says what is in the way of an awaited pod, which the given budgets select.
func (d Drain) Obstacle(pod *cluster.Pod, budgets []*cluster.Budget) Obstacle {
	switch {
	case pod.Terminating():
		return None
	case d.Finishing(pod):
		return MustFinish
	case pod.Owner == cluster.OwnerNone && !d.EvictOwnerless.Match(pod):
		return Ownerless
	case len(budgets) > 1:
		return SeveralBudgets
	case len(budgets) == 0 || !budgets[0].Refuses(pod):
		return None
	case d.LeftToOperator(pod, budgets):
		return OperatorDecides
	default:
		return ClosedBudget
	}
}

// LeftToOperator reports whether the pod's budget may be closed on purpose. An
// operator keeps it so until it has moved a primary, or until the node's other
// pods have stopped using its storage.
func (d Drain) LeftToOperator(pod *cluster.Pod, budgets []*cluster.Budget) bool {
	return len(budgets) > 0 && (pod.OfOperator || d.EvictLast.Match(pod) || slices.ContainsFunc(budgets, func(b *cluster.Budget) bool { return b.OfOperator }))
}
