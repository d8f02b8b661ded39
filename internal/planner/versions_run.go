package planner

import (
	"reflect"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/promotion"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Each policy records how long it has run its versions, since another may come to follow it at any time.

const maxRunsOfGroup, maxRuns = 8, 32

type groupVersion struct{ group, version string }

// census counts a policy's hosts that have versions.
type census struct {
	inGroup map[string]int
	// running counts those that are Ready, or that Refit has out of service without a failure. order has its keys.
	running map[groupVersion]int
	order   []groupVersion
	// Nodes without an agent are counted by their last version, since their group is not known.
	absent, absentOnPurpose map[string]int
}

func takeCensus(pol *policyState) census {
	c := census{inGroup: map[string]int{}, running: map[groupVersion]int{}, absent: map[string]int{}, absentOnPurpose: map[string]int{}}
	var host bus.Host
	var key groupVersion
	for _, n := range pol.nodes {
		well := n.grant == nil && n.ready || n.grant != nil && n.grant.Failure == nil
		switch {
		case n.policy() != pol:
		case n.agent == nil:
			if c.absent[n.shown.Version]++; well && n.grant != nil {
				c.absentOnPurpose[n.shown.Version]++
			}
		case n.agent.Host.Versioned:
			// Most hosts are like the one before.
			if n.agent.Host != host {
				host, key = n.agent.Host, groupVersion{groupOf(n.agent.Host), n.agent.Host.Version}
			}
			if c.inGroup[key.group]++; well {
				if c.running[key]++; c.running[key] == 1 {
					c.order = append(c.order, key)
				}
			}
		}
	}
	return c
}

func (c census) mostRun(key groupVersion) bool {
	return 2*(c.running[key]+c.absentOnPurpose[key.version]) > c.inGroup[key.group]+c.absent[key.version]
}

func trackVersionsRun(f *fleet, pol *policyState) {
	if pol.invalid != nil {
		return
	}
	runs := slices.Clone(pol.record.VersionsRun)
	// After a restart of the bus, most agents are only about to report.
	if !slices.ContainsFunc(pol.nodes, func(n *node) bool { return n.agent == nil && n.grant == nil && expectedBack(f, n) }) {
		runs = timeVersions(f, pol, runs)
	}
	runs = withWithheld(f, pol, runs)
	followed := slices.ContainsFunc(f.policies, func(other *policyState) bool {
		return other.Spec.Version.After != nil && other.Spec.Version.After.Policy == pol.Name
	})
	if followed && len(runs) > 0 && !reflect.DeepEqual(runs, pol.record.VersionsRun) {
		f.clock.wakeAtOnce()
	}
	pol.record.VersionsRun = runs
}

func timeVersions(f *fleet, pol *policyState, runs []v1.VersionRun) []v1.VersionRun {
	c := takeCensus(pol)
	keys := slices.DeleteFunc(c.order, func(key groupVersion) bool { return !c.mostRun(key) })
	// A target is listed from the start, so that a bar on it is exported too.
	for _, r := range pol.rollouts {
		if r.open() {
			keys = append(keys, groupVersion{r.Group, r.Target})
		}
	}
	for _, key := range keys {
		if f.index.versions.Valid(key.version) && !slices.ContainsFunc(runs, func(run v1.VersionRun) bool { return run.Group == key.group && run.Version == key.version }) {
			run := v1.VersionRun{Group: key.group, Version: key.version}
			if g := f.groups[key.group]; g != nil && g.byVersion[key.version] != nil {
				run.Digest = promotion.Digest(&g.byVersion[key.version].Spec)
			}
			runs = slices.Insert(runs, 0, run)
		}
	}
	for i, run := range runs {
		// A rollout that opens again for a new node does not stop the clock.
		begun := run.Since != nil || run.Seconds > 0
		switch counts := c.mostRun(groupVersion{run.Group, run.Version}) && troubleWith(pol, run) == "" && (begun || !rollingOut(f, pol, run)); {
		case !counts:
			runs[i] = promotion.Stopped(run, f.clock.Stamp().Time)
		case run.Since == nil:
			runs[i].Since = new(f.clock.Stamp())
		}
	}
	return trimRuns(runs, c)
}

// rollingOut is false once only stuck nodes are left, so that one of those cannot hold up every later policy.
// An AfterRollout hook may be the test that the version must pass.
func rollingOut(f *fleet, pol *policyState, run v1.VersionRun) bool {
	switch r := pol.rolloutOfGroup(run.Group); {
	case r == nil || r.Target != run.Version:
		return false
	case r.open():
		return len(r.grants(pol)) > 0 || anyNodeCanGo(f, r)
	default:
		return f.sequenceOfRollout(pol) != nil && !slices.ContainsFunc(pol.rollouts, (*rollout).open)
	}
}

// trimRuns first drops the runs of groups that have no hosts, since a host can name ever new groups.
func trimRuns(runs []v1.VersionRun, c census) []v1.VersionRun {
	inGroup := map[string]int{}
	runs = slices.DeleteFunc(runs, func(run v1.VersionRun) bool {
		inGroup[run.Group]++
		return inGroup[run.Group] > maxRunsOfGroup
	})
	for len(runs) > maxRuns {
		i := slices.IndexFunc(runs, func(run v1.VersionRun) bool { return c.inGroup[run.Group] == 0 })
		if i < 0 {
			i = len(runs) - 1
		}
		runs = slices.Delete(runs, i, i+1)
	}
	return runs
}

// troubleWith is empty unless the policy's last rollout is of this version, and has halted or is in doubt.
func troubleWith(pol *policyState, run v1.VersionRun) v1.Reason {
	switch r := pol.rolloutOfGroup(run.Group); {
	case r == nil || r.Target != run.Version:
		return ""
	case pol.halt() != nil:
		return v1.ReasonHalted
	case r.suspected():
		return v1.ReasonReleaseSuspect
	default:
		return ""
	}
}

// withWithheld returns a copy that says which of the versions the policy has turned down by now.
func withWithheld(f *fleet, pol *policyState, runs []v1.VersionRun) []v1.VersionRun {
	runs = slices.Clone(runs)
	for i, run := range runs {
		r := pol.rolloutOfGroup(run.Group)
		takenAgain := run.Since != nil || r != nil && r.open() && r.Target == run.Version
		pinnedBelow := f.index.versions.Newer(run.Version, pol.rules.Pin) && !pol.rules.Pins(run.Version)
		switch {
		case barCovering(f, run.Group, run.Version) != nil:
			runs[i].Withheld = v1.ReasonBarred
		case deniedAs(pol, f.groups[run.Group], run.Version) != "":
			runs[i].Withheld = v1.ReasonVersionDenied
		case pinnedBelow, r != nil && r.open() && f.index.versions.Newer(run.Version, r.Target) && !takenAgain, run.Withheld == v1.ReasonRolledBack && !takenAgain:
			runs[i].Withheld = v1.ReasonRolledBack
		default:
			runs[i].Withheld = troubleWith(pol, run)
		}
	}
	return runs
}
