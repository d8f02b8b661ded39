package planner

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// place puts every unscheduled pod on a node.
func (w *world) place(node string, edits ...func(*cluster.Pod)) *world {
	w.t.Helper()
	for _, pod := range w.pods {
		if pod.Node == "" {
			pod.Node, pod.Ready, pod.Unschedulable, pod.SchedulingDelayed, pod.ReadyChanged = node, true, false, false, w.Now
			for _, edit := range edits {
				edit(pod)
			}
		}
	}
	return w.plan()
}

func crashing(pod *cluster.Pod) { pod.Ready, pod.Crashing = false, true }
func unready(pod *cluster.Pod)  { pod.Ready = false }
func noRoom(pod *cluster.Pod)   { pod.Ready, pod.Unschedulable = false, true }

// withWitness has updated the empty canary a, and drained b, whose one pod has no node yet.
func withWitness(t *testing.T, spec string, prepare ...func(*world)) (*world, *cluster.Pod) {
	t.Helper()
	w := newWorld(t, spec, "a", "b", "c")
	pod := w.addPod("web", "b")
	w.addPod("web", "c")
	for _, edit := range prepare {
		edit(w)
	}
	w.plan().expect("a=Draining b=Waiting/WaitingForCanary").complete("a").after(time.Minute).drain("b")
	return w.expect("b=Draining/WaitingForCanary").expectCommand("b", bus.ActionReboot, false), pod
}

func TestWitnessRebootsOnlyOnceItsPodsHaveSoaked(t *testing.T) {
	w, pod := withWitness(t, "{canary: {soak: 20m}, budget: {maxUnavailable: 3}}")
	w.place("a", unready).after(5 * time.Minute).expect("b=Draining/Soaking c=Waiting/Soaking")
	pod.Ready = true
	w.plan().after(20*time.Minute).expect("b=Draining/Soaking").after(time.Second).expect("b=Rebooting c=Draining").expectCommand("b", bus.ActionReboot, true)
	w.answer("b", bus.RebootAccepted).boot("b").report("b", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("b").
		report("b", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated)
	if got := w.last.Policies[0].Status.Rollouts[0]; got.Updated != 2 || got.NodeSeconds != 361 {
		t.Errorf("a node's time should leave out the soak, and be 361 s: %+v", got)
	}
}

func TestBadReleaseCostsOneNode(t *testing.T) {
	for name, host := range map[string]func(*world){
		"Versioned":   func(*world) {},
		"Unversioned": func(w *world) { w.asSentinel("a"); w.asSentinel("b"); w.asSentinel("c") },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withWitness(t, "canary: {}", host)
			w.condemn().expectCondition(v1.PolicyHalted, "True/BadRelease", "Deployment shop/web", "node a", "ran well on b").expect("a=Failed/BadRelease")
			if task := w.task("a", bus.StepDrain); !task.Drain.Quarantine {
				t.Errorf("a's task is %+v", task.Drain)
			}
			w.drain("a").place("c", func(p *cluster.Pod) { p.Crashing = false }).after(48*time.Hour).
				expect("a=Failed").expectCommand("a", bus.ActionReboot, false)

			w.setPolicy("main", "{canary: {}, resume: go}")
			if w.plan().restore("a").expect("a=UpToDate c=Draining"); !w.grant("c").Witness {
				t.Error("after the resume, a node went on without a new proof")
			}
		})
	}
}

func TestQuarantineCountsAGrantWhoseNodeTheCacheLacks(t *testing.T) {
	w, _ := withWitness(t, "canary: {}")
	w.condemn()
	r := &w.Ledger.Policies[0].Rollouts[0]
	w.Ledger.Grants, r.ToQuarantine = []v1.Grant{{ID: "unseen", Node: "b", NodeUID: w.node("b").UID, Policy: "main", Step: v1.StepRestore}}, []string{"a"}
	b := w.node("b")
	w.fresh = func(live *Live) { live.Node = b }
	w.deleteNode("b")
	w.plan().expect("a=UpToDate")
}

func TestBarHoldsForEveryPolicy(t *testing.T) {
	w, _ := withWitness(t, "{canary: {}, nodeSelector: {matchExpressions: [{key: other, operator: DoesNotExist}]}}")
	w.condemn().addNode("z").Labels["other"] = "yes"
	w.setPolicy("other", "nodeSelector: {matchLabels: {other: 'yes'}}")
	w.plan().expect("c=Blocked/Barred z=Blocked/Barred")
}

func TestWitnessWhosePodsReachNoUpdatedNodeIsAFurtherCanary(t *testing.T) {
	for name, place := range map[string]func(*world){
		"OldNode": func(w *world) { w.place("c") },
		"NoRoom":  func(w *world) { w.place("", noRoom) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withWitness(t, "{canary: {}, budget: {maxUnavailable: 3}}")
			place(w)
			w.expect("b=Rebooting c=Waiting/WaitingForCanary")
		})
	}
}

func TestWitnessDoesNotKeepPodsWithoutANodeForTheSoak(t *testing.T) {
	w, pod := withWitness(t, "canary: {}", func(w *world) { w.addPod("big", "b") })
	pod.Node, pod.Ready = "a", true
	w.place("", noRoom).expect("b=Restoring/Soaking")
}

func TestCanaryThatGotItsOwnPodsBackNeedsNoWitness(t *testing.T) {
	w := newWorld(t, "canary: {}", "a", "b")
	w.addPod("web", "a")
	w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a").
		place("a").report("a", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated).expect("b=Waiting/Soaking").after(11 * time.Minute).expect("b=Draining")
}

func (w *world) completeWave() int {
	w.t.Helper()
	wave := slices.Clone(w.Ledger.Grants)
	for _, g := range wave {
		w.complete(g.Node)
	}
	return len(wave)
}

func TestConcurrencyDoublesUpToTheBudgetEvenWithNoWorkloads(t *testing.T) {
	w := newWorld(t, "{canary: {}, budget: {maxUnavailable: 6}}", manyNodes(20)...).plan()
	var waves []int
	for len(w.Ledger.Grants) > 0 {
		waves = append(waves, w.completeWave())
	}
	if want := []int{1, 2, 4, 6, 6, 1}; !slices.Equal(waves, want) {
		t.Errorf("waves of %v, want %v", waves, want)
	}
}

func TestApprovalCountsOnlyAfterTheCanary(t *testing.T) {
	const spec = "canary: {requireApproval: true}\napprove: "
	w := newWorld(t, spec+"one", "a", "b").plan()
	w.setPolicy("main", spec+"early")
	w.plan().complete("a").expect("b=Waiting/AwaitingApproval").expectCondition(v1.PolicyProgressing, "False/AwaitingApproval")
	w.setPolicy("main", spec+"now")
	w.plan().expect("b=Draining")
}

func (w *world) expectRollback(name string) *world {
	w.t.Helper()
	w.agent(name).Stage = bus.Stage{Target: "1.0.0", Phase: bus.StageDone}
	w.plan().complete(name).expect(name+"=Blocked/Barred").expectCondition(v1.PolicyHalted, "True/BadRelease")
	if !slices.Contains(w.events, "RolledBack") || w.agent(name).Host.Version != "1.0.0" {
		w.t.Errorf("events: %s", strings.Join(w.events, " "))
	}
	return w
}

func TestAutomaticRollback(t *testing.T) {
	const spec = "{canary: {}, version: {autoRollback: true}}"
	t.Run("PodsFail", func(t *testing.T) {
		w, _ := withWitness(t, spec)
		w.condemn().drain("a").expectRollback("a")
	})
	t.Run("NodeIsUnhealthy", func(t *testing.T) {
		newWorld(t, spec, "a", "b").plan().drain("a").boot("a").
			report("a", bus.StepVerify, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady).after(11 * time.Minute).expectRollback("a")
	})
	t.Run("StaysCordonedIfItFails", func(t *testing.T) {
		w, _ := withWitness(t, spec)
		w.condemn().drain("a").agent("a").Stage = bus.Stage{Target: "1.0.0", Phase: bus.StageFailed}
		w.plan().report("a", bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained).expect("a=Failed/StageFailed")
	})
}

func TestHostThatAsksLaterIsAWitnessForTheUnprovenCanary(t *testing.T) {
	w := newWorld(t, "canary: {}", "a", "b")
	w.asSentinel("a")
	w.asSentinel("b")
	w.agent("b").Check.Result = bus.CheckCurrent
	w.addPod("web", "b")
	w.plan().complete("a").after(3 * time.Hour).asSentinel("b")
	w.plan().drain("b").condemn().expect("b=Waiting/Halted")
}

func TestCrashAfterAProvenRolloutHasEndedHaltsNothing(t *testing.T) {
	w, pod := withWitness(t, "canary: {}")
	w.place("a").after(11*time.Minute).boot("b").report("b", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("b").
		report("b", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated).complete("c").place("a")
	crashing(pod)
	w.plan().expectCondition(v1.PolicyHalted, "False/NoFailure")
}

func TestPodThatFailsLaterOnAQuarantinedNodeIsMovedToo(t *testing.T) {
	w, _ := withWitness(t, "canary: {}")
	late := w.addPod("slow", "a")
	w.condemn().cordon("a")
	w.pods = slices.DeleteFunc(w.pods, func(pod *cluster.Pod) bool { return pod.Crashing })
	w.report("a", bus.StepDrain, bus.OutcomeDone, v1.ReasonDrained).after(time.Hour)
	if crashing(late); w.plan().task("a", bus.StepDrain).Drain == nil {
		t.Error("the drainer was not asked again")
	}
}

func TestNodeOnADeniedVersionSaysSoAndGoesFirst(t *testing.T) {
	w := newWorld(t, "version: {deny: [1.1.0]}", "a", "bad")
	w.agent("bad").Host.Version = "1.1.0"
	w.plan().expect("bad=Blocked/VersionDenied")
	w.agent("a").Stage.Target, w.agent("bad").Stage.Target = "1.2.0", "1.2.0"
	w.offer("1.2.0", "1.1.0").expect("bad=Draining")
}

func TestAskingForMoreCanariesReleasesTheWitness(t *testing.T) {
	w, _ := withWitness(t, "canary: {}")
	w.place("a").setPolicy("main", "canary: {nodes: 2}")
	w.plan().expect("b=Rebooting")
}

func TestALongCauseDoesNotCutTheAdviceOfAHalt(t *testing.T) {
	w := newWorld(t, "{canary: {nodes: 1}, version: {autoRollback: true}}", "a", "b")
	w.plan().drain("a").boot("a")
	ticket := w.task("a", bus.StepVerify).Ticket
	w.Results[ticket] = bus.Result{Ticket: ticket, Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonDaemonSetNotReady), Message: strings.Repeat("kube-system/aws-node, ", 20)}
	w.after(time.Hour).expectCondition(v1.PolicyHalted, "True/BadRelease", "kube-system/aws-node", `"refit rollback main"`, `"refit resume main --lift-bar"`)
}
