package planner

import (
	"fmt"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestStepsShareAllOfAGrantsTime(t *testing.T) {
	w := newWorld(t, "canary: {nodes: 0}", "a").plan()
	w.after(40 * time.Second).drain("a")
	w.after(100 * time.Second).boot("a")
	if got, want := w.grant("a").Seconds, (v1.StepSeconds{Drain: 40, Reboot: 100}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPolicyShowsItsOpenRolloutAndTheLastTenThatEnded(t *testing.T) {
	w := newWorld(t, "canary: {nodes: 0}", "a").plan().complete("a")
	first := w.Ledger.Policies[0].Past
	if len(first) != 1 || first[0].Updated != 1 || first[0].Finished == nil || first[0].Superseded || first[0].From == first[0].Target {
		t.Fatalf("after one rollout: %+v", first)
	}

	w.setPolicy("main", "paused: true")
	for minor := 30; minor < 45; minor++ {
		check := &w.agent("a").Check
		check.Result, check.Choice = bus.CheckWanted, fmt.Sprintf("1.%d.0", minor)
		check.Offered = []string{check.Choice}
		w.plan()
	}
	shown := w.last.Policies[0].Status.Rollouts
	if len(shown) != 1+maxPastRollouts || shown[0].Target != "1.44.0" || shown[0].Finished != nil ||
		shown[1].Target != "1.43.0" || !shown[1].Superseded || shown[1].Finished == nil || shown[1].Updated != 0 {
		t.Errorf("after many targets: %+v", shown)
	}
}
