package scheduler

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestADeletedNodesLastStatusIsSent(t *testing.T) {
	var sent []string
	r := newStatusRig()
	store := r.sendNode
	r.sendNode = func(about bus.Topic, view bus.View[v1.NodeUpdateStatus]) error {
		if view.Deleted.IsZero() {
			return store(about, view)
		}
		line := fmt.Sprintf("%s %s", about.Node.Name, view.Status.Phase)
		for _, attempt := range view.Status.History {
			line += " " + string(attempt.Reason)
		}
		if sent = append(sent, line); view.Term != 0 || view.Sequence != 0 {
			t.Error("an older status writer would take it for a status, and delete the NodeUpdate of the next Node of that name")
		}
		return nil
	}
	decide := func(d planner.Decision, grants ...v1.Grant) {
		r.keep(d, time.Minute)
		r.publishDeleted(grants, r.now)
	}
	draining, grant := fleetIn(1, v1.PhaseDraining, v1.ReasonEvicting), v1.Grant{ID: "open", Node: "0", NodeUID: "u", Step: v1.StepDrain}
	decide(draining, grant)
	r.updates["0"].Status.History = []v1.Attempt{{Grant: "old", Cause: v1.Cause{Reason: v1.ReasonUpdated}}}
	decide(draining, grant)
	// The garbage collector is faster than the cache of Nodes.
	r.lost = true
	delete(r.updates, "0")
	decide(draining, grant)

	for _, step := range []struct {
		what   string
		happen func()
		want   []string
	}{
		{"the Node goes", func() { decide(planner.Decision{}, grant) }, []string{"0 Draining NodeDeleted Updated"}},
		{"its grant is still there", func() { decide(planner.Decision{}, grant) }, nil},
		{"the bus restarts", func() { r.forgetSent(); decide(planner.Decision{}) }, []string{"0 Draining NodeDeleted Updated"}},
		{"it restarts much later", func() {
			r.now = r.now.Add(keepDeletedFor)
			decide(planner.Decision{})
			r.forgetSent()
			decide(planner.Decision{})
		}, nil},
		{"a new leader finds a grant without its Node", func() { decide(planner.Decision{}, grant) }, []string{"0  NodeDeleted"}},
	} {
		sent = nil
		step.happen()
		if diff := cmp.Diff(step.want, sent); diff != "" {
			t.Errorf("when %s (-want +got):\n%s", step.what, diff)
		}
	}
}
