//go:build real

package real

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// errorRateGate is the manual's example of a gate in the proof.
func errorRateGate(l *labtest.Lab, prometheus server) []v1.Gate {
	page, err := os.ReadFile("../../docs/guides/gates.md")
	l.Must(err)
	var policy v1.UpdatePolicy
	l.Must(yaml.Unmarshal(regexp.MustCompile("(?s)metadata: {name: error-rate}[^`]*").Find(page), &policy))
	policy.Spec.Gates[0].PrometheusQuery.URL = prometheus.url
	return policy.Spec.Gates
}

// requests is how many requests a node serves between two scrapes.
type requests struct{ good, failed int64 }

// scrapeRequests starts a Prometheus that has the counter http_requests_total of each node.
func scrapeRequests(t *testing.T, l *labtest.Lab, perScrape func() map[string]requests) server {
	var scrapes atomic.Int64
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		n := scrapes.Add(1)
		for node, r := range perScrape() {
			_, _ = fmt.Fprintf(w, "http_requests_total{node=%q,code=\"200\"} %d\n", node, n*r.good)
			if r.failed > 0 {
				_, _ = fmt.Fprintf(w, "http_requests_total{node=%q,code=\"503\"} %d\n", node, n*r.failed)
			}
		}
	}))
	t.Cleanup(exporter.Close)
	dir := t.TempDir()
	config := writeFile(l, dir, "prometheus.yaml", fmt.Sprintf(
		"global: {scrape_interval: 1s}\nscrape_configs: [{job_name: app, static_configs: [{targets: [%q]}]}]", exporter.Listener.Addr()))
	prometheus := serve(t, l, debianPackage(l, "prometheus")+"/usr/bin/prometheus", "--web.listen-address", "/-/ready",
		"--config.file="+config, "--storage.tsdb.path="+dir+"/data")
	prometheus.waitFor("/api/v1/query?query=rate(http_requests_total[2m])", "node")
	return prometheus
}

func TestPrometheusComparesTheUpdatedNodesWithTheRest(t *testing.T) {
	l := oneNode(t)
	prometheus := scrapeRequests(t, l, func() map[string]requests {
		return map[string]requests{"a.lan": {good: 1000}, "a-lan": {good: 50, failed: 50}, "a": {good: 1000, failed: 1}, "idle": {}}
	})
	var fleet []string
	for i := range 999 {
		fleet = append(fleet, fmt.Sprintf("ip-10-0-%d-%d.eu-central-1.compute.internal", i/256, i%256))
	}
	for name, tc := range map[string]struct {
		updated []string
		open    bool
	}{
		"NoneYet":         {nil, true},
		"NoTraffic":       {[]string{"idle"}, true},
		"FewErrors":       {[]string{"a"}, true},
		"ADotIsOnlyADot":  {[]string{"a.lan"}, true},
		"ManyErrors":      {[]string{"a-lan"}, false},
		"AmongAThousand":  {append(fleet, "a-lan"), false},
		"NoOtherNodeLeft": {[]string{"a.lan", "a-lan", "a"}, true},
	} {
		read, err := gates.ReadProof(errorRateGate(l, prometheus), tc.updated)
		l.Must(err)
		response, err := http.PostForm(prometheus.url+"/api/v1/query", url.Values{"query": {read[0].PrometheusQuery.Text}})
		l.Must(err)
		answer, err := io.ReadAll(response.Body)
		l.Must(err)
		l.Must(response.Body.Close())
		if closed := read[0].PrometheusQuery.Judge(answer); (closed == nil) != tc.open || closed != nil && !strings.HasSuffix(closed.Error(), "does not return 1") {
			t.Errorf("%s: got %v from %.200s, want open to be %v", name, closed, answer, tc.open)
		}
	}
}

func TestAnErrorRateOnTheUpdatedNodeHoldsTheRollout(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	var everywhere atomic.Bool
	prometheus := scrapeRequests(t, l, func() map[string]requests {
		if everywhere.Load() {
			return map[string]requests{"n1": {good: 50, failed: 50}, "n2": {good: 100, failed: 100}}
		}
		return map[string]requests{"n1": {good: 50, failed: 50}, "n2": {good: 100, failed: 1}}
	})
	spec, err := json.Marshal(errorRateGate(l, prometheus))
	l.Must(err)
	l.ApplyPolicy("all", "paused: true")
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonPaused)
	l.Kubectl("patch", "nodeupdate", "n2", "--type=merge", "-p", `{"spec":{"hold":true}}`)
	l.ApplyPolicy("all", "canary: {nodes: 0}\ngates: "+string(spec))
	suspicion := l.WaitForPolicy("all", v1.PolicySuspect, metav1.ConditionTrue, v1.ReasonInvestigating)
	if !strings.Contains(suspicion.Message, "Gate error-rate is closed: the query does not return 1") {
		t.Errorf("the evidence is %q", suspicion.Message)
	}
	l.Kubectl("patch", "nodeupdate", "n2", "--type=merge", "-p", `{"spec":{"hold":false}}`)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonReleaseSuspect)
	l.ExpectReboots("n1")

	everywhere.Store(true)
	l.WaitUntilUpdated()
}
