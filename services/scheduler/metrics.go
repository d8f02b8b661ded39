package scheduler

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/scheduler/plan"
)

type metrics struct {
	leading     prometheus.Gauge
	passSeconds prometheus.Histogram
	halted      *prometheus.GaugeVec
	// policies are those that have a series.
	policies map[string]bool
}

func newMetrics(registry prometheus.Registerer) *metrics {
	auto := promauto.With(registry)
	return &metrics{
		leading: auto.NewGauge(prometheus.GaugeOpts{Name: "refit_scheduler_leading", Help: "1 if this scheduler is the leader."}),
		passSeconds: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "refit_scheduler_pass_seconds", Help: "Time to gather, decide, store and publish.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}),
		halted: auto.NewGaugeVec(prometheus.GaugeOpts{Name: "refit_policy_halted", Help: "1 if a failure has halted the policy's rollout."}, []string{"policy"}),
	}
}

func (m *metrics) observe(decision plan.Decision) {
	gone := m.policies
	m.policies = map[string]bool{}
	for _, view := range decision.Policies {
		halted := 0.0
		if meta.IsStatusConditionTrue(view.Status.Conditions, v1.PolicyHalted) {
			halted = 1
		}
		m.halted.WithLabelValues(view.Name).Set(halted)
		m.policies[view.Name] = true
		delete(gone, view.Name)
	}
	for name := range gone {
		m.halted.DeleteLabelValues(name)
	}
}

// stepDown leaves the series about policies to the next leader.
func (m *metrics) stepDown() {
	m.leading.Set(0)
	m.halted.Reset()
}
