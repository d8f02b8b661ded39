package dashboard

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/status/attention"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxRequestsShown = 50

// overview is all of the page but its nodes.
type overview struct {
	Cluster string `json:"cluster"`
	// Stale says why Refit is not keeping the statuses current.
	Stale    []string  `json:"stale,omitempty"`
	Doctor   string    `json:"doctor"`
	Denied   []string  `json:"denied,omitempty"`
	Problems []problem `json:"problems,omitempty"`
	Policies []policy  `json:"policies,omitempty"`
	Tables   []table   `json:"tables,omitempty"`
	// Deadlines names the policies that have missed one, or are expected to.
	Deadlines []field `json:"deadlines,omitempty"`
	// Leftovers are the bars and overrides that no policy shows.
	Leftovers []action `json:"leftovers,omitempty"`
}

type problem struct {
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Commands are those that Fix quotes, pointed at this cluster.
	Commands []string `json:"commands,omitempty"`
}

func (c Cluster) problemOf(p attention.Problem) problem {
	shown := problem{Message: term.Text(p.Message), Fix: term.Text(p.Fix)}
	for _, quoted := range p.Commands {
		if command := c.command(quoted); command != "" {
			shown.Commands = append(shown.Commands, command)
		}
	}
	return shown
}

func (c Cluster) overviewOf(m status.Mirrored, now time.Time) *overview {
	summary := m.Summarize("", now)
	o := &overview{Cluster: term.Text(c.Name), Stale: summary.Stale, Doctor: c.command("refit doctor"), Denied: m.Denied, Leftovers: c.actions(leftovers(summary, m.Policies))}
	for _, p := range summary.Problems {
		o.Problems = append(o.Problems, c.problemOf(p))
	}
	for _, p := range summary.Policies {
		o.Policies = append(o.Policies, c.policyOf(p, m.Snapshot, now))
		o.Deadlines = append(o.Deadlines, deadlinesOf(m.Policies[p.Name])...)
	}
	if budgets := summary.UpdateBudgets; len(budgets) > 0 {
		o.Tables = append(o.Tables, tableOf("Shared budgets", status.BudgetTable(budgets)))
	}
	if requests := summary.MaintenanceRequests; len(requests) > 0 {
		title := "Requests to borrow a node"
		if len(requests) > maxRequestsShown {
			title, requests = fmt.Sprintf("The first %d of %s to borrow a node", maxRequestsShown, text.Count(len(requests), "request")), requests[:maxRequestsShown]
		}
		o.Tables = append(o.Tables, tableOf(title, status.RequestTable(requests, now)))
	}
	return o
}

func deadlinesOf(policy *v1.UpdatePolicy) (fields []field) {
	add := func(conditionType, label string, tone tone) {
		if c := meta.FindStatusCondition(policy.Status.Conditions, conditionType); c != nil && c.Status == metav1.ConditionTrue {
			fields = append(fields, field{label, cell{term.Text("Policy " + policy.Name + ": " + c.Message), tone}})
		}
	}
	add(v1.PolicyOverdue, "Overdue", bad)
	add(v1.PolicyDeadlineAtRisk, "At risk", warn)
	return fields
}

func leftovers(summary status.Summary, policies map[string]*v1.UpdatePolicy) (actions []advice.Action) {
	for _, bar := range summary.BarsNotShownByAHalt() {
		actions = append(actions, liftBar(bar, policies[bar.Policy] != nil))
	}
	for _, o := range summary.OverridesWithoutPolicy {
		actions = append(actions, advice.Action{
			Text:    fmt.Sprintf("%s. Its policy %s does not exist, and it applies again if one of that name is created. To end it", steering.Describe(o), o.Policy),
			Command: advice.DeleteOverride(o),
		})
	}
	return actions
}

func liftBar(bar v1.Bar, policyExists bool) advice.Action {
	barred := fmt.Sprintf("%s failed under policy %s, so no policy installs it on %s hosts. ", bar.Version, bar.Policy, bar.Group)
	if policyExists {
		return advice.Action{Text: barred + "If the release is sound after all, lift the bar", Command: advice.LiftBar(bar)}
	}
	bar.Policy = "POLICY"
	return advice.Action{Text: barred + "That policy was deleted. If the release is sound after all, lift the bar by resuming any policy that exists", Command: advice.LiftBar(bar)}
}
