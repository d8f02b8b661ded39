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
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/tasks"
)

// holding returns a Worker whose passes only note their step. It has no bus,
// so a result would panic.
func holding(t *testing.T, steps *[]bus.Step) *Worker {
	env := &service.Env{Metrics: prometheus.NewRegistry()}
	w := New(env, informer.NewSet(env), func(_ context.Context, _ bus.Node, task bus.Task) (bus.Result, error) {
		*steps = append(*steps, task.Step)
		if task.Step == bus.StepMark {
			return Done("", ""), nil
		}
		return bus.Result{}, tasks.ErrNotYet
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

func TestTaskIsLetGoOnlyWhenAnotherReplicaWorksOnALaterRepeat(t *testing.T) {
	n1, sent := bus.Node{UID: "u1", Name: "n1"}, time.Unix(100, 0)
	later := sent.Add(2 * time.Second)
	for name, c := range map[string]struct {
		node bus.Node
		step bus.Step
		sent time.Time
		held bool
	}{
		"a later repeat":            {n1, bus.StepDrain, later, false},
		"an earlier repeat":         {n1, bus.StepDrain, sent.Add(-time.Second), true},
		"another step":              {n1, bus.StepRestore, later, true},
		"another Node of that name": {bus.Node{UID: "u2", Name: "n1"}, bus.StepDrain, later, true},
	} {
		w := holding(t, nil)
		if err := w.receive(t.Context(), n1, bus.Task{Ticket: bus.Ticket{Step: bus.StepDrain}, Sent: sent}); err != nil {
			t.Fatal(err)
		}
		w.releaseIfTakenOver(c.node, bus.Result{Ticket: bus.Ticket{Step: c.step}, TaskSent: c.sent})
		if held := len(w.inLane(w.steps, "n1")) > 0; held != c.held {
			t.Errorf("after %s: held is %t", name, held)
		}
	}
}
