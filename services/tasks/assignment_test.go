package tasks

import (
	"context"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestOnlyAWorkingHolderOfALaterRepeatTakesOver(t *testing.T) {
	sent, ticket := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC), bus.Ticket{Grant: "g", Step: bus.StepDrain, Nonce: "new"}
	later, earlierLeaders := sent.Add(time.Second), bus.Ticket{Grant: "g", Step: bus.StepDrain, Nonce: "old"}
	held := Assignment{Task: bus.Task{Ticket: ticket, Sent: sent}}
	for name, c := range map[string]struct {
		by   bus.Result
		want bool
	}{
		"LaterRepeat":        {bus.Result{Ticket: ticket, TaskSent: later}, true},
		"OwnResult":          {bus.Result{Ticket: ticket, TaskSent: sent}, false},
		"AnotherLeadersTime": {bus.Result{Ticket: earlierLeaders, TaskSent: later}, false},
		"StaleReplica":       {bus.Result{Ticket: ticket, TaskSent: later, Reason: string(v1.ReasonCacheStale)}, false},
		"CutOffReplica":      {bus.Result{Ticket: ticket, TaskSent: later, Reason: string(v1.ReasonAPIError)}, false},
	} {
		if got := held.TakenOver(c.by); got != c.want {
			t.Errorf("%s: taken over is %v, want %v", name, got, c.want)
		}
	}
}

func TestMarkAndEvictTasksHaveNoResult(t *testing.T) {
	done := func(context.Context, bus.Node, bus.Task) (bus.Result, error) {
		return bus.Result{Outcome: bus.OutcomeDone}, nil
	}
	for step, want := range map[bus.Step]bool{bus.StepDrain: true, bus.StepMark: false, bus.StepEvict: false} {
		a, published := Assignment{Task: bus.Task{Ticket: bus.Ticket{Step: step}}}, false
		keep, err := a.Reconcile(t.Context(), done, func(bus.Node, bus.Result) error { published = true; return nil })
		if keep || err != nil || published != want {
			t.Errorf("%s: kept %v, error %v, published %v; want it dropped, and published %v", step, keep, err, published, want)
		}
	}
}
