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
	upkeepInterval = time.Minute
	// fullUpkeepEvery is how many passes lie between those that also read the
	// Secret, the Service and the signing keys. The others read only the ConfigMap.
	fullUpkeepEvery = 30
	apiTimeout      = 15 * time.Second
	maxStartRetry   = 5 * time.Second
)

// keeper does all of the bus's routine talking to Kubernetes.
type keeper struct {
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

func newKeeper(config Config) *keeper {
	verifier := access.NewVerifier(config.Kube, config.Namespace)
	return &keeper{
		trust:    &trust{kube: config.Kube, namespace: config.Namespace, unlistedKey: verifier.UnlistedKey},
		verifier: verifier,
		log:      config.Log,
	}
}

func (k *keeper) report(err error) {
	if err == nil {
		k.logged = ""
	} else if err.Error() != k.logged {
		k.logged = err.Error()
		k.log.Warn("The bus will try again", "error", err)
	}
}

// insist repeats a step without which the bus cannot start. The API server may
// be away, or the bus's role may not have been applied yet.
func (k *keeper) insist(ctx context.Context, step func(context.Context) error) error {
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, maxStartRetry) {
		attempt, cancel := context.WithTimeout(ctx, apiTimeout)
		err := step(attempt)
		cancel()
		if err == nil || errors.Is(err, errUnusableSecret) || ctx.Err() != nil {
			return err
		}
		k.report(err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait.Jitter(delay, 0.5)):
		}
	}
}

func (k *keeper) refreshAddresses(ctx context.Context) error {
	addresses, err := k.findAddresses(ctx)
	if err == nil {
		k.addresses = addresses
	}
	return err
}

// pass carries on after a failed step, with what it knew before.
func (k *keeper) pass(ctx context.Context, full bool, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	var err error
	if full {
		err = errors.Join(k.trust.syncSecret(ctx, now), k.refreshAddresses(ctx), k.verifier.Refresh(ctx))
	}
	return errors.Join(err, k.trust.renewLeaf(now), k.trust.syncConfigMap(ctx, k.addresses))
}

// fetchKeys does not insist: without the keys the bus still works, by token reviews.
func (k *keeper) fetchKeys(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	k.report(k.verifier.Refresh(ctx))
}

func (k *keeper) run(ctx context.Context, pass func(ctx context.Context, full bool, now time.Time) error) {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	// The first pass is full, to find a Service that was created after the pod.
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := pass(ctx, n%fullUpkeepEvery == 0 || k.logged != "", time.Now()); ctx.Err() == nil {
			k.report(err)
		}
	}
}
