// Package scheduler decides which node goes next, and each of its steps. Its
// reconcile loop (leader.go) gathers the input for package planner, stores the
// decision in the ledger, and then publishes the decision's commands, tasks,
// statuses and events.
//
// It reads the API server and the bus, and writes only the ledger, PatchSets and its Lease,
// and deletes the UpdateOverrides that have ended. The loop reaches the outside only through Dependencies.
package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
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

// Scheduler is the state that a leader and a standby both keep up to date.
type Scheduler struct {
	// Inbox takes what agents and workers publish.
	Inbox *Inbox

	deps    Dependencies
	metrics *metrics
	started time.Time
	// busy is set while pods, and the status of their budgets, can matter to a decision.
	busy atomic.Bool
}

// New returns a standby. Call it before the caches start, and then call Lead.
func New(deps Dependencies, opts Options) *Scheduler {
	s := &Scheduler{
		Inbox: newInbox(deps.Runtime.Now, deps.Runtime.Wake),
		deps:  deps, metrics: newMetrics(deps.Metrics, opts.PerNodeMetrics), started: deps.Runtime.Now(),
	}
	s.Inbox.log = deps.Log
	s.metrics.addPeerMetrics(deps.Metrics, opts)
	s.wakeOnChanges()
	return s
}

// wakeOnChanges asks for a reconcile after each change that could alter a decision.
func (s *Scheduler) wakeOnChanges() {
	caches, wake := s.deps.Caches, s.deps.Runtime.Wake
	caches.Nodes.OnChange(func(before, after *corev1.Node) {
		if before != nil && (after == nil || after.UID != before.UID) {
			s.Inbox.forget(before.UID)
		}
		if before == nil || after == nil || !sameNode(before, after) {
			wake()
		}
	})
	caches.Policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if before == nil || after == nil || !samePolicy(before, after) {
			wake()
		}
	})
	caches.Overrides.OnChange(func(_, _ *v1.UpdateOverride) { wake() })
	caches.PatchSets.OnChange(func(_, _ *v1.PatchSet) { wake() })
	caches.UpdateBudgets.OnChange(func(_, _ *v1.UpdateBudget) { wake() })
	caches.Requests.OnChange(func(_, _ *v1.MaintenanceRequest) { wake() })
	caches.Records.OnChange(func(_, _ *v1.PromotionRecord) { wake() })
	caches.NodeUpdates.OnChange(func(before, after *v1.NodeUpdate) {
		if after == nil || !sameRequests(cmp.Or(before, &v1.NodeUpdate{}), after) {
			wake()
		}
	})
	caches.Pods.OnChange(func(before, after *cluster.Pod) {
		if s.busy.Load() || peerAgentsNode(before) != peerAgentsNode(after) {
			wake()
		}
	})
	caches.Budgets.OnChange(func(before, after *cluster.Budget) {
		if s.busy.Load() || before == nil || after == nil || before.Generation != after.Generation {
			wake()
		}
	})
	caches.Ledgers.OnChange(func(_, _ *v1.UpdateLedger) { wake() })
}

// peerAgentsNode is the pod's node if the pod is another updater's agent, and otherwise empty.
func peerAgentsNode(pod *cluster.Pod) string {
	if pod == nil || pod.Peer == cluster.NoPeer {
		return ""
	}
	return pod.Node
}

// samePolicy includes who has set which field, since that tells a sync from an edit by hand.
func samePolicy(a, b *v1.UpdatePolicy) bool {
	return a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		equal(&a.ManagedFields, &b.ManagedFields)
}

func sameRequests(a, b *v1.NodeUpdate) bool {
	return a.Spec == b.Spec && a.Annotations[v1.HoldAnnotation] == b.Annotations[v1.HoldAnnotation]
}

func sameNode(a, b *corev1.Node) bool {
	return a.UID == b.UID && a.DeletionTimestamp.Equal(b.DeletionTimestamp) &&
		cluster.NodeReady(a) == cluster.NodeReady(b) && a.Status.NodeInfo == b.Status.NodeInfo &&
		slices.Equal(cluster.ConditionsAgainstPods(a), cluster.ConditionsAgainstPods(b)) &&
		maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) && equal(&a.Spec, &b.Spec)
}
