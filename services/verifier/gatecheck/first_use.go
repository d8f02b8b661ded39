package gatecheck

import (
	"context"
	"fmt"
	"log/slog"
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

const bindAgainAfter = time.Minute

// firstUse is for credentials whose Secret has no key NAME.url, which gates do not require. It binds
// them to the URLs that the policies give them when they are first seen, unless gates.WhyNoFirstUse objects.
type firstUse struct {
	record   record.Record
	policies func() []*v1.UpdatePolicy
	changed  service.Signal
	log      *slog.Logger

	mu    sync.Mutex
	bound map[string][]*url.URL
}

func newFirstUse(stored record.Record, policies func() []*v1.UpdatePolicy, log *slog.Logger) *firstUse {
	return &firstUse{record: stored, policies: policies, log: log, changed: service.NewSignal(), bound: map[string][]*url.URL{}}
}

func (u *firstUse) mayGoTo(ctx context.Context, server gates.Server, secretKeys []string) error {
	allowed, err := u.bind(ctx, server.Credentials, secretKeys)
	if err != nil {
		return err
	}
	if stranger := endpoint.Stranger(server, allowed); stranger != nil {
		return fmt.Errorf("the credentials %s were first used for %s, and may not go to %s. To allow that, list all their URLs in the key %[1]s.url of Secret %[4]s",
			server.Credentials, text.List(texts(allowed)), stranger, v1.GateSecret)
	}
	return nil
}

func (u *firstUse) bind(ctx context.Context, name string, secretKeys []string) ([]*url.URL, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if allowed := u.bound[name]; allowed != nil {
		return allowed, nil
	}
	inUse, whyNot := texts(u.inUse()[name]), gates.WhyNoFirstUse(name, secretKeys, u.policies())
	var isNew bool
	stored, err := u.record.Change(ctx, func(data map[string]string) {
		if isNew = data[name] == "" && len(inUse) > 0 && whyNot == ""; isNew {
			data[name] = strings.Join(inUse, "\n")
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot record the URLs of the credentials %s in ConfigMap %s: %w", name, gates.FirstUseRecord, endpoint.StableError(err))
	}
	if stored.Data[name] == "" && whyNot != "" {
		return nil, fmt.Errorf("the credentials %s need a list of their URLs, since %s. Add the key %[1]s.url to Secret %[3]s", name, whyNot, v1.GateSecret)
	}
	if isNew {
		u.log.Warn(fmt.Sprintf("bound credentials to the URLs of their first use; check those, and list them in the key %s.url of Secret %s", name, v1.GateSecret),
			"credentials", name, "urls", inUse)
	}
	if u.bound[name], err = endpoint.ReadURLs(stored.Data[name]); err != nil {
		return nil, fmt.Errorf("cannot use the key %s of ConfigMap %s: %w", name, gates.FirstUseRecord, err)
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
				_, err = s.firstUse.bind(attempt, name, login.SecretKeys)
			}
			cancel()
			// The gate's own check reports the error.
			settled[name] = err == nil
		}
		pause(ctx, bindAgainAfter, s.firstUse.changed)
	}
}
