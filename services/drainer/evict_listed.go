package drainer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/tasks"
)

// evictListed evicts single pods outside a drain: those of the task that the ledger lists too. It
// tries each once. The scheduler resends the task while one of them is still there.
func (d *Drainer) evictListed(ctx context.Context, node bus.Node, task bus.Task) error {
	if task.Evict == nil {
		return tasks.ErrObsolete
	}
	policy := task.Evict.Policy
	settings, err := readSettings(&bus.DrainTask{Policy: policy}, d.cached.Policy)
	if errors.Is(err, tasks.ErrNotYet) {
		return err
	}
	if err != nil {
		// As in a drain, nothing is evicted under an invalid policy. Its status has the error.
		return tasks.ErrObsolete
	}
	pods := d.cached.PodsOn(node.Name)
	tried := d.evictions.of(pods)
	var listed []v1.Eviction
	confirmed := d.runtime.Now()
	for _, pod := range pods {
		if !slices.Contains(task.Evict.Pods, string(pod.UID)) || pod.Terminating() || tried[pod.UID].accepted {
			continue
		}
		if listed == nil || d.runtime.Now().Sub(confirmed) > confirmationLasts {
			if listed, err = d.uncachedEvictions(ctx, policy.Name); err != nil {
				return err
			}
			confirmed = d.runtime.Now()
		}
		if slices.Contains(listed, v1.Eviction{Node: node.Name, UID: pod.UID}) {
			d.evictSingle(ctx, node, task, settings, pod, tried[pod.UID])
		}
	}
	return nil
}

// uncachedEvictions reads the ledger from the API server, and returns the evictions that it allows a policy.
func (d *Drainer) uncachedEvictions(ctx context.Context, policy string) ([]v1.Eviction, error) {
	ledger, err := d.uncachedLedger(ctx)
	if err != nil {
		return nil, err
	}
	var listed []v1.Eviction
	for _, record := range ledger.Spec.Policies {
		if record.Name == policy {
			for _, rollout := range record.Rollouts {
				listed = append(listed, rollout.Evictions...)
			}
		}
	}
	if len(listed) == 0 {
		return nil, tasks.ErrObsolete
	}
	return listed, nil
}

func (d *Drainer) evictSingle(ctx context.Context, node bus.Node, task bus.Task, settings drainSettings, pod *cluster.Pod, last eviction) {
	attempt := eviction{at: d.runtime.Now()}
	why := "because policy " + task.Evict.Policy.Name + " suspects or has barred a release"
	switch err := d.api.Evict(ctx, pod, settings.deleteOptions(pod)); {
	case err == nil:
		attempt.accepted = true
		d.announceEviction(task, node, pod, bus.Event{Reason: "Evicted", Message: fmt.Sprintf("Evicted pod %s so that it starts on another node, %s", pod.Key(), why)})
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return
	default:
		attempt.refusal, attempt.byBudget = bus.CleanText(err.Error(), maxRefusalBytes), refusedByBudget(err, d.cached.Budgets.Covering(pod))
		if last.refusal == "" {
			d.announce(node, task, string(v1.ReasonEvictionRefused), fmt.Sprintf(
				"Refit keeps trying to evict pod %s, %s. The eviction was refused: %s", pod.Key(), why, attempt.refusal))
		}
	}
	d.remember(pod, attempt)
}
