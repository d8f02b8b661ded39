package statuswriter

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// UpdateBudgets and MaintenanceRequests are few, and most clusters have none, so they are read without a cache.

func (w *writer) writeBudget(ctx context.Context, name string, view bus.View[v1.UpdateBudgetStatus]) error {
	return writeReported(ctx, w, "an UpdateBudget's status", w.env.Refit.RefitV1().UpdateBudgets(), name, func(budget *v1.UpdateBudget) bool {
		stored, next := budget.Status, view.Status
		current := mergeReported(budget, stored.ReportedConditions, &next.ReportedConditions, time.Now(), stampOf(view))
		budget.Status, stored.Stamp = next, next.Stamp
		return current && !equality.Semantic.DeepEqual(stored, next)
	})
}

func (w *writer) writeRequest(ctx context.Context, name string, view bus.View[v1.MaintenanceRequestStatus]) error {
	return writeReported(ctx, w, "a MaintenanceRequest's status", w.env.Refit.RefitV1().MaintenanceRequests(), name, func(request *v1.MaintenanceRequest) bool {
		stored, next := request.Status, view.Status
		current := mergeReported(request, stored.ReportedConditions, &next.ReportedConditions, time.Now(), stampOf(view))
		request.Status = next
		// The stamp is stored even if nothing else changes, so that no earlier Ready can follow.
		return current
	})
}

// mergeReported completes the scheduler's status with what is stored. It returns false for one that is older, or of another object.
func mergeReported(object metav1.Object, stored v1.ReportedConditions, next *v1.ReportedConditions, now time.Time, stamp v1.Stamp) bool {
	conditions := slices.Clone(stored.Conditions)
	for _, condition := range next.Conditions {
		condition.ObservedGeneration, condition.LastTransitionTime = next.ObservedGeneration, metav1.NewTime(now)
		meta.SetStatusCondition(&conditions, condition)
	}
	next.Conditions, next.Stamp = conditions, stamp
	return next.ObservedUID == object.GetUID() && stamp.After(stored.Stamp)
}

type statusClient[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	UpdateStatus(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
}

// writeReported stores the status that change sets, if that returns true.
func writeReported[T any](ctx context.Context, w *writer, what string, client statusClient[T], name string, change func(T) bool) error {
	return w.write(ctx, what, func(ctx context.Context, _ bool) error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err == nil && change(object) {
			_, err = client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: strict})
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}
