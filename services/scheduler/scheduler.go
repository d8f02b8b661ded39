// Package scheduler decides which node goes next, and each of its steps.
//
// It reads policies, nodes and pods from the API server, and agents' states and
// workers' results from the bus. It alone writes the ledger. It publishes
// commands, tasks, views and events. The deciding is in package plan; this
// package gathers its input and carries out its decision.
package scheduler

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
)

// Options are the scheduler's own settings.
type Options struct {
	// LeaseDuration is how long a standby waits for a silent leader.
	LeaseDuration time.Duration
	// PerNodeMetrics adds a series for each node.
	PerNodeMetrics bool
	// BrupopMetrics and KuredMetrics add the series that those programs have.
	BrupopMetrics, KuredMetrics bool
}

// scheduler is what leaders and standbys both keep up to date.
type scheduler struct {
	env     *service.Env
	caches  *informer.Set
	changed service.Signal
	metrics *metrics
	started time.Time

	nodes       informer.Cache[*corev1.Node]
	pods        informer.PodCache
	budgets     informer.BudgetCache
	policies    informer.Cache[*v1.UpdatePolicy]
	nodeUpdates informer.Cache[*v1.NodeUpdate]
	ledgers     informer.Cache[*v1.UpdateLedger]
	inbox       *Inbox
	// busy is set while pods, and the status of their budgets, can matter to a decision.
	busy atomic.Bool
}

// Run is the scheduler service.
func Run(ctx context.Context, env *service.Env, opts Options) error {
	caches := informer.NewSet(env)
	s := &scheduler{
		env: env, caches: caches, changed: service.NewSignal(), metrics: newMetrics(env.Metrics, opts.PerNodeMetrics), started: time.Now(),
		nodes: caches.WatchNodes(), pods: caches.WatchPods(), budgets: caches.WatchBudgets(),
		policies: caches.WatchPolicies(), nodeUpdates: caches.WatchNodeUpdates(), ledgers: caches.WatchLedgers(),
	}
	s.metrics.imitatePeers(env.Metrics, opts)
	s.inbox = NewInbox(time.Now, s.changed.Raise)
	s.wakeOnChanges()
	return caches.Run(ctx,
		func(ctx context.Context) error { return env.Bus.WatchStates(ctx, s.inbox.PutState) },
		func(ctx context.Context) error { return env.Bus.WatchResults(ctx, s.inbox.PutResult) },
		func(ctx context.Context) error { return s.stand(ctx, opts.LeaseDuration) },
	)
}

// wakeOnChanges asks for a pass after each change that could alter a decision.
func (s *scheduler) wakeOnChanges() {
	s.nodes.OnChange(func(before, after *corev1.Node) {
		if before != nil && (after == nil || after.UID != before.UID) {
			s.inbox.Forget(before.UID)
		}
		if before == nil || after == nil || !sameNode(before, after) {
			s.changed.Raise()
		}
	})
	s.policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			s.changed.Raise()
		}
	})
	s.nodeUpdates.OnChange(func(before, after *v1.NodeUpdate) {
		if after == nil || cmp.Or(before, &v1.NodeUpdate{}).Spec != after.Spec {
			s.changed.Raise()
		}
	})
	s.pods.OnChange(func(before, after *cluster.Pod) {
		if s.busy.Load() || peerAgentsNode(before) != peerAgentsNode(after) {
			s.changed.Raise()
		}
	})
	s.budgets.OnChange(func(before, after *cluster.Budget) {
		if s.busy.Load() || before == nil || after == nil || before.Generation != after.Generation {
			s.changed.Raise()
		}
	})
	s.ledgers.OnChange(func(_, _ *v1.UpdateLedger) { s.changed.Raise() })
}

// peerAgentsNode is the node that a pod keeps Refit away from, if any.
func peerAgentsNode(pod *cluster.Pod) string {
	if pod == nil || pod.Peer == cluster.NoPeer {
		return ""
	}
	return pod.Node
}

func sameNode(a, b *corev1.Node) bool {
	return a.UID == b.UID && a.DeletionTimestamp.Equal(b.DeletionTimestamp) &&
		cluster.NodeReady(a) == cluster.NodeReady(b) && a.Status.NodeInfo == b.Status.NodeInfo &&
		equality.Semantic.DeepEqual(a.Spec, b.Spec) &&
		equality.Semantic.DeepEqual(a.Labels, b.Labels) && equality.Semantic.DeepEqual(a.Annotations, b.Annotations)
}
