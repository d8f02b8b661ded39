package service

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/version"
)

// reportSelf names the service in the label component, as the Prometheus Operator takes "service" for itself.
func (e *Env) reportSelf() {
	auto := promauto.With(e.Metrics)
	auto.NewGauge(prometheus.GaugeOpts{
		Name: "refit_build_info", Help: "The release that this service runs. Always 1.",
		ConstLabels: prometheus.Labels{"component": e.Name, "version": version.Version(), "goversion": runtime.Version()},
	}).Set(1)
	auto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "refit_service_healthy", Help: "1 if this service has started, is connected to the bus and has no stale cache.",
		ConstLabels: prometheus.Labels{"component": e.Name},
	}, func() float64 {
		if e.unready() == "" && e.Stale() == nil {
			return 1
		}
		return 0
	})
}

var cordonedDesc = prometheus.NewDesc("refit_nodes_cordoned", "Nodes that Refit has cordoned and not yet restored.", nil, nil)

// cordonCollector tells of nodes that are out of service even while no scheduler does.
type cordonCollector struct{ nodes Cache[*corev1.Node] }

func (cordonCollector) Describe(out chan<- *prometheus.Desc) { out <- cordonedDesc }

// Collect is silent until the cache is filled, since 0 would be a guess.
func (c cordonCollector) Collect(out chan<- prometheus.Metric) {
	if !c.nodes.informer.HasSynced() {
		return
	}
	var cordoned float64
	for _, node := range c.nodes.List() {
		if cluster.GrantOn(node) != nil {
			cordoned++
		}
	}
	out <- prometheus.MustNewConstMetric(cordonedDesc, prometheus.GaugeValue, cordoned)
}
