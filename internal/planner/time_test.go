package planner

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const day = 24 * time.Hour

// noonHour is open from the world's first moment, for an hour.
const noonHour = `schedule: {windows: [{start: "12:00", duration: 1h}]}`

func (w *world) offer(versions ...string) *world {
	for _, node := range w.Nodes {
		w.agent(node.Name).Check.Offered = versions
	}
	return w.plan()
}

func TestMinimumAgeHoldsEachVersionFromWhenItWasFirstSeen(t *testing.T) {
	w := newWorld(t, "version: {minAge: 168h}", "a", "b").plan().after(7*day - time.Second).expect("a=Waiting/TooNew")
	w.Epoch = "restarted"
	w.after(time.Second).complete("a").after(time.Minute).offer("1.2.0", "1.1.0", "1.0.0").complete("b").expect("a=Waiting/TooNew b=Waiting/TooNew")
	w.offer("1.1.0", "1.0.0").after(8 * day).expect("a=UpToDate b=UpToDate")
}

func TestDeniedVersionIsPassedOver(t *testing.T) {
	newWorld(t, "version: {deny: [v1.1.0]}", "a").plan().expect("a=UpToDate/VersionDenied")
	w := newWorld(t, "version: {deny: [1.2.0]}", "a").offer("1.2.0", "1.1.0").expect("a=Draining")
	if got := w.grant("a").Target; got != "1.1.0" {
		t.Errorf("the target is %s", got)
	}
}

func TestPolicySaysWhereItCannotPin(t *testing.T) {
	w := newWorld(t, "version: {pin: 1.1.0}", "plain")
	w.asSentinel("plain")
	w.plan().expectCondition(v1.PolicyReady, "True/VersionsIgnored", "plain")
}

func TestNothingStartsOrCommitsOnceTheWindowHasClosed(t *testing.T) {
	w := newWorld(t, noonHour+"\nbudget: {maxUnavailable: 2}\ndrain: {timeout: 9h}\nreboot: {timeout: 9h}", "blocked", "committed", "waiting")
	w.plan().cordon("blocked").drain("committed")
	if c := find(w.last.Commands, func(c Command) bool { return c.Action == bus.ActionReboot }); c.Before != time.Hour {
		t.Errorf("the command holds until uptime %s, want 1h", c.Before)
	}
	w.answer("committed", bus.RebootAccepted).after(time.Hour).expect("blocked=Restoring/WindowClosed waiting=Waiting/WindowClosed").restore("blocked").
		boot("committed").report("committed", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("committed").
		expect("blocked=Waiting/WindowClosed committed=UpToDate").after(23 * time.Hour).expect("blocked=Draining waiting=Draining")
}

func TestLostCommandIsNotRepeatedAfterTheWindow(t *testing.T) {
	newWorld(t, noonHour+"\nreboot: {timeout: 9h}", "a").plan().drain("a").after(time.Hour).
		expectCommand("a", bus.ActionReboot, false).expectCommand("a", bus.ActionCancel, true)
}

func TestNodeThatWouldNotDrainInTimeDoesNotStart(t *testing.T) {
	w := newWorld(t, noonHour+"\nbudget: {maxUnavailable: 2}", "quick", "a-slow")
	w.addPod("db", "a-slow").GracePeriod = 10 * time.Minute
	w.after(55 * time.Minute).expect("a-slow=Waiting/WindowClosing quick=Draining")
}

func TestRequestPassesAFreezeOnlyIfToldToAndOnlyOnce(t *testing.T) {
	w := newWorld(t, `schedule: {freezes: [{from: "2026-03-01T00:00:00Z", until: "2026-03-09T00:00:00Z", reason: audit}]}`, "a", "current")
	w.agent("current").Check.Offered = nil
	w.agent("current").Host.Version = "1.1.0"
	w.plan().update("current").Spec.Reboot = "1"
	w.plan().expect("a=Waiting/Frozen current=Waiting/Frozen").update("current").Spec.IgnoreSchedule = true
	w.plan().drain("current")
	if c := find(w.last.Commands, func(c Command) bool { return c.Action == bus.ActionReboot }); !c.Plain || c.Before != 0 {
		t.Errorf("the command is %+v", c.Command)
	}
	w.boot("current").report("current", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("current").
		expect("a=Waiting/Frozen current=UpToDate").after(7 * day).expect("a=Draining current=UpToDate")
}

func TestEveryNodeOfAFleetTooLargeForItsWindowsGetsItsTurn(t *testing.T) {
	names := manyNodes(100)
	w := newWorld(t, `schedule: {windows: [{days: [mon], start: "12:00", duration: 1h}]}`, names...)
	for week := range 4 {
		// Each week's update makes every host ask again.
		for _, name := range names {
			w.asSentinel(name)
		}
		w.Now = monday.AddDate(0, 0, 7*week)
		for w.plan(); len(w.Ledger.Grants) > 0; {
			name := w.Ledger.Grants[0].Node
			w.drain(name).answer(name, bus.RebootAccepted).after(2*time.Minute).
				boot(name).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore(name)
		}
		w.expectCondition(v1.PolicyFallingBehind, "True/TooFewWindows", "3 windows")
	}
	for _, name := range names {
		if len(w.update(name).Status.History) == 0 {
			t.Errorf("%s was never updated", name)
		}
	}
}
