package planner

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
)

func TestRestoreIsAskedForAgainIfItsResultLeftTheMark(t *testing.T) {
	w := newWorld(t, "", "a").plan().cordon("a")
	w.setPolicy("main", "paused: true")
	first := w.plan().task("a", bus.StepRestore).Ticket
	w.report("a", bus.StepRestore, bus.OutcomeDone, "").after(time.Minute).expect("a=Restoring")
	if again := w.task("a", bus.StepRestore).Ticket; again.Grant != first.Grant || again.Nonce == first.Nonce {
		t.Errorf("the open task is %+v, want a new one after %+v", again, first)
	}
}

func TestStateOfAnotherBootThanTheNodesDoesNotCount(t *testing.T) {
	w := newWorld(t, "", "a")
	w.agent("a").BootID = "earlier"
	w.plan().expect("a=Unknown/AgentAbsent")
}

func TestOverridesForAnEarlierNodeOfTheNameDoNotCount(t *testing.T) {
	w := newWorld(t, "", "a")
	w.update("a").Spec.Hold = true
	w.update("a").OwnerReferences = []metav1.OwnerReference{{Kind: "Node", UID: "earlier"}}
	w.plan().expect("a=Draining")
}

func TestAcceptanceIsAbandonedOnlyOnceALiveCheckShowsItsGrantGone(t *testing.T) {
	marked := newWorld(t, "", "a").plan().cordon("a")
	w := newWorld(t, "paused: true", "a")
	w.agent("a").Reboot = bus.Reboot{Grant: marked.grant("a").ID, Answer: bus.RebootAccepted, Attempts: 1}
	w.plan().expectCommand("a", bus.ActionAbandon, true)
	w.fresh = func(l *Live) { l.Node = marked.node("a") }
	w.plan().expectCommand("a", bus.ActionAbandon, false)
}
