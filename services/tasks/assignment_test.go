package tasks

import (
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
