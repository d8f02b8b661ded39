package planner

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *world) borrow(name, node string) *v1.MaintenanceRequest {
	request := &v1.MaintenanceRequest{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(w.NewID()), CreationTimestamp: metav1.NewTime(w.Now)},
		Spec:       v1.MaintenanceRequestSpec{NodeName: node, Requester: "firmware"},
	}
	w.Requests = append(w.Requests, request)
	return request
}

// expectRequest checks the condition Ready, such as True/Drained, and stores the status.
func (w *world) expectRequest(name, want string, mentions ...string) *world {
	w.t.Helper()
	status := find(w.last.Requests, func(r Reported[v1.MaintenanceRequestStatus]) bool { return r.Name == name }).Status
	ready := find(status.Conditions, func(c metav1.Condition) bool { return c.Type == v1.RequestReady })
	if got := string(ready.Status) + "/" + ready.Reason; got != want || !strings.Contains(ready.Message, strings.Join(mentions, "")) {
		w.t.Fatalf("request %s is %s (%s), want %s %q", name, got, ready.Message, want, mentions)
	}
	find(w.Requests, func(r *v1.MaintenanceRequest) bool { return r.Name == name }).Status = status
	return w
}

// bare has no policy and no agent.
func bare(t *testing.T, nodes ...string) *world {
	w := newWorld(t, "", nodes...)
	w.Policies, w.Agents = nil, nil
	return w
}

func lentWorld(t *testing.T) *world {
	w := bare(t, "a", "b")
	w.borrow("bios", "a")
	return w.plan().expectRequest("bios", "False/Cordoning").drain("a").expectRequest("bios", "True/Drained")
}

func TestANodeIsLentAndGivenBack(t *testing.T) {
	w := lentWorld(t).expect("a=Maintenance/Borrowed")
	w.setReady("a", false)
	w.node("a").Status.NodeInfo.BootID = "flashed"
	w.after(3*time.Hour).expectRequest("bios", "True/Drained").after(2 * time.Hour).expect("a=Maintenance/MaintenanceOverdue")
	w.Requests[0].Spec.ExpectedDuration = "6h"
	w.plan().expect("a=Maintenance/Borrowed")

	w.Requests = nil
	if task := w.plan().expect("a=Verifying").task("a", bus.StepVerify).Verify; !task.Borrowed {
		t.Errorf("the verifier is asked %+v", task)
	}
	w.report("a", bus.StepVerify, bus.OutcomeWaiting, v1.ReasonNodeNotReady).after(11*time.Minute).expect("a=Failed/NodeNotReady").
		report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a").expect("a=Unmanaged")
	if last := w.update("a").Status.History[0]; last.Request != "bios" || last.Reason != v1.ReasonReturned || !last.Rebooted {
		t.Errorf("the attempt is %+v", last)
	}
}

func TestOnlyTheDeletionOfItsRequestEndsALoan(t *testing.T) {
	for name, when := range map[string]func(*world){
		"APausedPolicy":   func(w *world) { w.setPolicy("main", "paused: true") },
		"ARetry":          func(w *world) { w.update("a").Spec.Retry = "1" },
		"ASpentBudget":    func(w *world) { w.setUpdateBudget("all", "").setReady("b", false) },
		"ALostLedger":     func(w *world) { w.Ledger = nil; w.setUpdateBudget("all", "").setReady("b", false) },
		"ARestoredLedger": func(w *world) { w.Ledger.Grants[0].Step = v1.StepDrain; w.setPolicy("main", "paused: true") },
		"ACacheThatLacksTheRequest": func(w *world) {
			requests := w.Requests
			w.Requests, w.fresh = nil, func(live *Live) { live.Request = requests[0].UID }
			w.plan().Requests = requests
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := lentWorld(t)
			when(w)
			w.plan().after(time.Hour).expect("a=Maintenance/Borrowed").expectRequest("bios", "True/Drained")
		})
	}
}

func TestARequestIsNotReadyWhileItsNodeMayHavePods(t *testing.T) {
	w := lentWorld(t)
	w.node("a").Spec.Unschedulable = false
	w.plan().cordon("a").plan().expectRequest("bios", "False/UncordonedByOthers")

	w = bare(t, "a")
	w.borrow("bios", "a")
	late := w.addPod("web", "elsewhere")
	w.fresh = func(live *Live) { live.Pods = append(live.Pods, late) }
	w.plan().drain("a").expectRequest("bios", "False/Drained")

	w = bare(t, "a")
	w.borrow("bios", "a")
	w.plan().cordon("a").Ledger = nil
	w.plan().expectRequest("bios", "False/Cordoning").expectTask("a", bus.StepDrain, true)
}

func TestWhyARequestWaits(t *testing.T) {
	const night = "schedule: {windows: [{start: '02:00', end: '03:00'}]}"
	for name, tc := range map[string]struct {
		spec   string
		before func(*world, *v1.MaintenanceRequest)
		want   v1.Reason
	}{
		"NothingInTheWay": {"", nil, v1.ReasonCordoning},
		"NoSuchNode":      {"", func(_ *world, r *v1.MaintenanceRequest) { r.Spec.NodeName = "z" }, v1.ReasonNodeNotFound},
		"Paused":          {"paused: true", nil, v1.ReasonPaused},
		"Window":          {night, nil, v1.ReasonWindowClosed},
		"WindowIgnored":   {night, func(_ *world, r *v1.MaintenanceRequest) { r.Spec.IgnoreSchedule = true }, v1.ReasonCordoning},
		"Gate":            {"gates: [{name: g, prometheusAlerts: {url: 'http://p'}}]", nil, v1.ReasonGateClosed},
		"Hook":            {hookSpec("open@BeforeDrain", "rollout@BeforeRollout"), nil, v1.ReasonHookRunning},
		"Budget":          {"", func(w *world, _ *v1.MaintenanceRequest) { w.setReady("a", false) }, v1.ReasonBudgetSpent},
		"Cordoned":        {"", func(w *world, _ *v1.MaintenanceRequest) { w.node("b").Spec.Unschedulable = true }, v1.ReasonCordoned},
		"Ignored":         {"", func(w *world, _ *v1.MaintenanceRequest) { w.node("b").Labels[v1.IgnoreLabel] = "true" }, v1.ReasonIgnored},
		"AnEarlierOne":    {"", func(w *world, _ *v1.MaintenanceRequest) { w.borrow("a-first", "b") }, v1.ReasonNodeBusy},
		"AHaltIsNoReason": {"", func(w *world, _ *v1.MaintenanceRequest) {
			w.Ledger.Policies = []v1.PolicyRecord{{Name: "main", Halt: &v1.Cause{Reason: v1.ReasonNodesLost}}}
		}, v1.ReasonCordoning},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, "a", "b")
			if r := w.borrow("bios", "b"); tc.before != nil {
				tc.before(w, r)
			}
			w.plan().expectRequest("bios", "False/"+string(tc.want))
		})
	}
}

func TestARequestIsToldThatItsWorkMayOutlastTheWindow(t *testing.T) {
	w := newWorld(t, "schedule: {windows: [{start: '11:00', end: '13:00'}]}", "a")
	w.borrow("bios", "a")
	w.plan().drain("a").expectRequest("bios", "True/Drained", "closes at 2026-03-02T13:00:00Z, and Refit cannot keep the work inside it").
		after(2*time.Hour).expectRequest("bios", "True/Drained", "has closed")
}

func TestARequestThatCannotBeDrainedBacksOff(t *testing.T) {
	w := bare(t, "a", "b")
	w.borrow("bios", "a")
	w.borrow("disk", "b")
	w.plan().expectRequest("disk", "False/WaitingForSlot").cordon("a").after(16*time.Minute).restore("a").
		expectRequest("bios", "False/DrainTimeout").expectRequest("disk", "False/Cordoning")
	w.Requests = nil
	w.plan().expect("b=Restoring/RequestWithdrawn").restore("b").borrow("bios", "a")
	w.plan().expectRequest("bios", "False/Cordoning")
}

func TestABorrowedNodeThatIsReplacedHaltsNothing(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b")
	w.borrow("one", "a")
	w.borrow("two", "b")
	w.plan().drain("a").drain("b").deleteNode("a")
	w.deleteNode("b")
	w.plan().plan().expectRequest("one", "False/NodeNotFound").expectCondition(v1.PolicyHalted, "False/NoFailure")
}

func TestARequestDoesNotPassToANewNodeOfTheSameName(t *testing.T) {
	w := lentWorld(t)
	w.deleteNode("a")
	w.Agents = map[types.UID][]Agent{}
	w.plan().after(24 * time.Hour).addNode("a")
	w.plan().expectRequest("bios", "False/NodeNotFound", "newer than this request")
	if conditions := w.last.Requests[0].Status.Conditions; !meta.IsStatusConditionTrue(conditions, v1.RequestOverdue) {
		t.Errorf("the conditions are %+v", conditions)
	}
}
