package planner

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// Nobody can tell when a node that needs help will go. It is at risk in the last quarter of its deadline.
	lastPartOfDeadline = 4
	// forecastEvery is how often time alone renews the forecast.
	forecastEvery = time.Minute
)

// endsInTime lists the reasons whose end the forecast can tell. A closed gate or a suspicion may last for ever.
var endsInTime = []v1.Reason{
	v1.ReasonDownloading, v1.ReasonStageQueued, v1.ReasonWaitingForSlot, v1.ReasonWaitingForCanary, v1.ReasonSoaking, v1.ReasonOtherDomain,
	v1.ReasonControlPlaneBusy, v1.ReasonLedgerFull, v1.ReasonWindowClosed, v1.ReasonWindowClosing, v1.ReasonFrozen, v1.ReasonTooNew,
	v1.ReasonAwaitingPatchSet,
}

// deadlineStatus returns a policy's counts, and its conditions Overdue and DeadlineAtRisk. The nodes must have their views.
func deadlineStatus(f *fleet, pol *policyState) (counts v1.ComplianceCounts, overdue, atRisk metav1.Condition) {
	var late, coming []*node
	for _, n := range pol.nodes {
		if *counts.Of(n.shown.Compliance.State)++; n.shown.Compliance.State == v1.Overdue {
			late = append(late, n)
		}
		if due := n.shown.Compliance.Due; due != "" && (counts.NextDue == "" || due < counts.NextDue) {
			counts.NextDue = due
		}
		if !n.standing.due.IsZero() {
			coming = append(coming, n)
		}
	}
	quiet := because(v1.ReasonWithinDeadline, "")
	if pol.rules.Deadlines == (compliance.Deadlines{}) {
		quiet = because(v1.ReasonNoDeadline, "")
	}
	overdue, atRisk = condition(v1.PolicyOverdue, false, quiet), condition(v1.PolicyDeadlineAtRisk, false, quiet)
	if len(late) > 0 {
		overdue = condition(v1.PolicyOverdue, true, because(v1.ReasonDeadlinePassed,
			`Past the deadline, the first since %s: %s. "refit compliance %s" says what each lacks, and why`, firstDue(late), listNodes(late), pol.Name))
	}
	slow, stuck := nodesAtRisk(f, pol, coming)
	switch counts.AtRisk = int32(len(slow) + len(stuck)); { //nolint:gosec // These count nodes.
	case len(slow) > 0:
		atRisk = condition(v1.PolicyDeadlineAtRisk, true, because(v1.ReasonTooSlowForDeadline,
			`The schedule, the pace and version.minAge will not let these nodes meet their deadline, the first at %s: %s. Add a window, raise the budget, or run "refit expedite %s"`,
			firstDue(slow), listNodes(slow), pol.Name))
	case len(stuck) > 0:
		atRisk = condition(v1.PolicyDeadlineAtRisk, true, because(v1.ReasonStuckNearDeadline,
			`These nodes are in the last quarter of their deadline, the first ending at %s, and wait for more than their turn: %s. "refit why NODE" says what holds each`,
			firstDue(stuck), listNodes(stuck)))
	}
	return counts, overdue, atRisk
}

// nodesAtRisk returns the nodes that would be late even if nothing but time held them, and those that something else
// holds while their deadline is near. It takes the nodes that have a deadline.
func nodesAtRisk(f *fleet, pol *policyState, nodes []*node) (slow, stuck []*node) {
	if len(nodes) == 0 {
		return nil, nil
	}
	f.clock.wake(f.Now.Truncate(forecastEvery).Add(forecastEvery))
	slices.SortStableFunc(nodes, func(a, b *node) int { return a.standing.due.Compare(b.standing.due) })
	waves := pol.rules.Waves(paceOf(pol, nodes), f.Now, pol.record.RunningToEnd)
	var room int
	var noWave error
	for _, n := range nodes {
		s, updating := &n.standing, n.grant != nil && n.grant.Failure == nil && n.grant.Request == nil && n.grant.Undo == nil
		if updating {
			continue
		}
		if opens := earliestStart(f, n); opens.After(waves.Now) {
			waves.Delay(opens)
			room = 0
		}
		// Once the last deadline has passed, all that follow are late.
		if room == 0 && noWave == nil && !waves.Now.After(nodes[len(nodes)-1].standing.due) {
			room, noWave = waves.Next()
		}
		room = max(0, room-1)
		switch {
		case n.shown.Compliance.State == v1.Overdue:
		case noWave != nil || waves.Now.After(s.due):
			slow = append(slow, n)
		case !slices.Contains(endsInTime, n.shown.Reason) && f.clock.Reached(s.due.Add(-s.allowed/lastPartOfDeadline)):
			stuck = append(stuck, n)
		}
	}
	return slow, stuck
}

// paceOf goes by how long the last node took. Until one has been updated, only the schedule, the soak and the gap count.
func paceOf(pol *policyState, lacking []*node) policy.Progress {
	p := policy.Progress{
		Limit: pol.budget.limit - len(pol.budget.down), InFlight: pol.budget.granted, PerNode: policy.NodeTime(pol.rolloutHistory()),
		Unscheduled: func(t time.Time) bool { return steering.IgnoreSchedule(pol.rollback, pol.expedite, t) },
	}
	unproven := slices.ContainsFunc(lacking, func(n *node) bool { return n.rollout == nil || !n.rollout.open() })
	for _, r := range pol.rollouts {
		if r.open() {
			p.Updated, unproven = p.Updated+int(r.UpdatedSinceStart), unproven || needsProof(pol, r) && !r.verdict.Testing()
		}
	}
	if unproven {
		p.Soak = pol.rules.Soak
	}
	return p
}

// earliestStart is when the node's update will be old enough for version.minAge, or zero if it need not wait for that.
func earliestStart(f *fleet, n *node) time.Time {
	pol := n.policy()
	switch n.shown.Reason {
	case v1.ReasonTooNew:
		// Offers are newest first, so the last is the first to be old enough.
		for _, target := range slices.Backward(offersTo(f, n, pol)) {
			if deniedOrBarred(f, n, pol, target) == nil {
				seen, _ := firstSeen(f, n, target)
				return seen.Add(pol.rules.MinAge)
			}
		}
	case v1.ReasonAwaitingPatchSet:
		if n.packages != nil && n.packages.series != nil {
			return maxTime(n.packages.series.next, f.Now).Add(pol.rules.MinAge)
		}
	}
	return time.Time{}
}

func firstDue(nodes []*node) string {
	return text.Time(slices.MinFunc(nodes, func(a, b *node) int { return a.standing.due.Compare(b.standing.due) }).standing.due)
}

func listNodes(nodes []*node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return text.List(names)
}
