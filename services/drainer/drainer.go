// Package drainer takes nodes out of service and puts them back.
//
// It consumes drain, restore and mark tasks, and publishes the results of the
// first two. It is the only part of Refit that writes Nodes or removes pods.
package drainer

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/marks"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
)

type drainer struct {
	env       *service.Env
	nodes     service.Cache[*corev1.Node]
	pods      service.PodCache
	budgets   service.BudgetCache
	policies  service.Cache[*v1.UpdatePolicy]
	volumes   service.VolumeCache
	evictions *evictionLog
	written   *writeLog
	markRate  flowcontrol.RateLimiter
	worker    *worker.Worker
}

// Run is the drainer service.
func Run(ctx context.Context, env *service.Env) error {
	d := &drainer{
		env: env, nodes: env.WatchNodes(), pods: env.WatchPods(), budgets: env.WatchBudgets(),
		policies: env.WatchPolicies(), volumes: env.WatchVolumes(),
		evictions: newEvictionLog(), written: newWriteLog(),
		markRate: flowcontrol.NewTokenBucketRateLimiter(marksPerSecond, marksPerSecond),
	}
	w := worker.New(env, d.pass)
	d.worker = w

	d.nodes.OnChange(func(before, after *corev1.Node) {
		if after == nil {
			d.written.forget(before.UID)
		}
		w.NodeChanged(cmp.Or(after, before).Name)
	})
	d.pods.OnChange(func(before, after *cluster.Pod) {
		if before != nil && (after == nil || after.UID != before.UID) {
			d.evictions.forget(before.UID)
			w.NodeChanged(before.Node)
		}
		if after != nil {
			w.NodeChanged(after.Node)
		}
	})
	d.budgets.OnChange(func(_, _ *cluster.Budget) {
		w.Changed(func(task bus.Task) bool { return task.Step == bus.StepDrain })
	})
	d.policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if after != nil && (before == nil || after.Generation != before.Generation) {
			w.Changed(func(task bus.Task) bool { return task.Drain != nil && task.Drain.Policy.Name == after.Name })
		}
	})
	d.volumes.OnChange(func(before, after *cluster.Attachment) { w.NodeChanged(cmp.Or(after, before).Node) })
	return env.WithCaches(ctx, w.Run)
}

func (d *drainer) pass(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	switch task.Step {
	case bus.StepDrain:
		return d.drain(ctx, node, task)
	case bus.StepRestore:
		return d.restore(ctx, node, task)
	case bus.StepMark:
		return worker.Done("", ""), d.mark(ctx, node, task.Mark)
	default:
		return bus.Result{}, worker.ErrObsolete
	}
}

// liveNode reads a Node past the cache.
func (d *drainer) liveNode(ctx context.Context, ref bus.Node) (*corev1.Node, error) {
	node, err := d.env.Kube.CoreV1().Nodes().Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && string(node.UID) != ref.UID:
		return nil, worker.ErrObsolete
	case err != nil:
		return nil, fmt.Errorf("cannot read the Node: %w", err)
	}
	return node, nil
}

// liveGrant reads the ledger past any cache, and returns the grant only if it
// is at the given step.
func (d *drainer) liveGrant(ctx context.Context, node bus.Node, id string, step v1.Step) (*v1.Grant, error) {
	ledger, err := d.env.Refit.RefitV1().UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, worker.ErrObsolete
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger: %w", err)
	}
	for _, grant := range ledger.Spec.Grants {
		if grant.ID == id && string(grant.NodeUID) == node.UID && grant.Step == step {
			return &grant, nil
		}
	}
	return nil, worker.ErrObsolete
}

func (d *drainer) patchNode(ctx context.Context, read, next *corev1.Node) error {
	err := marks.Patch(ctx, d.env.Kube.CoreV1().Nodes(), read, next)
	if err == nil {
		d.written.record(next)
	}
	return err
}

func (d *drainer) announce(node bus.Node, task bus.Task, reason, message string) {
	d.env.Announce(bus.Topic{Node: node}, bus.Event{Reason: reason, Message: message, Grant: task.Grant})
}

func (d *drainer) warn(node bus.Node, task bus.Task, reason, message string) {
	d.env.Announce(bus.Topic{Node: node}, bus.Event{Reason: reason, Message: message, Grant: task.Grant, Warning: true})
}
