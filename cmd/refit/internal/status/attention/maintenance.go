package attention

import (
	"fmt"
	"maps"
	"slices"

	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// FindShared lists the problems of borrowed nodes and of UpdateBudgets. It goes by the nodes' statuses,
// so it also works for a user who may not list MaintenanceRequests.
func (c Cluster) FindShared() (problems []Problem) {
	for _, budget := range c.Budgets {
		if _, invalid := policy.ReadBudget(budget.Spec); invalid != nil {
			problems = append(problems, Problem{
				Kind: InvalidBudget, Message: fmt.Sprintf("UpdateBudget %s is invalid, and lets no node start: %v.", budget.Name, invalid),
				Remedy: remedy("Correct it with %s.", "kubectl edit updatebudget "+budget.Name),
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Nodes)) {
		node := c.Nodes[name]
		problem := Problem{Policy: node.Policy, Nodes: []string{name}}
		switch {
		case node.Reason == v1.ReasonMaintenanceOverdue:
			problem.Kind, problem.Message = MaintenanceOverdue, node.Message+"."
			problem.Fix = "Ask the requester. Refit never takes the node back, and it counts against the budgets meanwhile."
		case node.Phase == v1.PhaseMaintenance && node.Reason != v1.ReasonBorrowed:
			problem.Kind, problem.Message = MaintenanceUnsafe, fmt.Sprintf("Node %s is borrowed, but no longer safe to work on. %s.", name, node.Message)
			problem.Remedy = remedy("Tell the requester, whom %s names.", "kubectl get maintenancerequests")
		case node.Phase == v1.PhaseFailed && node.Policy == "" && c.failedAfterMaintenance(name):
			problem.Kind, problem.Message = OutOfService, fmt.Sprintf("Node %s has failed after its maintenance. %s.", name, node.Message)
			problem.Remedy = remedy("Repair it. To return it to service as it is, run %s.", "refit retry "+name)
		default:
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

// failedAfterMaintenance is for a failed node without a policy. Only a MaintenanceRequest gets such a node a grant.
func (c Cluster) failedAfterMaintenance(node string) bool {
	return !slices.ContainsFunc(c.Ledger.Grants, func(g v1.Grant) bool { return g.Node == node && g.Request == nil })
}

func isBorrowed(node v1.NodeFacts) bool { return node.Phase == v1.PhaseMaintenance }
