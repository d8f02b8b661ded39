package drainer

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
	"github.com/refit-operator/refit/services/tasks"
)

// API is every request that the drainer makes of the API server.
type API interface {
	Node(ctx context.Context, name string) (*corev1.Node, error)
	Ledger(ctx context.Context) (*v1.UpdateLedger, error)
	// PatchNode conflicts unless read is still current, and leaves the new resourceVersion in next.
	PatchNode(ctx context.Context, read, next *corev1.Node) error
	Evict(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error
	Delete(ctx context.Context, pod *cluster.Pod, options *metav1.DeleteOptions) error
}

// Caches may each be behind the API server, and behind one another.
type Caches struct {
	Node    func(name string) *corev1.Node
	Policy  func(name string) *v1.UpdatePolicy
	Pod     func(key string) *cluster.Pod
	PodsOn  func(node string) []*cluster.Pod
	Budgets cluster.Budgets
	// AttachedTo lists a node's volumes, and ClaimOf names the claim of one.
	AttachedTo func(node string) []*cluster.Attachment
	ClaimOf    func(volume string) string
}

// Runtime is time, concurrency and events.
type Runtime interface {
	Now() time.Time
	// After asks for a node's tasks to be reconciled again.
	After(node string, wait time.Duration)
	// Parallel runs the functions in any order or at once, and waits for all.
	Parallel(work []func())
	// ThrottleMark waits for the rate limit on mark tasks.
	ThrottleMark(ctx context.Context) error
	Announce(about bus.Topic, event bus.Event)
}

// Drainer reconciles tasks. All of its I/O goes through what New is given, so the simulation can run it.
type Drainer struct {
	namespace string
	api       API
	cached    Caches
	runtime   Runtime
	evictions *evictionLog
	written   *writeLog
}

// New returns a Drainer that spares Refit's own pods in the namespace.
func New(namespace string, api API, cached Caches, runtime Runtime) *Drainer {
	return &Drainer{namespace: namespace, api: api, cached: cached, runtime: runtime, evictions: newEvictionLog(), written: newWriteLog()}
}

// Reconcile is the drainer's tasks.ReconcileFunc.
func (d *Drainer) Reconcile(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	switch task.Step {
	case bus.StepDrain:
		return d.drain(ctx, node, task)
	case bus.StepRestore:
		return d.restore(ctx, node, task)
	case bus.StepMark:
		return worker.Done("", ""), d.mark(ctx, node, task.Mark)
	case bus.StepEvict:
		return worker.Done("", ""), d.evictListed(ctx, node, task)
	default:
		return bus.Result{}, tasks.ErrObsolete
	}
}

// uncachedNode reads a Node from the API server.
func (d *Drainer) uncachedNode(ctx context.Context, ref bus.Node) (*corev1.Node, error) {
	node, err := d.api.Node(ctx, ref.Name)
	switch {
	case apierrors.IsNotFound(err), err == nil && string(node.UID) != ref.UID:
		return nil, tasks.ErrObsolete
	case err != nil:
		return nil, fmt.Errorf("cannot read the Node: %w", err)
	}
	return node, nil
}

func (d *Drainer) uncachedLedger(ctx context.Context) (*v1.UpdateLedger, error) {
	ledger, err := d.api.Ledger(ctx)
	if apierrors.IsNotFound(err) {
		return nil, tasks.ErrObsolete
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger: %w", err)
	}
	return ledger, nil
}

// uncachedGrant reads the ledger from the API server, and returns the grant only if it is at the given step.
func (d *Drainer) uncachedGrant(ctx context.Context, node bus.Node, id string, step v1.Step) (*v1.Grant, error) {
	ledger, err := d.uncachedLedger(ctx)
	if err != nil {
		return nil, err
	}
	for _, grant := range ledger.Spec.Grants {
		if grant.ID == id && string(grant.NodeUID) == node.UID && grant.Step == step {
			return &grant, nil
		}
	}
	return nil, tasks.ErrObsolete
}

func (d *Drainer) patchNode(ctx context.Context, read, next *corev1.Node) error {
	err := d.api.PatchNode(ctx, read, next)
	if err == nil {
		d.written.record(next)
	}
	return err
}

func (d *Drainer) announce(node bus.Node, task bus.Task, reason, message string) {
	d.runtime.Announce(bus.Topic{Node: node}, bus.Event{Reason: reason, Message: message, Grant: task.Grant})
}

func (d *Drainer) warn(node bus.Node, task bus.Task, reason, message string) {
	d.runtime.Announce(bus.Topic{Node: node}, bus.Event{Reason: reason, Message: message, Grant: task.Grant, Warning: true})
}
