// Package worker runs the scheduler's tasks for the drainer, the verifier and the integrator. It consumes tasks from
// the bus and publishes their results, and makes no Kubernetes request itself.
//
// A task is acknowledged on receipt and kept in memory for a short while, so that the service can
// reconcile it as soon as something changes. A restart loses nothing, because the scheduler resends a
// task until it has a result. A replica drops a task once another has answered a later copy of it.
package worker

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/tasks"
)

const (
	// Concurrent reconciles share their reads of the ledger, so many cost little more than one.
	concurrency     = 128
	markConcurrency = 4
)

// Done reports that a step is over.
func Done(reason v1.Reason, message string) bus.Result {
	return bus.Result{Outcome: bus.OutcomeDone, Reason: string(reason), Message: message}
}

// Waiting reports what a step waits for.
func Waiting(reason v1.Reason, message string) bus.Result {
	return bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(reason), Message: message}
}

// Failed reports that waiting would not help.
func Failed(reason v1.Reason, message string) bus.Result {
	return bus.Result{Outcome: bus.OutcomeFailed, Reason: string(reason), Message: message}
}

// lane is a queue of node names, with goroutines of its own.
type lane struct {
	queue       workqueue.TypedDelayingInterface[string]
	backoff     workqueue.TypedRateLimiter[string]
	concurrency int
}

func newLane(concurrency int) *lane {
	return &lane{
		queue:       workqueue.NewTypedDelayingQueue[string](),
		backoff:     workqueue.NewTypedItemExponentialFailureRateLimiter[string](20*time.Millisecond, 15*time.Second),
		concurrency: concurrency,
	}
}

// Worker runs one reconcile at a time for each node and lane.
type Worker struct {
	env       *service.Env
	caches    *informer.Set
	reconcile tasks.ReconcileFunc
	// Mark tasks come by the thousand, and must not delay the steps of nodes that are out of service.
	steps, marks *lane
	reconciles   *prometheus.CounterVec

	mu sync.Mutex
	// assignments has the open tasks of each node name.
	assignments map[string]map[bus.Step]*tasks.Assignment
}

// New returns a Worker that has not started.
func New(env *service.Env, caches *informer.Set, reconcile tasks.ReconcileFunc) *Worker {
	w := &Worker{
		env: env, caches: caches, reconcile: reconcile,
		steps: newLane(concurrency), marks: newLane(markConcurrency),
		assignments: map[string]map[bus.Step]*tasks.Assignment{},
		reconciles: promauto.With(env.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "refit_task_passes_total",
			Help: "Times that this replica reconciled a task.",
		}, []string{"step"}),
	}
	promauto.With(env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "refit_task_nodes",
		Help: "Nodes for which this replica holds a task.",
	}, func() float64 {
		w.mu.Lock()
		defer w.mu.Unlock()
		return float64(len(w.assignments))
	})
	return w
}

func (w *Worker) laneOf(step bus.Step) *lane {
	if step == bus.StepMark {
		return w.marks
	}
	return w.steps
}

// NodeChanged reconciles the tasks of one node again.
func (w *Worker) NodeChanged(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for step := range w.assignments[name] {
		w.laneOf(step).queue.Add(name)
	}
}

// After reconciles the tasks of one node again once d has passed. Only the earliest such request is
// kept, so each reconcile must make its own again.
func (w *Worker) After(nodeName string, d time.Duration) { w.steps.queue.AddAfter(nodeName, d) }

// Changed reconciles the tasks that a change affects.
func (w *Worker) Changed(affects func(bus.Task) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, steps := range w.assignments {
		for _, a := range steps {
			if affects(a.Task) {
				w.laneOf(a.Task.Step).queue.Add(name)
			}
		}
	}
}

// Run takes tasks from the bus until ctx ends.
func (w *Worker) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for _, l := range []*lane{w.steps, w.marks} {
		defer l.queue.ShutDown()
		for range l.concurrency {
			running.Go(func() {
				for w.next(ctx, l) {
				}
			})
		}
	}
	running.Go(func() { w.env.Bus.OverhearResults(ctx, w.releaseIfTakenOver) })
	return w.env.Bus.ConsumeTasks(ctx, w.receive)
}

func (w *Worker) releaseIfTakenOver(node bus.Node, result bus.Result) {
	w.mu.Lock()
	a := w.assignments[node.Name][result.Step]
	w.mu.Unlock()
	if a != nil && a.Node == node && a.TakenOver(result) {
		w.drop(a)
	}
}

func (w *Worker) receive(_ context.Context, node bus.Node, task bus.Task) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.assignments[node.Name] == nil {
		w.assignments[node.Name] = map[bus.Step]*tasks.Assignment{}
	}
	w.assignments[node.Name][task.Step] = &tasks.Assignment{Service: w.env.Name, Node: node, Task: task, Received: time.Now()}
	w.laneOf(task.Step).queue.Add(node.Name)
	return nil
}

func (w *Worker) next(ctx context.Context, l *lane) bool {
	name, stopped := l.queue.Get()
	if stopped {
		return false
	}
	defer l.queue.Done(name)

	failed := false
	for _, a := range w.inLane(l, name) {
		failed = !w.work(ctx, a) || failed
	}
	if failed {
		l.queue.AddAfter(name, wait.Jitter(l.backoff.When(name), 0.5))
		return true
	}
	l.backoff.Forget(name)
	if len(w.inLane(l, name)) > 0 {
		// Comes back only to drop a task that the scheduler no longer resends.
		l.queue.AddAfter(name, tasks.KeepFor)
	}
	return true
}

// reconcileUnlessStale tells the scheduler of a stale cache, so that no deadline runs meanwhile.
func (w *Worker) reconcileUnlessStale(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	// A restore reads no cache, and puts a node back in service.
	if stale := w.caches.Stale(); stale != nil && task.Step != bus.StepRestore {
		message := "The " + w.env.Name + " cannot watch " + stale.Resource + ", and waits until it can; its log has the cause"
		return Waiting(v1.ReasonCacheStale, message), nil
	}
	return w.reconcile(ctx, node, task)
}

func (w *Worker) work(ctx context.Context, a *tasks.Assignment) (ok bool) {
	if a.Expired(time.Now()) || ctx.Err() != nil {
		w.drop(a)
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()
	w.reconciles.WithLabelValues(string(a.Task.Step)).Inc()

	keep, err := a.Reconcile(ctx, w.reconcileUnlessStale, w.env.Bus.PublishResult)
	if err != nil && !apierrors.IsConflict(err) {
		w.env.Log.Warn("cannot reconcile a task", "node", a.Node.Name, "step", a.Task.Step, "error", err)
	}
	if !keep {
		w.drop(a)
	}
	return err == nil
}

func (w *Worker) inLane(l *lane, name string) []*tasks.Assignment {
	w.mu.Lock()
	defer w.mu.Unlock()
	var assignments []*tasks.Assignment
	for _, a := range w.assignments[name] {
		if w.laneOf(a.Task.Step) == l {
			assignments = append(assignments, a)
		}
	}
	return assignments
}

// drop leaves a newer task for the same step in place.
func (w *Worker) drop(a *tasks.Assignment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	steps := w.assignments[a.Node.Name]
	if steps[a.Task.Step] == a {
		delete(steps, a.Task.Step)
	}
	if len(steps) == 0 {
		delete(w.assignments, a.Node.Name)
	}
}
