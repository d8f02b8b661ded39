package planner

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const jobMustFinish = "mustFinish: {pods: [{selector: {matchLabels: {app: job}}}]"

func (w *world) expectEvent(reason string, want bool) *world {
	w.t.Helper()
	if slices.Contains(w.events, reason) != want {
		w.t.Fatalf("want event %s: %t, but the events are %v", reason, want, w.events)
	}
	return w
}

func TestAVolumeThatNeverDetachesDelaysTheRebootAndDoesNotStopIt(t *testing.T) {
	for spec, wait := range map[string]time.Duration{"": 2 * time.Minute, "drain: {timeout: 30s}": 30 * time.Second, "drain: {volumeTimeout: 20m}": 20 * time.Minute} {
		w := newWorld(t, spec, "a").plan().cordon("a").after(25*time.Second).waits("a", v1.ReasonVolumeAttached)
		w.after(wait).expect("a=Draining/VolumeAttached").after(time.Second).expect("a=Rebooting").expectEvent("VolumeAttached", true)
	}
	newWorld(t, "", "a").plan().cordon("a").waits("a", v1.ReasonVolumeAttached).drain("a").expect("a=Rebooting").expectEvent("VolumeAttached", false)
}

func TestAPodThatKeepsComingBackStaysOnlyOnTheDrainersWord(t *testing.T) {
	for reason, want := range map[v1.Reason]string{v1.ReasonPodReturns: "a=Rebooting/RebootRequested", v1.ReasonDrained: "a=Draining"} {
		w := newWorld(t, "", "a").plan().cordon("a").after(time.Minute)
		w.addPod("web", "a")
		w.report("a", bus.StepDrain, bus.OutcomeDone, reason).expect(want)
	}
}

func TestIdleNodesGoBeforeOneWithAPodThatMustFinish(t *testing.T) {
	w := newWorld(t, "canary: {}\ndrain: {"+jobMustFinish+"}}", "a", "b")
	w.addPod("job", "a")
	// A storage operator closes a budget on every node, which must not hide the difference.
	for _, node := range []string{"a", "b"} {
		w.addPod("storage", node).OfOperator = true
	}
	w.addBudget("storage", 0)
	w.plan().expect("a=Waiting b=Draining")
}

func TestABusyNodeMayStayCordonedUntilTheNextWindow(t *testing.T) {
	busy := func(fields string) (*world, *cluster.Pod) {
		w := newWorld(t, noonHour+"\ndrain: {"+jobMustFinish+", "+fields+"}}", "a")
		job := w.addPod("job", "a")
		return w.plan().cordon("a").waits("a", v1.ReasonPodMustFinish).after(2 * time.Hour), job
	}
	w, _ := busy("timeout: 72h")
	w.expect("a=Restoring/WindowClosed")

	w, job := busy("timeout: 72h, keepCordoned: true")
	job.Finished = true
	if w.after(time.Hour).expect("a=Draining/WindowClosed"); w.task("a", bus.StepDrain).Step != "" || !w.grant("a").AwaitingWindow {
		t.Fatal("the drainer may evict outside the window")
	}
	w.after(21 * time.Hour).drain("a").expect("a=Rebooting")

	w, _ = busy("timeout: 5h, keepCordoned: true")
	w.expect("a=Draining/WindowClosed").after(3*time.Hour + time.Second).expect("a=Restoring/DrainTimeout")
}

func TestAPodOutsideTheSelectorThatMustFinishStopsTheReboot(t *testing.T) {
	w := newWorld(t, "drain: {podSelector: {matchLabels: {app: web}}}", "a")
	job := w.addPod("job", "a")
	w.plan().cordon("a")
	job.ProtectedUntil = new(w.Now.Add(day))
	w.report("a", bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained).expect("a=Draining")
	job.ProtectedUntil = nil
	w.report("a", bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained).expectCommand("a", bus.ActionReboot, true)
	job.ProtectedUntil = new(w.Now.Add(day))
	w.plan().expectCommand("a", bus.ActionReboot, false).expectCommand("a", bus.ActionCancel, true)
}

func TestAScaleDownDelaysNewStartsAndEndsNoDrain(t *testing.T) {
	w := newWorld(t, "", "a", "b", "c").plan().cordon("a")
	w.node("c").Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}}}
	w.plan().expect("a=Draining").complete("a").expect("b=Waiting/BudgetSpent")
	w.deleteNode("c")
	w.plan().expect("b=Draining")
}

func TestThePendingTaintCanBeTurnedOffAndLiftsWhenTheRolloutStandsStill(t *testing.T) {
	wanted := func(w *world) bool {
		if task := w.task("b", bus.StepMark); task.Mark != nil {
			return task.Mark.Pending
		}
		return nodestate.HasPendingTaint(w.node("b"))
	}
	if wanted(newWorld(t, "drain: {pendingTaint: false}", "a", "b").plan()) {
		t.Error("the taint is set although it is turned off")
	}
	w := newWorld(t, "", "a", "b").plan().drain("a").after(10 * time.Minute)
	if !wanted(w) {
		t.Error("the taint lifts during a slow reboot")
	}
	w.agent("b").PackageLock = "/var/lib/dpkg/lock"
	w.boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a")
	if !wanted(w.after(stalledAfter - time.Second)) {
		t.Error("the taint lifts after a short wait")
	}
	if wanted(w.after(time.Second)) {
		t.Error("the taint stays while the rollout stands still")
	}
}

func TestNoCordonAndNoRebootWhileAPackageManagerRuns(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	lock := func(name, file string) *world { w.agent(name).PackageLock = file; return w }
	lock("a", "/var/lib/dpkg/lock").plan().expect("a=Waiting/PackageManagerRunning b=Draining")
	lock("b", "/var/lib/dpkg/lock").plan().expect("b=Restoring/PackageManagerRunning").restore("b")
	lock("a", "").plan().cordon("a")
	lock("a", "/var/lib/dpkg/lock").drain("a").expect("a=Draining/PackageManagerRunning").expectCommand("a", bus.ActionReboot, false)
	lock("a", "").plan().expectCommand("a", bus.ActionReboot, true)

	w.agent("a").Reboot = bus.Reboot{Grant: w.grant("a").ID, Answer: bus.RebootAccepted}
	lock("a", "/var/lib/dpkg/lock").plan().expect("a=Rebooting/PackageManagerRunning").after(8*time.Minute).expectCommand("a", bus.ActionCancel, true)
}

func TestNoNodeStartsForAReleaseThatAnotherPolicyBarsInTheSamePass(t *testing.T) {
	w := newWorld(t, "nodeSelector: {matchLabels: {pool: main}}", "a", "b", "c")
	w.setPolicy("first", "paused: true\nnodeSelector: {matchLabels: {pool: first}}")
	w.label("pool", "main", "a", "b")
	w.label("pool", "first", "c")
	w.addPod("web", "a")
	w.plan().complete("a").place("a", crashing)
	w.Ledger.Policies[1].Rollouts[0].Suspects[0].Stage = v1.SuspectConfirmed
	w.setPolicy("first", "nodeSelector: {matchLabels: {pool: first}}")
	w.plan().expect("c=Blocked/Barred")
}
