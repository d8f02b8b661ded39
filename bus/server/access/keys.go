package access

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	requestTimeout  = 2 * time.Second
	refetchInterval = 10 * time.Second
)

type keySet struct {
	issuer string
	keys   jose.JSONWebKeySet
}

// keyCache is read without a lock, so a slow refetch delays no known token.
type keyCache struct {
	current atomic.Pointer[keySet]

	refetching  sync.Mutex
	refetchedAt time.Time
}

func (c *keyCache) find(keyID string) (issuer string, keys []jose.JSONWebKey) {
	set := c.current.Load()
	if set == nil {
		return "", nil
	}
	return set.issuer, set.keys.Key(keyID)
}

// Refresh reads the cluster's issuer and signing keys. Call it now and then, so
// that withdrawn keys stop working. If it fails, the known keys stay in use.
func (v *Verifier) Refresh(ctx context.Context) error {
	var discovery struct {
		Issuer string `json:"issuer"`
	}
	if err := getJSON(ctx, v, "/.well-known/openid-configuration", &discovery); err != nil {
		return err
	}
	// The document's jwks_uri is not followed: on EKS, pods may not reach it.
	set := keySet{issuer: discovery.Issuer}
	if err := getJSON(ctx, v, "/openid/v1/jwks", &set.keys); err != nil {
		return err
	}
	v.keys.current.Store(&set)
	return nil
}

// refetchKeys lets one caller fetch the keys while concurrent ones wait for it.
func (v *Verifier) refetchKeys(ctx context.Context) {
	v.keys.refetching.Lock()
	defer v.keys.refetching.Unlock()
	if time.Since(v.keys.refetchedAt) < refetchInterval {
		return
	}
	v.keys.refetchedAt = time.Now()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// After a failure the token goes to a review, whose outcome is reported.
	_ = v.Refresh(ctx)
}

func getJSON[T any](ctx context.Context, v *Verifier, path string, into *T) error {
	data, err := v.kube.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "*/*").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s from the API server: %w", path, err)
	}
	return nil
}
