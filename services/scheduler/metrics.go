package scheduler

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The ways in which a node gives up its slot.
const (
	outcomeUpdated     = "updated"
	outcomeRolledBack  = "rolled_back"
	outcomeAborted     = "undone"
	outcomeAbandoned   = "abandoned"
	outcomeNodeDeleted = "node_deleted"
)

// These series start at 0, or a rate would miss the first of each.
var (
	outcomes    = []string{outcomeUpdated, outcomeRolledBack, outcomeAborted, outcomeAbandoned, outcomeNodeDeleted}
	haltReasons = []v1.Reason{v1.ReasonNodeFailed, v1.ReasonBadRelease, v1.ReasonNodesLost, v1.ReasonLedgerLost, v1.ReasonHookFailed}
)

// metrics counts what a leader's decisions do. Its fleet shows where they leave the cluster.
type metrics struct {
	leading          prometheus.Gauge
	reconcileSeconds prometheus.Histogram
	stepSeconds      *prometheus.HistogramVec
	updates          *prometheus.CounterVec
	halts            *prometheus.CounterVec
	fleet            *fleetCollector
	// halted has each policy that has series.
	halted map[string]bool
}

func newMetrics(registry prometheus.Registerer, perNode bool) *metrics {
	fleet := &fleetCollector{perNode: perNode}
	if registry != nil {
		registry.MustRegister(fleet)
	}
	auto := promauto.With(registry)
	return &metrics{
		fleet:   fleet,
		leading: auto.NewGauge(prometheus.GaugeOpts{Name: "refit_scheduler_leading", Help: "1 if this scheduler is the leader."}),
		reconcileSeconds: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "refit_scheduler_pass_seconds", Help: "Time to gather, decide, store and publish.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}),
		stepSeconds: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "refit_step_duration_seconds", Help: "Whole seconds that a node spent in a step, counted when it gives up its slot.",
			Buckets: []float64{1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200},
		}, []string{"policy", "step"}),
		updates: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_updates_total", Help: "Times that a node gave up its slot, by how its update ended.",
		}, []string{"policy", "outcome"}),
		halts: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_policy_halts_total", Help: "Times that the policy's rollout halted.",
		}, []string{"policy", "reason"}),
	}
}

// observe takes each decision once, after its ledger has been stored.
func (m *metrics) observe(decision planner.Decision) {
	m.fleet.last.Store(&decision)
	m.followPolicies(decision)
	for _, view := range decision.Nodes {
		if view.Finished != nil {
			m.countAttempt(*view.Finished)
		}
	}
	for _, event := range decision.Events {
		// A deleted node has no status.
		if _, exists := m.halted[event.Policy]; exists && event.Reason == string(v1.ReasonNodeDeleted) {
			m.updates.WithLabelValues(event.Policy, outcomeNodeDeleted).Inc()
		}
	}
}

func (m *metrics) followPolicies(decision planner.Decision) {
	gone := m.halted
	m.halted = make(map[string]bool, len(decision.Policies))
	for _, view := range decision.Policies {
		wasHalted, known := gone[view.Name]
		if !known {
			m.addPolicy(view.Name)
			// A halt that this decision does not announce was counted by an earlier leader.
			wasHalted = !slices.ContainsFunc(decision.Events, func(e planner.Event) bool {
				return e.About.Policy == view.Name && e.Reason == bus.ReasonRolloutHalted
			})
		}
		halt := haltOf(view)
		if halt != nil && !wasHalted {
			m.halts.WithLabelValues(view.Name, halt.Reason).Inc()
		}
		m.halted[view.Name] = halt != nil
		delete(gone, view.Name)
	}
	for name := range gone {
		m.removePolicy(name)
	}
}

// haltOf is nil unless the policy is halted.
func haltOf(view planner.PolicyView) *metav1.Condition {
	if halt := meta.FindStatusCondition(view.Status.Conditions, v1.PolicyHalted); halt != nil && halt.Status == metav1.ConditionTrue {
		return halt
	}
	return nil
}

func (m *metrics) addPolicy(name string) {
	for _, step := range v1.Steps {
		m.stepSeconds.WithLabelValues(name, string(step))
	}
	for _, outcome := range outcomes {
		m.updates.WithLabelValues(name, outcome)
	}
	for _, reason := range haltReasons {
		m.halts.WithLabelValues(name, string(reason))
	}
}

func (m *metrics) removePolicy(name string) {
	policy := prometheus.Labels{"policy": name}
	m.stepSeconds.DeletePartialMatch(policy)
	m.updates.DeletePartialMatch(policy)
	m.halts.DeletePartialMatch(policy)
}

func (m *metrics) countAttempt(attempt v1.Attempt) {
	// A MaintenanceRequest's turn is no update.
	if _, exists := m.halted[attempt.Policy]; !exists || attempt.Request != "" {
		return
	}
	outcome := outcomeOf(attempt.Reason)
	m.updates.WithLabelValues(attempt.Policy, outcome).Inc()
	for _, step := range v1.Steps {
		// In an attempt that was cut short, 0 may be a step that never ran.
		if seconds := *attempt.Seconds.Of(step); seconds > 0 || outcome == outcomeUpdated {
			m.stepSeconds.WithLabelValues(attempt.Policy, string(step)).Observe(float64(seconds))
		}
	}
}

func outcomeOf(reason v1.Reason) string {
	switch reason {
	case v1.ReasonUpdated, v1.ReasonPlainReboot:
		return outcomeUpdated
	case v1.ReasonRolledBack:
		return outcomeRolledBack
	case v1.ReasonRetried, v1.ReasonResumed:
		return outcomeAbandoned
	default:
		return outcomeAborted
	}
}

// stepDown leaves the series about the fleet to the next leader.
func (m *metrics) stepDown() {
	m.leading.Set(0)
	m.fleet.last.Store(nil)
	m.followPolicies(planner.Decision{})
}
