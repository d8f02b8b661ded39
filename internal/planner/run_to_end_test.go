package planner

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestRunToEnd(t *testing.T) {
	const (
		noonMinute = `windows: [{start: "12:00", duration: 1m}]`
		oneShot    = "schedule: {runToEnd: true, " + noonMinute + "}\n"
		frozenAt1  = `schedule: {runToEnd: true, ` + noonMinute + `, freezes: [{from: "2026-03-02T13:00:00Z", until: "2026-03-02T14:00:00Z"}]}`
	)
	for name, tc := range map[string]struct {
		spec    string
		play    func(*world)
		running bool
	}{
		"GoesOnUntilNoNodeIsLeft": {oneShot, func(w *world) {
			w.plan().after(5 * time.Minute).complete("a").after(5 * time.Minute).complete("b").expect("a=UpToDate b=UpToDate")
			w.agent("a").Check.Result, w.agent("a").Stage = bus.CheckWanted, bus.Stage{Target: "1.2.0", Phase: bus.StageDone}
			w.offer("1.2.0", "1.1.0").after(time.Hour).expect("a=Waiting/WindowClosed")
		}, false},
		"BeginsOnlyInAWindow": {oneShot, func(w *world) {
			w.after(time.Minute).after(time.Minute).expect("a=Waiting/WindowClosed")
		}, false},
		"WaitsForDownloads": {oneShot, func(w *world) {
			w.agent("a").Stage.Phase, w.agent("b").Stage.Phase = bus.StageRunning, bus.StageRunning
			w.plan().after(time.Hour).agent("a").Stage.Phase = bus.StageDone
			w.plan().expect("a=Draining")
		}, true},
		"TheWindowsEndHoldsNoNode": {oneShot, func(w *world) {
			w.addPod("db", "a").GracePeriod = 10 * time.Minute
			w.after(59*time.Second).expect("a=Draining").drain("a").expectCommand("a", bus.ActionReboot, true)
			if c := find(w.last.Commands, func(c Command) bool { return c.Action == bus.ActionReboot }); c.Before != 0 {
				w.t.Errorf("the command holds only until uptime %s", c.Before)
			}
		}, true},
		"OutlastsARestartOfTheBus": {oneShot, func(w *world) {
			w.agent("a").Stage.Phase, w.agent("b").Stage.Phase = bus.StageRunning, bus.StageRunning
			w.plan().after(time.Hour).agent("a").Stage.Phase = bus.StageDone
			agents := w.Agents
			w.Agents, w.Listening = nil, w.Now
			w.after(time.Minute).Agents = agents
			w.plan().expect("a=Draining")
		}, true},
		"AFreezeEndsIt": {frozenAt1 + "\ndrain: {timeout: 9h}", func(w *world) {
			w.plan().cordon("a").after(time.Hour).expect("a=Restoring/Frozen b=Waiting/Frozen").after(time.Hour).expect("b=Waiting/WindowClosed")
		}, false},
		"ABlockedNodeDoesNotHoldItOpen": {oneShot, func(w *world) {
			w.update("b").Spec.Hold = true
			w.plan().after(5 * time.Minute).complete("a").update("b").Spec.Hold = false
			w.plan().expect("b=Waiting/WindowClosed").expectCondition(v1.PolicyFallingBehind, "False/OnPace")
		}, false},
		"AFailedNodeDoesNotHoldItOpen": {oneShot, func(w *world) {
			w.plan().drain("a").answer("a", bus.RebootAccepted).after(time.Hour).expect("a=Failed b=Waiting/Halted")
		}, false},
		"TheLiveCheckSeesItTurnedOff": {oneShot, func(w *world) {
			w.plan().after(5 * time.Minute).fresh = func(live *Live) { live.Policy.Spec.Schedule.RunToEnd = false }
			w.drain("a").expect("a=Restoring/WindowClosed").setPolicy("main", "schedule: {"+noonMinute+"}")
			w.plan().expect("b=Waiting/WindowClosed")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, "a", "b")
			tc.play(w)
			if stored, open := w.Ledger.Policies[0].RunningToEnd, w.last.Policies[0].Schedule.Open; stored != tc.running || open != tc.running {
				t.Errorf("running is %t and open is %t, want %t; the fleet is %s", stored, open, tc.running, w.fleet())
			}
		})
	}
}
