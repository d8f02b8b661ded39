// Package drainer takes nodes out of service and puts them back.
//
// It is the only service that writes Nodes, always through package nodestate, and the only one that
// evicts or deletes pods. It consumes drain, restore, mark and evict tasks, and publishes events and
// the results of the first two.
package drainer

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/ledger"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
)

const (
	evictionsPerNode = 8
	// evictionsInAll limits concurrent evictions, so that none waits long in the client's rate limiter.
	evictionsInAll = 128
	// marksPerSecond leaves half of the client's rate limit to drains.
	marksPerSecond = 100
)

// Run is the drainer service.
func Run(ctx context.Context, env *service.Env) error {
	caches := informer.NewSet(env)
	nodes, pods, budgets, policies, volumes := caches.WatchNodes(), caches.WatchPods(), caches.WatchBudgets(), caches.WatchPolicies(), caches.WatchVolumes()
	runtime := &process{
		Env: env, markRate: flowcontrol.NewTokenBucketRateLimiter(marksPerSecond, marksPerSecond),
		evicting: make(chan struct{}, evictionsInAll),
	}
	d := New(env.Namespace, apiServer{env, ledger.NewReader(env)}, Caches{
		Node: nodes.Get, Policy: policies.Get, Pod: pods.Get, PodsOn: pods.OnNode, Budgets: budgets.Budgets,
		AttachedTo: volumes.OnNode, ClaimOf: volumes.ClaimOf,
	}, runtime)
	w := worker.New(env, caches, d.Reconcile)
	runtime.Worker = w

	nodes.OnChange(func(before, after *corev1.Node) {
		if after == nil {
			d.written.forget(before.UID)
			d.evictions.forgetNode(before.Name)
		}
		w.NodeChanged(cmp.Or(after, before).Name)
	})
	pods.OnChange(func(before, after *cluster.Pod) {
		if before != nil && (after == nil || after.UID != before.UID) {
			d.evictions.forget(before.UID)
			w.NodeChanged(before.Node)
		}
		if after != nil {
			w.NodeChanged(after.Node)
		}
	})
	budgets.OnChange(func(_, _ *cluster.Budget) {
		w.Changed(func(task bus.Task) bool { return task.Step == bus.StepDrain })
	})
	policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if after != nil && (before == nil || after.Generation != before.Generation) {
			w.Changed(func(task bus.Task) bool {
				return task.Drain != nil && task.Drain.Policy.Name == after.Name || task.Evict != nil && task.Evict.Policy.Name == after.Name
			})
		}
	})
	volumes.OnChange(func(before, after *cluster.Attachment) { w.NodeChanged(cmp.Or(after, before).Node) })
	return caches.Run(ctx, w.Run)
}

// apiServer is API over the service's clients.
type apiServer struct {
	env    *service.Env
	ledger *ledger.Reader
}

func (s apiServer) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return s.env.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

func (s apiServer) Ledger(ctx context.Context) (*v1.UpdateLedger, error) {
	return s.ledger.Read(ctx)
}

func (s apiServer) PatchNode(ctx context.Context, read, next *corev1.Node) error {
	return nodestate.Patch(ctx, s.env.Kube.CoreV1().Nodes(), read, next)
}

func (s apiServer) Evict(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	// Without MaxRetries, the client would wait and retry ten times when a PodDisruptionBudget refuses.
	return s.env.Kube.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options}).
		Do(ctx).Error()
}

func (s apiServer) Delete(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error {
	return s.env.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
}

// process is the Runtime of a running service.
type process struct {
	*service.Env
	*worker.Worker
	markRate flowcontrol.RateLimiter
	evicting chan struct{}
}

func (*process) Now() time.Time { return time.Now() }

func (p *process) ThrottleMark(ctx context.Context) error { return p.markRate.Wait(ctx) }

func (p *process) Parallel(work []func()) {
	var group errgroup.Group
	group.SetLimit(evictionsPerNode)
	for _, do := range work {
		group.Go(func() error {
			p.evicting <- struct{}{}
			defer func() { <-p.evicting }()
			do()
			return nil
		})
	}
	_ = group.Wait()
}
