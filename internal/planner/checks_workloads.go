package planner

import (
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// workloadAtRisk keeps a node from going together with those in flight, if a workload or its disruption budget
// could not bear both. Alone, any node may go.
func workloadAtRisk(f *fleet, n *node) *status {
	f.index.countNodesInFlight()
	var (
		workloads = make(tally[*workload], 0, 32)
		budgets   = make(tally[*cluster.Budget], 0, 32)
		last      *workload
		full      *cluster.Budget
		count     int32
	)
	for _, pod := range podsToMove(f, n) {
		w := f.index.workload(pod.Workload)
		if workloads, count = workloads.add(w); w.moving && !f.index.survives(w, count) && (last == nil || w.name < last.name) {
			last = w
		}
		for _, b := range f.index.budgetsCovering(w, pod) {
			budgets, count = budgets.add(b)
			if pending := f.index.evictions[b]; (w.moving || pending > 0) && count+pending > b.Allowed && (full == nil || b.Compare(full) < 0) {
				full = b
			}
		}
	}
	switch {
	case full != nil:
		return statusOf(v1.PhaseWaiting, v1.ReasonWorkloadAtRisk, "Waiting for the nodes that are updating, since PodDisruptionBudget %s has no room for this node's pods too", full.Key())
	case last != nil:
		return statusOf(v1.PhaseWaiting, v1.ReasonWorkloadAtRisk, "Waiting for the nodes that are updating, since this node runs the last ready pods of %s", cluster.DescribeWorkload(last.name))
	default:
		return nil
	}
}

// tally counts among the few things on one node, which is quicker without a map.
type tally[T comparable] []T

// add returns how often the thing has now been added.
func (t tally[T]) add(thing T) (_ tally[T], count int32) {
	t = append(t, thing)
	for _, other := range t {
		if other == thing {
			count++
		}
	}
	return t, count
}
