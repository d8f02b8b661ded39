package drain

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// Step is what a drain does now.
type Step struct {
	// HeldBy is MustFinish or Ownerless if Pods keep any pod from being evicted, and otherwise None.
	HeldBy Obstacle
	// Pods are the pods to evict now, sorted by name. The drain has ended when there are none.
	Pods []*cluster.Pod
	// Deletable are those of them that are deleted if their budget refuses.
	Deletable []*cluster.Pod
}

// group orders the evictions. Pods that may be refused go first, so that a
// drain that cannot finish has disturbed as little as possible.
type group int

const (
	groupBudgeted group = iota
	groupPlain
	groupCritical
	groupLast
)

// leaver is a pod that has yet to leave, with the PodDisruptionBudgets that select it.
type leaver struct {
	*cluster.Pod
	budgets []*cluster.Budget
}

// Next decides which of a node's pods are evicted now.
func (d Drain) Next(pods []*cluster.Pod, budgets cluster.Budgets) Step {
	remaining := d.Remaining(pods)
	slices.SortFunc(remaining, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
	if d.Quarantine {
		// One refused pod must not keep the others on a bad release.
		return Step{Pods: remaining}
	}
	for _, obstacle := range []Obstacle{MustFinish, Ownerless} {
		if holding := where(remaining, func(pod *cluster.Pod) bool { return d.Obstacle(pod, nil) == obstacle }); len(holding) > 0 {
			return Step{HeldBy: obstacle, Pods: holding}
		}
	}
	leavers, current := make([]leaver, len(remaining)), groupLast
	for i, pod := range remaining {
		if leavers[i] = (leaver{pod, budgets.Covering(pod)}); d.holdsLaterGroups(leavers[i]) {
			current = min(current, d.group(leavers[i]))
		}
	}
	var step Step
	for _, pod := range leavers {
		if d.group(pod) > current || d.group(pod) == groupLast && slices.ContainsFunc(leavers, func(other leaver) bool { return !d.mayServeStorage(other) }) {
			continue
		}
		step.Pods = append(step.Pods, pod.Pod)
		if d.pastBudget(pod) && !slices.ContainsFunc(leavers, func(other leaver) bool { return d.leavesBefore(other, pod) }) {
			step.Deletable = append(step.Deletable, pod.Pod)
		}
	}
	return step
}

func (d Drain) group(pod leaver) group {
	switch {
	case d.EvictLast.Match(pod.Pod):
		return groupLast
	case pod.Critical && d.Obstacle(pod.Pod, pod.budgets) == None:
		return groupCritical
	case len(pod.budgets) > 0:
		return groupBudgeted
	default:
		return groupPlain
	}
}

// holdsLaterGroups is false for a pod that may itself be waiting for the others to leave.
func (d Drain) holdsLaterGroups(pod leaver) bool {
	outlivesGracePeriod := pod.Terminating() && d.Now.After(pod.DeletionTimestamp.Time)
	return !d.LeftToOperator(pod.Pod, pod.budgets) && !d.pastBudget(pod) && !outlivesGracePeriod
}

func (d Drain) pastBudget(pod leaver) bool {
	return d.Overdue && len(pod.budgets) > 0 && d.DeletePastBudget.Match(pod.Pod)
}

// leavesBefore reports whether other must be gone before the pod is deleted past its budget.
func (d Drain) leavesBefore(other, pod leaver) bool {
	if d.mayServeStorage(pod) != d.mayServeStorage(other) {
		return d.mayServeStorage(pod)
	}
	return !d.pastBudget(other)
}

// mayServeStorage distinguishes a storage operator's pod from the pods that use its volumes.
func (d Drain) mayServeStorage(pod leaver) bool {
	return d.EvictLast.Match(pod.Pod) || d.LeftToOperator(pod.Pod, pod.budgets) && len(pod.Claims) == 0
}
