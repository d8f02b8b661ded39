package scheduler

import (
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// statusRig is a statusPublisher whose statuses are stored at once, unless they are lost.
type statusRig struct {
	*statusPublisher
	now     time.Time
	lost    bool
	updates map[string]*v1.NodeUpdate
	stored  v1.UpdatePolicy
	// written has the reason of each write to a NodeUpdate.
	written      []v1.Reason
	policyWrites int
	announced    []bus.Event
}

func newStatusRig() *statusRig {
	r := &statusRig{now: time.Unix(1e9, 0), updates: map[string]*v1.NodeUpdate{}}
	r.statusPublisher = &statusPublisher{
		deleted: map[bus.Node]*deletedNode{},
		budgets: &otherStatuses[v1.UpdateBudgetStatus]{}, requests: &otherStatuses[v1.MaintenanceRequestStatus]{},
		announce:   func(_ bus.Topic, event bus.Event) { r.announced = append(r.announced, event) },
		nodeUpdate: func(name string) *v1.NodeUpdate { return r.updates[name] },
		policy:     func(string) *v1.UpdatePolicy { return &r.stored },
		sendNode: func(about bus.Topic, view bus.View[v1.NodeUpdateStatus]) error {
			if !r.lost {
				owner := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", UID: "u"}}}
				r.updates[about.Node.Name], r.written = &v1.NodeUpdate{ObjectMeta: owner, Status: view.Status}, append(r.written, view.Status.Reason)
			}
			return nil
		},
		sendPolicy: func(_ bus.Topic, view bus.View[v1.UpdatePolicyStatus]) error {
			r.stored.Status = view.Status
			r.policyWrites++
			return nil
		},
	}
	r.nodeRepeats.longest, r.policyRepeats.longest = longestStatusRepeat, longestStatusRepeat
	return r
}

// keep publishes a decision, and then again only when the publisher asks for it.
func (r *statusRig) keep(decision planner.Decision, lasts time.Duration) {
	end := r.now.Add(lasts)
	for !r.now.IsZero() && r.now.Before(end) {
		r.now = r.publish(decision, r.now)
	}
	r.now = end
}

func fleetIn(nodes int, phase v1.Phase, reason v1.Reason) (d planner.Decision) {
	for i := range nodes {
		d.Nodes = append(d.Nodes, planner.NodeView{Node: bus.Node{UID: "u", Name: strconv.Itoa(i)}, NodeFacts: v1.NodeFacts{Phase: phase, Reason: reason}})
	}
	return d
}

func TestOnlyStatesThatLastOrMatterAreWritten(t *testing.T) {
	const moment = 300 * time.Millisecond
	r := newStatusRig()
	var want []v1.Reason
	for _, state := range []struct {
		phase   v1.Phase
		reason  v1.Reason
		lasts   time.Duration
		written bool
	}{
		{v1.PhaseUnknown, v1.ReasonChecking, moment, false},
		{v1.PhaseUpToDate, v1.ReasonUpToDate, moment, true},
		{v1.PhaseStaging, v1.ReasonDownloading, moment, true},
		{v1.PhaseWaiting, v1.ReasonPaused, moment, true},
		{v1.PhaseDraining, v1.ReasonCordoning, moment, false},
		{v1.PhaseDraining, v1.ReasonDisruptionBudget, 4 * moment, true},
		{v1.PhaseDraining, v1.ReasonDrained, moment, false},
		{v1.PhaseRebooting, v1.ReasonRebootRequested, time.Minute, true},
		{v1.PhaseVerifying, v1.ReasonAwaitingAgent, moment, false},
		{v1.PhaseFailed, v1.ReasonWrongVersion, moment, true},
		{v1.PhaseUnknown, v1.ReasonCheckFailed, moment, true},
		// A node that keeps changing still shows.
		{v1.PhaseDraining, v1.ReasonCordoning, 3 * moment, false},
		{v1.PhaseDraining, v1.ReasonEvicting, 3 * moment, false},
		{v1.PhaseDraining, v1.ReasonDrained, 3 * moment, true},
	} {
		r.keep(fleetIn(1, state.phase, state.reason), state.lasts)
		if state.written {
			want = append(want, state.reason)
		}
	}
	if !slices.Equal(r.written, want) {
		t.Errorf("wrote %v, want %v", r.written, want)
	}
}

func TestALongQueueIsRewrittenOnlyForAReasonThatLasts(t *testing.T) {
	const nodes = 5000
	r, turn, gate := newStatusRig(), fleetIn(nodes, v1.PhaseWaiting, v1.ReasonWaitingForSlot), fleetIn(nodes, v1.PhaseWaiting, v1.ReasonGateClosed)
	for range 5 {
		r.keep(turn, 30*time.Second)
		r.keep(gate, 30*time.Second)
	}
	if len(r.written) != nodes {
		t.Errorf("%d writes while the reason went to and fro, want %d", len(r.written), nodes)
	}
	if r.keep(gate, 30*time.Second); len(r.written) != 2*nodes {
		t.Errorf("%d writes once it had lasted a minute, want %d", len(r.written), 2*nodes)
	}
}

func TestAFinishedAttemptIsSentAtOnceAndUntilItIsStored(t *testing.T) {
	for _, lost := range []bool{false, true} {
		r, ended := newStatusRig(), fleetIn(1, v1.PhaseUnknown, v1.ReasonChecking)
		ended.Nodes[0].Finished, r.lost = &v1.Attempt{Grant: "g"}, lost
		if r.publish(ended, r.now); lost {
			r.lost = false
			r.forgetSent()
			r.keep(fleetIn(1, v1.PhaseWaiting, v1.ReasonWaitingForSlot), 2*time.Second)
		}
		if stored := r.updates["0"]; stored == nil || len(stored.Status.History) != 1 {
			t.Errorf("with the first status lost (%t), the NodeUpdate is %+v", lost, stored)
		}
	}
}

func TestAPolicysProgressIsPacedAndItsHaltIsNot(t *testing.T) {
	r := newStatusRig()
	status := func(done int, halted metav1.ConditionStatus) planner.Decision {
		return planner.Decision{Policies: []planner.PolicyView{{Name: "all", Status: v1.UpdatePolicyStatus{
			PolicyFacts: v1.PolicyFacts{Progress: strconv.Itoa(done)}, Conditions: []metav1.Condition{{Type: v1.PolicyHalted, Status: halted}},
		}}}}
	}
	for done := range 100 {
		r.keep(status(done, metav1.ConditionFalse), 100*time.Millisecond)
	}
	if r.keep(status(100, metav1.ConditionFalse), time.Second); r.policyWrites != 6 || r.stored.Status.Progress != "100" {
		t.Errorf("%d writes in 11 s, the last of %s; want 6, and 100", r.policyWrites, r.stored.Status.Progress)
	}
	if r.publish(status(100, metav1.ConditionTrue), r.now); r.policyWrites != 7 {
		t.Error("the halt was held back")
	}
}

func TestARebootBySomeoneElseIsRecordedOnce(t *testing.T) {
	r := newStatusRig()
	show := func(phase v1.Phase, boot string) {
		d := fleetIn(1, phase, v1.ReasonUpToDate)
		d.Nodes[0].BootID = boot
		r.keep(d, time.Minute)
	}
	show(v1.PhaseWaiting, "first")
	show(v1.PhaseRebooting, "first")
	show(v1.PhaseVerifying, "second")
	if show(v1.PhaseUpToDate, "second"); len(r.announced) > 0 {
		t.Fatalf("Refit's own reboot is told as %v", r.announced)
	}
	show(v1.PhaseUpToDate, "third")
	if history := r.updates["0"].Status.History; len(history) != 1 || history[0].Reason != v1.ReasonUnplannedReboot {
		t.Errorf("the history is %v", history)
	}
	if show(v1.PhaseUpToDate, "third"); len(r.announced) != 1 {
		t.Errorf("the events are %v", r.announced)
	}
}
