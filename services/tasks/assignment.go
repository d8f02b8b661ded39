// Package tasks decides what becomes of a task that a drainer or a verifier
// holds. It does no I/O and reads no clock.
package tasks

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// HoldFor outlasts two of the scheduler's repeats.
const HoldFor = 40 * time.Second

// ErrObsolete drops a task without a result: its grant has moved on.
var ErrObsolete = errors.New("the task is obsolete")

// ErrNotYet holds a task without a result: a cache is behind, and the service
// looks again when it changes.
var ErrNotYet = errors.New("a cache is behind the task")

// Pass does what can be done for a task now, and says where it stands. It must
// be short, and safe to repeat.
type Pass func(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error)

// Job is a task that a service holds.
type Job struct {
	// Service names the holder, in results that tell of its errors.
	Service  string
	Node     bus.Node
	Task     bus.Task
	Received time.Time

	reported bus.Result
}

// Expired reports whether the scheduler has stopped repeating the task.
func (j *Job) Expired(now time.Time) bool { return now.Sub(j.Received) >= HoldFor }

// TakenOver reports whether a result of the job's node and step shows that
// another replica works on a later repeat. Two holders would make each request twice.
func (j *Job) TakenOver(by bus.Result) bool {
	cutOff := by.Reason == string(v1.ReasonCacheStale) || by.Reason == string(v1.ReasonAPIError)
	// Only the times of one ticket come from one clock.
	return by.Ticket == j.Task.Ticket && by.TaskSent.After(j.Task.Sent) && !cutOff
}

// Work makes one pass, and publishes its result if that is news. It reports
// whether to hold on to the job. After an error, the pass is to be repeated soon.
func (j *Job) Work(ctx context.Context, pass Pass, publish func(bus.Node, bus.Result) error) (hold bool, err error) {
	result, err := pass(ctx, j.Node, j.Task)
	switch {
	case errors.Is(err, ErrObsolete):
		return false, nil
	case errors.Is(err, ErrNotYet):
		return true, nil
	case apierrors.IsConflict(err):
		return true, err
	case err != nil:
		result = bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonAPIError), Message: "The " + j.Service + " " + err.Error()}
	}
	result.Ticket, result.TaskSent = j.Task.Ticket, j.Task.Sent
	if j.Task.Step != bus.StepMark && result != j.reported && publish(j.Node, result) == nil {
		j.reported = result
	}
	return result.Outcome == bus.OutcomeWaiting, err
}
