package statuswriter

import (
	"strconv"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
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
