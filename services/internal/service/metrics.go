package service

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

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
		if e.unready() == "" && (e.unhealthy == nil || !e.unhealthy()) {
			return 1
		}
		return 0
	})
}
