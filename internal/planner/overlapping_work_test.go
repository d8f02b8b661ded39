package planner

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// In these tests two kinds of work, or two faults, meet on one node.

func TestAnUpdateAndARequestDoNotDrainABlockedNodeByTurns(t *testing.T) {
	w := newWorld(t, "drain: {timeout: 1m}", "a").plan()
	timeOut := func() *world { return w.cordon("a").after(2 * time.Minute).restore("a") }
	w.borrow("bios", "a")
	timeOut().expectRequest("bios", "False/Cordoning")
	timeOut().expectRequest("bios", "False/DrainTimeout").expect("a=Blocked/DrainTimeout")

	w.Requests = nil
	w.plan().expect("a=Draining")
}

func TestAHookThatEndsWithItsNodeStaysListedBeforeTheClosingHooks(t *testing.T) {
	w := newWorld(t, `hooks: [{name: open, at: BeforeDrain, job: {namespace: ops, cronJob: open, onNode: true}},
		{name: close, at: AfterUncordon, job: {namespace: ops, cronJob: close}}]`, "a").plan().expectHooks("open")
	w.deleteNode("a")
	w.plan().expectHooks("close")
	if first := w.Ledger.HookSequences[0].Hooks[0]; first.Name != "open" || first.State != v1.HookFailed || first.Runs != 1 {
		t.Errorf("the integrator cannot find the Job that it must stop first: %+v", first)
	}
	if w.passHooks("close"); len(w.Ledger.HookSequences) > 0 {
		t.Errorf("the hooks have not ended: %+v", w.Ledger.HookSequences)
	}
}

func TestASilenceThatIsWantedAgainIsAskedForAnew(t *testing.T) {
	w := newWorld(t, "silences: [{url: 'http://alertmanager'}]", "a").plan().report("a", bus.StepSilence, bus.OutcomeWaiting, "Silenced")
	first := w.task("a", bus.StepSilence).Ticket
	w.cordon("a").report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonPodMustFinish).expectSilence("a", "").
		report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonEvicting).expectSilence("a", v1.SilenceOn)
	if w.task("a", bus.StepSilence).Ticket == first {
		t.Error("an integrator that remembers the first silences would make no others")
	}
}

func TestARestoredLedgerAndACacheThatLacksTheRequestDoNotEndALoan(t *testing.T) {
	w := lentWorld(t)
	requests := w.Requests
	w.Ledger.Grants[0].Step = v1.StepDrain
	w.Requests, w.fresh = nil, func(live *Live) { live.Request = requests[0].UID }
	w.plan().expectTask("a", bus.StepRestore, false)

	w.Requests = requests
	w.plan().expect("a=Maintenance/Borrowed").expectRequest("bios", "True/Drained")
}

func TestALostLedgerAndACacheThatLacksTheRequestDoNotEndALoan(t *testing.T) {
	w := lentWorld(t)
	request := w.Requests[0]
	w.Ledger, w.Requests, w.fresh = nil, nil, func(live *Live) {
		if live.RequestName == request.Name {
			live.Request = request.UID
		}
	}
	w.plan().after(time.Minute).expect("a=Maintenance/Borrowed")

	w.fresh = func(*Live) {}
	w.plan().expect("a=Verifying")
}
