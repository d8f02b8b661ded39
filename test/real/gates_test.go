//go:build real

package real

import (
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// serious leaves out the alert Noise, which each server has throughout.
const serious = `matchers: ['severity=~"warning|critical"', 'namespace!="test"']`

func oneNode(t *testing.T) *labtest.Lab {
	return labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
}

// expectClosed applies a gate, and waits until it holds the node with a message that ends so.
func expectClosed(l *labtest.Lab, gate, ending string) {
	l.ApplyPolicy("all", "gates: [{name: g, "+gate+"}]")
	l.Wait("the gate to hold n1 with "+ending, func() bool {
		status := l.Status("n1")
		return status.Reason == v1.ReasonGateClosed && strings.HasSuffix(status.Message, ending)
	})
	l.ExpectReboots()
}

func TestGatesOnPrometheus(t *testing.T) {
	l, dir := oneNode(t), t.TempDir()
	rules := func(diskFull string) {
		writeFile(l, dir, "rules.yaml", `groups:
- name: test
  rules:
  - {alert: DiskFull, expr: "`+diskFull+`", labels: {severity: critical}}
  - {alert: SlowBurn, expr: vector(1), for: 1h, labels: {severity: warning}}
  - {alert: Noise, expr: vector(1), labels: {severity: info, namespace: test}}`)
	}
	rules("vector(1)")
	config := writeFile(l, dir, "prometheus.yaml", "global: {evaluation_interval: 1s}\nrule_files: [rules.yaml]")
	prometheus := serve(t, l, debianPackage(l, "prometheus")+"/usr/bin/prometheus", "--web.listen-address", "/-/ready",
		"--config.file="+config, "--storage.tsdb.path="+dir+"/data", "--web.enable-lifecycle")
	prometheus.waitFor("/api/v1/query?query=ALERTS", "Noise")

	url := "url: " + prometheus.url
	expectClosed(l, "prometheusAlerts: {"+url+"}", "firing alerts: DiskFull, Noise")
	expectClosed(l, "prometheusAlerts: {"+url+"/typo}", "404 Not Found")
	expectClosed(l, "prometheusQuery: {"+url+", query: absent_metric == bool 0}", "returns nothing, and must return 1")
	expectClosed(l, "prometheusAlerts: {"+url+", includePending: true, "+serious+"}", "alerts: DiskFull, SlowBurn")
	expectClosed(l, "prometheusAlerts: {"+url+", "+serious+"}", "firing alerts: DiskFull")
	rules("vector(1) > 1")
	prometheus.post(t, "/-/reload", "")
	l.WaitUntilUpdated()
}

func TestGatesOnVictoriaMetrics(t *testing.T) {
	l := oneNode(t)
	victoria := serve(t, l, debianPackage(l, "victoria-metrics")+"/usr/bin/victoria-metrics", "-httpListenAddr", "/health",
		"-storageDataPath="+t.TempDir(), "-search.latencyOffset=1s")
	// These are the series that vmalert writes. The server's own list of alerts stays empty.
	victoria.post(t, "/api/v1/import/prometheus", `ALERTS{alertname="DiskFull",alertstate="firing",severity="critical"} 1
ALERTS{alertname="Noise",alertstate="firing",severity="info",namespace="test"} 1
`)
	victoria.waitFor("/api/v1/query?query=ALERTS", "DiskFull")

	url := "url: " + victoria.url
	expectClosed(l, "prometheusAlerts: {"+url+"}", "firing alerts: DiskFull, Noise")
	expectClosed(l, "prometheusQuery: {"+url+", query: count(ALERTS) == bool 1}", "does not return 1")
	expectClosed(l, "prometheusAlerts: {"+url+", "+serious+"}", "firing alerts: DiskFull")
	victoria.post(t, `/api/v1/admin/tsdb/delete_series?match[]=ALERTS{alertname="DiskFull"}`, "")
	l.WaitUntilUpdated()
}

func TestGatesOnAlertmanager(t *testing.T) {
	l := oneNode(t)
	alertmanager := startAlertmanager(t, l)
	alertmanager.post(t, "/api/v2/alerts", `[{"labels":{"alertname":"DiskFull","severity":"critical"}},{"labels":{"alertname":"Noise","severity":"info","namespace":"test"}}]`)

	url := "url: " + alertmanager.url
	expectClosed(l, "alertmanagerAlerts: {"+url+"}", "active alerts: DiskFull, Noise")
	expectClosed(l, "alertmanagerAlerts: {"+url+", "+serious+"}", "active alerts: DiskFull")
	alertmanager.addSilence("alice", "known", "alertname", "DiskFull")
	l.WaitUntilUpdated()
}
