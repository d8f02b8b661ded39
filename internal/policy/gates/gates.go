// Package gates parses the gates of a policy, and decides from fetched data whether each is open. It does no I/O.
//
// Each Judge method of a gate returns nil if it is open, or else an error that says why it is closed.
// That text stays the same while its cause does.
package gates

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/lru"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Gate is a gate that is ready to use. One of its pointers is set.
type Gate struct {
	Name    string
	HoldFor time.Duration

	PrometheusAlerts   *Alerts
	PrometheusQuery    *Query
	AlertmanagerAlerts *Alerts
	Objects            *Objects
}

// Server is a Prometheus, an Alertmanager or the receiver of a hook.
type Server struct {
	URL *url.URL
	// Credentials is the prefix of keys in v1.GateSecret, or empty.
	Credentials string
	Tenant      string
	// Proxy is nil if the server is asked directly.
	Proxy *url.URL
}

// Validate returns an error that starts with the faulty field and shows its right form.
func Validate(specs []v1.Gate) error {
	_, err := Read(specs, false)
	return err
}

// Servers lists the servers that the gates name, as far as those are valid.
func Servers(specs []v1.Gate) (servers []Server) {
	for _, spec := range specs {
		var named []v1.GateServer
		for _, alerts := range []*v1.AlertsGate{spec.PrometheusAlerts, spec.AlertmanagerAlerts} {
			if alerts != nil {
				named = append(named, alerts.GateServer)
			}
		}
		if spec.PrometheusQuery != nil {
			named = append(named, spec.PrometheusQuery.GateServer)
		}
		for _, one := range named {
			if server, err := ReadServer(one); err == nil {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// Any reports whether a gate applies before the reboot or, otherwise, before the drain.
func Any(specs []v1.Gate, beforeReboot bool) bool { return anyAt(specs, stepMoment(beforeReboot)) }

// AnyInProof reports whether a gate is part of a release's proof.
func AnyInProof(specs []v1.Gate) bool { return anyAt(specs, v1.GateBeforeProof) }

func anyAt(specs []v1.Gate, moment v1.GateMoment) bool {
	return slices.ContainsFunc(specs, func(spec v1.Gate) bool { return applies(spec, moment) })
}

func stepMoment(beforeReboot bool) v1.GateMoment {
	if beforeReboot {
		return v1.GateBeforeReboot
	}
	return v1.GateBeforeDrain
}

func applies(spec v1.Gate, moment v1.GateMoment) bool {
	return len(spec.Before) == 0 && moment != v1.GateBeforeProof || slices.Contains(spec.Before, moment)
}

// Read returns the gates that apply before the reboot or, otherwise, before the drain. Its error is
// that of the first invalid gate.
func Read(specs []v1.Gate, beforeReboot bool) ([]Gate, error) {
	return readAt(specs, stepMoment(beforeReboot))
}

// ReadProof returns the gates that are part of a release's proof, with the updated nodes' names filled in.
func ReadProof(specs []v1.Gate, updatedNodes []string) ([]Gate, error) {
	gates, err := readAt(specs, v1.GateBeforeProof)
	for i, gate := range gates {
		if gates[i], err = gate.withUpdatedNodes(updatedNodes); err != nil {
			return nil, fmt.Errorf("gate %s: %w", gate.Name, err)
		}
	}
	return gates, err
}

func readAt(specs []v1.Gate, moment v1.GateMoment) ([]Gate, error) {
	var gates []Gate
	for i, spec := range specs {
		gate, err := readCached(spec)
		if err != nil {
			return nil, fmt.Errorf("spec.gates[%d].%w", i, err)
		}
		if slices.ContainsFunc(specs[:i], func(earlier v1.Gate) bool { return earlier.Name == spec.Name }) {
			return nil, fmt.Errorf("spec.gates[%d].name is %q again: give each gate a name of its own", i, spec.Name)
		}
		if moment != v1.GateBeforeDrain {
			gate.HoldFor = 0
		}
		if applies(spec, moment) {
			gates = append(gates, gate)
		}
	}
	return gates, nil
}

type parseResult struct {
	gate Gate
	err  error
}

// parsed caches gates, so that the planner does not compile their expressions each time that it runs.
var parsed = lru.New(4096)

func readCached(spec v1.Gate) (Gate, error) {
	key, err := json.Marshal(spec)
	if err != nil {
		return Gate{}, err
	}
	if known, ok := parsed.Get(string(key)); ok {
		return known.(parseResult).gate, known.(parseResult).err
	}
	gate, err := read(spec)
	parsed.Add(string(key), parseResult{gate, err})
	return gate, err
}

func read(spec v1.Gate) (Gate, error) {
	gate := Gate{Name: spec.Name}
	if spec.Name == "" {
		return gate, errors.New("name is missing: use one such as storage")
	}
	for _, moment := range spec.Before {
		if moment != v1.GateBeforeDrain && moment != v1.GateBeforeReboot && moment != v1.GateBeforeProof {
			return gate, fmt.Errorf("before has %q: use [Drain], [Reboot], [Drain, Reboot] or [Proof]", moment)
		}
	}
	var err error
	if spec.HoldFor != "" {
		if gate.HoldFor, err = time.ParseDuration(string(spec.HoldFor)); err != nil || gate.HoldFor < 0 {
			return gate, fmt.Errorf("holdFor is %q: use a duration such as 90s or 5m", spec.HoldFor)
		}
	}
	if gate.HoldFor > 0 && !applies(spec, v1.GateBeforeDrain) {
		return gate, errors.New("holdFor applies only before a drain: remove it, or use before: [Drain, Reboot]")
	}

	var fields []string
	if spec.PrometheusAlerts != nil {
		fields = append(fields, "prometheusAlerts")
		gate.PrometheusAlerts, err = readAlerts(*spec.PrometheusAlerts)
	}
	if spec.PrometheusQuery != nil {
		fields = append(fields, "prometheusQuery")
		gate.PrometheusQuery, err = readQuery(*spec.PrometheusQuery)
	}
	if spec.AlertmanagerAlerts != nil {
		fields = append(fields, "alertmanagerAlerts")
		gate.AlertmanagerAlerts, err = readAlerts(*spec.AlertmanagerAlerts)
	}
	if spec.Objects != nil {
		fields = append(fields, "objects")
		gate.Objects, err = readObjects(*spec.Objects)
	}
	if len(fields) != 1 {
		return gate, errors.New("prometheusAlerts, prometheusQuery, alertmanagerAlerts or objects must be set, and only one of them")
	}
	if err != nil {
		return gate, fmt.Errorf("%s.%w", fields[0], err)
	}
	if gate.usesUpdatedNodes() && (applies(spec, v1.GateBeforeDrain) || applies(spec, v1.GateBeforeReboot)) {
		return gate, fmt.Errorf("%s uses %s, which is known only during a release's proof: use before: [Proof], with no other step", fields[0], updatedNodesVariable)
	}
	return gate, nil
}

// ReadServer returns an error that begins with the faulty field.
func ReadServer(spec v1.GateServer) (Server, error) {
	server := Server{URL: plainURL(spec.URL), Credentials: spec.Credentials, Tenant: spec.Tenant, Proxy: plainURL(spec.Proxy)}
	if server.URL == nil {
		// It is not quoted, as it may hold a password.
		return Server{}, errors.New("url is not a URL such as http://prometheus.monitoring.svc:9090, with no user, password or query")
	}
	if spec.Credentials != "" && len(validation.IsConfigMapKey(spec.Credentials)) > 0 {
		// Nor is this, which may be the token itself.
		return Server{}, fmt.Errorf("credentials is not a name such as prometheus, for the key prometheus.token of the Secret %s", v1.GateSecret)
	}
	if spec.Proxy != "" && server.Proxy == nil {
		return Server{}, errors.New("proxy is not a URL such as http://proxy.example.com:3128, with no user or password")
	}
	if strings.ContainsFunc(spec.Tenant, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Server{}, fmt.Errorf("tenant is %q: use one word, such as team-a", spec.Tenant)
	}
	return server, nil
}

// plainURL is nil unless the text is an HTTP URL with no user or query.
func plainURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.User != nil || strings.ContainsAny(text, "?#") {
		return nil
	}
	return address
}
