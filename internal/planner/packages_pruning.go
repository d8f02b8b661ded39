package planner

import (
	"cmp"
	"slices"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// keptSets is how many sets of a series stay for people to look at, besides those that wait for minAge.
	keptSets = 5
	// The sets of hosts that have all gone stay for a while, since a pool may be scaled to
	// zero. Their number is limited, since a host can name ever new groups.
	maxUnusedSets, keepUnusedFor = 32, 30 * 24 * time.Hour
)

// prunePatchSets asks for the deletion of the sets that nothing needs.
func prunePatchSets(f *fleet, out *output) {
	if len(f.PatchSets) == 0 || f.Lists == nil || f.PatchSetsUnavailable != "" || !f.clock.Reached(f.Listening.Add(reconnectGrace)) || anyPolicyAwaited(f) {
		return
	}
	inUse := versionsInUse(f)
	var unused []*v1.PatchSet
	for _, g := range f.groups {
		for _, set := range g.sets {
			named := func(pol *policyState) bool {
				return pol.rules.Pins(set.Spec.Version) || pol.rules.Denies(set.Spec.Version)
			}
			switch i := slices.IndexFunc(g.series, func(s *setSeries) bool { return slices.Contains(s.sets, set) }); {
			case inUse[g.name][set.Spec.Version] || slices.ContainsFunc(f.policies, named):
			case i < 0:
				unused = append(unused, set)
			case !g.series[i].keeps(f, set):
				out.SpentSets = append(out.SpentSets, set)
			}
		}
	}
	newestFirst := func(a, b *v1.PatchSet) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	}
	slices.SortFunc(unused, newestFirst)
	for i, set := range unused {
		if i >= maxUnusedSets || f.clock.Reached(set.CreationTimestamp.Add(keepUnusedFor)) {
			out.SpentSets = append(out.SpentSets, set)
		}
	}
	slices.SortFunc(out.SpentSets, newestFirst)
}

// keeps holds for the sets that are too new for some policy, and for the next few. It goes by
// the specs, so that an expedite deletes nothing that is waited for again after it.
func (s *setSeries) keeps(f *fleet, set *v1.PatchSet) bool {
	var minAge time.Duration
	// s.policies lacks a policy whose pool is scaled to zero.
	for _, pol := range f.policies {
		if age, _ := time.ParseDuration(string(pol.Spec.Version.MinAge)); age > minAge && pol.rules.Packages.Equal(s.selection) {
			minAge = age
		}
	}
	oldEnough := slices.IndexFunc(s.sets, func(other *v1.PatchSet) bool { return !f.Now.Before(other.CreationTimestamp.Add(minAge)) })
	return oldEnough < 0 || slices.Index(s.sets, set) < oldEnough+keptSets
}

// versionsInUse has, for each group, the versions that a host runs or can go back to, and those in the ledger.
func versionsInUse(f *fleet) map[string]map[string]bool {
	inUse := map[string]map[string]bool{}
	add := func(group string, versions ...string) {
		if f.groups[group] == nil {
			return
		}
		if inUse[group] == nil {
			inUse[group] = map[string]bool{}
		}
		for _, version := range versions {
			inUse[group][version] = true
		}
	}
	for _, n := range f.nodes {
		if host := n.packages; host != nil {
			add(host.group.name, n.version(), host.Unfinished.Target)
			add(host.group.name, host.Previous[:min(len(host.Previous), 1)]...)
		} else {
			add(n.shown.Packages.Group, n.shown.Version, n.shown.Packages.Previous)
		}
		if g := n.grant; g != nil {
			add(g.Group, g.From, g.Target)
		}
	}
	for _, bar := range f.bars {
		add(bar.Group, bar.Version)
	}
	for _, pol := range f.policies {
		for _, r := range pol.rollouts {
			add(r.Group, r.From, r.Target)
		}
		if pol.invalid == nil && pol.Spec.Version.After != nil {
			// If that cannot be read, the policy takes nothing anyway.
			upstream, _ := upstreamOf(f, pol)
			for _, run := range upstream.Runs {
				add(run.Group, run.Version)
			}
		}
	}
	for _, record := range f.deleted {
		for _, r := range record.Rollouts {
			add(r.Group, r.From, r.Target)
		}
	}
	return inUse
}
