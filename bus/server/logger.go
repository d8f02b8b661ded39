package server

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"golang.org/x/time/rate"

	"github.com/refit-operator/refit/bus"
)

// logger takes the embedded server's log. Any client can cause warnings there, so they are rate-limited.
type logger struct {
	log     *slog.Logger
	metrics *metrics
	limit   *rate.Limiter
	// fail ends Run. The server's own logger would exit the process.
	fail func(error)
}

func newLogger(log *slog.Logger, metrics *metrics, fail func(error)) logger {
	return logger{log: log, metrics: metrics, limit: rate.NewLimiter(rate.Every(time.Minute), 20), fail: fail}
}

func (l logger) Tracef(string, ...any) {}

func (l logger) Debugf(string, ...any) {}

func (l logger) Noticef(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }

func (l logger) Warnf(format string, args ...any) { l.Errorf(format, args...) }

func (l logger) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	switch {
	case strings.Contains(text, natsserver.ErrAuthentication.Error()):
		return // The token check has logged the cause.
	case strings.Contains(text, natsserver.ErrMaxPayload.Error()):
		// The log is the only place where the server reports this.
		l.metrics.rejected.WithLabelValues(rejectedSize).Inc()
	}
	if l.limit.Allow() {
		l.log.Warn("The NATS server reports a problem", "detail", bus.CleanText(text, 1024))
	}
}

func (l logger) Fatalf(format string, args ...any) {
	l.fail(fmt.Errorf("cannot run the bus: %s", fmt.Sprintf(format, args...)))
}
