package policy

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Budget is the spec of an UpdateBudget, parsed.
type Budget struct {
	Selector       labels.Selector
	MaxUnavailable Share
	TopologyKey    string
}

// ReadBudget returns the error of the first invalid field. An invalid selector selects every
// node, since nobody can tell which nodes the budget was meant to protect.
func ReadBudget(spec v1.UpdateBudgetSpec) (Budget, error) {
	b, read := Budget{Selector: labels.Everything(), MaxUnavailable: Share{Count: 1}, TopologyKey: spec.TopologyKey}, &reader{}
	if read.selector("nodeSelector", spec.NodeSelector, &b.Selector); read.err != nil {
		b.Selector = labels.Everything()
	}
	read.share("maxUnavailable", spec.MaxUnavailable, &b.MaxUnavailable)
	read.labelKey("topologyKey", spec.TopologyKey)
	return b, read.err
}

const usualMaintenance = 4 * time.Hour

// ExpectedDuration is how long a MaintenanceRequest may have its node before it is overdue.
func ExpectedDuration(spec v1.MaintenanceRequestSpec) time.Duration {
	limit := usualMaintenance
	new(reader).timeout("", spec.ExpectedDuration, &limit)
	return limit
}
