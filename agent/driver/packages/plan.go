package packages

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
)

// wantedFrom picks the set's upgrades for a host. A version must be served or downloaded already, and
// the host must be offered that one or a later one: an update that was withdrawn is not installed.
func wantedFrom(set bus.PatchSet, inv *inventory, cached func(bus.Package) bool) ([]bus.Package, error) {
	var wanted, notServed []bus.Package
	inSet := set.All()
	for _, p := range inSet {
		have := inv.newest(p)
		if have == nil || inv.compare(p.Version, have.Version) <= 0 || slices.Contains(have.forbidden, p.Version) {
			continue
		}
		// A package that has changed its architecture is in the set under both.
		if slices.ContainsFunc(inSet, func(later bus.Package) bool {
			return sameSlot(later, p) && sameSlot(later, have.Package) && inv.compare(later.Version, p.Version) > 0
		}) {
			continue
		}
		served, allowed := slices.Contains(have.newer, p.Version), have.candidate != "" && inv.compare(p.Version, have.candidate) <= 0
		switch {
		case allowed && (served || cached(p)):
			wanted = append(wanted, p)
		case served, have.candidate == "" && len(have.newer) > 0:
			// The host's owner holds it back. The check reports that.
		case slices.Contains(set.Carried, p), have.candidate == "" && slices.Contains(set.Unconfirmed, p):
		default:
			notServed = append(notServed, p)
		}
	}
	if len(notServed) > 0 {
		return nil, fmt.Errorf("the host's repositories do not serve %s. If the mirror is behind, Refit tries again; if it has moved on, the next patch set has the newer version", summary(notServed))
	}
	for _, have := range inv.packages {
		if have.halfInstalled && !slices.ContainsFunc(wanted, func(p bus.Package) bool { return sameSlot(p, have.Package) }) {
			wanted = append(wanted, have.Package)
		}
	}
	return wanted, nil
}

// unserved picks the upgrades that the host lacks and cannot get. It may then have a set's name, and lack a fix that the set
// holds, without being offered it. If that version or a later one is served, the host installs it or reports it as missing.
func unserved(upgrades []bus.Package, inv *inventory) (skipped []bus.Package) {
	for _, p := range upgrades {
		have := inv.newest(p)
		serves := func(version string) bool { return inv.compare(version, p.Version) >= 0 }
		if have != nil && !serves(have.Version) && !slices.ContainsFunc(have.newer, serves) {
			skipped = append(skipped, p)
		}
	}
	return skipped
}

// dependenciesFrom returns the set's versions of the new packages that the steps need beyond those
// wanted. Anything else that the steps would install is an error.
func dependenciesFrom(set bus.PatchSet, wanted []bus.Package, steps []step) ([]bus.Package, error) {
	var same, other, outside []bus.Package
	inSet := set.All()
	for _, s := range steps {
		if !s.installs() || slices.Contains(wanted, s.Package) {
			continue
		}
		switch i := slices.IndexFunc(inSet, func(p bus.Package) bool { return sameSlot(p, s.Package) }); {
		case i < 0 || s.kind != adds || slices.Contains(wanted, inSet[i]):
			outside = append(outside, s.Package)
		case inSet[i] == s.Package:
			same = append(same, s.Package)
		default:
			other = append(other, inSet[i])
		}
	}
	switch {
	case len(other) > 0:
		// The mirror has moved on, and the rest may be needed only by its newer versions.
		return other, nil
	case len(outside) > 0:
		return nil, fmt.Errorf("the updates depend on %s, which the patch set lacks or the host holds back. Take that off spec.packages.exclude, or exclude what depends on it too", summary(outside))
	}
	return same, nil
}

// changeOf returns what the steps do, and what undoes that. An old kernel that they remove is not brought back.
func changeOf(steps []step, inv *inventory) (forward, back change) {
	for _, s := range steps {
		switch have := inv.newest(s.Package); {
		case s.kind == obsoletes:
			back.Install = append(back.Install, s.Package)
		case s.kind == removes:
		case s.kind == adds || have == nil:
			forward.Install, back.Remove = append(forward.Install, s.Package), append(back.Remove, s.Package)
			if have == nil {
				forward.Automatic = append(forward.Automatic, s.Key())
			}
		default:
			forward.Install = append(forward.Install, s.Package)
			if have.Version != s.Version {
				back.Install = append(back.Install, have.Package)
			}
			if have.automatic {
				forward.Automatic, back.Automatic = append(forward.Automatic, s.Key()), append(back.Automatic, have.Key())
			}
		}
	}
	return forward, back
}

// undoBoth returns the change that undoes two installs, from those that undo each.
func undoBoth(first, second change) change {
	both := change{Install: slices.Clone(first.Install), Remove: slices.Clone(first.Remove), Automatic: slices.Clone(first.Automatic)}
	for _, p := range second.Install {
		slot := func(other bus.Package) bool { return sameSlot(p, other) }
		if !slices.ContainsFunc(first.Install, slot) && !slices.ContainsFunc(first.Remove, slot) {
			both.Install = append(both.Install, p)
			if slices.Contains(second.Automatic, p.Key()) {
				both.Automatic = append(both.Automatic, p.Key())
			}
		}
	}
	for _, p := range second.Remove {
		if !slices.Contains(both.Remove, p) {
			both.Remove = append(both.Remove, p)
		}
	}
	return both
}

// remainder is the part of a plan that a host does not show yet.
type remainder struct {
	install, reinstall, remove []bus.Package
	repair                     bool
}

func (r remainder) packages() []bus.Package { return slices.Concat(r.install, r.reinstall, r.remove) }

func (r remainder) done() bool { return len(r.packages()) == 0 && !r.repair }

// remainderOf compares a plan with the host. An update counts as made if someone has since installed a later one.
func remainderOf(p plan, inv *inventory) remainder {
	left := remainder{repair: inv.interrupted}
	for _, want := range p.Change.Install {
		same, newest := inv.exact(want), inv.newest(want)
		// An rpm that was interrupted leaves the old version in its database beside the new.
		twice := p.Back && same != newest || slices.ContainsFunc(p.WayBack.Change.Install, func(old bus.Package) bool {
			return sameSlot(old, want) && old != want && inv.exact(old) != nil
		})
		switch {
		case same != nil && (same.halfInstalled || twice):
			left.reinstall = append(left.reinstall, want)
		case same == nil && (p.Back || newest == nil || inv.compare(newest.Version, want.Version) < 0):
			left.install = append(left.install, want)
		}
	}
	for _, added := range p.Change.Remove {
		have := inv.exact(added)
		// What a failed install added, the next may have upgraded.
		if newest := inv.newest(added); have == nil && newest != nil && inv.compare(newest.Version, added.Version) > 0 {
			have = newest
		}
		if have != nil && !slices.Contains(left.remove, have.Package) {
			left.remove = append(left.remove, have.Package)
		}
	}
	return left
}

// surprisesIn lists what the steps would do beyond a plan. dnf removes old kernels by its own rule.
func surprisesIn(steps []step, p plan, left remainder) (surprises []bus.Package) {
	for _, s := range steps {
		expected := slices.Contains(p.Change.Install, s.Package)
		if !s.installs() {
			expected = !p.Back || slices.Contains(left.remove, s.Package)
		}
		if !expected {
			surprises = append(surprises, s.Package)
		}
	}
	return surprises
}
