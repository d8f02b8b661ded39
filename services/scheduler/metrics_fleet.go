package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Hosts supply their versions, and must not be able to fill Prometheus.
const (
	maxVersionsPerPolicy = 20
	maxVersionLength     = 100
	otherVersions        = "(other)"
)

func policyDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"policy"}, labels...), nil)
}

var (
	nodesDesc      = policyDesc("refit_nodes", "Nodes in each phase, and why.", "phase", "reason")
	versionsDesc   = policyDesc("refit_nodes_by_version", "Nodes that run each of the commonest versions.", "version")
	inFlightDesc   = policyDesc("refit_nodes_in_flight", "Nodes that hold a slot, failed ones included.")
	nodeDesc       = policyDesc("refit_node_info", "Where one node is. Always 1.", "node", "phase", "reason", "version", "target")
	readyDesc      = policyDesc("refit_policy_ready", "1 if the policy is understood and in force.")
	pausedDesc     = policyDesc("refit_policy_paused", "1 if the policy is paused, by its spec or by an override.")
	overridesDesc  = policyDesc("refit_policy_overrides", "Pauses, expedites and rollbacks in force, by whether they end by themselves.", "action", "expires")
	haltedDesc     = policyDesc("refit_policy_halted", "1 if a failure has halted the policy's rollout.")
	haltReasonDesc = policyDesc("refit_policy_halt_reason", "Why the policy's rollout is halted. Always 1, and missing unless it is.", "reason")
	suspectDesc    = policyDesc("refit_policy_suspect", "1 if a failure on an updated node holds the policy's rollout, and its cause is not known.")
	lastingDesc    = policyDesc("refit_policy_suspicion_lasts", "1 if that failure has lasted long enough to need a person.")
	openDesc       = policyDesc("refit_policy_window_open", "1 if the policy's schedule lets nodes go now.")
	opensDesc      = policyDesc("refit_policy_window_opens_timestamp_seconds", "When the closed schedule opens next.")
	closesDesc     = policyDesc("refit_policy_window_closes_timestamp_seconds", "When the present or next window closes.")
	complianceDesc = policyDesc("refit_nodes_by_compliance", "Nodes that are Compliant, Pending, InstalledNotRunning, Overdue or Unknown.", "state")
	overdueDesc    = policyDesc("refit_nodes_overdue", "Nodes that have lacked an update for longer than the policy's deadline.")
	atRiskDesc     = policyDesc("refit_nodes_deadline_at_risk", "Nodes that are not overdue yet, and are expected to miss their deadline.")
	dueDesc        = policyDesc("refit_policy_next_due_timestamp_seconds", "The earliest deadline of any of the policy's nodes.")

	budgetUsedDesc  = prometheus.NewDesc("refit_budget_unavailable", "Nodes of an UpdateBudget that are out of service.", []string{"budget"}, nil)
	budgetLimitDesc = prometheus.NewDesc("refit_budget_max_unavailable", "How many nodes of an UpdateBudget may be out of service.", []string{"budget"}, nil)
	requestsDesc    = prometheus.NewDesc("refit_maintenance_requests", "MaintenanceRequests that are Waiting, Ready or Overdue.", []string{"state"}, nil)
)

// fleetCollector counts the last decision when it is scraped, so that a reconcile pays nothing for it.
type fleetCollector struct {
	perNode bool
	// last is nil unless this scheduler leads.
	last atomic.Pointer[planner.Decision]
}

func (*fleetCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		nodesDesc, versionsDesc, inFlightDesc, nodeDesc, readyDesc, pausedDesc, haltedDesc, haltReasonDesc,
		suspectDesc, lastingDesc, openDesc, opensDesc, closesDesc, overridesDesc, budgetUsedDesc, budgetLimitDesc, requestsDesc,
		complianceDesc, overdueDesc, atRiskDesc, dueDesc,
	} {
		out <- desc
	}
}

func (c *fleetCollector) Collect(out chan<- prometheus.Metric) {
	decision := c.last.Load()
	if decision == nil {
		return
	}
	g := gauges(out)
	g.phases(decision.Nodes)
	g.versions(decision.Nodes)
	g.inFlight(decision)
	for _, view := range decision.Policies {
		g.policy(view)
		g.overrides(view)
		g.compliance(view)
	}
	for _, budget := range decision.Budgets {
		g.set(budgetUsedDesc, int64(budget.Status.Unavailable), budget.Name)
		g.set(budgetLimitDesc, int64(budget.Status.MaxUnavailable), budget.Name)
	}
	g.requests(decision.Requests)
	if c.perNode {
		for _, n := range decision.Nodes {
			g.set(nodeDesc, 1, n.Policy, n.Node.Name, string(n.Phase), string(n.Reason), versionLabel(n.Version), versionLabel(n.Target))
		}
	}
}

type gauges chan<- prometheus.Metric

func (g gauges) set(desc *prometheus.Desc, value int64, labels ...string) {
	g <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func (g gauges) flag(desc *prometheus.Desc, holds bool, policy string) {
	if holds {
		g.set(desc, 1, policy)
	} else {
		g.set(desc, 0, policy)
	}
}

func (g gauges) phases(nodes []planner.NodeView) {
	type place struct {
		policy string
		phase  v1.Phase
		reason v1.Reason
	}
	counts := map[place]int64{}
	for _, n := range nodes {
		counts[place{n.Policy, n.Phase, n.Reason}]++
	}
	for p, count := range counts {
		g.set(nodesDesc, count, p.policy, string(p.phase), string(p.reason))
	}
}

func (g gauges) versions(nodes []planner.NodeView) {
	byPolicy := map[string]map[string]int64{}
	for _, n := range nodes {
		if byPolicy[n.Policy] == nil {
			byPolicy[n.Policy] = map[string]int64{}
		}
		byPolicy[n.Policy][versionLabel(n.Version)]++
	}
	for policy, counts := range byPolicy {
		commonest := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
			return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
		})
		var others int64
		for rank, version := range commonest {
			if rank < maxVersionsPerPolicy && version != otherVersions {
				g.set(versionsDesc, counts[version], policy, version)
			} else {
				others += counts[version]
			}
		}
		if others > 0 {
			g.set(versionsDesc, others, policy, otherVersions)
		}
	}
}

func versionLabel(version string) string { return bus.CleanText(version, maxVersionLength) }

// inFlight includes the grants that have outlived their policy.
func (g gauges) inFlight(decision *planner.Decision) {
	counts := map[string]int64{}
	for _, view := range decision.Policies {
		counts[view.Name] = 0
	}
	for _, grant := range decision.Ledger.Grants {
		counts[grant.Policy]++
	}
	for policy, count := range counts {
		g.set(inFlightDesc, count, policy)
	}
}

func (g gauges) policy(view planner.PolicyView) {
	g.flag(readyDesc, meta.IsStatusConditionTrue(view.Status.Conditions, v1.PolicyReady), view.Name)
	g.flag(pausedDesc, view.Paused, view.Name)
	halt := haltOf(view)
	g.flag(haltedDesc, halt != nil, view.Name)
	if halt != nil {
		g.set(haltReasonDesc, 1, view.Name, halt.Reason)
	}
	suspect := meta.IsStatusConditionTrue(view.Status.Conditions, v1.PolicySuspect)
	g.flag(suspectDesc, suspect, view.Name)
	g.flag(lastingDesc, suspect && meta.FindStatusCondition(view.Status.Conditions, v1.PolicySuspect).Reason == string(v1.ReasonSuspicionLasts), view.Name)
	window := view.Schedule
	g.flag(openDesc, window.Open, view.Name)
	if !window.Open && !window.Start.IsZero() {
		g.set(opensDesc, window.Start.Unix(), view.Name)
	}
	if !window.End.IsZero() {
		g.set(closesDesc, window.End.Unix(), view.Name)
	}
}

func (g gauges) compliance(view planner.PolicyView) {
	counts := view.Status.Compliance
	for _, state := range v1.ComplianceStates {
		g.set(complianceDesc, int64(*counts.Of(state)), view.Name, string(state))
	}
	g.set(overdueDesc, int64(counts.Overdue), view.Name)
	g.set(atRiskDesc, int64(counts.AtRisk), view.Name)
	if counts.NextDue != "" {
		g.set(dueDesc, counts.NextDue.Time().Unix(), view.Name)
	}
}

// overrides leaves out holds, since a status lists only the first of them.
func (g gauges) overrides(view planner.PolicyView) {
	inForce := steering.Overrides(view.Status.Overrides).NotEnded()
	for _, action := range []v1.Action{v1.ActionPause, v1.ActionExpedite, v1.ActionRollback} {
		counts := map[bool]int64{false: 0, true: 0}
		for _, o := range inForce.With(action) {
			counts[o.Until != nil]++
		}
		for expires, count := range counts {
			g.set(overridesDesc, count, view.Name, string(action), strconv.FormatBool(expires))
		}
	}
}

func (g gauges) requests(requests []planner.Reported[v1.MaintenanceRequestStatus]) {
	counts := map[string]int64{"Waiting": 0, v1.RequestReady: 0, v1.RequestOverdue: 0}
	for _, request := range requests {
		switch conditions := request.Status.Conditions; {
		case meta.IsStatusConditionTrue(conditions, v1.RequestOverdue):
			counts[v1.RequestOverdue]++
		case meta.IsStatusConditionTrue(conditions, v1.RequestReady):
			counts[v1.RequestReady]++
		default:
			counts["Waiting"]++
		}
	}
	for state, count := range counts {
		g.set(requestsDesc, count, state)
	}
}
