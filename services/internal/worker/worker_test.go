package worker

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/job"
	"github.com/refit-operator/refit/services/internal/service"
)

// holding returns a Worker whose passes only note their step. It has no bus,
// so a result would panic.
func holding(t *testing.T, steps *[]bus.Step) *Worker {
	w := New(&service.Env{Metrics: prometheus.NewRegistry()}, func(_ context.Context, _ bus.Node, task bus.Task) (bus.Result, error) {
		*steps = append(*steps, task.Step)
		if task.Step == bus.StepMark {
			return Done("", ""), nil
		}
		return bus.Result{}, job.ErrNotYet
	})
	t.Cleanup(w.steps.queue.ShutDown)
	t.Cleanup(w.marks.queue.ShutDown)
	return w
}

func give(t *testing.T, w *Worker, node string, step bus.Step) {
	if err := w.receive(t.Context(), bus.Node{Name: node}, bus.Task{Ticket: bus.Ticket{Step: step}}); err != nil {
		t.Fatal(err)
	}
}

func TestMarksDoNotHoldUpADrainAndHaveNoResult(t *testing.T) {
	var steps []bus.Step
	w := holding(t, &steps)
	for i := range 5000 {
		give(t, w, fmt.Sprint("n", i), bus.StepMark)
	}
	give(t, w, "n4999", bus.StepDrain)
	w.next(t.Context(), w.steps)
	w.next(t.Context(), w.marks)
	if !slices.Equal(steps, []bus.Step{bus.StepDrain, bus.StepMark}) {
		t.Errorf("passes: %v", steps)
	}
}

func TestHeldTaskIsLookedAtAgainWhenAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var steps []bus.Step
		w, began := holding(t, &steps), time.Now()
		give(t, w, "n1", bus.StepDrain)
		w.After("n1", 3*time.Second)
		w.next(t.Context(), w.steps)
		w.next(t.Context(), w.steps)
		if took := time.Since(began); len(steps) != 2 || took != 3*time.Second {
			t.Errorf("%d passes in %s, want the second after 3s", len(steps), took)
		}
	})
}
