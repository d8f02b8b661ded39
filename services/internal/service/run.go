package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/version"
)

// Options are the settings that all services share.
type Options struct {
	Name           string
	Kubeconfig     string
	APIServer      string
	Namespace      string
	MetricsAddress string
	// BusDir and TokenFile are empty for the bus service itself.
	BusDir    string
	TokenFile string
	Log       *slog.Logger
}

// Run prepares an Env and runs body in it until ctx ends.
func Run(ctx context.Context, opts Options, body Func) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	env := &Env{Name: opts.Name, Namespace: opts.Namespace, Log: opts.Log, Metrics: registry, BusChanged: NewSignal()}

	if err := env.connectKubernetes(opts); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", opts.MetricsAddress)
	if err != nil {
		return fmt.Errorf("cannot listen on --metrics-address: %w", err)
	}
	defer func() { _ = listener.Close() }()
	if opts.BusDir != "" {
		if err := env.connectBus(ctx, opts); err != nil {
			return err
		}
		defer env.Bus.Close()
	}
	env.reportSelf()

	env.Log.Info("serving metrics", "address", listener.Addr().String(), "version", version.Version())
	err = All(ctx,
		func(ctx context.Context) error { return env.serve(ctx, listener, registry) },
		func(ctx context.Context) error { return body(ctx, env) },
	)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// All runs loops together. When one fails it stops the others, and waits for them.
func All(ctx context.Context, loops ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range loops {
		group.Go(func() error { return loop(ctx) })
	}
	return group.Wait()
}

func (e *Env) connectBus(ctx context.Context, opts Options) (err error) {
	dropped := promauto.With(e.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "refit_bus_messages_dropped_total",
		Help: "Bus messages that were malformed or too large.",
	}, []string{"kind"})
	for _, kind := range []bus.Kind{bus.KindState, bus.KindTask, bus.KindResult, bus.KindView, bus.KindEvent} {
		dropped.WithLabelValues(string(kind))
	}
	e.Bus, err = bus.Connect(ctx, bus.Options{
		Dir: opts.BusDir, TokenFile: opts.TokenFile, Role: bus.Role(e.Name), Log: e.Log,
		OnChange: e.BusChanged.Raise,
		OnDrop:   func(kind bus.Kind) { dropped.WithLabelValues(string(kind)).Inc() },
	})
	return err
}

func (e *Env) serve(ctx context.Context, listener net.Listener, metrics prometheus.Gatherer) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	// Liveness ignores the bus and the API server: a restart would bring back neither.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if cause := e.unready(); cause != "" {
			http.Error(w, cause, http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	return nil
}

// unready is empty if the service can do its work.
func (e *Env) unready() string {
	switch {
	case !e.started.Load():
		return "waiting for the API server"
	case e.Bus != nil && !e.Bus.Session().Connected:
		return "not connected to the bus"
	default:
		return ""
	}
}
