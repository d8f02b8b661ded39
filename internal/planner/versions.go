package planner

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// maxVersionsSeen is years of releases.
	maxVersionsSeen = 256
	// maxOffers keeps one host from crowding out the versions of the others.
	maxOffers = 32
)

// versionCache parses each version once a pass. What is no version maps to nil.
type versionCache map[string]*semver.Version

func (c versionCache) parse(text string) *semver.Version {
	version, ok := c[text]
	if !ok {
		version, _ = semver.StrictNewVersion(text)
		c[text] = version
	}
	return version
}

// newer is false if either is no version.
func (c versionCache) newer(a, b string) bool {
	if a == b {
		return false
	}
	va, vb := c.parse(a), c.parse(b)
	return va != nil && vb != nil && va.GreaterThan(vb)
}

// candidatesOf lists the targets that a checked node may take, best first.
func (p *pass) candidatesOf(n *node, pol *policyState) []string {
	offers, refused := p.offersTo(n, pol), func(version string) bool { return p.refusal(n, pol, version) != nil }
	if slices.ContainsFunc(offers, refused) {
		return slices.DeleteFunc(slices.Clone(offers), refused)
	}
	return offers
}

// offerKey and offers remember the last host of a kind, since most hosts say the same.
type offerKey struct{ version, choice string }

type offers struct{ offered, newer []string }

// offersTo lists the targets that a checked node could take, best first. A host
// without versions that asks for a reboot has the one target "". Nodes share the list.
func (p *pass) offersTo(n *node, pol *policyState) []string {
	host, check := n.agent.Host, n.agent.Check
	if !host.Versioned {
		if check.Result == bus.CheckWanted {
			return []string{""}
		}
		return nil
	}
	if only := p.onlyChoice(n, pol); only != "" {
		if only != host.Version && slices.Contains(check.Offered, only) && p.versions.parse(only) != nil {
			return []string{only}
		}
		return nil
	}
	key := offerKey{host.Version, check.Choice}
	if known, ok := p.offers[key]; ok && slices.Equal(known.offered, check.Offered) {
		return known.newer
	}
	var newer []string
	for _, version := range check.Offered {
		if len(newer) < maxOffers && p.versions.newer(version, host.Version) {
			newer = append(newer, version)
		}
	}
	slices.SortFunc(newer, func(a, b string) int { return p.versions.parse(b).Compare(p.versions.parse(a)) })
	p.offers[key] = offers{check.Offered, newer}
	return newer
}

// onlyChoice is the one version that a node may take, if something narrows it
// to one: the policy's pin, the host's lock, or the way back from a withdrawn release.
func (p *pass) onlyChoice(n *node, pol *policyState) string {
	switch check := n.agent.Check; {
	case pol.rules.Pin != "":
		return pol.rules.Pin
	case check.Lock != "":
		return check.Lock
	case p.versions.newer(n.agent.Host.Version, check.Choice):
		return check.Choice
	default:
		return ""
	}
}

func (p *pass) barred(n *node, version string) *status {
	for _, bar := range p.bars {
		if bar.Version == version && bar.Group == groupOf(n.agent.Host) {
			return held(v1.PhaseBlocked, v1.ReasonBarred, "%s is barred, since pods failed on it; resuming policy %s lifts the bar", version, bar.Policy)
		}
	}
	return nil
}

// refusal says why a node may not take a version that it is offered.
func (p *pass) refusal(n *node, pol *policyState, version string) *status {
	if version == "" {
		return nil
	}
	if slices.Contains(pol.rules.Deny, version) {
		return held(v1.PhaseUpToDate, v1.ReasonVersionDenied, "The host is offered %s, which the policy denies", version)
	}
	if hold := p.barred(n, version); hold != nil {
		return hold
	}
	if pol.rules.Pin == "" && p.versions.newer(version, n.agent.Host.Version) {
		if ripe := p.firstSeen(n, version).Add(pol.rules.MinAge); pol.rules.MinAge > 0 && !p.reached(ripe) {
			return held(v1.PhaseWaiting, v1.ReasonTooNew, "%s reaches the policy's minimum age at %s", version, text.Time(ripe))
		}
	}
	return nil
}

// refused explains a node that is offered updates and may take none. One that
// it will take in time, or after a resume, matters more than one that is denied.
func (p *pass) refused(n *node) (why *status) {
	for _, version := range p.offersTo(n, n.policy()) {
		if next := p.refusal(n, n.policy(), version); why == nil || next != nil && next.Reason != v1.ReasonVersionDenied {
			why = next
		}
	}
	return why
}

// sighting names a clock. Its node is empty if the clock counts for all.
type sighting struct{ version, node string }

// firstSeen starts a version's clock, if it has none. Until a second host is
// offered the version, that clock counts for the first alone.
func (p *pass) firstSeen(n *node, version string) metav1.Time {
	own, common := sighting{version, n.Name}, sighting{version: version}
	for _, key := range []sighting{own, common} {
		if seen, ok := p.seen[key]; ok {
			return seen
		}
	}
	if p.shared.has(p.nodes, version) {
		p.seen[common] = p.stamp()
	} else {
		p.seen[own] = p.stamp()
	}
	return p.stamp()
}

func (p *pass) keptVersions() []v1.VersionSeen {
	var kept []v1.VersionSeen
	for key, seen := range p.seen {
		kept = append(kept, v1.VersionSeen{Version: key.version, Node: key.node, FirstSeen: seen})
	}
	slices.SortFunc(kept, func(a, b v1.VersionSeen) int {
		return cmp.Or(b.FirstSeen.Compare(a.FirstSeen.Time), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Node, b.Node))
	})
	// The clocks of single nodes have room of their own, and each node only a share of it.
	shared, single, byNode := 0, 0, map[string]int{}
	return slices.DeleteFunc(kept, func(seen v1.VersionSeen) bool {
		if seen.Node == "" {
			shared++
			return shared > maxVersionsSeen
		}
		if byNode[seen.Node]++; byNode[seen.Node] > maxOffers {
			return true
		}
		single++
		return single > maxVersionsSeen
	})
}
