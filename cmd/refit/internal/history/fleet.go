package history

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Fleet is each policy's last rollouts, and the last updates of all nodes.
type Fleet struct {
	Rollouts []Rollout `json:"rollouts"`
	Updates  []Update  `json:"updates"`
	// Overrides is what people did to steer, oldest first.
	Overrides []v1.OverrideRecord `json:"overrides,omitempty"`
	// Omitted counts the older updates that the limit left out.
	Omitted int `json:"omitted,omitempty"`
	// Deleted has the deleted nodes, oldest first, and OmittedDeleted counts those that the limit left out.
	Deleted        []DeletedNode `json:"deleted,omitempty"`
	OmittedDeleted int           `json:"omittedDeleted,omitempty"`
	Missing        []string      `json:"missing,omitempty"`
}

// Rollout is one entry of a policy's status.rollouts.
type Rollout struct {
	Policy string `json:"policy"`
	// Number is its position in that list, counted from 1.
	Number int `json:"number"`
	v1.RolloutSummary
}

// Rollouts lists those that are open, and then those that ended, newest first.
func Rollouts(policy *v1.UpdatePolicy) []Rollout {
	var rollouts []Rollout
	for i, summary := range policy.Status.Rollouts {
		rollouts = append(rollouts, Rollout{Policy: policy.Name, Number: i + 1, RolloutSummary: summary})
	}
	return rollouts
}

// State is Open, Finished or Superseded.
func (r Rollout) State() string {
	switch {
	case r.Finished == nil:
		return "Open"
	case r.Superseded:
		return "Superseded"
	default:
		return "Finished"
	}
}

// End is when the rollout finished, or now if it is still open.
func (r Rollout) End(now time.Time) time.Time {
	if r.Finished == nil {
		return now
	}
	return r.Finished.Time
}

// Took is how long the rollout took, or has taken so far.
func (r Rollout) Took(now time.Time) time.Duration {
	return max(0, r.End(now).Sub(r.Started.Time).Truncate(time.Second))
}

// Overrides lists those that the policies' statuses still have, and that had not ended before since. The oldest comes first.
func Overrides(since time.Time, policies ...v1.UpdatePolicy) (overrides []v1.OverrideRecord) {
	for _, policy := range policies {
		for _, o := range policy.Status.Overrides {
			// Each policy that selects a node shows its holds.
			listed := slices.ContainsFunc(overrides, func(other v1.OverrideRecord) bool { return other.Name == o.Name && other.UID == o.UID })
			if !listed && (o.Ended == nil || !o.Ended.Time.Before(since)) {
				overrides = append(overrides, o)
			}
		}
	}
	slices.SortStableFunc(overrides, func(a, b v1.OverrideRecord) int { return a.Started.Compare(b.Started.Time) })
	return overrides
}

// Fate says whether an override is in force, or when and how it ended.
func Fate(o v1.OverrideRecord) string {
	switch {
	case o.Ended == nil:
		return "In force"
	case o.Action.Lasts():
		return "Until " + text.Time(o.Ended.Time) + ". " + o.Ending
	default:
		return "Handled"
	}
}

func fleetOf(policies []v1.UpdatePolicy, nodes Nodes, since time.Time, limit int) Fleet {
	f := Fleet{Rollouts: []Rollout{}, Updates: endedSince(nodes.Updates, since), Missing: nodes.Missing}
	for i := range policies {
		for _, r := range Rollouts(&policies[i]) {
			if r.Finished == nil || !r.Finished.Time.Before(since) {
				f.Rollouts = append(f.Rollouts, r)
			}
		}
	}
	f.Overrides = Overrides(since, policies...)
	f.Updates, f.Omitted = newest(f.Updates, limit)
	f.Deleted, f.OmittedDeleted = newest(nodes.Deleted, limit)
	return f
}

func newest[T any](all []T, limit int) (kept []T, omitted int) {
	if limit > 0 {
		omitted = max(0, len(all)-limit)
	}
	return all[omitted:], omitted
}
