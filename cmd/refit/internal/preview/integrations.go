package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// SharedBudget is an UpdateBudget that covers some of a policy's nodes.
type SharedBudget struct {
	Name           string `json:"name"`
	MaxUnavailable int    `json:"maxUnavailable"`
	TopologyKey    string `json:"topologyKey,omitempty"`
}

func (b SharedBudget) sentence() string {
	zone := ""
	if b.TopologyKey != "" {
		zone = ", all with the same " + b.TopologyKey
	}
	return fmt.Sprintf("UpdateBudget %s allows %s at a time across policies and borrowers%s.", b.Name, text.Count(b.MaxUnavailable, "node"), zone)
}

func (r *run) budgetsShown() (shown []SharedBudget) {
	for _, view := range r.last.Budgets {
		if i := slices.IndexFunc(r.sharedBudgets, func(b *v1.UpdateBudget) bool { return b.Name == view.Name }); i >= 0 {
			shown = append(shown, SharedBudget{view.Name, int(view.Status.MaxUnavailable), r.sharedBudgets[i].Spec.TopologyKey})
		}
	}
	return shown
}

func (r *run) integrationAssumptions(report Report) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	spec := r.written.Spec
	var hooks []string
	for _, hook := range spec.Hooks {
		hooks = append(hooks, hook.Name)
	}
	if after := spec.Version.After; after != nil {
		note(after.Policy != "", "It takes a version only once policy %s has run that for %s.", after.Policy, text.Duration(r.rules.PromoteAfter))
		note(after.Record != "", "It takes only what PromotionRecord %s promotes. No later export is assumed.", after.Record)
	}
	note(len(hooks) > 0, "Its hooks are assumed to pass, and their own time is not predicted: %s.", text.List(hooks))
	note(len(spec.Drain.Surge) > 0, "The role refit-surge is assumed to be bound for the pods under drain.surge.")
	note(spec.Drain.SpareRoom != nil, "An autoscaler is assumed to add spare room at once, for each pod that fits on no other node.")
	note(len(report.Maintenance) > 0, "A borrowed node is assumed to come back after its request's expectedDuration, and never if that is overdue.")
	note(len(r.unreadable) > 0, "You lack permission to list these, so the preview may miss what they hold back: %s.", strings.Join(r.unreadable, ", "))
	return notes
}
