package planner

import (
	"slices"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const surging = "drain: {surge: [{namespaces: [shop]}]}"

func (w *world) readyToEvict(name string) *world {
	w.t.Helper()
	return w.cordon(name).expectEvictions(name, false).report(name, bus.StepDrain, bus.OutcomeWaiting, bus.ReasonReadyToEvict)
}

func (w *world) expectEvictions(name string, want bool) *world {
	w.t.Helper()
	if task := w.task(name, bus.StepDrain); (task.Drain != nil && !task.Drain.Hold) != want {
		w.t.Fatalf("the drainer may evict from %s: %v, want %v; the fleet is %s", name, !want, want, w.fleet())
	}
	return w
}

func (w *world) surged(pod *cluster.Pod) *world {
	ticket := w.task(pod.Node, bus.StepSurge).Ticket
	w.Results[ticket], pod.Surged = bus.Result{Ticket: ticket, Outcome: bus.OutcomeDone, Surged: string(pod.UID)}, true
	return w.plan()
}

func TestWhenASurgedPodMayBeEvicted(t *testing.T) {
	for name, tc := range map[string]struct {
		// others are the workload's further pods before the drain, and then changes them.
		others int
		then   func(w *world, others []*cluster.Pod)
		want   string
	}{
		"NoReplacementYet":             {0, func(*world, []*cluster.Pod) {}, "has not been created"},
		"OtherReplicasAreNoSubstitute": {2, func(*world, []*cluster.Pod) {}, "has not been created"},
		"Starting":                     {2, func(w *world, _ []*cluster.Pod) { w.addPod("web", "b").Ready = false }, "is not ready yet"},
		"NoRoom": {0, func(w *world, _ []*cluster.Pod) {
			pod := w.addPod("web", "")
			pod.Ready, pod.Unschedulable = false, true
		}, "fits on no node"},
		"Ready": {0, func(w *world, _ []*cluster.Pod) { w.addPod("web", "b") }, ""},
		"ReadyThoughAnHPAHasScaledDown": {2, func(w *world, others []*cluster.Pod) {
			w.pods = slices.DeleteFunc(w.pods, func(pod *cluster.Pod) bool { return slices.Contains(others, pod) })
			w.addPod("web", "b")
		}, ""},
		"ReadyThoughAnotherIsStarting": {0, func(w *world, _ []*cluster.Pod) { w.addPod("web", "b"); w.addPod("web", "b").Ready = false }, ""},
		"ReadyThoughTheAPIServersClockIsBehind": {0, func(w *world, _ []*cluster.Pod) {
			w.addPod("web", "b").CreationTimestamp.Time = w.Now.Add(-time.Minute)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, surging, "a", "b")
			pod := w.addPod("web", "a")
			var others []*cluster.Pod
			for range tc.others {
				others = append(others, w.addPod("web", "b"))
			}
			w.after(time.Hour).readyToEvict("a").surged(pod)
			tc.then(w, others)
			w.plan().expectEvictions("a", tc.want == "").expectSaid("a", tc.want)
		})
	}
}

func TestASurgeGivesUpAndLeavesTheDrainItsTime(t *testing.T) {
	w := newWorld(t, surging, "a")
	pod := w.addPod("web", "a")
	w.plan().readyToEvict("a").surged(pod).after(7*time.Minute).expectEvictions("a", false).
		after(time.Minute).expectEvictions("a", true).after(8 * time.Minute).expect("a=Restoring/DrainTimeout")
}

func TestPodsThatCannotBeSurgedHoldNothingUp(t *testing.T) {
	w := newWorld(t, surging, "a")
	w.addPod("db", "a").Workload = "StatefulSet/shop/db"
	w.addPod("broken", "a").Ready = false
	w.plan().expectEvictions("a", true)

	w = newWorld(t, surging, "a")
	w.addPod("disk", "a")
	w.plan().readyToEvict("a").report("a", bus.StepSurge, bus.OutcomeDone, v1.ReasonSurging).expectEvictions("a", true)
}

func TestTheDrainGoesOnWithOrWithoutSpareRoom(t *testing.T) {
	for name, end := range map[string]func(*world){
		"Arrives": func(w *world) { w.report("a", bus.StepRoom, bus.OutcomeDone, "") },
		"Refused": func(w *world) { w.report("a", bus.StepRoom, bus.OutcomeFailed, v1.ReasonAwaitingSpareRoom) },
		"Timeout": func(w *world) { w.after(11 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "drain: {spareRoom: {namespace: room, timeout: 30m}}", "a")
			moving := w.addPod("web", "a")
			w.addPod("local", "a").OneNode = true
			w.plan().expectTask("a", bus.StepRoom, false).readyToEvict("a").
				report("a", bus.StepRoom, bus.OutcomeWaiting, v1.ReasonAwaitingSpareRoom).after(20 * time.Minute).expect("a=Draining/AwaitingSpareRoom")
			if pods := w.task("a", bus.StepRoom).Room.Pods; !slices.Equal(pods, []string{string(moving.UID)}) {
				t.Errorf("room is asked for %q", pods)
			}
			end(w)
			w.expectEvictions("a", true).after(14 * time.Minute).expect("a=Draining")
		})
	}
}

func TestAFailedProbeDoesNotEndASurge(t *testing.T) {
	w := newWorld(t, surging, "a", "b")
	pod := w.addPod("web", "a")
	w.after(time.Hour).readyToEvict("a").surged(pod).addPod("web", "b").Ready = false
	pod.Ready = false
	w.plan().expectEvictions("a", false)
}
