package doctor

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/cmd/refit/internal/status/attention"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// checkSharedBudgets looks at the UpdateBudgets, and at the MaintenanceRequests that borrow from them.
func checkSharedBudgets(f *Facts, found *findings) string {
	found.cannotRead(f.updateBudgets.err, f.requests.err, f.updates.err)
	for _, p := range (attention.Cluster{Nodes: f.statuses(), Ledger: f.ledger, Budgets: f.updateBudgets.got}).FindShared() {
		found.add(Finding{Status: failedIf(p.Kind != attention.MaintenanceOverdue), Cause: p.Message, Fix: p.Fix})
	}
	for _, budget := range f.updateBudgets.got {
		if ready := meta.FindStatusCondition(budget.Status.Conditions, v1.BudgetReady); ready != nil {
			switch v1.Reason(ready.Reason) {
			case v1.ReasonNoNodes, v1.ReasonTopologyKeyMissing, v1.ReasonBudgetSpent:
				found.add(Finding{
					Status: Warning, Cause: fmt.Sprintf("UpdateBudget %s: %s.", budget.Name, ready.Message), Fix: fmt.Sprintf(`If its spec is wrong, run "kubectl edit updatebudget %s".`, budget.Name),
				})
			}
		}
	}
	for _, request := range f.requests.got {
		if ready := meta.FindStatusCondition(request.Status.Conditions, v1.RequestReady); ready != nil && ready.Reason == string(v1.ReasonNodeNotFound) {
			found.add(Finding{
				Status: Warning, Kind: "request", Cause: "A MaintenanceRequest names a Node that does not exist.", Detail: ready.Message,
				Fix: `Unless that Node is about to join, run "kubectl delete maintenancerequest NAME".`,
			}, request.Name)
		}
	}
	return "No UpdateBudget is invalid, and no MaintenanceRequest is overdue."
}
