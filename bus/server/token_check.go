package server

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/refit-operator/refit/bus/server/access"
)

// tokenCheck verifies a client's token, and counts and logs refusals.
type tokenCheck struct {
	verifier *access.Verifier
	metrics  *metrics
	log      *slog.Logger
	logEach  map[access.Cause]*rate.Sometimes
}

func newTokenCheck(verifier *access.Verifier, metrics *metrics, log *slog.Logger) *tokenCheck {
	a := &tokenCheck{verifier: verifier, metrics: metrics, log: log, logEach: map[access.Cause]*rate.Sometimes{}}
	for _, cause := range access.Causes {
		a.logEach[cause] = &rate.Sometimes{Interval: 10 * time.Minute}
	}
	return a
}

func (a *tokenCheck) check(ctx context.Context, token, address string) (access.Identity, *access.Refusal) {
	identity, refusal := a.verifier.Verify(ctx, token)
	if refusal != nil {
		a.metrics.refusals.WithLabelValues(string(refusal.Cause)).Inc()
		a.logEach[refusal.Cause].Do(func() {
			a.log.Warn("Refused a client", "cause", refusal.Cause, "detail", refusal.Detail, "address", address)
		})
	}
	return identity, refusal
}
