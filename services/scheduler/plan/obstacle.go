package plan

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxObstacleBudgets = 3

// closedBudgets lists the disruption budgets that allow none of a node's pods to be evicted.
func (p *pass) closedBudgets(n *node) []*cluster.Budget {
	var closed []*cluster.Budget
	for _, pod := range p.drainNow(n).Leaving(p.Pods.OnNode(n.Name)) {
		for _, b := range p.covering(p.workload(pod.Workload), pod) {
			if b.Allowed == 0 && !pod.Terminating() && !slices.Contains(closed, b) {
				closed = append(closed, b)
			}
		}
	}
	slices.SortFunc(closed, (*cluster.Budget).Compare)
	return closed
}

// obstacle is nil if no disruption budget is in the node's way.
func (p *pass) obstacle(n *node) *v1.Obstacle {
	closed := p.closedBudgets(n)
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
