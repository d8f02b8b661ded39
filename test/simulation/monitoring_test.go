package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// monitoring is what gates look at: a Prometheus, an Alertmanager and some objects. Nothing is dialled.
type monitoring struct {
	// server has the settings without which the servers refuse, or answer for another tenant.
	server    v1.GateServer
	incidents []incident
}

// trouble is a kind of incident. Each closes some gates and not others.
type trouble string

const (
	storageDegraded trouble = "storage is degraded"
	storageAtRisk   trouble = "a storage alert is pending"
	storageSlow     trouble = "test storage is slow"
	spareDegraded   trouble = "spare capacity is gone"
	serversDown     trouble = "monitoring is down"
)

type incident struct {
	trouble
	interval
}

type alert struct {
	during                trouble
	name, severity, state string
}

// The alert without a trouble always fires.
var alerts = []alert{
	{"", "Watchdog", "none", "firing"},
	{storageDegraded, "StorageDegraded", "critical", "firing"},
	{storageAtRisk, "StorageFillingUp", "critical", "pending"},
	{storageSlow, "StorageSlow", "info", "firing"},
	{spareDegraded, "NoSpareCapacity", "critical", "firing"},
}

var storageClusters = []struct {
	unhealthyDuring       trouble
	namespace, name, tier string
}{
	{storageDegraded, "storage", "main", "production"},
	{storageSlow, "test", "main", "production"},
	{spareDegraded, "storage", "spare", "standby"},
}

func (w *world) addMonitoring() {
	w.monitoring.server = v1.GateServer{
		URL: "http://monitoring.example", Credentials: pick(&w.clock, "", "reader"),
		Tenant: pick(&w.clock, "", "team-a"), Proxy: pick(&w.clock, "", "http://proxy.example"),
	}
	w.after(w.between(0, time.Minute), w.startIncident)
}

// startIncident makes one that is longer than the pause between two checks of a gate may be.
func (w *world) startIncident() {
	if !w.faults.active {
		return
	}
	i := incident{
		pick(&w.clock, storageDegraded, storageDegraded, storageAtRisk, storageSlow, spareDegraded, serversDown),
		interval{w.now, w.now.Add(w.between(20*time.Second, 90*time.Second))},
	}
	w.logf("FAULT %s for %s", i.trouble, i.until.Sub(i.from))
	w.monitoring.incidents = append(w.monitoring.incidents, i)
}

func (w *world) troubled(by trouble) bool {
	return slices.ContainsFunc(w.monitoring.incidents, func(i incident) bool { return i.trouble == by && i.has(w.now) })
}

var gateMoments = [][]v1.GateMoment{
	nil, {v1.GateBeforeDrain}, {v1.GateBeforeReboot}, {v1.GateBeforeProof}, {v1.GateBeforeDrain, v1.GateBeforeProof},
}

func (w *world) anyGates() (list []v1.Gate) {
	for i := range pick(&w.clock, 1, 1, 2) {
		gate := v1.Gate{Name: "gate" + strconv.Itoa(i), Before: pick(&w.clock, gateMoments...)}
		if gate.Before == nil || slices.Contains(gate.Before, v1.GateBeforeDrain) {
			gate.HoldFor = w.anyDuration("", "30s")
		}
		switch w.random.IntN(4) {
		case 0:
			gate.PrometheusAlerts = w.anyAlertsGate()
		case 1:
			gate.AlertmanagerAlerts = w.anyAlertsGate()
		case 2:
			gate.PrometheusQuery = &v1.QueryGate{GateServer: w.monitoring.server, Query: "min(storage_healthy) == bool 1"}
		default:
			gate.Objects = &v1.ObjectsGate{
				APIVersion: "example.com/v1", Kind: "StorageCluster", Expression: "object.status.healthy",
				Namespace: pick(&w.clock, "", "storage"), Name: pick(&w.clock, "", "main"),
				Selector: pick(&w.clock, nil, &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "production"}}),
			}
		}
		list = append(list, gate)
	}
	return list
}

func (w *world) anyAlertsGate() *v1.AlertsGate {
	gate := &v1.AlertsGate{
		GateServer: w.monitoring.server, IncludePending: w.chance(50),
		Include: pick(&w.clock, nil, []string{"Storage.*"}), Matchers: pick(&w.clock, nil, []string{`severity="critical"`}),
	}
	if gate.Include == nil && gate.Matchers == nil || w.chance(30) {
		gate.Exclude = []string{"Watchdog"}
	}
	return gate
}

// closes says what a gate of anyGates is meant to do, without the product's judging of it.
func (t trouble) closes(gate v1.Gate) bool {
	alerts, objects := cmp.Or(gate.PrometheusAlerts, gate.AlertmanagerAlerts), gate.Objects
	switch t {
	case storageAtRisk:
		return gate.PrometheusAlerts != nil && alerts.IncludePending
	case storageSlow:
		return alerts != nil && alerts.Matchers == nil || objects != nil && objects.Namespace == ""
	case spareDegraded:
		return alerts != nil && alerts.Include == nil || objects != nil && objects.Name == "" && objects.Selector == nil
	case serversDown:
		return objects == nil
	default:
		return true
	}
}

// judgeGate has the production code judge what a gate's source would answer now. It returns nil for an open gate.
func (w *world) judgeGate(gate gates.Gate) error {
	switch {
	case gate.PrometheusAlerts != nil:
		return w.askServer(gate.PrometheusAlerts.Server, func(active []alert) error {
			return gate.PrometheusAlerts.JudgePrometheus(fmt.Appendf(nil, `{"status":"success","data":{"alerts":[%s]}}`, alertsJSON(active)))
		})
	case gate.AlertmanagerAlerts != nil:
		return w.askServer(gate.AlertmanagerAlerts.Server, func(active []alert) error {
			firing := filter(active, func(a alert) bool { return a.state == "firing" })
			return gate.AlertmanagerAlerts.JudgeAlertmanager(fmt.Appendf(nil, `[%s]`, alertsJSON(firing)))
		})
	case gate.PrometheusQuery != nil:
		return w.askServer(gate.PrometheusQuery.Server, func(active []alert) error {
			healthy := 1
			if slices.ContainsFunc(active, func(a alert) bool { return a.during == storageDegraded }) {
				healthy = 0
			}
			return gate.PrometheusQuery.Judge(fmt.Appendf(nil, `{"status":"success","data":{"resultType":"scalar","result":[0,"%d"]}}`, healthy))
		})
	default:
		return w.judgeObjects(gate.Objects)
	}
}

func (w *world) askServer(server gates.Server, judge func(active []alert) error) error {
	switch needed := w.monitoring.server; {
	case w.troubled(serversDown), server.URL.String() != needed.URL, needed.Proxy != "" && (server.Proxy == nil || server.Proxy.String() != needed.Proxy):
		return errors.New("the server does not answer")
	case server.Credentials != needed.Credentials:
		return errors.New("the server refuses the credentials")
	case server.Tenant != needed.Tenant:
		return judge(nil)
	default:
		return judge(filter(alerts, func(a alert) bool { return a.during == "" || w.troubled(a.during) }))
	}
}

func alertsJSON(active []alert) string {
	var items []string
	for _, a := range active {
		items = append(items, `{"labels":{"alertname":"`+a.name+`","severity":"`+a.severity+`"},"state":"`+a.state+`"}`)
	}
	return strings.Join(items, ",")
}

func (w *world) judgeObjects(gate *gates.Objects) error {
	tally := gate.Tally(w.now)
	for _, c := range storageClusters {
		if cmp.Or(gate.Namespace, c.namespace) != c.namespace || cmp.Or(gate.Name, c.name) != c.name || !gate.Selector.Matches(labels.Set{"tier": c.tier}) {
			continue
		}
		if err := tally.Add(context.Background(), unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"namespace": c.namespace, "name": c.name},
			"status":   map[string]any{"healthy": !w.troubled(c.unhealthyDuring)},
		}}); err != nil {
			return err
		}
	}
	return tally.Judge()
}
