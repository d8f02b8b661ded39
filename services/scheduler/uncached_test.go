package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestEveryLiveCheckIsAnsweredHoweverSlowTheAPIServerIs(t *testing.T) {
	for _, scan := range []time.Duration{time.Millisecond, 500 * time.Millisecond, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			// Requests that run together share the server, so each takes as long as all of them.
			running := make(chan struct{}, concurrentLiveChecks)
			checker := &liveChecker{log: slog.New(slog.DiscardHandler), perPass: liveChecksPerPass}
			checker.read = func(ctx context.Context, _ string, _ func() (*v1.UpdatePolicy, error)) (planner.Live, error) {
				running <- struct{}{}
				defer func() { <-running }()
				<-time.After(time.Microsecond)
				select {
				case <-time.After(scan * time.Duration(len(running))):
					return planner.Live{}, nil
				case <-ctx.Done():
					return planner.Live{}, ctx.Err()
				}
			}
			var checks []planner.LiveCheck
			for i := range 100 {
				checks = append(checks, planner.LiveCheck{Node: bus.Node{UID: fmt.Sprint(i)}})
			}
			answered := map[string]bool{}
			for pass := 0; len(answered) < len(checks); pass++ {
				if pass > 3*len(checks) {
					t.Fatalf("with %s for a list, only %d checks were answered", scan, len(answered))
				}
				answers, _, _ := checker.answer(t.Context(), checks)
				for uid := range answers {
					answered[string(uid)] = true
				}
			}
		})
	}
}
