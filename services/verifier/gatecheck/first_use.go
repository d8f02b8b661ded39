package gatecheck

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/refit-operator/refit/internal/policy/gates"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
	"github.com/refit-operator/refit/services/internal/record"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	firstUseRecord = "refit-gate-urls"
	bindAgainAfter = time.Minute
)

// firstUse is for credentials whose Secret has no key NAME.url, which gates do not require. It binds
// them to the URLs that the policies give them when they are first seen.
type firstUse struct {
	record   record.Record
	policies func() []*v1.UpdatePolicy
	changed  service.Signal

	mu    sync.Mutex
	bound map[string][]*url.URL
}

func newFirstUse(stored record.Record, policies func() []*v1.UpdatePolicy) *firstUse {
	return &firstUse{record: stored, policies: policies, changed: service.NewSignal(), bound: map[string][]*url.URL{}}
}

func (u *firstUse) mayGoTo(ctx context.Context, server gates.Server) error {
	allowed, err := u.bind(ctx, server.Credentials)
	if err != nil {
		return err
	}
	if stranger := endpoint.Stranger(server, allowed); stranger != nil {
		return fmt.Errorf("the credentials %s were first used for %s, and may not go to %s. To allow that, list all their URLs in the key %[1]s.url of Secret %[4]s",
			server.Credentials, text.List(texts(allowed)), stranger, v1.GateSecret)
	}
	return nil
}

func (u *firstUse) bind(ctx context.Context, name string) ([]*url.URL, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if allowed := u.bound[name]; allowed != nil {
		return allowed, nil
	}
	stored, err := u.record.Change(ctx, func(data map[string]string) {
		if inUse := u.inUse()[name]; data[name] == "" && len(inUse) > 0 {
			data[name] = strings.Join(texts(inUse), "\n")
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot record the URLs of the credentials %s in ConfigMap %s: %w", name, firstUseRecord, endpoint.StableError(err))
	}
	if u.bound[name], err = endpoint.ReadURLs(stored.Data[name]); err != nil {
		return nil, fmt.Errorf("cannot use the key %s of ConfigMap %s: %w", name, firstUseRecord, err)
	}
	return u.bound[name], nil
}

func texts(urls []*url.URL) (list []string) {
	for _, address := range urls {
		// A comma would end the entry.
		list = append(list, strings.SplitN(address.String(), ",", 2)[0])
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// inUse has the recipients of each name of credentials in the gates of all policies.
func (u *firstUse) inUse() map[string][]*url.URL {
	recipients := map[string][]*url.URL{}
	for _, policy := range u.policies() {
		for _, server := range gates.Servers(policy.Spec.Gates) {
			if server.Credentials != "" {
				recipients[server.Credentials] = append(recipients[server.Credentials], endpoint.Recipients(server)...)
			}
		}
	}
	return recipients
}

// bindEarly does not wait for a gate's first check, which may be weeks after its policy was written.
func (s sources) bindEarly(ctx context.Context) {
	settled := map[string]bool{}
	for ctx.Err() == nil {
		for name := range s.firstUse.inUse() {
			if settled[name] {
				continue
			}
			attempt, cancel := context.WithTimeout(ctx, service.RequestTimeout)
			login, err := endpoint.ReadLogin(attempt, s.kube, s.namespace, name)
			if err == nil && login.HasSecret() && len(login.URLs) == 0 {
				_, err = s.firstUse.bind(attempt, name)
			}
			cancel()
			// The gate's own check reports the error.
			settled[name] = err == nil
		}
		pause(ctx, bindAgainAfter, s.firstUse.changed)
	}
}
