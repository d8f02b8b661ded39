package planner

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhichPodsMayStayThroughAReboot(t *testing.T) {
	const others = "drain: {podSelector: {matchLabels: {app: other}}}"
	for name, tc := range map[string]struct {
		spec string
		// stopping is how long ago the pod's grace period ended.
		stopping time.Duration
		fresh    func(*Live)
		reboots  bool
	}{
		"Selected":            {spec: "drain: {podSelector: {matchLabels: {app: web}}}"},
		"NotSelected":         {spec: others, reboots: true},
		"SelectorJustRemoved": {spec: others, fresh: func(l *Live) { l.Policy.Spec.Drain.PodSelector = nil }},
		"StuckWithNoTimeout":  {stopping: time.Hour},
		"NotYetStuck":         {spec: "drain: {stuckPodTimeout: 1m}", stopping: 59 * time.Second},
		"Stuck":               {spec: "drain: {stuckPodTimeout: 1m}", stopping: time.Minute, reboots: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, "a")
			if pod := w.addPod("web", "a"); tc.stopping > 0 {
				pod.DeletionTimestamp = &metav1.Time{Time: w.Now.Add(-tc.stopping)}
			}
			if tc.fresh != nil {
				w.fresh = tc.fresh
			}
			w.plan().cordon("a").report("a", bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained).expectCommand("a", bus.ActionReboot, tc.reboots)
		})
	}
}

func TestPlannerWakesForAStuckPod(t *testing.T) {
	w := newWorld(t, "drain: {stuckPodTimeout: 7s}", "a")
	w.addPod("web", "a").DeletionTimestamp = &metav1.Time{Time: w.Now}
	w.plan().cordon("a").report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonEvicting)
	if got := w.last.Wake.Sub(w.Now); got != 7*time.Second {
		t.Errorf("wakes after %s, want 7s", got)
	}
}

func TestDelaysExtendTheDrainsDeadline(t *testing.T) {
	newWorld(t, "drain: {delay: 1h, loadBalancerDelay: 30m}", "a").plan().cordon("a").
		after(75 * time.Minute).expect("a=Draining").after(time.Second).expect("a=Restoring/DrainTimeout")
	newWorld(t, "reboot: {delay: 1h}", "a").plan().cordon("a").after(16 * time.Minute).expect("a=Restoring/DrainTimeout")
	newWorld(t, "reboot: {delay: 1h}", "a").plan().drain("a").
		after(time.Hour).expect("a=Draining/RebootDelay").after(time.Second).expect("a=Rebooting")
}

func TestLastCheckFollowsTheRebootDelay(t *testing.T) {
	w := newWorld(t, "reboot: {delay: 1m}", "a").plan().drain("a")
	w.fresh = func(l *Live) { l.Node.Spec.Unschedulable = false }
	w.after(2 * time.Minute).expect("a=Restoring/" + string(v1.ReasonUncordoned))
}

func TestDelaysMustFitTheWindow(t *testing.T) {
	const window = "schedule: {windows: [{start: '09:00', duration: 3h30m}]}\n"
	newWorld(t, window+"drain: {delay: 20m}", "a").plan().expect("a=Draining")
	newWorld(t, window+"drain: {delay: 20m}\nreboot: {delay: 20m}", "a").plan().expect("a=Waiting/WindowClosing")
}

func TestGapHoldsTheSlotAndIsNoPartOfANodesTime(t *testing.T) {
	w := newWorld(t, "budget: {gap: 1h}", "a", "b")
	w.addPod("web", "a")
	w.plan().after(time.Minute).complete("a").expect("a=Settling/CoolingDown b=Waiting")
	w.Epoch = "e2"
	w.after(time.Hour).expect("a=Settling/CoolingDown b=Waiting").after(time.Second).expect("a=UpToDate b=Draining")
	if rollout, history := w.Ledger.Policies[0].Rollouts[0].NodeSeconds, w.update("a").Status.History[0].Seconds.Total(); rollout != 60 || history != 60 {
		t.Errorf("the node took %d s by its rollout and %d s by its history, want 60", rollout, history)
	}
}

func TestNoGapAfterAnUndoneDrain(t *testing.T) {
	newWorld(t, "budget: {gap: 1h}", "a", "b").plan().cordon("a").after(16 * time.Minute).restore("a").expect("b=Draining")
}

func TestLabelsComeFromThePolicyAndNeverFromAnAnnotation(t *testing.T) {
	w := newWorld(t, "nodeLabels: {during: {state: busy}, after: {state: done, seen: ''}}", "a")
	w.node("a").Labels["state"] = "new"
	want := []v1.GrantLabel{{Key: "seen", After: new("")}, {Key: "state", Before: new("new"), During: new("busy"), After: new("done")}}
	if diff := cmp.Diff(want, w.plan().grant("a").Labels); diff != "" {
		t.Errorf("the grant's labels:\n%s", diff)
	}
	w.cordon("a").Ledger.Grants = nil
	if adopted := w.plan().grant("a"); adopted.Step != v1.StepReboot || adopted.Labels != nil {
		t.Errorf("adopted %+v, want a committed grant with no labels", adopted)
	}
}
