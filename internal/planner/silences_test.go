package planner

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const silenced = "silences: [{url: 'http://am:9093'}]\n"

func (w *world) expectSilence(name string, want v1.SilenceState) *world {
	w.t.Helper()
	if got := w.grant(name).Silence; got != want {
		w.t.Fatalf("the silence of %s is %q, want %q", name, got, want)
	}
	return w.expectTask(name, bus.StepSilence, want == v1.SilenceOn)
}

func TestASilenceComesBeforeTheCordonButHoldsNothingUp(t *testing.T) {
	w := newWorld(t, silenced, "a").plan().expect("a=Draining/Silencing").expectTask("a", bus.StepDrain, false)
	w.report("a", bus.StepSilence, bus.OutcomeWaiting, "SilenceFailed").expectTask("a", bus.StepDrain, true)
	newWorld(t, silenced, "a").plan().after(12*time.Second).expectTask("a", bus.StepDrain, true)
}

func TestASilenceLastsOnlyWhileTheNodeIsOutAndAllIsWell(t *testing.T) {
	start := func(t *testing.T, spec string, nodes ...string) *world {
		return newWorld(t, silenced+spec, nodes...).plan().after(12 * time.Second)
	}
	t.Run("NotDuringTheGap", func(t *testing.T) {
		start(t, "budget: {gap: 1h}", "a").drain("a").expectSilence("a", v1.SilenceOn).verified("a").expectSilence("a", v1.SilenceOn).restore("a").expectSilence("a", "")
	})
	t.Run("NotWhilePodsFinish", func(t *testing.T) {
		start(t, "", "a").cordon("a").report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonPodMustFinish).expectSilence("a", "").
			report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonEvicting).expectSilence("a", v1.SilenceOn)
	})
	t.Run("AFailureEndsThoseOfAllThePolicysNodes", func(t *testing.T) {
		w := start(t, "budget: {maxUnavailable: 2}", "a", "b").drain("a").drain("b").answer("b", bus.RebootAccepted).boot("a")
		w.report("a", bus.StepVerify, bus.OutcomeFailed, v1.ReasonWrongVersion).expectSilence("a", v1.SilenceEnded).expectSilence("b", v1.SilenceEnded)
	})
	t.Run("AnOverdueBorrowerEndsIt", func(t *testing.T) {
		w := newWorld(t, silenced, "a")
		w.borrow("bios", "a")
		w.plan().after(12*time.Second).drain("a").after(3*time.Hour).expectSilence("a", v1.SilenceOn).after(61*time.Minute).expectSilence("a", v1.SilenceEnded)
	})
}
