package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

// waitAtGate returns the message with which a gate holds the node.
func waitAtGate(l *labtest.Lab, node, mention string) (message string) {
	l.Wait(fmt.Sprintf("a gate to hold %s with %q", node, mention), func() bool {
		status := l.Status(node)
		message = status.Message
		return status.Reason == v1.ReasonGateClosed && strings.Contains(message, mention)
	})
	return message
}

// monitor serves one answer at a time. While that is empty, it fails.
func monitor(t *testing.T, path, authorization string) (url string, answer func(string)) {
	var body atomic.Value
	body.Store("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch text := body.Load().(string); {
		case r.URL.Path != path:
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != authorization:
			w.WriteHeader(http.StatusUnauthorized)
		case text == "":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			_, _ = io.WriteString(w, text)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func(text string) { body.Store(text) }
}

func TestTheNextNodeWaitsUntilStorageHasStayedHealthy(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Service(lab.Verifier).Start()
	l.Observer.Allow(observer.Forbidden, lab.Verifier.Account())
	const hold = 10 * time.Second
	l.ApplyPolicy("all", `gates:
- name: ceph
  before: [Drain]
  holdFor: `+hold.String()+`
  objects: {apiVersion: ceph.rook.io/v1, kind: CephCluster, namespace: default, name: main, expression: "object.status.ceph.health == 'HEALTH_OK'"}`)
	waitAtGate(l, "n1", "Gate ceph is closed: the cluster has no kind CephCluster")

	l.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cephclusters.ceph.rook.io}
spec:
  group: ceph.rook.io
  scope: Namespaced
  names: {kind: CephCluster, plural: cephclusters}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`)
	setHealth := func(name, health string) {
		l.Apply(fmt.Sprintf("apiVersion: ceph.rook.io/v1\nkind: CephCluster\nmetadata: {namespace: default, name: %s}\nstatus: {ceph: {health: %s}}", name, health))
	}
	setHealth("other", "HEALTH_OK")
	_, advice, _ := strings.Cut(waitAtGate(l, "n1", "may not list"), "To allow it: ")
	for command := range strings.SplitSeq(advice, " && ") {
		l.Kubectl(strings.Fields(command)[1:]...)
	}
	waitAtGate(l, "n1", "there is no CephCluster named main in namespace default")
	expectReboots(t, l)

	setHealth("main", "HEALTH_OK")
	l.Wait("a node to reboot", func() bool { return l.Host("n1").Reboots()+l.Host("n2").Reboots() > 0 })
	first, second := "n1", "n2"
	if l.Host(first).Reboots() == 0 {
		first, second = second, first
	}
	l.WaitUntilUpdated(first)
	waitAtGate(l, second, "must keep passing until its holdFor of 10s is over")
	setHealth("main", "HEALTH_WARN")
	waitAtGate(l, second, "not true of CephCluster default/main")
	degraded := time.Now()
	l.Wait("the degradation to outlast the hold", func() bool { return time.Since(degraded) > hold })
	expectReboots(t, l, first)

	recovered := time.Now()
	setHealth("main", "HEALTH_OK")
	l.Wait(second+" to start", func() bool { return grantOf(l, second).ID != "" || l.Host(second).Reboots() > 0 })
	if waited := time.Since(recovered); waited < hold {
		t.Errorf("%s started %s after the recovery, before the hold of %s", second, waited, hold)
	}
	l.WaitUntilUpdated()
}

func TestOnlyLiveAlertsAndFailuresBlockAndNeverAnUncordon(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	const (
		pending  = `{"status":"success","data":{"alerts":[{"labels":{"alertname":"SlowBurn"},"state":"pending"}%s]}}`
		silenced = `[{"labels":{"alertname":"Known"},"status":{"state":"suppressed","silencedBy":["1"]}}%s]`
	)
	prometheus, setPrometheus := monitor(t, "/api/v1/alerts", "")
	alertmanager, setAlertmanager := monitor(t, "/api/v2/alerts", "")
	setPrometheus(fmt.Sprintf(pending, `,{"labels":{"alertname":"DiskFull"},"state":"firing"}`))
	setAlertmanager(fmt.Sprintf(silenced, `,{"labels":{"alertname":"Paging"},"status":{"state":"active"}}`))
	l.Host("n1").StayOff()
	l.ApplyPolicy("all", fmt.Sprintf("gates: [{name: prom, prometheusAlerts: {url: %q}}, {name: am, alertmanagerAlerts: {url: %q}}]", prometheus, alertmanager))
	waitAtGate(l, "n1", "Gate prom is closed: Prometheus has firing alerts: DiskFull. Gate am is closed: Alertmanager has active alerts: Paging")

	setPrometheus("")
	setAlertmanager(fmt.Sprintf(silenced, ""))
	waitAtGate(l, "n1", "Gate prom is closed: "+prometheus+" answered 500")
	if l.Node("n1").Spec.Unschedulable {
		t.Error("n1 is cordoned behind a closed gate")
	}
	expectReboots(t, l)

	setPrometheus(fmt.Sprintf(pending, ""))
	l.Wait("n1 to go down", l.Host("n1").Off)
	setPrometheus("")
	l.Host("n1").PowerOn()
	l.WaitUntilUpdated()
	waitUntilInService(l, "n1")
}

func TestAGateBeforeTheRebootHoldsADrainedNodeButNotItsReturn(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	const scalar = `{"status":"success","data":{"resultType":"scalar","result":[1,"%d"]}}`
	url, answer := monitor(t, "/api/v1/query", "Bearer hunter2")
	answer(fmt.Sprintf(scalar, 0))
	gate := fmt.Sprintf("gates: [{name: lag, before: [Reboot], prometheusQuery: {url: %q, credentials: prom, query: lag == bool 0}}]", url)
	l.ApplyPolicy("all", gate)
	waitAtGate(l, "n1", "there is no Secret refit-gates")
	l.Kubectl("-n", lab.Namespace, "create", "secret", "generic", v1.GateSecret, "--from-literal=prom.token=hunter2")
	waitAtGate(l, "n1", "the query does not return 1")
	if !l.Node("n1").Spec.Unschedulable {
		t.Error("a gate before the reboot held up the drain")
	}

	l.ApplyPolicy("all", "paused: true\n"+gate)
	waitUntilInService(l, "n1")
	expectReboots(t, l)

	answer(fmt.Sprintf(scalar, 1))
	l.ApplyPolicy("all", gate)
	l.WaitUntilUpdated()
	if strings.Contains(l.Logs(10000), "hunter2") {
		t.Error("the token is in a log")
	}
	account := "system:serviceaccount:" + lab.Namespace + ":" + lab.Verifier.Account()
	if _, err := l.Lab.Kubectl(l.Context(), "", "auth", "can-i", "get", "secret/refit-bus-ca", "-n", lab.Namespace, "--as", account); err == nil {
		t.Error("the verifier may read the key of the bus's CA")
	}
}

func TestAFaultyGateShowsItsRightFormAndDisruptsNothing(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	for gate, form := range map[string]string{
		"": "exactly one of",
		"objects: {apiVersion: v1, kind: secrets, expression: 'true'}": "never read Secrets",
		"prometheusAlerts: {url: 'prometheus:9090'}":                   "such as http://",
	} {
		expectMentions(t, fmt.Sprint(l.Lab.ApplyPolicy("all", "gates: [{name: g, "+gate+"}]")), form)
	}

	l.ApplyPolicy("all", `gates: [{name: g, before: [Reboot], objects: {apiVersion: v1, kind: Node, expression: "object.status.phase = 'Ready'"}}]`)
	ready := l.WaitForPolicy("all", v1.PolicyReady, metav1.ConditionFalse, v1.ReasonInvalidPolicy)
	expectMentions(t, ready.Message, "spec.gates[0].objects.expression", "such as object.status.phase == 'Ready'")
	l.Wait("n1 to show the fault", func() bool { return l.Status("n1").Reason == v1.ReasonInvalidPolicy })
	if l.Node("n1").Spec.Unschedulable {
		t.Error("n1 is cordoned")
	}
	expectReboots(t, l)
}
