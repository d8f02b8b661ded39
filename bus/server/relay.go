package server

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"github.com/refit-operator/refit/bus"
)

// Rates are in KiB, and each message is rounded up. A state can cost a write of
// the ledger, and an event a Kubernetes Event, so both are far below what the
// bus itself could carry.
const (
	stateBurst, statesPerSecond = 256, 2
	eventBurst, eventsPerSecond = 64, 0.1
	// An agent that sends more than floodKiB of one kind in floodWindow is disconnected.
	floodKiB    = 2048
	floodWindow = 10 * time.Second
)

// allowance is the rate limits of one subject.
type allowance struct {
	passed, read *rate.Limiter
}

// relay copies one kind of the agents' messages to the streams: subject and
// body, but no reply subject and no header. NoAck alone is not enough, because
// a stream whose queue is full still sends its refusal to the reply subject.
type relay struct {
	kind      bus.Kind
	perSecond rate.Limit
	burst     int

	services   *nats.Conn
	disconnect func(bus.Node)
	metrics    *metrics
	allowances *lru.Cache
}

func startRelay(agents, services *nats.Conn, disconnect func(bus.Node), metrics *metrics) error {
	for _, r := range []relay{
		{kind: bus.KindState, perSecond: statesPerSecond, burst: stateBurst},
		{kind: bus.KindEvent, perSecond: eventsPerSecond, burst: eventBurst},
	} {
		r.services, r.disconnect, r.metrics, r.allowances = services, disconnect, metrics, lru.New(trackedNodes)
		if _, err := agents.QueueSubscribe(r.kind.Wildcard(), replicasQueue, r.handle); err != nil {
			return fmt.Errorf("cannot relay %s messages: %w", r.kind, err)
		}
	}
	return agents.Flush()
}

func (r relay) handle(msg *nats.Msg) {
	left, now := r.allowanceOf(msg.Subject), time.Now()
	if !left.read.AllowN(now, 1+msg.Size()>>10) {
		// Dropping is not enough: all agents share the queue that leads here.
		if subject, err := bus.ParseSubject(msg.Subject); err == nil {
			r.disconnect(subject.Node)
		}
	}
	switch {
	case len(msg.Data) > r.kind.SizeLimit():
		// No receiver would take it, but it would use up the room of other nodes.
		r.metrics.rejected.WithLabelValues(rejectedSize).Inc()
	case !left.passed.AllowN(now, 1+len(msg.Data)>>10):
		r.metrics.rejected.WithLabelValues(rejectedRate).Inc()
	case r.kind == bus.KindEvent && namesAnotherSource(msg.Data):
		r.metrics.rejected.WithLabelValues(rejectedSource).Inc()
	default:
		// Agents repeat their state, so a message lost here does no harm.
		_ = r.services.Publish(msg.Subject, msg.Data)
	}
}

func (r relay) allowanceOf(subject string) allowance {
	if known, ok := r.allowances.Get(subject); ok {
		return known.(allowance)
	}
	fresh := allowance{passed: rate.NewLimiter(r.perSecond, r.burst), read: rate.NewLimiter(rate.Every(floodWindow/floodKiB), floodKiB)}
	r.allowances.Add(subject, fresh)
	return fresh
}

func namesAnotherSource(body []byte) bool {
	var event bus.Event
	return json.Unmarshal(body, &event) == nil && event.Source != "" && event.Source != string(bus.RoleAgent)
}
