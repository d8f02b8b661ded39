package informer

import (
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
)

var cordonedDesc = prometheus.NewDesc("refit_nodes_cordoned", "Nodes that Refit has cordoned and not yet restored.", nil, nil)

// cordonCollector counts the nodes that Refit has cordoned. It works even while no scheduler runs.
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
