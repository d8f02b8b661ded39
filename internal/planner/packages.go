package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The versions of a host with packages are patch sets. This file presents them as what the host is offered, so that the
// rules for all other hosts apply. packages_making.go and packages_pruning.go decide which sets there are.

// packageHost is what is known of a node with the apt or dnf driver.
type packageHost struct {
	*bus.Packages
	group *setGroup
	// series is nil if no single valid policy, or the default for nodes without one, says what the host takes.
	series *setSeries
	// list is nil until it has been read from an agent.
	list *patchset.List
	// reported is the agent's own result of its check.
	reported bus.CheckResult
}

// setGroup has the sets of one distribution, release and architecture.
type setGroup struct {
	name string
	// sets is sorted newest first.
	sets      []*v1.PatchSet
	byVersion map[string]*v1.PatchSet
	nodes     []*node
	series    []*setSeries
	// covers remembers setGroup.cover.
	covers map[[2]string]bool
}

// setSeries has a group's sets for one selection, and the nodes that take them.
type setSeries struct {
	group     *setGroup
	key       string
	selection patchset.Selection
	// sets is sorted newest first.
	sets     []*v1.PatchSet
	nodes    []*node
	policies []*policyState
	// newer remembers the versions that are newer than a host's.
	newer map[string][]string
	// next is when a set may be made, if that is still to come. tooLarge says why it could not be.
	next     time.Time
	tooLarge error
}

// readPatchSets sorts the sets into groups. It ignores those that someone else made with a name that is no version.
func (f *fleet) readPatchSets() {
	for _, set := range f.PatchSets {
		if f.index.versions.Valid(set.Spec.Version) {
			g := f.setGroup(set.Spec.Group)
			if other := g.byVersion[set.Spec.Version]; other == nil || set.Name < other.Name {
				g.byVersion[set.Spec.Version] = set
			}
		}
	}
	for _, g := range f.groups {
		for _, set := range g.byVersion {
			g.sets = append(g.sets, set)
		}
		slices.SortFunc(g.sets, func(a, b *v1.PatchSet) int { return f.index.versions.Compare(b.Spec.Version, a.Spec.Version) })
	}
}

func (f *fleet) setGroup(name string) *setGroup {
	if f.groups[name] == nil {
		f.groups[name] = &setGroup{name: name, byVersion: map[string]*v1.PatchSet{}, covers: map[[2]string]bool{}}
	}
	return f.groups[name]
}

func (f *fleet) seriesOf(g *setGroup, selection patchset.Selection) *setSeries {
	if i := slices.IndexFunc(g.series, func(s *setSeries) bool { return s.selection.Equal(selection) }); i >= 0 {
		return g.series[i]
	}
	s := &setSeries{group: g, key: selection.Key(), selection: selection, newer: map[string][]string{}}
	for _, set := range g.sets {
		if patchset.SelectionOfSet(&set.Spec).Equal(selection) {
			s.sets = append(s.sets, set)
		}
	}
	g.series, f.series = append(g.series, s), append(f.series, s)
	return s
}

func (s *setSeries) has(version string) bool {
	return slices.Contains(s.sets, s.group.byVersion[version])
}

func (s *setSeries) newerThan(f *fleet, running string) []string {
	newer, known := s.newer[running]
	if !known {
		for _, set := range s.sets {
			if f.index.versions.Newer(set.Spec.Version, running) {
				newer = append(newer, set.Spec.Version)
			}
		}
		s.newer[running] = newer
	}
	return newer
}

var defaultRules = policy.Default()

// readPackages replaces the agent's check with one that offers the newer sets of the node's series, and the versions
// that the host can go back to. An older set is no offer by itself, since a package manager only upgrades to one.
func (n *node) readPackages(f *fleet) {
	agent := *n.agent
	host := &packageHost{Packages: agent.Packages, group: f.setGroup(groupOf(agent.Host)), list: f.Lists[agent.Packages.Digest], reported: agent.Check.Result}
	n.agent, n.packages, host.group.nodes = &agent, host, append(host.group.nodes, n)

	pol, running := n.policy(), agent.Host.Version
	if pol != nil && pol.invalid == nil {
		host.series = f.seriesOf(host.group, pol.rules.Packages)
		if !slices.Contains(host.series.policies, pol) {
			host.series.policies = append(host.series.policies, pol)
		}
	} else if len(n.policies) == 0 && !n.excluded {
		host.series = f.seriesOf(host.group, defaultRules.Packages)
	}
	check := &agent.Check
	check.Offered, check.Choice, check.Lock = nil, "", ""
	if n.checked() && running == "" {
		check.Result, host.reported = bus.CheckPending, bus.CheckPending
	} else if n.checked() && f.PatchSetsUnavailable != "" {
		check.Result = bus.CheckFailed
	}
	if host.series != nil {
		if host.series.nodes = append(host.series.nodes, n); n.checked() {
			check.Offered = host.series.newerThan(f, running)
		}
	}
	check.Offered = append(slices.Clip(check.Offered), running)
	for _, previous := range host.Previous {
		if f.index.versions.Newer(running, previous) {
			check.Offered = append(check.Offered, previous)
		}
	}
	if pol == nil {
		return
	}
	if i := slices.IndexFunc(check.Offered, pol.rules.Pins); i >= 0 {
		n.pin = check.Offered[i]
	}
	n.pin = cmp.Or(n.detour(f, pol), n.pin)
	// The way back needs neither a repository nor a PatchSet.
	if check.Result == bus.CheckFailed && n.canGoBackTo(n.pin) {
		check.Result = bus.CheckWanted
	}
}

// installFailed reports whether the host may be left between two versions.
func (n *node) installFailed() bool { return n.packages != nil && n.packages.Unfinished.Failed }

// installUnfinished holds from the first change to a host until its proof: also if the install failed, or its reboot was called off.
func (n *node) installUnfinished() bool {
	return n.packages != nil && n.packages.Unfinished.Target != ""
}

// release is the version whose packages the host has: its own, or that of an unfinished install.
func (n *node) release() string {
	if n.installUnfinished() && !slices.Contains(n.packages.Previous, n.packages.Unfinished.Target) {
		return n.packages.Unfinished.Target
	}
	return n.version()
}

// canGoBackTo reports whether the node could be rolled back to a version now.
func (n *node) canGoBackTo(to string) bool {
	if n.packages == nil {
		return n.checked() && slices.Contains(n.agent.Check.Offered, to)
	}
	running := n.agent.Host.Version
	return slices.Contains(n.packages.Previous, to) && (to == running && n.installUnfinished() || version.Newer(running, to))
}

// patchSet is nil unless the node has packages, and a set of its group has that version.
func (n *node) patchSet(name string) *v1.PatchSet {
	if n.packages == nil {
		return nil
	}
	return n.packages.group.byVersion[name]
}

// installPlan is false until the host has staged the target.
func (n *node) installPlan(target string) (bus.InstallPlan, bool) {
	if n.packages == nil || n.packages.Plan.Target != target || n.staging(target).Phase != bus.StageDone {
		return bus.InstallPlan{}, false
	}
	return n.packages.Plan, true
}

// packageFacts is for the node's status. It keeps the last ones shown while the agent is away.
func packageFacts(n *node) v1.PackageFacts {
	if n.agent == nil {
		return n.shown.Packages
	}
	host := n.packages
	if host == nil {
		return v1.PackageFacts{}
	}
	facts := v1.PackageFacts{
		Group: host.group.name, Kernel: host.Kernel, NoWayBack: host.NoWayBack, Skipped: int32(len(host.Skipped)), //nolint:gosec // The bus bounds the counts.
		Missing: int32(host.Missing), MissingSince: v1.TimestampOf(host.MissingSince), //nolint:gosec // The same.
		Security: int32(host.Security), SecuritySince: v1.TimestampOf(host.SecuritySince), //nolint:gosec // The same.
	}
	if len(host.Previous) > 0 {
		facts.Previous = host.Previous[0]
	}
	return facts
}
