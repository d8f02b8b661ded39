package planner

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *world) addStaticPod(node string) *cluster.Pod {
	pod := w.addPod("etcd", node)
	pod.Owner, pod.Workload, pod.Run = cluster.OwnerKubelet, cluster.ControlPlane, "before"
	return pod
}

func (w *world) finds(name string, step bus.Step, reason v1.Reason) *world {
	w.t.Helper()
	return w.report(name, step, bus.OutcomeWaiting, reason)
}

func TestMembersOfTheQuorumGoAlone(t *testing.T) {
	const alone, together = "a=Draining b=Waiting/ControlPlaneBusy c=Waiting/ControlPlaneBusy", "a=Draining b=Draining c=Draining"
	for name, tc := range map[string]struct{ label, value, want string }{
		"RKE2":        {"node-role.kubernetes.io/etcd", "true", alone},
		"RKE1":        {"node-role.kubernetes.io/controlplane", "true", alone},
		"RoleIsFalse": {"node-role.kubernetes.io/etcd", "false", together},
		"Worker":      {"node-role.kubernetes.io/worker", "true", together},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "budget: {maxUnavailable: 3}", "a", "b", "c")
			w.label(tc.label, tc.value, "a", "b", "c")
			w.plan().expect(tc.want)
		})
	}
	t.Run("StaticPodsWithNoRole", func(t *testing.T) {
		w := newWorld(t, "budget: {maxUnavailable: 3}", "a", "b", "c")
		for _, node := range w.Nodes {
			w.addStaticPod(node.Name)
		}
		w.plan().expect(alone)
	})
}

func TestNoMemberStartsWhileAnothersStaticPodIsUnready(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 3}", "a", "b")
	w.addStaticPod("a")
	etcd := w.addStaticPod("b")
	etcd.Ready, w.update("b").Spec.Hold = false, true
	if w.plan().expect("a=Waiting/ControlPlaneBusy"); !w.last.Busy {
		t.Error("the pod's recovery would not wake the scheduler")
	}
	etcd.Ready = true
	w.plan().expect("a=Draining")
}

func TestTheQuorumIsCheckedAgainUntilTheReboot(t *testing.T) {
	three := func() *world {
		w := newWorld(t, "budget: {maxUnavailable: 3}", "a", "b", "c")
		w.label("node-role.kubernetes.io/control-plane", "", "a", "b", "c")
		return w.plan().cordon("a")
	}
	w := three()
	w.setReady("b", false)
	w.drain("a").expect("a=Restoring/ControlPlaneBusy")

	w = three().drain("a").expectCommand("a", bus.ActionReboot, true)
	w.setReady("b", false)
	w.plan().expectCommand("a", bus.ActionReboot, false).expectCommand("a", bus.ActionCancel, true)
}

func TestTheVerifierIsToldWhatTheNodeCouldDoBefore(t *testing.T) {
	w := newWorld(t, "", "a")
	etcd := w.addStaticPod("a")
	w.addStaticPod("a").Ready = false
	w.node("a").Status.Conditions = append(w.node("a").Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
	task := w.plan().drain("a").boot("a").task("a", bus.StepVerify).Verify
	if len(task.StaticPods) != 1 || task.StaticPods[0] != (bus.StaticPodSeen{Name: etcd.Key(), Run: "before"}) || len(task.Conditions) != 1 {
		t.Errorf("the task is %+v", task)
	}
}

func TestADaemonSetThatNeedsAnEvictedPodGetsIt(t *testing.T) {
	rebooted := func(unschedulable bool, others ...string) *world {
		w := newWorld(t, "", append(others, "a")...)
		w.addPod("mesh-control", "a").Unschedulable = unschedulable
		return w.plan().drain("a").boot("a").finds("a", bus.StepVerify, v1.ReasonDaemonSetNotReady).expect("a=Verifying").after(podsStartWithin + time.Second)
	}
	rebooted(false).expect("a=Verifying")
	rebooted(true, "b").expect("a=Verifying")

	w := rebooted(true).expect("a=Restoring").restore("a").expect("a=Verifying/DaemonSetNotReady")
	w.report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).report("a", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated).expect("a=UpToDate")

	rebooted(true).restore("a").after(time.Hour).expect("a=Failed/DaemonSetNotReady")
}

func TestADaemonSetsBrokenTemplateIsNotTheNodesFault(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").boot("a").finds("a", bus.StepVerify, v1.ReasonNewTemplateNotReady).expect("a=Verifying")
	w.after(podsStartWithin+time.Second).expect("a=Restoring").expectEvent("NewTemplateNotReady", true).restore("a").expect("a=UpToDate")
}

func TestRebootsDoNotSpreadADaemonSetsBrokenTemplate(t *testing.T) {
	rebooted := func() *world {
		w := newWorld(t, "", "a", "b")
		w.spread("csi", "a", "b")
		for _, pod := range w.pods {
			pod.Owner, pod.Workload = cluster.OwnerDaemonSet, "DaemonSet/shop/csi"
		}
		w.plan().drain("a").boot("a").pods[0].Ready = false
		return w
	}
	w := rebooted().finds("a", bus.StepVerify, v1.ReasonNewTemplateNotReady).after(time.Minute).restore("a").after(day)
	w.expect("a=Settling/NewTemplateNotReady b=Waiting/WaitingForSlot").update("a").Spec.Retry = "go on"
	w.plan().expect("a=UpToDate b=Draining")

	// Restarting a DaemonSet that the release broke gives it a new template too.
	w = rebooted().finds("a", bus.StepVerify, v1.ReasonDaemonSetNotReady).after(time.Hour).expect("a=Failed")
	w.finds("a", bus.StepVerify, v1.ReasonNewTemplateNotReady).after(time.Hour).expect("a=Failed/DaemonSetNotReady b=Waiting/Halted")
}

func TestADeadMemberHoldsTheOthersEvenIfItIsIgnored(t *testing.T) {
	w := newWorld(t, "", "a", "b", "c")
	w.label("node-role.kubernetes.io/etcd", "true", "a", "b", "c")
	w.label(v1.IgnoreLabel, "true", "c")
	w.setReady("c", false)
	w.plan().expect("a=Waiting/ControlPlaneBusy").deleteNode("c")
	w.plan().expect("a=Draining")
}

func TestAPodThatIsDownThroughNoFaultOfTheNodeHoldsTheRolloutAndFailsNothing(t *testing.T) {
	settling := func(replicas ...string) *world {
		w := newWorld(t, "", "a", "b")
		w.spread("db", replicas...)
		return w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a")
	}
	for _, reason := range []v1.Reason{v1.ReasonPodUnschedulable, v1.ReasonPodMissing, v1.ReasonNewTemplateNotReady} {
		w := settling("a", "b").finds("a", bus.StepSettle, reason).after(day).expect("a=Settling/" + string(reason) + " b=Waiting/WaitingForSlot")
		w.update("a").Spec.Retry = "go on"
		w.plan().expect("a=UpToDate b=Draining")
	}
	settling("a", "b").finds("a", bus.StepSettle, v1.ReasonWorkloadNotReady).after(day).expect("a=Failed")

	w := settling("a")
	w.pods = nil
	w.finds("a", bus.StepSettle, v1.ReasonPodMissing).expect("a=Settling").after(day).expect("a=UpToDate").expectEvent("PodMissing", true)
}

func TestOnlyAVerdictRollsBack(t *testing.T) {
	canary := func() *world {
		return newWorld(t, "canary: {}\nversion: {autoRollback: true}", "a", "b").plan().drain("a").answer("a", bus.RebootAccepted)
	}
	unbarred := func(w *world) {
		t.Helper()
		if w.expectEvent("RollbackStarted", false); len(w.Ledger.Bars) > 0 {
			t.Errorf("a good release is barred: %v", w.Ledger.Bars)
		}
	}
	unbarred(canary().boot("a").after(time.Hour).expect("a=Failed/NoAnswer"))

	slow := canary().after(time.Hour).expect("a=Failed").boot("a").finds("a", bus.StepVerify, v1.ReasonDaemonSetNotReady)
	unbarred(slow.report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a").expect("a=UpToDate"))

	canary().boot("a").finds("a", bus.StepVerify, v1.ReasonStaticPodNotReady).after(time.Hour).expectEvent("RollbackStarted", true)
}
