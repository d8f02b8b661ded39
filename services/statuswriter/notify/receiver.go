package notify

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

const (
	maxQueued = 500
	// A backlog goes out several lines to a message, since chat services take about one a second.
	maxLines = 10
)

// retryAfter spaces out the tries of one message.
var retryAfter = []time.Duration{time.Second, 3 * time.Second, 9 * time.Second, 27 * time.Second, 81 * time.Second}

// receiver has a queue and a goroutine of its own, so that it can delay no other.
type receiver struct {
	address
	send     func(url, text string) error
	log      *slog.Logger
	outcomes outcomes
	// wake is closed when nothing more will be added.
	wake chan struct{}

	mu    sync.Mutex
	queue []notice
}

// add never blocks.
func (r *receiver) add(n notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queue = append(r.queue, n); len(r.queue) > maxQueued {
		i := max(0, slices.IndexFunc(r.queue, func(n notice) bool { return n.step }))
		r.queue = slices.Delete(r.queue, i, i+1)
		r.outcomes.dropped.Inc()
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *receiver) take() (lines []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := 0
	for _, n := range r.queue[:min(len(r.queue), maxLines)] {
		if size += len(n.text); len(lines) > 0 && size > maxNoticeBytes {
			break
		}
		lines = append(lines, n.text)
	}
	r.queue = r.queue[len(lines):]
	return lines
}

// run sends until wake is closed. Once ctx has ended, each message gets one try.
func (r *receiver) run(ctx context.Context) {
	// A mistyped URL should show now, and not at the first halt. Some services log in here.
	if _, err := shoutrrr.CreateSenderWithOptions(types.SenderOptions{}, r.url); err != nil {
		r.log.Warn("cannot use the URL on "+r.name(), "error", r.describe(err))
	}
	for range r.wake {
		for lines := r.take(); len(lines) > 0; lines = r.take() {
			outcome := r.outcomes.failed
			if r.deliver(ctx, strings.Join(lines, "\n")) {
				outcome = r.outcomes.sent
			}
			outcome.Add(float64(len(lines)))
		}
	}
}

func (r *receiver) deliver(ctx context.Context, text string) bool {
	for try := 0; ; try++ {
		err := r.send(r.url, text)
		if err == nil {
			return true
		}
		r.log.Warn("cannot notify the receiver on "+r.name(), "error", r.describe(err))
		if try == len(retryAfter) {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(retryAfter[try]):
		}
	}
}
