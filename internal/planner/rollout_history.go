package planner

import (
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxPastRollouts = 10

// clockStep credits the grant's present step with all its time that no earlier step has.
func (p *pass) clockStep(g *v1.Grant) {
	if seconds := g.Seconds.Of(g.Step); seconds != nil {
		*seconds += max(0, int32(p.workEnded(g).Sub(g.Started.Time).Seconds())-g.Seconds.Total())
	}
}

func (r *rollout) summary() v1.RolloutSummary {
	return v1.RolloutSummary{
		Group: r.Group, From: r.From, Target: r.Target, Started: r.Started, Finished: r.Finished,
		Updated: r.UpdatedSinceStart, NodeSeconds: r.NodeSeconds,
	}
}

// archive keeps the account of a rollout that ends now.
func (p *pass) archive(pol *policyState, r *rollout) {
	past := r.summary()
	past.Finished, past.Superseded = new(p.stamp()), r.open()
	pol.record.Past = slices.Insert(pol.record.Past, 0, past)
	pol.record.Past = pol.record.Past[:min(len(pol.record.Past), maxPastRollouts)]
}

func (pol *policyState) rolloutHistory() []v1.RolloutSummary {
	var open []v1.RolloutSummary
	for _, r := range pol.rollouts {
		if r.open() {
			open = append(open, r.summary())
		}
	}
	return append(open, pol.record.Past...)
}
