// Package service is the runtime that Refit's services share: clients, logs, metrics, health and
// shutdown. It connects to the API server and the bus, serves HTTP, and publishes a service's events.
package service

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/pkg/generated/clientset/versioned"
)

// RequestTimeout bounds the API requests of one reconcile.
const RequestTimeout = 20 * time.Second

// Env is what a running service is given.
type Env struct {
	// Name is the service's name, and its role on the bus.
	Name      string
	Namespace string
	Log       *slog.Logger
	Metrics   prometheus.Registerer
	Kube      kubernetes.Interface
	Refit     versioned.Interface
	// Leases is a client with its own rate limit, so that a busy leader can still renew its Lease.
	Leases kubernetes.Interface
	// Bus is nil in the bus service itself.
	Bus *bus.Client
	// BusChanged is raised when the bus connects or disconnects.
	BusChanged Signal

	started   atomic.Bool
	unhealthy func() bool
}

// Func is the body of a service. It returns when ctx ends.
type Func func(ctx context.Context, env *Env) error

// MarkStarted lets /readyz pass.
func (e *Env) MarkStarted() { e.started.Store(true) }

// UnhealthyWhile sets refit_service_healthy to 0 while check is true. Call it before MarkStarted.
func (e *Env) UnhealthyWhile(check func() bool) { e.unhealthy = check }

// Announce logs an event and publishes it. The log line remains if the bus loses its history.
func (e *Env) Announce(about bus.Topic, event bus.Event) {
	event.Time, event.Source = time.Now().UTC(), e.Name
	subject := slog.String("node", about.Node.Name)
	if about.Policy != "" {
		subject = slog.String("policy", about.Policy)
	}
	e.Log.Info(event.Message, subject, "reason", event.Reason, "grant", event.Grant)
	if err := e.Bus.PublishEvent(about, event); err != nil {
		e.Log.Debug("cannot publish an event", "error", err)
	}
}

// Signal wakes one goroutine. Raising it twice wakes it once.
type Signal chan struct{}

// NewSignal returns a Signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
