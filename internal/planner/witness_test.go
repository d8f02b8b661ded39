package planner

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These tests are about a witness whose pods only seem to have missed the canary. It must not reboot.

// changingPods is a cache that takes in an event after it has been read so many times.
type changingPods struct {
	cluster.Pods
	next      cluster.Pods
	readsLeft int
}

func (c *changingPods) OfWorkload(name string) []*cluster.Pod {
	if c.readsLeft--; c.readsLeft < 0 {
		c.Pods = c.next
	}
	return c.Pods.OfWorkload(name)
}

func TestAPodThatReachesTheCanaryWhileThePlannerRunsKeepsTheWitnessWaiting(t *testing.T) {
	w, unscheduled := withWitness(t, "canary: {}")
	scheduled := *unscheduled
	scheduled.Node = "a"
	for reads := 0; ; reads++ {
		in, cache := w.Input, &changingPods{cluster.NewPodSet(w.pods...), cluster.NewPodSet(&scheduled, w.pods[1]), reads}
		in.Pods = cache
		if grants := Plan(in).Ledger.Grants; len(grants) != 1 || !grants[0].Witness {
			t.Fatalf("the pod was scheduled after %d reads, and the grants are %+v", reads, grants)
		}
		if cache.readsLeft >= 0 {
			return
		}
	}
}

func TestWitnessWaitsForTheReplacementOfItsPod(t *testing.T) {
	for name, otherReplica := range map[string]func(*cluster.Pod){
		"BesideAReadyReplica":    func(*cluster.Pod) {},
		"BesideAStartingReplica": unready,
		"BesideACrashingReplica": crashing,
	} {
		t.Run(name, func(t *testing.T) {
			w, replacement := withWitness(t, "canary: {}", func(w *world) { otherReplica(w.addPod("web", "c")) })
			w.pods = slices.DeleteFunc(w.pods, func(pod *cluster.Pod) bool { return pod == replacement })
			w.after(scheduledWithin - time.Second).expect("b=Draining/WaitingForCanary")

			w.pods = append(w.pods, replacement)
			w.place("c").expect("b=Rebooting")
		})
	}
}

func TestWitnessStartsOnceKubernetesHasUntaintedTheCanary(t *testing.T) {
	const waits, goesOn = "a=Settling/Uncordoning b=Waiting", "a=UpToDate b=Draining"
	for name, tc := range map[string]struct {
		spec, taint string
		cordoned    bool
		want        string
	}{
		"TaintOfTheCordon":   {spec: "canary: {}", taint: corev1.TaintNodeUnschedulable, want: waits},
		"NotReady":           {spec: "canary: {}", taint: corev1.TaintNodeNotReady, want: waits},
		"Unreachable":        {spec: "canary: {}", taint: corev1.TaintNodeUnreachable, want: waits},
		"SomeoneElsesTaint":  {spec: "canary: {}", taint: "example.com/gpu", want: goesOn},
		"SomeoneElsesCordon": {spec: "{canary: {}, budget: {maxUnavailable: 2}}", taint: corev1.TaintNodeUnschedulable, cordoned: true, want: goesOn},
		"NoProofIsAskedFor":  {spec: "canary: {soak: 0s}", taint: corev1.TaintNodeUnschedulable, want: goesOn},
	} {
		for ending, end := range map[string]func(*world){
			"Removed": func(w *world) { w.node("a").Spec.Taints = nil; w.plan() },
			"Stays":   func(w *world) { w.after(untaintedWithin + time.Second) },
		} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				w := newWorld(t, tc.spec, "a", "b")
				w.addPod("web", "b")
				w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated)
				w.node("a").Spec = corev1.NodeSpec{Unschedulable: tc.cordoned, Taints: []corev1.Taint{{Key: tc.taint, Effect: corev1.TaintEffectNoSchedule}}}
				delete(w.node("a").Annotations, v1.GrantAnnotation)
				if w.report("a", bus.StepRestore, bus.OutcomeDone, "").expect(tc.want); tc.want == waits {
					end(w)
					w.expect(goesOn).expectCondition(v1.PolicyHalted, "False/NoFailure")
				}
			})
		}
	}
}

func TestWitnessWaitsForAPodThatTheSchedulerHasYetToTry(t *testing.T) {
	gated := func(pod *cluster.Pod) { noRoom(pod); pod.SchedulingDelayed = true }
	secondPod := func(w *world) { w.addPod("api", "b") }

	t.Run("ItThenCrashesOnTheCanary", func(t *testing.T) {
		w, _ := withWitness(t, "canary: {}")
		w.place("", gated).after(scheduledWithin - time.Second).expect("b=Draining/WaitingForCanary")
		w.place("a", crashing).expect("b=Draining/ReleaseSuspect")
	})
	t.Run("AnotherPodSoaksMeanwhile", func(t *testing.T) {
		w, soaking := withWitness(t, "canary: {}", secondPod)
		soaking.Node, soaking.Ready = "a", true
		w.place("", gated).after(scheduledWithin - time.Second).expect("b=Draining/Soaking")
		w.after(2 * time.Second).expect("b=Restoring/Soaking")
	})
}
