package server

import (
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
)

const (
	// Each subject of an agent may carry allowanceKiB in each allowanceWindow.
	// A message counts as at least 1 KiB.
	allowanceKiB    = 2048
	allowanceWindow = 10 * time.Second
)

// allowance limits what each subject carries. It is not safe for concurrent use.
type allowance struct {
	since time.Time
	spent map[string]int
}

func (a *allowance) take(subject string, size int, now time.Time) bool {
	if now.Sub(a.since) >= allowanceWindow {
		a.since, a.spent = now, map[string]int{}
	}
	a.spent[subject] += 1 + size>>10
	return a.spent[subject] <= allowanceKiB
}

// startRelay copies what agents publish to the streams: subject and body, but
// no reply subject and no header. NoAck alone is not enough, because a stream
// whose queue is full still sends its refusal to the reply subject.
func startRelay(agents, services *nats.Conn, metrics *metrics) error {
	for _, kind := range []bus.Kind{bus.KindState, bus.KindEvent} {
		var limit allowance
		if _, err := agents.Subscribe(kind.Wildcard(), func(msg *nats.Msg) {
			if !limit.take(msg.Subject, len(msg.Data), time.Now()) {
				metrics.rejected.WithLabelValues(rejectedRate).Inc()
				return
			}
			// Agents repeat their state, so a message lost here does no harm.
			_ = services.Publish(msg.Subject, msg.Data)
		}); err != nil {
			return fmt.Errorf("cannot relay %s messages: %w", kind, err)
		}
	}
	return agents.Flush()
}
