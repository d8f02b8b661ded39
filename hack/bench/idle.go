package main

import (
	"context"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

// idleSpan is longer than the longest interval at which any service rereads its caches.
const idleSpan = 6 * time.Minute

// idle measures a small fleet at rest. The scenario fleet ends with the same for a large one.
func idle(ctx context.Context, b *bench) error {
	return b.inLab(ctx, lab.Options{Nodes: lab.Nodes(5, lab.NodeSpec{})}, func(l *lab.Lab) error {
		if _, err := b.roll(l, "5"); err != nil {
			return err
		}
		if err := l.Wait("the last marks to go", func() bool { return !l.Observer.Tidying() }); err != nil {
			return err
		}
		used, err := usageOf(l)
		if err != nil {
			return err
		}
		b.record(used.peaks()...)
		return b.measureIdle(l)
	})
}

func (b *bench) measureIdle(l *lab.Lab) error {
	b.say("idling for %s", idleSpan)
	before, err := usageOf(l)
	if err != nil {
		return err
	}
	select {
	case <-l.Context().Done():
		return context.Cause(l.Context())
	case <-time.After(idleSpan):
	}
	after, err := usageOf(l)
	if err != nil {
		return err
	}
	counts, err := countRequests(l, before.at, after.at)
	minutes := idleSpan.Minutes()
	b.record(figure{measure: "API requests a minute, idle", got: float64(counts.total()) / minutes})
	b.record(counts.kinds(minutes)...)
	b.record(
		figure{measure: "Watch renewals a minute, idle", got: float64(counts.watches) / minutes},
		figure{measure: "Lease requests a minute, idle", got: float64(counts.leases) / minutes})
	b.record(after.cpuSince(before, "idle")...)
	return err
}
