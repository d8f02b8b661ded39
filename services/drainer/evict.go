package drainer

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
)

const (
	maxRefusalBytes = 300
	// confirmationLasts is how long after a read of its grant an eviction may begin.
	confirmationLasts = 2 * time.Second
)

// eviction is the last attempt to evict a pod.
type eviction struct {
	at       time.Time
	accepted bool
	refusal  string
	byBudget bool
	// refusedSince is when its PodDisruptionBudget began to refuse.
	refusedSince time.Time
	// evictable is what evictableState returned just before the attempt.
	evictable string
	// mayDelete is whether the pod was to be deleted if its budget refused.
	mayDelete bool
}

// evictAll returns the pods that it tried. It leaves the others to the next reconcile, which confirms
// the grant again.
func (d *Drainer) evictAll(ctx context.Context, node bus.Node, task bus.Task, settings drainSettings, due drain.Step, confirmed time.Time) []*cluster.Pod {
	// Evictions under one budget would only conflict with each other on its status.
	queues := map[string][]*cluster.Pod{}
	for _, pod := range due.Pods {
		queue := string(pod.UID)
		if budgets := d.cached.Budgets.Covering(pod); len(budgets) > 0 {
			queue = budgets[0].Key()
		}
		queues[queue] = append(queues[queue], pod)
	}
	var work []func()
	triedOf := make([][]*cluster.Pod, len(queues))
	for i, queue := range slices.Sorted(maps.Keys(queues)) {
		work = append(work, func() {
			for _, pod := range queues[queue] {
				if d.runtime.Now().Sub(confirmed) > confirmationLasts {
					return
				}
				d.evict(ctx, node, task, settings, pod, slices.Contains(due.Deletable, pod))
				triedOf[i] = append(triedOf[i], pod)
			}
		})
	}
	d.runtime.Parallel(work)
	tried := slices.Concat(triedOf...)
	if len(tried) < len(due.Pods) {
		d.runtime.After(node.Name, 0)
	}
	return tried
}

func (d *Drainer) evict(ctx context.Context, node bus.Node, task bus.Task, settings drainSettings, pod *cluster.Pod, mayDelete bool) {
	budgets := d.cached.Budgets.Covering(pod)
	attempt := eviction{at: d.runtime.Now(), evictable: evictableState(budgets), mayDelete: mayDelete}
	err := d.api.Evict(ctx, pod, settings.deleteOptions(pod))
	switch {
	case err == nil && pod.Owner == cluster.OwnerNone:
		d.announceEviction(task, node, pod, bus.Event{Reason: "EvictedOwnerless", Warning: true, Message: "Evicted pod " + pod.Key() + ", which no controller will create again, as drain.evictOwnerless allows"})
	case err == nil:
		d.announceEviction(task, node, pod, bus.Event{Reason: "Evicted", Message: "Evicted pod " + pod.Key()})
	case attempt.mayDelete && refusedByBudget(err, budgets):
		if err = d.api.Delete(ctx, pod, settings.deleteOptions(pod)); err == nil {
			d.announceEviction(task, node, pod, bus.Event{
				Reason: "DeletedPastBudget", Warning: true, Message: "Deleted pod " + pod.Key() + " past PodDisruptionBudget " + budgetNames(budgets) + ", as drain.deletePastBudget allows",
			})
		}
	}
	switch {
	case err == nil:
		attempt.accepted = true
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		// Most likely gone or replaced, which the cache is about to show. If
		// not, it is tried again.
	default:
		attempt.refusal = bus.CleanText(err.Error(), maxRefusalBytes)
		if attempt.byBudget = refusedByBudget(err, budgets); attempt.byBudget {
			attempt.refusedSince = d.evictions.refusedSince(pod.UID, attempt.at)
			d.tellOfRefusal(task, node, pod, budgets, drain.Drain{Settings: settings.Settings}.LeftToOperator(pod, budgets), attempt.at.Sub(attempt.refusedSince))
		}
	}
	d.remember(pod, attempt)
}

// remember records an attempt, unless the pod has gone meanwhile: nothing would remove that entry.
func (d *Drainer) remember(pod *cluster.Pod, attempt eviction) {
	d.evictions.record(pod.UID, attempt)
	if now := d.cached.Pod(pod.Key()); now == nil || now.UID != pod.UID {
		d.evictions.forget(pod.UID)
	}
}

// refusedByBudget is false for the refusal of an admission webhook, which no
// policy may override. Kubernetes gives no cause when budgets overlap.
func refusedByBudget(err error, budgets []*cluster.Budget) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) ||
		len(budgets) > 1 && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}
