//go:build real

package real

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// podMetrics stands in for metrics-server, since the lab's pods use no CPU.
type podMetrics struct {
	// milliCPU is the load of the whole app, which its ready pods share.
	milliCPU atomic.Int64
	requests atomic.Int64
}

// servePodMetrics serves metrics.k8s.io for one app, behind the API server. It needs a lab of its own.
func servePodMetrics(t *testing.T, l *labtest.Lab, namespace, app string) *podMetrics {
	const group = "metrics.k8s.io/v1beta1"
	m, routes := &podMetrics{}, http.NewServeMux()
	answer := func(w http.ResponseWriter, body string) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
	routes.HandleFunc("/apis/"+group, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"apiVersion":"v1","kind":"APIResourceList","groupVersion":"`+group+`","resources":[{"name":"pods","kind":"PodMetrics","namespaced":true,"verbs":["list"]}]}`)
	})
	routes.HandleFunc("/apis/"+group+"/namespaces/"+namespace+"/pods", func(w http.ResponseWriter, _ *http.Request) {
		m.requests.Add(1)
		ready := slices.DeleteFunc(l.Pods(app), func(pod *corev1.Pod) bool { return !lab.PodReady(pod) || pod.DeletionTimestamp != nil })
		var items []string
		for _, pod := range ready {
			items = append(items, fmt.Sprintf(`{"metadata":{"namespace":%q,"name":%q},"timestamp":%q,"window":"0s","containers":[{"name":"main","usage":{"cpu":"%dm"}}]}`,
				namespace, pod.Name, time.Now().Format(time.RFC3339), m.milliCPU.Load()/int64(len(ready))))
		}
		answer(w, `{"apiVersion":"`+group+`","kind":"PodMetricsList","items":[`+strings.Join(items, ",")+`]}`)
	})
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)
	// With ExternalName, the API server dials loopback and not a ClusterIP.
	address := server.Listener.Addr().(*net.TCPAddr)
	l.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {namespace: default, name: metrics}
spec: {type: ExternalName, externalName: %q}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  service: {namespace: default, name: metrics, port: %d}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100`, address.IP.String(), address.Port))
	l.Kubectl("wait", "--for=condition=Available", "--timeout=2m", "apiservice/v1beta1.metrics.k8s.io")
	return m
}
