// Package attention finds what needs a person although no policy is halted. "refit status" and
// "refit doctor" both go by it. It does no I/O.
package attention

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Kind says what sort of problem it is.
type Kind string

// The kinds of Problem.
const (
	BudgetSpent     Kind = "BudgetSpent"
	RollbackWaiting Kind = "RollbackWaiting"
	BarredRelease   Kind = "BarredRelease"
	OutOfService    Kind = "OutOfService"

	InvalidBudget      Kind = "InvalidBudget"
	MaintenanceOverdue Kind = "MaintenanceOverdue"
	MaintenanceUnsafe  Kind = "MaintenanceUnsafe"
)

// Problem is one thing that Refit will not mend soon by itself.
type Problem struct {
	Kind Kind `json:"kind"`
	// Policy may name one that was deleted. It is empty for an UpdateBudget, and for a node that has none.
	Policy  string `json:"policy"`
	Message string `json:"message"`
	Remedy
	Nodes []string `json:"nodes,omitempty"`
}

// Remedy says what to do about a problem.
type Remedy struct {
	Fix string `json:"fix"`
	// Commands are those that Fix quotes.
	Commands []string `json:"-"`
}

// remedy puts a command in quotes for each %s of the format.
func remedy(format string, commands ...string) Remedy {
	quoted := make([]any, len(commands))
	for i, command := range commands {
		quoted[i] = `"` + command + `"`
	}
	return Remedy{fmt.Sprintf(format, quoted...), commands}
}

// Cluster is what Find goes by, by name.
type Cluster struct {
	Policies map[string]*v1.UpdatePolicy
	Nodes    map[string]v1.NodeFacts
	// Ledger is empty if it was not read.
	Ledger  v1.UpdateLedgerSpec
	Budgets []v1.UpdateBudget
}

// OverridesWithoutPolicy lists those in force whose policy was deleted or renamed. No policy's status shows them.
func (c Cluster) OverridesWithoutPolicy() steering.Overrides {
	return slices.DeleteFunc(steering.Overrides(c.Ledger.Overrides).NotEnded(), func(o v1.OverrideRecord) bool {
		return o.Policy == "" || c.Policies[o.Policy] != nil
	})
}

// Find lists the problems, in the order of their policies.
func (c Cluster) Find() (problems []Problem) {
	byPolicy := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Nodes)) {
		owner := c.Nodes[name].Policy
		if bar := c.barOfDeletedPolicy(c.Nodes[name]); bar != nil {
			owner = bar.Policy
		}
		if owner != "" {
			byPolicy[owner] = append(byPolicy[owner], name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPolicy)) {
		if pol := c.Policies[name]; pol == nil {
			problems = append(problems, c.ofDeletedPolicy(name, byPolicy[name])...)
		} else {
			problems = append(problems, c.ofPolicy(pol, byPolicy[name])...)
		}
	}
	return problems
}

func (c Cluster) where(names []string, keep func(v1.NodeFacts) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(c.Nodes[name]) })
}

func hasFailed(node v1.NodeFacts) bool { return node.Phase == v1.PhaseFailed }

func stagesOrSoaks(node v1.NodeFacts) bool {
	return node.Phase == v1.PhaseStaging || node.Reason == v1.ReasonSoaking
}

// barOfDeletedPolicy is the bar on the version of a node that has lost its policy, or nil.
func (c Cluster) barOfDeletedPolicy(node v1.NodeFacts) *v1.Bar {
	for i, bar := range c.Ledger.Bars {
		if node.Reason == v1.ReasonNoPolicy && node.Version == bar.Version && c.Policies[bar.Policy] == nil && strings.HasPrefix(bar.Group, node.Driver+"/") {
			return &c.Ledger.Bars[i]
		}
	}
	return nil
}

func (c Cluster) ofDeletedPolicy(name string, nodes []string) (problems []Problem) {
	if failed := c.where(nodes, hasFailed); len(failed) > 0 {
		problems = append(problems, Problem{
			Kind: OutOfService, Policy: name, Nodes: failed,
			Message: fmt.Sprintf("Policy %s was deleted, and %s that failed under it may still be cordoned: %s.", name, text.Count(len(failed), "node"), text.List(failed)),
			Remedy:  remedy("Create the policy again. To return a node to service as it is, run %s.", "refit retry "+failed[0]),
		})
	}
	if barred := c.where(nodes, func(n v1.NodeFacts) bool { return c.barOfDeletedPolicy(n) != nil }); len(barred) > 0 {
		problems = append(problems, Problem{
			Kind: BarredRelease, Policy: name, Nodes: barred,
			Message: fmt.Sprintf("Policy %s was deleted, and no policy takes these nodes off the release that it barred: %s.", name, text.List(barred)),
			Remedy:  remedy("Create the policy again, and run %s.", "refit rollback "+name),
		})
	}
	return problems
}

func (c Cluster) ofPolicy(pol *v1.UpdatePolicy, nodes []string) []Problem {
	status := pol.Status
	progress := meta.FindStatusCondition(status.Conditions, v1.PolicyProgressing)
	// A Failed node holds its place in the budget, which alone keeps Progressing true.
	moving := int(status.Nodes.Updating) > len(c.where(nodes, isBorrowed)) || meta.IsStatusConditionTrue(status.Conditions, v1.PolicyProgressing) &&
		(status.Nodes.Failed == 0 || len(c.where(nodes, stagesOrSoaks)) > 0)
	if moving || meta.IsStatusConditionTrue(status.Conditions, v1.PolicyHalted) {
		return nil
	}
	// These overlap, and the first says most.
	if problem := cmp.Or(c.rollbackWaiting(pol, nodes), c.barredRelease(pol, nodes), c.outOfService(pol, nodes)); problem != nil {
		return []Problem{*problem}
	}
	if progress != nil && progress.Reason == string(v1.ReasonBudgetSpent) {
		return []Problem{{
			Kind: BudgetSpent, Policy: pol.Name, Message: fmt.Sprintf("Policy %s can update no node. %s.", pol.Name, progress.Message),
			Remedy: remedy("Run %s for each of those nodes, or raise spec.budget.maxUnavailable.", "refit why NODE"),
		}}
	}
	return nil
}

func (c Cluster) rollbackWaiting(pol *v1.UpdatePolicy, nodes []string) *Problem {
	// The counts may be newer than the nodes' own statuses.
	if pol.Status.Nodes.UpToDate == pol.Status.Nodes.Total {
		return nil
	}
	// An invalid spec keeps a rollback from moving too.
	rules, _ := steering.Overrides(pol.Status.Overrides).NotEnded().OfPolicy(pol.Name).Rules(pol.Spec)
	left := c.where(nodes, func(n v1.NodeFacts) bool {
		return rules.Pin != "" && slices.Contains(rules.Deny, n.Version) && version.Newer(n.Version, rules.Pin)
	})
	if len(left) == 0 {
		return nil
	}
	// A Failed node shows its failure, and not what the rollback waits for.
	example := append(c.where(left, func(n v1.NodeFacts) bool { return n.Phase == v1.PhaseWaiting }), left...)[0]
	fix := remedy("Run %s.", "refit why "+example)
	switch c.Nodes[example].Reason {
	case v1.ReasonWindowClosed, v1.ReasonWindowClosing, v1.ReasonFrozen:
		fix = remedy("To go back outside the schedule, run %s.", "refit rollback "+pol.Name+" --now")
	case v1.ReasonPaused:
		fix = remedy("To go on, run %s.", "refit resume "+pol.Name)
	}
	return &Problem{
		Kind: RollbackWaiting, Policy: pol.Name, Nodes: left, Remedy: fix,
		Message: fmt.Sprintf("The rollback of policy %s to %s is not moving, with %s still to go back: %s. Node %s shows %s.",
			pol.Name, rules.Pin, text.Count(len(left), "node"), text.List(left), example, c.Nodes[example].Reason),
	}
}

func (c Cluster) barredRelease(pol *v1.UpdatePolicy, nodes []string) *Problem {
	for _, bar := range c.Ledger.Bars {
		// A node's status does not name its group, but its policy's rollouts do.
		if !slices.ContainsFunc(pol.Status.Rollouts, func(r v1.RolloutSummary) bool { return r.Group == bar.Group }) {
			continue
		}
		if barred := c.where(nodes, func(n v1.NodeFacts) bool { return n.Version == bar.Version }); len(barred) > 0 {
			return &Problem{
				Kind: BarredRelease, Policy: pol.Name, Nodes: barred,
				Message: fmt.Sprintf("%s is barred as a bad release, and still runs on %s of policy %s: %s.", bar.Version, text.Count(len(barred), "node"), pol.Name, text.List(barred)),
				Remedy: remedy("To go back, run %s. If the OS was not the cause, run %s.",
					"refit rollback "+pol.Name, shellquote.Join("refit", "resume", bar.Policy, "--lift-bar", "--version", bar.Version)),
			}
		}
	}
	return nil
}

// outOfService finds Failed nodes that no halt tells of, as when their policy has just been created again.
func (c Cluster) outOfService(pol *v1.UpdatePolicy, nodes []string) *Problem {
	failed := c.where(nodes, hasFailed)
	if len(failed) == 0 || pol.Status.Nodes.Failed == 0 && len(pol.Status.Conditions) > 0 {
		return nil
	}
	return &Problem{
		Kind: OutOfService, Policy: pol.Name, Nodes: failed, Remedy: remedy("Run %s.", "refit why "+failed[0]),
		Message: fmt.Sprintf("Refit keeps %s of policy %s out of service after a failure: %s.", text.Count(len(failed), "node"), pol.Name, text.List(failed)),
	}
}
