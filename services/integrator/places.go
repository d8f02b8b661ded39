package integrator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The integrator cannot list Jobs in all namespaces, or ask every Alertmanager. So before it makes
// anything, it notes the place in its ConfigMap. That outlives the process, the policy and the ledger.

const (
	// RecordName is the name of that ConfigMap.
	RecordName = "refit-integrator"
	// A place is noted again after noteAgainAfter, and dropped once it has been empty and unused for much longer.
	noteAgainAfter, dropAfter = time.Hour, 24 * time.Hour
	// giveUpAfter drops a place that cannot be searched, as when its role was unbound.
	giveUpAfter = 7 * 24 * time.Hour
)

type holds string

const (
	holdsJobs     holds = "Jobs"
	holdsPods     holds = "Pods"
	holdsSilences holds = "Silences"
)

// place is a namespace or an Alertmanager.
type place struct {
	Holds     holds         `json:"holds"`
	Namespace string        `json:"namespace,omitempty"`
	Server    v1.GateServer `json:"server,omitzero"`
}

// note is one value of the ConfigMap.
type note struct {
	place
	Used time.Time `json:"used"`
}

func placeOf(server gates.Server) place {
	spec := v1.GateServer{URL: server.URL.String(), Credentials: server.Credentials, Tenant: server.Tenant}
	if server.Proxy != nil {
		spec.Proxy = server.Proxy.String()
	}
	return place{Holds: holdsSilences, Server: spec}
}

func (p place) key() string {
	if p.Holds == holdsSilences {
		return fmt.Sprintf("%s.%.6x", p.Holds, sha256.Sum256(fmt.Appendf(nil, "%q", p.Server)))
	}
	return string(p.Holds) + "." + p.Namespace
}

// places is what this process knows of the ConfigMap.
type places struct {
	mu sync.Mutex
	// cluster tells this cluster's silences from those of others.
	cluster string
	notes   map[place]time.Time
	// written has the places that have been written to since they were last searched.
	written map[place]bool
}

func (p *places) learn(record *corev1.ConfigMap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A slow read may show no ConfigMap after this process has created it. No sweep would know a silence without its UID.
	p.cluster, p.notes = cmp.Or(string(record.UID), p.cluster), map[place]time.Time{}
	for _, value := range record.Data {
		if n := (note{}); json.Unmarshal([]byte(value), &n) == nil {
			p.notes[n.place] = n.Used
		}
	}
}

func (p *places) author() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return gates.SilenceAuthor + p.cluster
}

func (p *places) lastUsed(where place) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.notes[where]
}

func (p *places) markWritten(where place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.written == nil {
		p.written = map[place]bool{}
	}
	p.written[where] = true
}

// writeIn notes a place, and then writes there. The next sweep searches it, since a write may land although it fails, or after its grant has ended.
func (i *Integrator) writeIn(ctx context.Context, where place, write func() error) error {
	if now := i.runtime.Now(); now.Sub(i.places.lastUsed(where)) > noteAgainAfter {
		value, _ := json.Marshal(note{where, now.UTC().Truncate(time.Second)}) // Plain data, which always encodes.
		record, err := i.api.ChangeRecord(ctx, func(data map[string]string) { data[where.key()] = string(value) })
		if err != nil {
			// It is not wrapped, so that no caller takes it for a refusal in the place itself.
			return fmt.Errorf("%v", err) //nolint:errorlint // See above.
		}
		i.places.learn(record)
	}
	defer i.runtime.SweepSoon()
	defer i.places.markWritten(where)
	return write()
}
