package planner

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestOneUpdateStepByStep(t *testing.T) {
	w := newWorld(t, "", "a")
	w.addPod("web", "a")
	w.plan().expect("a=Draining").expectCommand("a", bus.ActionReboot, false).
		drain("a").expect("a=Rebooting").expectCommand("a", bus.ActionReboot, true).
		answer("a", bus.RebootAccepted).expectCommand("a", bus.ActionReboot, false).
		boot("a").expect("a=Verifying").
		report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).expect("a=Restoring").
		restore("a").expect("a=Settling").
		report("a", bus.StepSettle, bus.OutcomeDone, v1.ReasonUpdated).expect("a=UpToDate").
		expectCondition(v1.PolicyProgressing, "False/UpToDate")
	want := []string{"RolloutStarted", "DrainStarted", "Drained", "RebootCommitted", "Rebooted", "Verified", "Updated", "RolloutFinished"}
	if diff := cmp.Diff(want, w.events); diff != "" {
		t.Errorf("events:\n%s", diff)
	}
}

func TestWaysOutOfADrain(t *testing.T) {
	for name, tc := range map[string]struct {
		when func(*world)
		want v1.Reason
	}{
		"Timeout":          {func(w *world) { w.Now = w.Now.Add(16 * time.Minute) }, v1.ReasonDrainTimeout},
		"Pause":            {func(w *world) { w.setPolicy("main", "paused: true") }, v1.ReasonPaused},
		"PolicyDeleted":    {func(w *world) { w.Policies = nil }, v1.ReasonPolicyGone},
		"LeftTheSelector":  {func(w *world) { w.setPolicy("main", "nodeSelector: {matchLabels: {a: b}}") }, v1.ReasonPolicyGone},
		"SecondPolicy":     {func(w *world) { w.setPolicy("other", "") }, v1.ReasonPolicyConflict},
		"PinChanged":       {func(w *world) { w.setPolicy("main", "version: {pin: 1.0.0}") }, v1.ReasonTargetChanged},
		"ReleaseWithdrawn": {func(w *world) { w.agent("a").Check.Offered = []string{"1.0.0"} }, v1.ReasonTargetChanged},
		"Uncordoned":       {func(w *world) { w.node("a").Spec.Unschedulable = false }, v1.ReasonUncordoned},
		"UnplannedReboot":  {func(w *world) { w.node("a").Status.NodeInfo.BootID = "other" }, v1.ReasonUnplannedReboot},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a").plan().cordon("a")
			tc.when(w)
			w.plan().expect("a=Restoring/"+string(tc.want)).expectCommand("a", bus.ActionReboot, false)
		})
	}
}

func TestTimedOutNodeBacksOffWhileOthersGoOn(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan().cordon("a").after(16 * time.Minute).restore("a")
	w.expect("a=Blocked/DrainTimeout b=Draining").complete("b").after(firstBackoff).expect("a=Draining")
	w.cordon("a").after(16 * time.Minute).restore("a").after(firstBackoff).expect("a=Blocked").after(firstBackoff).expect("a=Draining")
}

func TestNodeWithADeadAgentIsNotDrained(t *testing.T) {
	w := newWorld(t, "", "a")
	w.silent["a"] = true
	if w.plan(); len(w.last.Tasks) > 0 {
		t.Fatalf("tasks before the agent answered: %v", w.last.Tasks)
	}
	w.after(time.Minute).expect("a=Restoring/AgentAbsent")
}

var liveFindings = map[string]func(*Live){
	"Uncordoned":    func(l *Live) { l.Node.Spec.Unschedulable = false },
	"MarkRemoved":   func(l *Live) { l.Node.Annotations = nil },
	"Paused":        func(l *Live) { l.Policy.Spec.Paused = true },
	"PolicyDeleted": func(l *Live) { l.Policy = nil },
	"PodArrived":    func(l *Live) { l.Pods = []*cluster.Pod{{Owner: cluster.OwnerService}} },
}

func TestNoCommitAgainstALiveCheck(t *testing.T) {
	for name, finding := range liveFindings {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a").plan()
			w.fresh = finding
			if w.drain("a").expectCommand("a", bus.ActionReboot, false); w.grant("a").Step == v1.StepReboot {
				t.Error("the node was committed")
			}
		})
	}
}

func TestLostCommandIsCancelledNotRepeatedAgainstALiveCheck(t *testing.T) {
	for name, finding := range liveFindings {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a").plan().drain("a").plan().expectCommand("a", bus.ActionReboot, true)
			w.fresh = finding
			w.plan().expectCommand("a", bus.ActionReboot, false).expectCommand("a", bus.ActionCancel, true).expect("a=Rebooting/Cancelling").
				answer("a", bus.RebootRefused).expect("a=Restoring")
		})
	}
}

func TestResultOfAnEarlierEpochDoesNotCount(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	stale := w.task("a", bus.StepDrain).Ticket
	w.Results[stale], w.Epoch = bus.Result{Ticket: stale, Outcome: bus.OutcomeDone}, "e2"
	w.plan().expect("a=Draining")
}

func TestNodeThatNeverReturnsKeepsItsSlotAndHalts(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b", "c").plan().drain("a").answer("a", bus.RebootAccepted)
	w.silent["a"] = true
	w.after(10*time.Minute).complete("b").cordon("c").after(6*time.Minute).
		expect("a=Failed/DidNotReturn c=Restoring/Halted").restore("c").
		after(24*time.Hour).expect("a=Failed c=Waiting/Halted").expectCondition(v1.PolicyHalted, "True/NodeFailed", "Node a")

	w.silent["a"] = false
	w.boot("a").expect("a=Failed").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).
		expect("a=Restoring c=Draining").expectCondition(v1.PolicyHalted, "False/NoFailure")
}

func TestRetryStopsTheAgentBeforeItRestoresAHostThatIgnoredItsReboot(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").answer("a", bus.RebootAccepted).after(16 * time.Minute).expect("a=Failed/DidNotReboot")
	w.update("a").Spec.Retry = "1"
	w.plan().expect("a=Rebooting/Cancelling").expectCommand("a", bus.ActionAbandon, true).answer("a", bus.RebootRefused).expect("a=Restoring/Retried")
}

func TestRetryCountsOnceAndOnlyForAFailureThatCameBefore(t *testing.T) {
	w := newWorld(t, "", "a")
	w.update("a").Spec.Retry = "early"
	w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeFailed, v1.ReasonWrongVersion).after(time.Hour).expect("a=Failed/WrongVersion")
	w.update("a").Spec.Retry = "now"
	w.plan().expect("a=Restoring/Retried")
}

func TestWorkloadsThatDoNotRecoverHalt(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	w.addPod("web", "a")
	w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a").
		report("a", bus.StepSettle, bus.OutcomeWaiting, v1.ReasonWorkloadNotReady).expect("b=Waiting/WaitingForSlot").
		after(11 * time.Minute).expect("a=Failed/WorkloadNotReady b=Waiting/Halted")
}

func TestRepeatedLossesAfterTheCommitHalt(t *testing.T) {
	w := newWorld(t, "", "a", "b", "c").plan().drain("a")
	w.deleteNode("a")
	w.plan().expect("b=Draining").drain("b").deleteNode("b")
	w.plan().expect("c=Waiting/Halted").expectCondition(v1.PolicyHalted, "True/NodesLost", "a, b")
	w.setPolicy("main", "resume: go")
	w.plan().expect("c=Draining")
}

func TestGrantOutlivesANodeThatOnlyTheCacheLacks(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan()
	unseen := w.node("a")
	w.deleteNode("a")
	w.fresh = func(l *Live) { l.Node = unseen }
	if w.plan().expect("b=Waiting"); w.grant("a").ID == "" {
		t.Error("the grant was dropped")
	}
}

func TestLostLedgerIsRebuiltFromTheNodes(t *testing.T) {
	w := newWorld(t, "{resume: old, budget: {maxUnavailable: 1}}", "a", "b").plan().drain("a")
	w.Ledger = nil
	w.plan().expect("a=Rebooting/Cancelling b=Waiting/Halted").
		boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a").
		expect("a=UpToDate b=Waiting/Halted").expectCondition(v1.PolicyHalted, "True/LedgerLost")
	w.setPolicy("main", "resume: new")
	w.plan().expect("b=Draining")
}

func TestMarkThatOnlyAStaleCacheShowsIsNotAdopted(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	w.Ledger.Grants = nil
	w.fresh = func(l *Live) { l.Node.Annotations = nil }
	w.plan().expectCondition(v1.PolicyHalted, "False/NoFailure")
}

func TestDrainIsUndoneWhenOtherNodesUseUpTheBudget(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b", "c").plan().after(time.Minute)
	w.setReady(w.addNode("joining").Name, false)
	w.plan().expect("a=Draining b=Draining")
	w.setReady("c", false)
	w.plan().expect("a=Restoring/BudgetSpent b=Draining")
}

func TestAgentStopsAskingOnceTheNodeIsUncordoned(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").answer("a", bus.RebootAccepted).expectCommand("a", bus.ActionCancel, false)
	w.node("a").Spec.Unschedulable = false
	w.plan().expectCommand("a", bus.ActionCancel, true).expect("a=Rebooting")
}

func TestRetryReachesTheAgentOfANodeThatIsNotReady(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").answer("a", bus.RebootAccepted)
	w.setReady("a", false)
	w.after(16 * time.Minute).expect("a=Failed")
	w.update("a").Spec.Retry = "1"
	w.plan().expectCommand("a", bus.ActionAbandon, true)
}

func TestNodeThatNeverAcceptedItsRebootBacksOff(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan().drain("a").after(16 * time.Minute).expect("a=Failed")
	w.answer("a", bus.RebootRefused).restore("a").expect("a=Blocked/RebootRefused b=Draining")
}

func TestCauseOfAFailureOutlastsAReconnect(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeFailed, v1.ReasonWrongVersion)
	w.Epoch = "e2"
	w.after(time.Hour).expect("a=Failed/WrongVersion")
}

func TestOnlyProbesThatPassedAfterTheDrainAreRequired(t *testing.T) {
	w := newWorld(t, "", "a").plan()
	w.agent("a").Probes = []bus.Probe{{Name: "dns", Failure: "timeout"}, {Name: "tcp"}}
	w.drain("a").agent("a").Probes = []bus.Probe{{Name: "dns", Failure: "timeout"}, {Name: "tcp", Failure: "refused"}}
	w.boot("a").expectCommand("a", bus.ActionReport, true)
	if diff := cmp.Diff([]bus.Probe{{Name: "tcp", Failure: "refused"}}, w.task("a", bus.StepVerify).Verify.Probes); diff != "" {
		t.Error(diff)
	}
	w.agent("a").Probes[1].Failure = ""
	w.plan().expectCommand("a", bus.ActionReport, false)
}

func TestLongInstallIsNoFailureAndStaysUnderLiveChecks(t *testing.T) {
	w := newWorld(t, "", "a").plan().drain("a").answer("a", bus.RebootAccepted)
	w.agent("a").Reboot.Attempts = 0
	w.after(20*time.Minute).after(time.Minute).expect("a=Rebooting/Installing").expectCommand("a", bus.ActionReboot, true)
	w.addPod("intruder", "a")
	w.plan().expectCommand("a", bus.ActionReboot, false).expectCommand("a", bus.ActionCancel, true)
}

func TestUndoneDrainHaltsNothingEvenIfItsWorkloadsStayUnwell(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	w.addPod("db", "a")
	w.plan().cordon("a").after(16*time.Minute).restore("a").report("a", bus.StepSettle, bus.OutcomeWaiting, v1.ReasonWorkloadNotReady).
		after(11 * time.Minute).expect("a=Blocked/DrainTimeout b=Draining")
}
