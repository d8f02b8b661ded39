package patchset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	debversion "github.com/knqyf263/go-deb-version"
	rpmversion "github.com/knqyf263/go-rpm-version"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxAdvisoryBytes keeps a PatchSet well within the size of one object.
const maxAdvisoryBytes = 256 << 10

// Offer is a list, and the number of hosts that have it.
type Offer struct {
	List  *List
	Hosts int
}

// Make returns the content of the next set, without its version: what the hosts are offered now,
// and the other entries of base, which may be nil. It fails if that is too large for a command.
func Make(group string, selection Selection, base *v1.PatchSetSpec, offers []Offer) (v1.PatchSetSpec, error) {
	set := v1.PatchSetSpec{Group: group, Updates: selection.Updates, Exclude: selection.Exclude, IncludeKubernetes: selection.IncludeKubernetes}
	base = cmp.Or(base, &v1.PatchSetSpec{})
	set.Release = cmp.Or(releaseOf(offers), base.Release)
	// A release's repositories serve no version of a later one.
	offers = slices.DeleteFunc(slices.Clone(offers), func(o Offer) bool { return version.Newer(o.List.Release, set.Release) })

	order := OrderOf(group)
	entries := changesOf(selection, offers, order)
	for _, old := range base.Packages {
		key := packageOf(old).Key()
		switch now, offered := entries[key]; {
		case !offered, now.Unconfirmed && order(now.Version, old.Version) < 0:
			entries[key] = v1.PatchedPackage{Name: old.Name, Arch: old.Arch, Version: old.Version, Carried: true, Security: old.Security, New: old.New, Reboot: old.Reboot, Unconfirmed: old.Unconfirmed}
		case now.Version == old.Version && !old.Unconfirmed:
			now.Unconfirmed = false
			entries[key] = now
		}
	}
	set.Packages = slices.SortedFunc(maps.Values(entries), byName)
	err := fit(&set)
	for _, p := range Changes(&set) {
		if set.Changes++; p.Security {
			set.SecurityChanges++
		}
	}
	set.Advisories, set.AdvisoriesAbridged = advisoriesOf(Changes(&set), offers)
	return set, err
}

func byName(a, b v1.PatchedPackage) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Arch, b.Arch))
}

// fit leaves entries out of a set that is too large: carried ones, which no host is missing, and those
// of single hosts, so that one host cannot keep a set from all others.
func fit(set *v1.PatchSetSpec) error {
	anyConfirmed := slices.ContainsFunc(set.Packages, func(p v1.PatchedPackage) bool { return !p.Carried && !p.Unconfirmed })
	for _, spare := range []func(v1.PatchedPackage) bool{
		func(p v1.PatchedPackage) bool { return p.Carried && (p.New || p.Unconfirmed) },
		func(p v1.PatchedPackage) bool { return p.Unconfirmed && anyConfirmed },
		func(p v1.PatchedPackage) bool { return p.Carried },
	} {
		if Content(set).Validate() == nil {
			return nil
		}
		set.Packages = slices.DeleteFunc(set.Packages, spare)
	}
	if err := Content(set).Validate(); err != nil {
		return fmt.Errorf("the next patch set cannot be made: %w", err)
	}
	return nil
}

// tally counts the hosts that are offered each version of one thing.
type tally map[string]int

// choose returns the newest version that two hosts are offered. Without one it returns the oldest,
// so that one host cannot send the others after a version that it made up.
func (t tally) choose(order func(a, b string) int) (chosen string, confirmed bool) {
	versions := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(order(a, b), strings.Compare(a, b)) })
	for _, v := range slices.Backward(versions) {
		if chosen = v; t[v] > 1 {
			return v, true
		}
	}
	return chosen, false
}

func releaseOf(offers []Offer) string {
	releases := tally{}
	for _, offer := range offers {
		if version.Valid(offer.List.Release) {
			releases[offer.List.Release] += offer.Hosts
		}
	}
	release, _ := releases.choose(version.Order{}.Compare)
	return release
}

// changesOf returns an entry for each package that the selection takes from some list, by its key.
func changesOf(selection Selection, offers []Offer, order func(a, b string) int) map[string]v1.PatchedPackage {
	// Lists share their entries, so this leaves few to look at.
	hosts, ofRelease := map[*bus.Update]int{}, map[*bus.Update]bool{}
	for _, offer := range offers {
		for _, update := range offer.List.Updates {
			if hosts[update] += offer.Hosts; movesRelease(offer.List, update) {
				ofRelease[update] = true
			}
		}
	}
	tallies, merged := map[string]tally{}, map[bus.Package]v1.PatchedPackage{}
	for update, count := range hosts {
		p := update.Package
		if !selection.Takes(update) && !ofRelease[update] {
			continue
		}
		if tallies[p.Key()] == nil {
			tallies[p.Key()] = tally{}
		}
		tallies[p.Key()][p.Version] += count
		old, seen := merged[p]
		merged[p] = v1.PatchedPackage{
			Name: p.Name, Arch: p.Arch, Version: p.Version, New: update.New && (old.New || !seen),
			Security: old.Security || update.Security, Reboot: old.Reboot || update.Reboot, NoWayBack: old.NoWayBack || update.NoWayBack,
		}
	}
	changes, upgrades := map[string]v1.PatchedPackage{}, false
	for key, versions := range tallies {
		name, arch, _ := strings.Cut(key, ":")
		chosen, confirmed := versions.choose(order)
		entry := merged[bus.Package{Name: name, Arch: arch, Version: chosen}]
		entry.Unconfirmed, upgrades = !confirmed, upgrades || !entry.New
		changes[key] = entry
	}
	if !upgrades {
		// What depends on these is excluded, so no host would install them.
		clear(changes)
	}
	return changes
}

// OrderOf compares versions as the group's package manager does.
func OrderOf(group string) func(a, b string) int {
	if !strings.HasPrefix(group, "apt/") {
		return func(a, b string) int { return rpmversion.NewVersion(a).Compare(rpmversion.NewVersion(b)) }
	}
	return func(a, b string) int {
		// A version that dpkg would refuse reads as the empty one, which is older than any release.
		first, _ := debversion.NewVersion(a)
		second, _ := debversion.NewVersion(b)
		return first.Compare(second)
	}
}

// advisoriesOf returns the advisories that cover a change. Of those with one ID, it takes the one that most hosts have.
func advisoriesOf(changes []v1.PatchedPackage, offers []Offer) (advisories []v1.Advisory, abridged bool) {
	changed := map[string]bool{}
	for _, p := range changes {
		changed[p.Name] = true
	}
	slices.SortStableFunc(offers, func(a, b Offer) int { return cmp.Compare(b.Hosts, a.Hosts) })
	byID, seen := map[string]v1.Advisory{}, map[*bus.Advisory]bool{}
	for _, offer := range offers {
		abridged = abridged || offer.List.Abridged
		for _, from := range offer.List.Advisories {
			if seen[from] {
				continue
			}
			seen[from] = true
			advisory, known := byID[from.ID]
			if !known {
				advisory = v1.Advisory{ID: from.ID, Severity: from.Severity, CVEs: from.CVEs}
			}
			for _, name := range from.Packages {
				if changed[name] && !slices.Contains(advisory.Packages, name) {
					advisory.Packages = append(advisory.Packages, name)
					byID[from.ID] = advisory
				}
			}
		}
	}
	room := maxAdvisoryBytes
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(byID))) {
		slices.Sort(byID[id].Packages)
		encoded, _ := json.Marshal(byID[id]) // Strings always encode.
		if room -= len(encoded); room < 0 {
			abridged = true
			break
		}
		advisories = append(advisories, byID[id])
	}
	slices.Reverse(advisories)
	return advisories, abridged
}
