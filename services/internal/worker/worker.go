// Package worker runs the scheduler's tasks for the drainer and the verifier.
//
// A task is acknowledged on receipt and held in memory for a short while, so
// that the service can look again the moment that something changes. Nothing
// is lost with that memory: the scheduler repeats a task until it has a result.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	// holdFor outlasts two of the scheduler's repeats.
	holdFor         = 40 * time.Second
	concurrency     = 16
	markConcurrency = 4
)

// ErrObsolete drops a task without a result: its grant has moved on.
var ErrObsolete = errors.New("the task is obsolete")

// ErrNotYet holds a task without a result: a cache is behind, and the service
// looks again when it changes.
var ErrNotYet = errors.New("a cache is behind the task")

// Pass does what can be done for a task now, and says where it stands. It must
// be short, and safe to repeat.
type Pass func(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error)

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

type job struct {
	node     bus.Node
	task     bus.Task
	received time.Time
	reported bus.Result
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
	env  *service.Env
	pass Pass
	// Marks come by the thousand, and must not hold up nodes that are out of service.
	steps, marks *lane
	passes       *prometheus.CounterVec

	mu sync.Mutex
	// jobs has the open tasks of each node name.
	jobs map[string]map[bus.Step]*job
}

// New returns a Worker that has not started.
func New(env *service.Env, pass Pass) *Worker {
	w := &Worker{
		env: env, pass: pass,
		steps: newLane(concurrency), marks: newLane(markConcurrency),
		jobs: map[string]map[bus.Step]*job{},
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
			if affects(j.task) {
				w.laneOf(j.task.Step).queue.Add(name)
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
	return w.env.Bus.ConsumeTasks(ctx, w.receive)
}

func (w *Worker) receive(_ context.Context, node bus.Node, task bus.Task) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[node.Name] == nil {
		w.jobs[node.Name] = map[bus.Step]*job{}
	}
	w.jobs[node.Name][task.Step] = &job{node: node, task: task, received: time.Now()}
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
		l.queue.AddAfter(name, holdFor)
	}
	return true
}

func (w *Worker) work(ctx context.Context, j *job) (ok bool) {
	if time.Since(j.received) >= holdFor || ctx.Err() != nil {
		w.drop(j)
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()
	w.passes.WithLabelValues(string(j.task.Step)).Inc()

	result, err := w.pass(ctx, j.node, j.task)
	switch {
	case errors.Is(err, ErrObsolete):
		w.drop(j)
		return true
	case errors.Is(err, ErrNotYet):
		return true
	case apierrors.IsConflict(err):
		return false
	case err != nil:
		w.env.Log.Warn("cannot finish a pass", "node", j.node.Name, "step", j.task.Step, "error", err)
		result = Waiting(v1.ReasonAPIError, "The "+w.env.Name+" "+err.Error())
	}
	result.Ticket = j.task.Ticket
	if j.task.Step != bus.StepMark && result != j.reported && w.env.Bus.PublishResult(j.node, result) == nil {
		j.reported = result
	}
	if result.Outcome != bus.OutcomeWaiting {
		w.drop(j)
	}
	return err == nil
}

func (w *Worker) open(l *lane, name string) []*job {
	w.mu.Lock()
	defer w.mu.Unlock()
	var jobs []*job
	for _, j := range w.jobs[name] {
		if w.laneOf(j.task.Step) == l {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// drop leaves a newer task for the same step in place.
func (w *Worker) drop(j *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	steps := w.jobs[j.node.Name]
	if steps[j.task.Step] == j {
		delete(steps, j.task.Step)
	}
	if len(steps) == 0 {
		delete(w.jobs, j.node.Name)
	}
}
