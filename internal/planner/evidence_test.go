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

// finish takes a node from its reboot to the end of its update.
func (w *world) finish(name string) *world {
	w.t.Helper()
	return w.boot(name).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore(name).report(name, bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated)
}

func TestOnlyAFewNodesGoWithoutEvidence(t *testing.T) {
	const spec = "canary: {}\nnodeSelector: {matchExpressions: [{key: other, operator: DoesNotExist}]}\n"
	w := newWorld(t, spec, "a", "b", "c", "d", "e", "other")
	w.node("other").Labels["other"] = "yes"
	for _, node := range []string{"b", "c", "d", "e"} {
		w.addPod("web", node)
	}
	w.plan().complete("a")
	for _, node := range []string{"b", "c", "d"} {
		w.drain(node).place("other").finish(node)
	}
	w.after(24*time.Hour).expect("e=Waiting/NoEvidence").expectCondition(v1.PolicyProgressing, "False/NoEvidence", `"refit approve main"`)
	w.setPolicy("main", spec+"approve: go")
	w.plan().drain("e").expect("e=Rebooting")
}

func TestAWitnessDoesNotRebootWhenItsEvidenceIsLost(t *testing.T) {
	for name, lose := range map[string]func(*world, *cluster.Pod){
		"ThePodIsReplaced": func(w *world, pod *cluster.Pod) { w.recreate(pod); w.place("c") },
		"ThePodIsGone":     func(w *world, _ *cluster.Pod) { w.pods = w.pods[1:] },
		"TheCanaryIsDown":  func(w *world, _ *cluster.Pod) { w.setReady("a", false) },
	} {
		t.Run(name, func(t *testing.T) {
			w, pod := withWitness(t, "{canary: {}, budget: {maxUnavailable: 3}}")
			lose(w.place("a").after(5*time.Minute), pod)
			w.plan().after(5 * time.Minute).expect("b=Restoring")
		})
	}
}

func TestAWitnessReturnsForAPodThatItsOperatorWithholds(t *testing.T) {
	w, _ := withWitness(t, "canary: {}", func(w *world) { w.addPod("db", "b") })
	w.pods = w.pods[:2]
	w.place("a").after(scheduledWithin).expect("b=Draining/Soaking").after(2 * time.Second).expect("b=Restoring/Soaking")
}

func TestNoNodeIsDrainedWhileTheLastOnesPodsHaveNoNode(t *testing.T) {
	w, _ := withWitness(t, "{canary: {}, budget: {maxUnavailable: 3}}")
	w.place("", noRoom, func(pod *cluster.Pod) { pod.SchedulingDelayed = true }).after(9*time.Minute).expect("b=Draining/WaitingForCanary").
		after(2*time.Minute).restore("b").report("b", bus.StepSettle, bus.OutcomeWaiting, v1.ReasonPodUnschedulable).
		after(24 * time.Hour).expect("b=Settling/PodUnschedulable c=Waiting")

	w = newWorld(t, "budget: {maxUnavailable: 2}", "a")
	w.addPod("web", "a")
	w.plan().drain("a").place("", noRoom).boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a")
	w.addNode("b").CreationTimestamp = w.node("a").CreationTimestamp
	w.plan().expect("b=Waiting/MovedPodsDown").place("a").expect("b=Draining")
}

func TestTheCanaryAndTheWitnessAreChosenForWhatTheyCanShow(t *testing.T) {
	w := newWorld(t, "canary: {}", "a-tainted", "b", "c-tied", "d-operator", "e-one", "f-two")
	w.node("a-tainted").Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	for _, node := range []string{"c-tied", "d-operator", "e-one", "f-two"} {
		w.addPod("web", node)
	}
	w.addPod("api", "f-two")
	w.addPod("db", "c-tied").OneNode = true
	w.addPod("cache", "d-operator").OfOperator = true
	w.plan().expect("b=Draining").complete("b").expect("f-two=Draining")
}

func TestEachInstanceTypeHasAShortProofOfItsOwn(t *testing.T) {
	w := newWorld(t, "{canary: {}, budget: {maxUnavailable: 4}}", "a", "b", "x", "y", "z")
	for _, node := range w.Nodes {
		node.Labels[corev1.LabelInstanceTypeStable] = map[bool]string{true: "large", false: "small"}[node.Name >= "x"]
		if node.Name != "a" {
			w.addPod("app-"+node.Name, node.Name)
		}
	}
	w.plan().complete("a").drain("b").place("a").after(11 * time.Minute).finish("b").expect("x=Draining y=Waiting/Soaking z=Waiting/Soaking")
	w.drain("x").place("b").finish("x").expect("y=Draining z=Waiting/Soaking").
		drain("y").place("x").after(longestTypeSoak - time.Second).expect("y=Draining/Soaking z=Waiting/Soaking").
		after(time.Second).expect("y=Rebooting z=Draining")
}

func TestACanaryThatNoPodCanReachIsWatchedForItsDaemonSets(t *testing.T) {
	w := newWorld(t, "canary: {}", "a", "b")
	pod := w.addPod("cni", "a")
	pod.Owner, pod.Workload = cluster.OwnerDaemonSet, "DaemonSet/shop/cni"
	w.plan().complete("a").after(emptyCanaryWatch).expect("b=Waiting/WaitingForCanary").after(time.Second).expect("b=Draining")
}

func TestTheCanaryRepeatsItsProbesDuringTheSoak(t *testing.T) {
	w, _ := withWitness(t, "canary: {}", func(w *world) { w.agent("a").Probes = []bus.Probe{{Name: "dns"}} })
	asked := w.place("a").agent("a").Echo
	if w.after(probeEvery).expect("b=Draining/Soaking").agent("a").Echo == asked {
		t.Fatal("the agent was not asked again")
	}
	w.agent("a").Probes[0].Failure = "timeout"
	w.plan().expect("b=Draining/ReleaseSuspect").expectCondition(v1.PolicySuspect, "True/Investigating", "dns")
	w.agent("a").Probes[0].Failure = ""
	w.plan().after(11 * time.Second).expect("b=Draining/Soaking")
}

func TestTheCanaryKeepsItsShieldsWhileItAwaitsApproval(t *testing.T) {
	w := newWorld(t, "canary: {requireApproval: true}", "a", "b").plan()
	shielded := nodestate.Restored(nodestate.Cordoned(w.node("a"), new(w.grant("a"))), w.Now)
	w.complete("a").node("a").Annotations = shielded.Annotations
	if task := w.after(72*time.Hour).expect("b=Waiting/AwaitingApproval").task("a", bus.StepMark); task.Mark != nil {
		t.Errorf("the canary is to be marked %+v", task.Mark)
	}
	w.setPolicy("main", "{canary: {requireApproval: true}, version: {deny: [1.1.0]}}")
	if task := w.plan().plan().task("a", bus.StepMark); task.Mark == nil || !task.Mark.Unshield {
		t.Errorf("the rollout is over, and the canary is to be marked %+v", task.Mark)
	}
}

func TestAGateIsPartOfTheProof(t *testing.T) {
	w, _ := withWitness(t, "{canary: {}, gates: [{name: errors, before: [Proof], prometheusQuery: {url: 'http://p', query: up}}]}")
	if w.task("main", bus.StepGate).Gate != nil {
		t.Error("the gate was asked about an empty canary")
	}
	task := w.place("a").task("main", bus.StepGate)
	if task.Gate == nil || !task.Gate.Proof || !slices.Equal(task.Gate.UpdatedNodes, []string{"a"}) {
		t.Fatalf("the task is %+v", task.Gate)
	}
	w.after(10*time.Minute + 5*time.Second).expect("b=Draining/Soaking")
	w.report("main", bus.StepGate, bus.OutcomeWaiting, v1.ReasonGateClosed).expect("b=Draining/ReleaseSuspect").
		expectCondition(v1.PolicySuspect, "True/Investigating", "says the worker").after(time.Hour).expectCondition(v1.PolicySuspect, "True/SuspicionLasts")
	w.restore("b").report("b", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated).expectCondition(v1.PolicyHalted, "False/NoFailure").
		report("main", bus.StepGate, bus.OutcomeDone, "").expect("c=Waiting/Soaking").after(11*time.Minute).expectCondition(v1.PolicyProgressing, "True/RollingOut")
}
