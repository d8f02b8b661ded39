package drainer

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
)

const (
	concurrentEvictions = 8
	maxRefusalBytes     = 300
)

// eviction is the last attempt to evict a pod.
type eviction struct {
	at       time.Time
	accepted bool
	refusal  string
	byBudget bool
	// opening is what openingFor said just before the attempt.
	opening string
	// mayDelete is whether the pod was to be deleted if its budget refused.
	mayDelete bool
}

func (d *drainer) evictAll(ctx context.Context, node bus.Node, task bus.Task, how orders, pods []*cluster.Pod) {
	// Evictions under one budget would only conflict with each other on its status.
	queues := map[string][]*cluster.Pod{}
	for _, pod := range pods {
		queue := string(pod.UID)
		if budgets := d.budgets.Covering(pod); len(budgets) > 0 {
			queue = budgets[0].Key()
		}
		queues[queue] = append(queues[queue], pod)
	}
	var group errgroup.Group
	group.SetLimit(concurrentEvictions)
	for _, queue := range queues {
		group.Go(func() error {
			for _, pod := range queue {
				d.evict(ctx, node, task, how, pod)
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (d *drainer) evict(ctx context.Context, node bus.Node, task bus.Task, how orders, pod *cluster.Pod) {
	budgets := d.budgets.Covering(pod)
	attempt := eviction{at: time.Now(), opening: openingFor(budgets), mayDelete: how.mayDelete(pod)}
	// Without MaxRetries, the client would sit out a budget's Retry-After ten times.
	err := d.env.Kube.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: how.deleteOptions(pod),
		}).Do(ctx).Error()
	switch {
	case err == nil && pod.Owner == cluster.OwnerNone:
		d.warn(node, task, "EvictedOwnerless", "Evicted pod "+pod.Key()+", which no controller will create again, as drain.evictOwnerless allows")
	case err == nil:
		d.announce(node, task, "Evicted", "Evicted pod "+pod.Key())
	case attempt.mayDelete && refusedByBudget(err, budgets):
		if err = d.env.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *how.deleteOptions(pod)); err == nil {
			d.warn(node, task, "DeletedPastBudget", "Deleted pod "+pod.Key()+" past PodDisruptionBudget "+budgetNames(budgets)+", as drain.deletePastBudget allows")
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
		attempt.byBudget = refusedByBudget(err, budgets)
	}
	d.evictions.record(pod.UID, attempt)
	if now := d.pods.Get(pod.Key()); now == nil || now.UID != pod.UID {
		d.evictions.forget(pod.UID)
	}
}

// refusedByBudget is false for the refusal of an admission webhook, which no
// policy may override. Kubernetes gives no cause when budgets overlap.
func refusedByBudget(err error, budgets []*cluster.Budget) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) ||
		len(budgets) > 1 && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}
