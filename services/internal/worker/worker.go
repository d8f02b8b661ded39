// Package worker runs the scheduler's tasks for the drainer and the verifier.
//
// A task is acknowledged on receipt and held in memory for a short while, so
// that the service can look again the moment that something changes. Nothing
// is lost with that memory: the scheduler repeats a task until it has a result.
// A replica lets go of a task once another has answered a later repeat of it.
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
	// Passes that wait together share a read of the ledger.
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

// Worker runs one pass at a time for each node and lane.
type Worker struct {
	env    *service.Env
	caches *informer.Set
	pass   tasks.Pass
	// Marks come by the thousand, and must not hold up nodes that are out of service.
	steps, marks *lane
	passes       *prometheus.CounterVec

	mu sync.Mutex
	// jobs has the open tasks of each node name.
	jobs map[string]map[bus.Step]*tasks.Job
}

// New returns a Worker that has not started.
func New(env *service.Env, caches *informer.Set, pass tasks.Pass) *Worker {
	w := &Worker{
		env: env, caches: caches, pass: pass,
		steps: newLane(concurrency), marks: newLane(markConcurrency),
		jobs: map[string]map[bus.Step]*tasks.Job{},
		passes: promauto.With(env.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "refit_task_passes_total",
			Help: "Passes that this replica made over tasks.",
		}, []string{"step"}),
	}
	promauto.With(env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "refit_task_nodes",
		Help: "Nodes for which this replica holds a task.",
	}, func() float64 {
		w.mu.Lock()
		defer w.mu.Unlock()
		return float64(len(w.jobs))
	})
	return w
}

func (w *Worker) laneOf(step bus.Step) *lane {
	if step == bus.StepMark {
		return w.marks
	}
	return w.steps
}

// NodeChanged looks again at the tasks of one node.
func (w *Worker) NodeChanged(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for step := range w.jobs[name] {
		w.laneOf(step).queue.Add(name)
	}
}

// After looks again at the tasks of one node once d has passed. Only the
// earliest such wish is kept, so each pass must repeat its own.
func (w *Worker) After(nodeName string, d time.Duration) { w.steps.queue.AddAfter(nodeName, d) }

// Changed looks again at the tasks that a change affects.
func (w *Worker) Changed(affects func(bus.Task) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, steps := range w.jobs {
		for _, j := range steps {
			if affects(j.Task) {
				w.laneOf(j.Task.Step).queue.Add(name)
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
	running.Go(func() { w.env.Bus.OverhearResults(ctx, w.overhear) })
	return w.env.Bus.ConsumeTasks(ctx, w.receive)
}

func (w *Worker) overhear(node bus.Node, result bus.Result) {
	w.mu.Lock()
	j := w.jobs[node.Name][result.Step]
	w.mu.Unlock()
	if j != nil && j.Node == node && j.TakenOver(result) {
		w.drop(j)
	}
}

func (w *Worker) receive(_ context.Context, node bus.Node, task bus.Task) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[node.Name] == nil {
		w.jobs[node.Name] = map[bus.Step]*tasks.Job{}
	}
	w.jobs[node.Name][task.Step] = &tasks.Job{Service: w.env.Name, Node: node, Task: task, Received: time.Now()}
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
	for _, j := range w.open(l, name) {
		failed = !w.work(ctx, j) || failed
	}
	if failed {
		l.queue.AddAfter(name, wait.Jitter(l.backoff.When(name), 0.5))
		return true
	}
	l.backoff.Forget(name)
	if len(w.open(l, name)) > 0 {
		// Comes back only to drop a task that the scheduler no longer repeats.
		l.queue.AddAfter(name, tasks.HoldFor)
	}
	return true
}

// passUnlessStale tells the scheduler of a stale cache, so that no deadline runs meanwhile.
func (w *Worker) passUnlessStale(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	// A restore reads no cache, and puts a node back in service.
	if stale := w.caches.Stale(); stale != nil && task.Step != bus.StepRestore {
		message := "The " + w.env.Name + " cannot follow " + stale.Resource + ", and waits until it can; its log has the cause"
		return Waiting(v1.ReasonCacheStale, message), nil
	}
	return w.pass(ctx, node, task)
}

func (w *Worker) work(ctx context.Context, j *tasks.Job) (ok bool) {
	if j.Expired(time.Now()) || ctx.Err() != nil {
		w.drop(j)
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()
	w.passes.WithLabelValues(string(j.Task.Step)).Inc()

	hold, err := j.Work(ctx, w.passUnlessStale, w.env.Bus.PublishResult)
	if err != nil && !apierrors.IsConflict(err) {
		w.env.Log.Warn("cannot finish a pass", "node", j.Node.Name, "step", j.Task.Step, "error", err)
	}
	if !hold {
		w.drop(j)
	}
	return err == nil
}

func (w *Worker) open(l *lane, name string) []*tasks.Job {
	w.mu.Lock()
	defer w.mu.Unlock()
	var jobs []*tasks.Job
	for _, j := range w.jobs[name] {
		if w.laneOf(j.Task.Step) == l {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// drop leaves a newer task for the same step in place.
func (w *Worker) drop(j *tasks.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	steps := w.jobs[j.Node.Name]
	if steps[j.Task.Step] == j {
		delete(steps, j.Task.Step)
	}
	if len(steps) == 0 {
		delete(w.jobs, j.Node.Name)
	}
}
