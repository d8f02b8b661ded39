package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/refit-operator/refit/bus"
)

const (
	// roomToStart is ample for the files that describe the streams.
	roomToStart = mebibyte
	// spareDir is in memory, and writable in a pod whose root is not. JetStream
	// needs a directory even if no stream has files.
	spareDir        = "/dev/shm"
	storeCheckEvery = 5 * time.Second
)

// store is where the events are kept. They alone need a disk, so when that
// fails they move to memory until the bus restarts, and rollouts go on.
type store struct {
	dir    string
	log    *slog.Logger
	failed atomic.Bool
}

// openStore returns a function that removes any directory of its own making.
func openStore(dir string, log *slog.Logger) (s *store, remove func(), err error) {
	s, parent := &store{dir: dir, log: log}, ""
	if dir != "" {
		if err = tryWriting(dir); err == nil {
			return s, func() {}, nil
		}
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			return nil, nil, fmt.Errorf("cannot use the bus's store: %w", err)
		}
		s.fail(err.Error())
		parent = spareDir
	}
	if s.dir, err = os.MkdirTemp(parent, "refit-bus-"); err != nil {
		return nil, nil, fmt.Errorf("cannot create the bus's store: %w", err)
	}
	return s, func() { _ = os.RemoveAll(s.dir) }, nil
}

func tryWriting(dir string) error {
	trial := filepath.Join(dir, "trial")
	defer func() { _ = os.RemoveAll(trial) }()
	if err := os.MkdirAll(trial, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(trial, "room"), make([]byte, roomToStart), 0o600)
}

func (s *store) fail(cause string) {
	s.failed.Store(true)
	s.log.Warn("Cannot write to the store, so events are kept in memory until the bus restarts", "dir", s.dir, "error", cause)
}

// watch replaces the stream of events after a failed write. The server would
// take no more events, even once the disk had room again.
func (s *store) watch(ctx context.Context, server *natsserver.Server, js jetstream.JetStream) {
	events, cause := bus.KindEvent.Stream(), ""
	for !s.failed.Load() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(storeCheckEvery):
		}
		health := server.Healthz(&natsserver.HealthzOptions{Account: natsserver.DEFAULT_GLOBAL_ACCOUNT, Stream: events})
		if cause = cmp.Or(cause, health.Error); cause == "" || ctx.Err() != nil {
			continue
		}
		// If the stream is still there, creating it fails, and the next check tries again.
		deleted := js.DeleteStream(ctx, events)
		if err := createStreams(ctx, js, storage{noDisk: true}); err != nil {
			server.Warnf("Cannot move the events to memory: %v", errors.Join(deleted, err))
			continue
		}
		s.fail(cause)
	}
}

func (s *store) metric() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "refit_bus_store_failed", Help: "1 if events are kept in memory, because the store could not be written.",
	}, func() float64 {
		if s.failed.Load() {
			return 1
		}
		return 0
	})
}
