package kubeclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Optional is a list of a kind that an older installation, or an older role, may lack.
type Optional[T any] struct {
	// Items is empty if the cluster has no such CRD.
	Items []T
	// Forbidden is the refusal, if the user may not list them.
	Forbidden error
}

func listOptional[T, L any](ctx context.Context, what string, list func(context.Context, metav1.ListOptions) (L, error), items func(L) []T) (o Optional[T], _ error) {
	switch found, err := list(ctx, metav1.ListOptions{}); {
	case err == nil:
		o.Items = items(found)
	case apierrors.IsForbidden(err):
		o.Forbidden = err
	case !apierrors.IsNotFound(err):
		return o, fmt.Errorf("cannot list the %s: %w", what, err)
	}
	return o, nil
}

// UpdateBudgets reads every UpdateBudget.
func (c *Client) UpdateBudgets(ctx context.Context) (Optional[v1.UpdateBudget], error) {
	return listOptional(ctx, "UpdateBudgets", c.Refit.RefitV1().UpdateBudgets().List, func(l *v1.UpdateBudgetList) []v1.UpdateBudget { return l.Items })
}

// MaintenanceRequests reads every MaintenanceRequest.
func (c *Client) MaintenanceRequests(ctx context.Context) (Optional[v1.MaintenanceRequest], error) {
	return listOptional(ctx, "MaintenanceRequests", c.Refit.RefitV1().MaintenanceRequests().List, func(l *v1.MaintenanceRequestList) []v1.MaintenanceRequest { return l.Items })
}

// PromotionRecords reads every PromotionRecord.
func (c *Client) PromotionRecords(ctx context.Context) (Optional[v1.PromotionRecord], error) {
	return listOptional(ctx, "PromotionRecords", c.Refit.RefitV1().PromotionRecords().List, func(l *v1.PromotionRecordList) []v1.PromotionRecord { return l.Items })
}
