package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// candidatesOf lists the targets that a checked node may take, best first.
func candidatesOf(f *fleet, n *node, pol *policyState) []string {
	return allowedAmong(f, n, pol, offersTo(f, n, pol))
}

func allowedAmong(f *fleet, n *node, pol *policyState, offered []string) []string {
	refused := func(target string) bool { return versionRefused(f, n, pol, target) != nil }
	if slices.ContainsFunc(offered, refused) {
		return slices.DeleteFunc(slices.Clone(offered), refused)
	}
	return offered
}

// offersTo lists the targets that a checked node could take, best first. A host
// without versions that asks for a reboot has the one target "". Nodes share the list.
func offersTo(f *fleet, n *node, pol *policyState) []string {
	host, check := &n.agent.Host, &n.agent.Check
	if !host.Versioned {
		if check.Result == bus.CheckWanted {
			return []string{""}
		}
		return nil
	}
	if only := onlyChoice(f, n, pol); only != "" {
		if (only != host.Version || n.installUnfinished() && n.canGoBackTo(only)) && slices.Contains(check.Offered, only) && f.index.versions.Valid(only) {
			return []string{only}
		}
		return nil
	}
	return f.index.newerVersions(n.agent)
}

// onlyChoice is the one version that a node may take, if something narrows it
// to one: the policy's pin, the host's lock, or the way back from a withdrawn release.
func onlyChoice(f *fleet, n *node, pol *policyState) string {
	switch check := &n.agent.Check; {
	case pol.rules.Pin != "":
		return n.pin
	case check.Lock != "":
		return check.Lock
	case f.index.versions.Newer(n.agent.Host.Version, check.Choice):
		return check.Choice
	default:
		return ""
	}
}

// versionRefused says why a node may not take a version that it is offered.
func versionRefused(f *fleet, n *node, pol *policyState, target string) *status {
	if why := deniedOrBarred(f, n, pol, target); why != nil {
		return why
	}
	if why := tooNew(f, n, pol, target); why != nil {
		return why
	}
	return notPromoted(f, n, pol, target)
}

func deniedOrBarred(f *fleet, n *node, pol *policyState, target string) *status {
	if target == "" {
		return nil
	}
	switch denied := deniedAs(pol, n.setGroup(), target); denied {
	case "":
		return barred(f, n, target)
	case target:
		return statusOf(v1.PhaseUpToDate, v1.ReasonVersionDenied, "The host is offered %s, which the policy denies", target)
	default:
		return statusOf(v1.PhaseUpToDate, v1.ReasonVersionDenied, "The host is offered %s, which holds all the updates of %s, and the policy denies that", target, denied)
	}
}

func barred(f *fleet, n *node, target string) *status {
	switch bar := barOn(f, n, target); {
	case bar == nil:
		return barredSetGone(f, n, target)
	case bar.Version == target:
		return statusOf(v1.PhaseBlocked, v1.ReasonBarred, `%s is barred, since pods failed on it. If the OS was not the cause, run "refit resume %s --lift-bar"`, target, bar.Policy)
	default:
		return statusOf(v1.PhaseBlocked, v1.ReasonBarred,
			`%s is barred, since it holds all the updates of %s, on which pods failed. Add the faulty package to spec.packages.exclude. If the OS was not the cause, run "refit resume %s --lift-bar"`, target, bar.Version, bar.Policy)
	}
}

// barOn is the bar on a version for hosts like this node's, or nil. The node must have an agent.
func barOn(f *fleet, n *node, release string) *v1.Bar {
	if len(f.bars) == 0 {
		return nil
	}
	return barCovering(f, groupOf(n.agent.Host), release)
}

// allOffersRefused explains a node that is offered updates and may take none. One that it will take
// in time matters more than one that is barred, and that more than one that is denied.
func allOffersRefused(f *fleet, n *node) (why *status) {
	weight := func(s *status) int {
		return slices.Index([]v1.Reason{v1.ReasonVersionDenied, v1.ReasonBarred, v1.ReasonNotPromoted, v1.ReasonTooNew}, s.Reason)
	}
	for _, target := range offersTo(f, n, n.policy()) {
		// Of barred patch sets the newest is named, since its message says how to get past the faulty package.
		next := versionRefused(f, n, n.policy(), target)
		olderBarredSet := n.packages != nil && next != nil && why != nil && next.Reason == v1.ReasonBarred && why.Reason == v1.ReasonBarred
		// The policy that goes first may have passed over an older version.
		passedOver := next != nil && why != nil && next.Reason == v1.ReasonNotPromoted && why.Reason != v1.ReasonVersionDenied && !promotedLater(f, n, target)
		if why == nil || next != nil && next.Reason != v1.ReasonVersionDenied && weight(next) >= weight(why) && !olderBarredSet && !passedOver {
			why = next
		}
	}
	return why
}
