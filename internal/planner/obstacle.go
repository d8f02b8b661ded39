package planner

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxObstacleBudgets = 3

// drainObstacles finds the worst that a drain of the node would meet, and the disruption budgets that would refuse a pod.
func drainObstacles(f *fleet, n *node) (worst drain.Obstacle, closed []*cluster.Budget) {
	d := drainStartingNow(f, n)
	// A drain that has run out of time has had its surge.
	d.SurgeIsOver = n.grant != nil
	for _, pod := range d.Remaining(f.Pods.OnNode(n.Name)) {
		budgets := f.index.budgetsCovering(f.index.workload(pod.Workload), pod)
		obstacle := d.Obstacle(pod, budgets)
		if obstacle == drain.None {
			continue
		}
		worst = max(worst, obstacle)
		for _, b := range drain.Refusing(pod, budgets) {
			if !slices.Contains(closed, b) {
				closed = append(closed, b)
			}
		}
	}
	slices.SortFunc(closed, (*cluster.Budget).Compare)
	return worst, closed
}

// obstacleOf is nil if no disruption budget is in the node's way.
func obstacleOf(f *fleet, n *node) *v1.Obstacle {
	_, closed := drainObstacles(f, n)
	if len(closed) == 0 {
		return nil
	}
	obstacle := &v1.Obstacle{Room: f.index.nodesForPods()}
	for _, b := range closed[:min(len(closed), maxObstacleBudgets)] {
		obstacle.Budgets = append(obstacle.Budgets, v1.BudgetSeen{Namespace: b.Namespace, UID: b.UID, Generation: b.Generation})
	}
	return obstacle
}

// obstacleCleared reports whether a node was added, or a disruption budget's spec has changed. It disregards a budget's
// status: that opens again as soon as a drain is aborted, so trying again on it would repeat the same outage for ever.
func obstacleCleared(f *fleet, obstacle *v1.Obstacle) bool {
	if obstacle == nil {
		return false
	}
	return f.index.nodesForPods() > obstacle.Room || slices.ContainsFunc(obstacle.Budgets, func(seen v1.BudgetSeen) bool {
		return !slices.ContainsFunc(f.Budgets(seen.Namespace), func(b *cluster.Budget) bool { return b.UID == seen.UID && b.Generation == seen.Generation })
	})
}
