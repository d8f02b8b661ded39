package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/surge"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Supposed has objects that take the place of any live ones of their names.
type Supposed struct {
	Policies      []*v1.UpdatePolicy
	UpdateBudgets []*v1.UpdateBudget
	Records       []*v1.PromotionRecord
	PatchSets     []*v1.PatchSet
}

func (c *Cluster) suppose(s Supposed) {
	c.supposedPolicies = s.Policies
	c.updateBudgets, c.records, c.sets.Items = inPlaceOf(c.updateBudgets, s.UpdateBudgets), inPlaceOf(c.records, s.Records), inPlaceOf(c.sets.Items, s.PatchSets)
}

// inPlaceOf returns the replacements, and then the objects that have other names.
func inPlaceOf[T metav1.Object](objects, replacements []T) []T {
	return slices.Concat(replacements, slices.DeleteFunc(slices.Clone(objects), func(object T) bool {
		return slices.ContainsFunc(replacements, func(other T) bool { return other.GetName() == object.GetName() })
	}))
}

// readShared reads what all policies share. It needs the ledger.
func (c *Cluster) readShared(ctx context.Context, client *kubeclient.Client) error {
	budgets, budgetsErr := client.UpdateBudgets(ctx)
	requests, requestsErr := client.MaintenanceRequests(ctx)
	records, recordsErr := client.PromotionRecords(ctx)
	c.updateBudgets, c.requests, c.records = listed(c, "UpdateBudgets", budgets), listed(c, "MaintenanceRequests", requests), listed(c, "PromotionRecords", records)
	if requests.Forbidden != nil && c.ledger != nil {
		// The planner would take a request that it cannot see for one that was deleted.
		for _, g := range c.ledger.Grants {
			if g.Request != nil {
				c.requests = append(c.requests, &v1.MaintenanceRequest{ObjectMeta: metav1.ObjectMeta{Name: g.Request.Name, UID: g.Request.UID}, Spec: v1.MaintenanceRequestSpec{NodeName: g.Node}})
			}
		}
	}
	return cmp.Or(budgetsErr, requestsErr, recordsErr)
}

func listed[T any](c *Cluster, kind string, list kubeclient.Optional[T]) (objects []*T) {
	if list.Forbidden != nil {
		c.unreadable = append(c.unreadable, kind)
	}
	each(list.Items, func(object *T) { objects = append(objects, object) })
	return objects
}

// readSurge makes no request unless a policy's drain.surge selects a pod.
func (c *Cluster) readSurge(ctx context.Context, client *kubeclient.Client) (err error) {
	namespaces := map[string]bool{}
	for _, pol := range inPlaceOf(c.policies, c.supposedPolicies) {
		if rules, invalid := policy.Read(pol.Spec); invalid == nil && len(rules.Drain.Surge) > 0 {
			for _, p := range c.pods {
				if p.OfDeployment() && rules.Drain.Surge.Match(p.Pod) {
					namespaces[p.Namespace] = true
				}
			}
		}
	}
	if c.cannotSurge, err = surge.Read(ctx, client.Kube, slices.Sorted(maps.Keys(namespaces))); apierrors.IsForbidden(err) {
		c.unreadable = append(c.unreadable, "the Deployments and PersistentVolumeClaims under drain.surge")
		return nil
	}
	return err
}
