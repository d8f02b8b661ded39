package planner

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxObstacleBudgets = 3

// obstacles finds the worst that a drain of the node would meet, and the disruption budgets that would refuse a pod.
func (p *pass) obstacles(n *node) (worst drain.Obstacle, closed []*cluster.Budget) {
	d := p.drainNow(n)
	for _, pod := range d.Remaining(p.Pods.OnNode(n.Name)) {
		budgets := p.covering(p.workload(pod.Workload), pod)
		obstacle := d.Obstacle(pod, budgets)
		worst = max(worst, obstacle)
		for _, b := range budgets {
			if obstacle != drain.None && b.Refuses(pod) && !slices.Contains(closed, b) {
				closed = append(closed, b)
			}
		}
	}
	slices.SortFunc(closed, (*cluster.Budget).Compare)
	return worst, closed
}

// obstacle is nil if no disruption budget is in the node's way.
func (p *pass) obstacle(n *node) *v1.Obstacle {
	_, closed := p.obstacles(n)
	if len(closed) == 0 {
		return nil
	}
	obstacle := &v1.Obstacle{Room: p.room()}
	for _, b := range closed[:min(len(closed), maxObstacleBudgets)] {
		obstacle.Budgets = append(obstacle.Budgets, v1.BudgetSeen{Namespace: b.Namespace, UID: b.UID, Generation: b.Generation})
	}
	return obstacle
}

// cleared disregards a budget's status. That opens again as soon as a drain is
// undone, and trying again on it would repeat the same outage for ever.
func (p *pass) cleared(obstacle *v1.Obstacle) bool {
	if obstacle == nil {
		return false
	}
	return p.room() > obstacle.Room || slices.ContainsFunc(obstacle.Budgets, func(seen v1.BudgetSeen) bool {
		return !slices.ContainsFunc(p.Budgets(seen.Namespace), func(b *cluster.Budget) bool { return b.UID == seen.UID && b.Generation == seen.Generation })
	})
}

// room counts the nodes that can take pods, or will once Refit is done with them.
func (p *pass) room() int32 {
	if p.roomCounted == 0 {
		for _, n := range p.nodes {
			if n.grant != nil || !n.unavailable() {
				p.roomCounted++
			}
		}
	}
	return p.roomCounted
}
