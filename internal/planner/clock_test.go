package planner

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// outage lets time pass in which Refit cannot work.
func (w *world) outage(lasts time.Duration) *world {
	w.t.Helper()
	w.Outage.Interrupt(w.Now)
	w.Outage.End(w.Now.Add(lasts))
	return w.after(lasts)
}

func (w *world) waits(name string, reason v1.Reason) *world {
	w.t.Helper()
	return w.report(name, bus.StepDrain, bus.OutcomeWaiting, reason)
}

func TestAnOutageTakesOnlyItsOwnLengthOffADeadline(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a").after(10 * time.Minute).outage(time.Hour).after(5 * time.Minute).expect("a=Draining")
	if want := w.Now.Add(time.Second); !w.last.Wake.Equal(want) {
		t.Errorf("wakes at %v, want %v", w.last.Wake, want)
	}
	w.after(time.Second).expect("a=Restoring/DrainTimeout")
}

func TestManyShortOutagesDoNotKeepADeadlineFromFiring(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	for range 30 {
		w.after(30 * time.Second).outage(10 * time.Second).expect("a=Draining")
	}
	if len(w.Ledger.Outages) != maxOutages {
		t.Errorf("the ledger has %d outages", len(w.Ledger.Outages))
	}
	if w.after(time.Second).expect("a=Restoring/DrainTimeout").restore("a"); len(w.Ledger.Outages) > 0 || w.Ledger.SchemaVersion != 1 {
		t.Errorf("an idle ledger has schema version %d and the outages %v", w.Ledger.SchemaVersion, w.Ledger.Outages)
	}
}

func TestANewLeaderWorksBeforeItWrites(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a").outage(15 * time.Second)
	if stored := len(w.Ledger.Outages); stored != 0 || len(w.after(storeShortOutageAfter).Ledger.Outages) != 1 {
		t.Errorf("%d outages were stored at once, and later %v", stored, w.Ledger.Outages)
	}
}

func TestNoDeadlineFiresWhileAWorkerCannotSee(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a").after(14 * time.Minute)
	w.Outage.Interrupt(w.Now)
	w.after(time.Hour).expect("a=Draining")
	w.Outage.End(w.Now)
	w.plan().after(time.Minute).expect("a=Draining").after(time.Second).expect("a=Restoring/DrainTimeout")
}

func TestAPodThatComesAndGoesRestartsNeitherClock(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	for range 3 {
		w.waits("a", v1.ReasonDisruptionBudget).after(4*time.Minute).waits("a", v1.ReasonPodMustFinish).after(10 * time.Minute).expect("a=Draining")
	}
	w.waits("a", v1.ReasonDisruptionBudget).after(3 * time.Minute).expect("a=Draining").after(time.Second).expect("a=Restoring/DrainTimeout")

	w = newWorld(t, "", "a").plan().cordon("a").waits("a", v1.ReasonPodMustFinish).after(40 * time.Minute)
	w.waits("a", v1.ReasonEvicting).after(time.Minute).waits("a", v1.ReasonPodMustFinish)
	w.after(20 * time.Minute).expect("a=Draining").after(time.Second).expect("a=Restoring/DrainTimeout")
}

func TestAnEarlierOutageStopsNoLaterClock(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan().cordon("a").outage(8 * time.Hour).complete("a").cordon("b")
	for range 25 {
		w.after(40 * time.Second).outage(time.Second)
	}
	w.expect("b=Restoring")
}
