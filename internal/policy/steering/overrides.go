package steering

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Overrides is a list of overrides, such as a policy's status.overrides.
type Overrides []v1.OverrideRecord

func (all Overrides) where(keep func(v1.OverrideRecord) bool) (kept Overrides) {
	for _, o := range all {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// NotEnded leaves out those that have ended.
func (all Overrides) NotEnded() Overrides {
	return all.where(func(o v1.OverrideRecord) bool { return o.Ended == nil })
}

// OfPolicy leaves out holds, which name a node.
func (all Overrides) OfPolicy(name string) Overrides {
	return all.where(func(o v1.OverrideRecord) bool { return o.Policy == name })
}

// OfNode lists a node's holds.
func (all Overrides) OfNode(name string) Overrides {
	return all.where(func(o v1.OverrideRecord) bool { return o.Node == name })
}

// With lists those that have one action.
func (all Overrides) With(action v1.Action) Overrides {
	return all.where(func(o v1.OverrideRecord) bool { return o.Action == action })
}

// Rollback is the rollback among those in force for one policy, or nil.
func (all Overrides) Rollback() *v1.OverrideRecord {
	if i := slices.IndexFunc(all, func(o v1.OverrideRecord) bool { return o.Action == v1.ActionRollback }); i >= 0 {
		return &all[i]
	}
	return nil
}

// Expedite is the expedite that lasts longest among those in force for one policy, or nil.
func (all Overrides) Expedite() (longest *v1.OverrideRecord) {
	for i, o := range all {
		if o.Action == v1.ActionExpedite && o.Until != nil && (longest == nil || o.Until.After(longest.Until.Time)) {
			longest = &all[i]
		}
	}
	return longest
}

// Rules is policy.Read for a spec as those in force for its policy change it. It leaves the schedule to Moment.
func (all Overrides) Rules(spec v1.UpdatePolicySpec) (policy.Rules, error) {
	if back := all.Rollback(); back != nil {
		if slices.ContainsFunc(spec.Version.Deny, func(denied string) bool { return normalized(denied) == back.To }) {
			rules, _ := policy.Read(spec)
			return rules, fmt.Errorf(`spec.version.deny lists %s, which a rollback goes to: take it out, or run "refit rollback %s" with --cancel or with another --to`, back.To, back.Policy)
		}
		// A sync may have brought back a pin that the spec now denies, which would be invalid.
		spec.Version.Pin, spec.Version.Deny = back.To, slices.Concat(spec.Version.Deny, back.Versions)
	}
	rules, err := policy.Read(spec)
	if all.Expedite() != nil {
		rules.MinAge, rules.PromoteAfter = 0, 0
	}
	return rules, err
}

func (all Overrides) indexOf(o v1.OverrideRecord) int {
	return slices.IndexFunc(all, func(other v1.OverrideRecord) bool { return other.UID == o.UID && other.Name == o.Name })
}

// Describe says what was done, by whom, until when and why, as in `Paused by alice until 2027-01-02T18:00:00Z ("db failover")`.
func Describe(o v1.OverrideRecord) string {
	what := string(o.Action)
	switch o.Action {
	case v1.ActionPause:
		what = "Paused"
	case v1.ActionHold:
		what = "Held"
	case v1.ActionExpedite:
		what = "Expedited"
	case v1.ActionRollback:
		what = fmt.Sprintf("Sent back from %s to %s", text.List(o.Versions), o.To)
		if o.IgnoreSchedule {
			what += ", ignoring the schedule until " + text.Time(o.Started.Add(AtOnceFor)) + ","
		}
	case v1.ActionResume:
		what = "Resumed"
		if len(o.Versions) > 0 {
			what += ", with the bar on " + text.List(o.Versions) + " lifted,"
		}
	case v1.ActionApprove:
		what = "Approved"
	}
	what += byWhom(o)
	if o.Until != nil {
		what += " until " + text.Time(o.Until.Time)
	}
	return strings.TrimSuffix(what, ",") + becauseOf(o)
}

// DescribeAll describes the first few, and counts the rest.
func (all Overrides) DescribeAll() string {
	const described = 3
	var parts []string
	for _, o := range all[:min(len(all), described)] {
		parts = append(parts, Describe(o))
	}
	if rest := len(all) - described; rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more", rest))
	}
	return strings.Join(parts, "; ")
}

func byWhom(o v1.OverrideRecord) string {
	if o.By == "" {
		return ""
	}
	return " by " + o.By
}

func becauseOf(o v1.OverrideRecord) string {
	if o.Reason == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", o.Reason)
}
