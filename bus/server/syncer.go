package server

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/bus/server/access"
)

const (
	syncInterval = time.Minute
	// Every fullSyncEvery-th sync also reads the Secret, the Service and the signing keys. The others read
	// only the ConfigMap.
	fullSyncEvery = 30
	apiTimeout    = 15 * time.Second
	maxStartRetry = 5 * time.Second
)

// syncer keeps the bus's Secret, ConfigMap and copy of the signing keys up to date with the API server.
type syncer struct {
	trust    *trust
	verifier *access.Verifier
	log      *slog.Logger
	fixed    []netip.AddrPort
	also     []netip.AddrPort
	port     uint16

	addresses []netip.AddrPort
	// logged is the last failure, which is not logged again while it lasts.
	logged string
}

func newSyncer(config Config) *syncer {
	verifier := access.NewVerifier(config.Kube, config.Namespace)
	return &syncer{
		trust:    &trust{kube: config.Kube, namespace: config.Namespace, unlistedKey: verifier.UnlistedKey},
		verifier: verifier,
		log:      config.Log,
	}
}

func (s *syncer) report(err error) {
	if err == nil {
		s.logged = ""
	} else if err.Error() != s.logged {
		s.logged = err.Error()
		s.log.Warn("A step of the bus's setup or sync failed, and will be tried again", "error", err)
	}
}

// retry repeats a step without which the bus cannot start. The API server may be down, or the bus's
// role may not have been applied yet.
func (s *syncer) retry(ctx context.Context, step func(context.Context) error) error {
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, maxStartRetry) {
		attempt, cancel := context.WithTimeout(ctx, apiTimeout)
		err := step(attempt)
		cancel()
		if err == nil || errors.Is(err, errUnusableSecret) || ctx.Err() != nil {
			return err
		}
		s.report(err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait.Jitter(delay, 0.5)):
		}
	}
}

func (s *syncer) refreshAddresses(ctx context.Context) error {
	addresses, err := s.findAddresses(ctx)
	if err == nil {
		s.addresses = addresses
	}
	return err
}

// sync runs once. If a step fails, the later ones use its earlier result.
func (s *syncer) sync(ctx context.Context, full bool, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	var err error
	if full {
		err = errors.Join(s.trust.syncSecret(ctx, now), s.refreshAddresses(ctx), s.verifier.Refresh(ctx))
	}
	return errors.Join(err, s.trust.renewLeaf(now), s.trust.syncConfigMap(ctx, s.addresses))
}

// fetchKeys does not retry: without the keys the bus still works, through TokenReviews.
func (s *syncer) fetchKeys(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	s.report(s.verifier.Refresh(ctx))
}

func (s *syncer) run(ctx context.Context, sync func(ctx context.Context, full bool, now time.Time) error) {
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	// The first sync is full, to find a Service that was created after the pod.
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := sync(ctx, n%fullSyncEvery == 0 || s.logged != "", time.Now()); ctx.Err() == nil {
			s.report(err)
		}
	}
}
