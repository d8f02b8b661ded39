package statuswriter

import (
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestAFleetsNormalEventsAreLimitedAndCrowdOutNoOthers(t *testing.T) {
	limiter, now, written := newEventLimiter(), time.Now(), 0
	for i := range 5000 {
		now = now.Add(120 * time.Millisecond)
		node := bus.Topic{Node: bus.Node{Name: strconv.Itoa(i)}}
		for range 10 {
			if limiter.allow(node, bus.Event{}, now) {
				written++
			}
		}
		if !limiter.allow(node, bus.Event{Warning: true}, now) || i%100 == 0 && !limiter.allow(bus.Topic{Policy: "all"}, bus.Event{}, now) {
			t.Fatalf("a warning or a policy's event was dropped at node %d", i)
		}
	}
	if written < 3400 || written > 3500 {
		t.Errorf("%d Normal events in 10 minutes, want about 3,500", written)
	}
}

func TestOneNodesEventsAreLimited(t *testing.T) {
	limiter, now, written := newEventLimiter(), time.Now(), 0
	for range 1000 {
		if limiter.allow(bus.Topic{Node: bus.Node{Name: "n1"}}, bus.Event{Warning: true}, now) {
			written++
		}
	}
	if written != 300 {
		t.Errorf("%d of a node's events at once, want 300", written)
	}
}

func TestOnlyTheDrainerWritesIntoAnApplicationsNamespace(t *testing.T) {
	for source, want := range map[bus.Role]string{bus.RoleDrainer: "shop", bus.RoleAgent: "default"} {
		event := bus.Event{Source: string(source), Object: bus.Object{Kind: "Pod", Namespace: "shop", Name: "web-1"}}
		if got := newEvent(corev1.ObjectReference{Kind: "NodeUpdate", Name: "n1"}, event).Namespace; got != want {
			t.Errorf("an event of the %s goes to namespace %s, want %s", source, got, want)
		}
	}
}

func TestARequestIsNeverToldTheStatusOfAnEarlierOne(t *testing.T) {
	request, stored := &metav1.ObjectMeta{UID: "second"}, v1.ReportedConditions{Stamp: v1.Stamp{Sequence: 2}}
	for _, tc := range []struct {
		uid      types.UID
		sequence int64
		want     bool
	}{{"second", 3, true}, {"first", 3, false}, {"second", 1, false}} {
		if got := mergeReported(request, stored, &v1.ReportedConditions{ObservedUID: tc.uid}, time.Now(), v1.Stamp{Sequence: tc.sequence}); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}
