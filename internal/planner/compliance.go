package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// standing is what a node lacks, and by when it must have it.
type standing struct {
	compliance.Lack
	// list is the ID of its list in the catalog, if it has packages.
	list string
	// unchecked means that the Lack is what the last check found. needsReboot means that the host has installed an update, and does not run it.
	unchecked, needsReboot bool
	// due is zero if the node has no deadline to meet. allowed is the length of that deadline.
	due     time.Time
	allowed time.Duration
}

// assessCompliance records what the hosts are offered, and gives each node its standing. The rollouts must have their targets.
func assessCompliance(f *fleet, out *output) {
	if f.Frozen == "" {
		out.Catalogs = recordOffers(f)
	}
	for _, n := range f.nodes {
		if len(n.policies) == 0 {
			n.standing = standingOf(f, n, &defaultRules, out.Catalogs)
		}
		// A policy that is invalid, or shares the node with another, updates nothing. Its deadline goes on.
		for i, pol := range n.policies {
			s := standingOf(f, n, &pol.rules, out.Catalogs)
			if s.due, s.allowed = s.Since.Due(pol.rules.Deadlines); i == 0 || s.worseThan(&n.standing) {
				n.standing = s
			}
		}
	}
}

func (s *standing) worseThan(other *standing) bool {
	if s.due.IsZero() && other.due.IsZero() {
		return s.unchecked || other.Text == "" && !other.unchecked
	}
	return other.due.IsZero() || !s.due.IsZero() && s.due.Before(other.due)
}

// recordOffers returns the catalog of each group that has a checked host.
func recordOffers(f *fleet) map[string]*compliance.Catalog {
	catalogs := map[string]*compliance.Catalog{}
	catalogOf := func(group string) *compliance.Catalog { return cmp.Or(f.Catalogs[group], compliance.New(group)) }
	for name, g := range f.groups {
		lists := map[string]compliance.HostList{}
		for _, n := range g.nodes {
			if id := compliance.ListID(n.packages.Digest); n.packages.hasList() {
				lists[id] = compliance.HostList{Content: cmp.Or(lists[id].Content, n.packages.list), Hosts: lists[id].Hosts + 1}
			}
		}
		if len(lists) > 0 {
			catalogs[name] = catalogOf(name).WithLists(lists, f.Now)
		}
	}
	for group, versions := range versionsOffered(f) {
		// A host without packages may claim the group of those that have them.
		if catalogs[group] == nil {
			catalogs[group] = catalogOf(group).WithVersions(versions, f.index.versions)
		}
	}
	return catalogs
}

func versionsOffered(f *fleet) map[string]compliance.Versions {
	groups := map[string]compliance.Versions{}
	var last *node
	for _, n := range f.nodes {
		if !n.checked() || n.packages != nil || !n.agent.Host.Versioned {
			continue
		}
		n.newest = newestOffer(f, n)
		lostItsOffer := n.newest == "" && n.previous.Compliance.Lacks != "" && n.previous.Version == n.agent.Host.Version
		// Most hosts are like the one before.
		if !lostItsOffer && last != nil && last.agent.Host == n.agent.Host && last.newest == n.newest {
			continue
		}
		last = n
		group, running := groupOf(n.agent.Host), n.agent.Host.Version
		if groups[group].Running == nil {
			groups[group] = compliance.Versions{Offered: map[string]time.Time{}, Running: map[string]bool{}}
		}
		versions := groups[group]
		versions.Running[running] = versions.Running[running] || lostItsOffer
		for _, offered := range append([]string{n.newest}, f.index.newerVersions(n.agent)...) {
			if offered == "" || !versions.Offered[offered].IsZero() {
				continue
			}
			// The ledger's times are of all groups together, and serve only for a group that has no catalog yet.
			if versions.Offered[offered] = f.Now; f.Catalogs[group] == nil {
				seen, _ := firstSeen(f, n, offered)
				versions.Offered[offered] = seen.Time
			}
		}
	}
	return groups
}

// newestOffer is the newest version that a host without packages lacks, or empty. Its rollout's target counts
// even if the host's own wave has not opened. A pin, a denial or a bar hides no version.
func newestOffer(f *fleet, n *node) (newest string) {
	if newer := f.index.newerVersions(n.agent); len(newer) > 0 {
		newest = newer[0]
	}
	if r := n.rollout; r != nil && (r.offered || r.Target == n.pin) && f.index.versions.Newer(r.Target, cmp.Or(newest, n.agent.Host.Version)) {
		return r.Target
	}
	return newest
}

func standingOf(f *fleet, n *node, rules *policy.Rules, catalogs map[string]*compliance.Catalog) standing {
	s, checked := checkedStanding(f, n, rules, catalogs)
	before, sameVersion := n.previous.Compliance, n.previous.Version == n.version()
	// A host without packages that has a new version, or the reboot that it asked for, has left its old times behind.
	rebooted := n.previous.BootID != n.bootID() && before.NeedsReboot && n.previous.Target == ""
	if n.previous.Packages.Group == "" && (rebooted || !sameVersion) {
		before.Since = v1.OfferedSince{}
	}
	switch {
	case !checked && (sameVersion || n.grant != nil):
		s = standing{Lack: compliance.Lack{Text: before.Lacks, Since: f.index.memo.since(before.Since), Excluded: before.Excluded}, needsReboot: before.NeedsReboot, unchecked: true}
		// Nothing is amiss with a host that Refit is rebooting, or one that has yet to find a new bus.
		if n.grant != nil && n.grant.Failure == nil && n.grant.Request == nil || n.agent == nil && reconnecting(f, n) {
			s.unchecked = before.State == "" || before.State == v1.ComplianceUnknown
		}
		if n.grant == nil && !s.unchecked {
			s.list = before.List
		}
	case !checked:
		s = standing{unchecked: true}
	case s.needsReboot:
		// The deadlines of what was installed go on until it runs.
		if before.NeedsReboot || sameVersion {
			s.Since = s.Since.With(f.index.memo.since(before.Since))
		}
		if s.Since.Oldest().IsZero() {
			s.Since.Note(compliance.Other, f.clock.Stamp().Time)
		}
	case sameVersion && s.Text != "" && (n.packages == nil || s.Text == before.Lacks && s.list == before.List):
		// The node's own status outlasts the loss of the catalog.
		s.Since = s.Since.With(f.index.memo.since(before.Since))
	}
	return s
}

// checkedStanding returns false if what the host lacks is not known now.
func checkedStanding(f *fleet, n *node, rules *policy.Rules, catalogs map[string]*compliance.Catalog) (s standing, checked bool) {
	switch {
	case f.Frozen != "" || n.agent == nil:
		return s, false
	case n.packages != nil:
		return packageStanding(f, n, rules.Packages, catalogs[n.packages.group.name])
	case !n.checked():
		return s, false
	case !n.agent.Host.Versioned:
		if s.needsReboot = n.agent.Check.Result == bus.CheckWanted; s.needsReboot {
			s.Text = "a reboot, which the host asks for"
		}
	case !f.index.versions.Valid(n.agent.Host.Version):
		return s, false
	case n.newest != "":
		s.Lack = f.index.lackOfVersion(catalogs, n)
		s.needsReboot = n.agent.Check.Image == bus.ImageActivated
	}
	return s, true
}

func packageStanding(f *fleet, n *node, selection patchset.Selection, catalog *compliance.Catalog) (s standing, checked bool) {
	host, series := n.packages, n.packages.series
	if series == nil {
		series = &setSeries{selection: selection, key: selection.Key()}
	}
	if !host.hasList() || host.NoAdvisories && series.selection.Updates == v1.UpdatesSecurity {
		return s, false
	}
	id := compliance.ListID(host.Digest)
	if list := catalog.List(id); list != nil {
		s.Lack, s.list = f.index.memo.lack(catalog, list, series), id
	} else if host.Missing > 0 {
		return s, false
	}
	if s.needsReboot = host.RebootRequired != "" || n.installUnfinished(); s.needsReboot {
		reboot := "a reboot: " + cmp.Or(host.RebootRequired, "the install of "+host.Unfinished.Target+" is not proven")
		if s.Text != "" {
			reboot = s.Text + ", and " + reboot
		}
		s.Text = reboot
	}
	if s.Text == "" && mirrorIsBehind(n) {
		s.Text, s.unchecked = "updates of its patch set that its repositories do not serve ("+text.List(host.Skipped)+")", true
	}
	return s, true
}

// mirrorIsBehind passes over the versions that only one host was offered, which may come from a repository of its own.
func mirrorIsBehind(n *node) bool {
	skipped, set := n.packages.Skipped, n.patchSet(n.version())
	return len(skipped) > 0 && (set == nil || len(skipped) == bus.MaxSkipped || slices.ContainsFunc(set.Spec.Packages, func(p v1.PatchedPackage) bool {
		return !p.Unconfirmed && slices.Contains(skipped, p.Name)
	}))
}

// state is Overdue even for a node that cannot be checked, so that losing an agent ends no alert.
func (s *standing) state(f *fleet) v1.ComplianceState {
	switch {
	case !s.due.IsZero() && f.clock.Reached(s.due):
		return v1.Overdue
	case s.unchecked:
		return v1.ComplianceUnknown
	case s.needsReboot:
		return v1.InstalledNotRunning
	case s.Text != "":
		return v1.CompliancePending
	default:
		return v1.Compliant
	}
}

func complianceFacts(f *fleet, n *node) v1.Compliance {
	s, patched := &n.standing, n.lastUpdated
	if n.finished != nil && n.finished.Reason == v1.ReasonUpdated {
		patched = n.finished.Finished.Time
	}
	return v1.Compliance{
		State: s.state(f), Lacks: s.Text, Excluded: s.Excluded, NeedsReboot: s.needsReboot, List: s.list,
		Since: f.index.memo.stored(s.Since), Due: f.index.memo.timestamp(s.due),
		// Such texts sort by time.
		LastPatched: max(f.index.memo.timestamp(patched), n.previous.Compliance.LastPatched),
	}
}
