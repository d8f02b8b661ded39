// Package kubelet simulates the kubelets of the lab's cluster. It registers Nodes, and writes the
// status of Nodes and pods: if anyone else changes a status, it is set right again.
package kubelet

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Fate is what becomes of a pod's containers.
type Fate int

// The fates.
const (
	Runs Fate = iota
	NeverReady
	// Crashes exits with an error. The pod's restart policy decides between a crash loop and a Failed pod.
	Crashes
	Succeeds
	// CannotPull keeps containers from starting, and leaves those that run alone.
	CannotPull
)

// Behaviour is how a pod acts on its node.
type Behaviour struct {
	Fate                Fate
	StartTime, StopTime time.Duration
	// ReadyAfter is how long a container runs before it is ready, and RunTime how long before it crashes or succeeds.
	ReadyAfter, RunTime time.Duration
	// CrashLimit, if it is set, ends the crashes once the pod has had that many in this boot.
	CrashLimit int32
	// BackOff is the wait after a repeated crash or a failed pull. The default is 10 s.
	BackOff time.Duration
	// HoldStop keeps a deleted pod from ending, whatever its grace period.
	HoldStop bool
}

// Rule adjusts a pod's behaviour. It is asked again whenever the pod, its
// machine or the rules change, and must not call the kubelets.
type Rule func(pod *corev1.Pod, machine Machine, behaviour *Behaviour)

// Runtime hears when containers start and stop, and may run real processes for them.
type Runtime interface {
	// StartPod is repeated until it succeeds.
	StartPod(ctx context.Context, pod *corev1.Pod) error
	StopPod(pod *corev1.Pod)
	// DialPod connects a port-forward.
	DialPod(pod *corev1.Pod, port int32) (net.Conn, error)
}

// Options describe all kubelets of a cluster.
type Options struct {
	// Default is the behaviour before any rule.
	Default Behaviour
	Runtime Runtime
	Log     *slog.Logger
}

// Kubelets is the set of a cluster's kubelets. They share their watches.
type Kubelets struct {
	client  kubernetes.Interface
	options Options
	pods    cache.Indexer
	nodes   corelisters.NodeLister
	queue   workqueue.TypedRateLimitingInterface[item]
	workers sync.WaitGroup
	// endpoint is every Node's address, so the API server dials nothing but loopback.
	endpoint *net.TCPAddr

	mu       sync.Mutex
	kubelets map[string]*Kubelet
	rules    []*Rule
}

// item is a pod of a node or, without a pod, the Node itself.
type item struct{ node, pod string }

const (
	byNode      = "node"
	workerCount = 8
)

// Start runs kubelets until ctx ends. The caller starts the factory afterwards.
func Start(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, options Options) (*Kubelets, error) {
	pods, nodes := factory.Core().V1().Pods().Informer(), factory.Core().V1().Nodes()
	s := &Kubelets{
		client: client, options: options, pods: pods.GetIndexer(), nodes: nodes.Lister(), kubelets: map[string]*Kubelet{},
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[item](10*time.Millisecond, time.Second)),
	}
	if err := pods.AddIndexers(cache.Indexers{byNode: func(pod any) ([]string, error) {
		return []string{pod.(*corev1.Pod).Spec.NodeName}, nil
	}}); err != nil {
		return nil, fmt.Errorf("cannot index pods: %w", err)
	}
	for _, informer := range []cache.SharedIndexInformer{pods, nodes.Informer()} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: s.enqueue, UpdateFunc: func(old, now any) { s.enqueue(old); s.enqueue(now) }, DeleteFunc: s.enqueue,
		}); err != nil {
			return nil, fmt.Errorf("cannot watch for kubelets: %w", err)
		}
	}
	s.serve(ctx)
	context.AfterFunc(ctx, s.queue.ShutDown)
	for range workerCount {
		s.workers.Go(func() {
			for s.work(ctx) {
			}
		})
	}
	return s, nil
}

// Wait returns once the kubelets have stopped writing, after their context has ended.
func (s *Kubelets) Wait() { s.workers.Wait() }

func (s *Kubelets) enqueue(object any) {
	switch object := object.(type) {
	case cache.DeletedFinalStateUnknown:
		s.enqueue(object.Obj)
	case *corev1.Node:
		s.queue.Add(item{node: object.Name})
	case *corev1.Pod:
		if object.Spec.NodeName != "" {
			s.queue.Add(item{node: object.Spec.NodeName, pod: cache.MetaObjectToName(object).String()})
		}
	}
}

func (s *Kubelets) work(ctx context.Context) bool {
	next, shutdown := s.queue.Get()
	if shutdown || ctx.Err() != nil {
		return false
	}
	defer s.queue.Done(next)
	s.mu.Lock()
	k := s.kubelets[next.node]
	s.mu.Unlock()
	if k == nil {
		return true
	}
	again, err := k.sync(ctx, next.pod)
	if err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			s.options.Log.Warn("cannot sync", "node", next.node, "pod", next.pod, "error", err)
		}
		s.queue.AddRateLimited(next)
		return true
	}
	s.queue.Forget(next)
	if again > 0 {
		s.queue.AddAfter(next, again)
	}
	return true
}

// AddRule applies a rule, after the earlier ones, until remove is called.
func (s *Kubelets) AddRule(rule Rule) (remove func()) {
	s.mu.Lock()
	s.rules = append(s.rules, &rule)
	s.mu.Unlock()
	s.Resync()
	return func() {
		s.mu.Lock()
		s.rules = slices.DeleteFunc(s.rules, func(r *Rule) bool { return r == &rule })
		s.mu.Unlock()
		s.Resync()
	}
}

// Resync asks the rules again about every pod.
func (s *Kubelets) Resync() {
	for _, pod := range s.pods.List() {
		s.enqueue(pod)
	}
}

func (s *Kubelets) behaviour(pod *corev1.Pod, machine Machine) Behaviour {
	s.mu.Lock()
	defer s.mu.Unlock()
	behaviour := s.options.Default
	for _, rule := range s.rules {
		(*rule)(pod, machine, &behaviour)
	}
	return behaviour
}
