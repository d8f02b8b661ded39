package plan

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/refit-operator/refit/bus"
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
	va, vb := c.parse(a), c.parse(b)
	return va != nil && vb != nil && va.GreaterThan(vb)
}

// candidatesOf lists the targets that a checked node could take, best first.
// A host without versions that asks for a reboot has the one target "".
func (p *pass) candidatesOf(n *node, pol *policy) []string {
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
	var newer []string
	for _, version := range check.Offered {
		if p.versions.newer(version, host.Version) {
			newer = append(newer, version)
		}
	}
	slices.SortFunc(newer, func(a, b string) int { return p.versions.parse(b).Compare(p.versions.parse(a)) })
	return newer
}

// onlyChoice is the one version that a node may take, if something narrows it
// to one: the policy's pin, the host's lock, or the way back from a withdrawn release.
func (p *pass) onlyChoice(n *node, pol *policy) string {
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
