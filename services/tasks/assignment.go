// Package tasks decides when a drainer, a verifier or an integrator keeps, drops or answers a task that it has
// received. It does no I/O and reads no clock, so the services and the simulation share it.
package tasks

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// KeepFor is how long a task is kept. The scheduler resends an open task twice in that time.
const KeepFor = 40 * time.Second

// ErrObsolete drops a task without a result, because its grant has ended or is at another step.
var ErrObsolete = errors.New("the task is obsolete")

// ErrNotYet keeps a task without a result, because a cache is behind. The service reconciles the task
// again when that cache changes.
var ErrNotYet = errors.New("a cache is behind the task")

// ReconcileFunc does what can be done for a task now, and returns its progress. It must be short, and safe to repeat.
type ReconcileFunc func(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error)

// Assignment is a task that one replica of a service has received and works on.
type Assignment struct {
	// Service is the service's name, for error messages in results.
	Service  string
	Node     bus.Node
	Task     bus.Task
	Received time.Time

	reported bus.Result
}

// Expired reports whether the scheduler has stopped resending the task.
func (a *Assignment) Expired(now time.Time) bool { return now.Sub(a.Received) >= KeepFor }

// TakenOver reports whether a result for the same node and step shows that another replica works on a
// later copy of the task. If both kept it, each API request would be made twice.
func (a *Assignment) TakenOver(by bus.Result) bool {
	cannotWork := by.Reason == string(v1.ReasonCacheStale) || by.Reason == string(v1.ReasonAPIError)
	// Send times are comparable only within one ticket, where they come from one scheduler's clock.
	return by.Ticket == a.Task.Ticket && by.TaskSent.After(a.Task.Sent) && !cannotWork
}

// Reconcile calls reconcile once, and publishes the result if it has changed. It reports whether to
// keep the assignment. After an error, the caller should retry soon.
func (a *Assignment) Reconcile(ctx context.Context, reconcile ReconcileFunc, publish func(bus.Node, bus.Result) error) (keep bool, err error) {
	result, err := reconcile(ctx, a.Node, a.Task)
	switch {
	case errors.Is(err, ErrObsolete):
		return false, nil
	case errors.Is(err, ErrNotYet):
		return true, nil
	case apierrors.IsConflict(err):
		return true, err
	case err != nil:
		result = bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonAPIError), Message: "The " + a.Service + " " + err.Error()}
	}
	result.Ticket, result.TaskSent = a.Task.Ticket, a.Task.Sent
	if a.Task.Step.HasResult() && result != a.reported && publish(a.Node, result) == nil {
		a.reported = result
	}
	return result.Outcome == bus.OutcomeWaiting, err
}
