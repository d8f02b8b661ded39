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
	// usualUpdate is how long any node may be in flight before it counts as stuck.
	usualUpdate = 30 * time.Minute
	// forecastEvery is how often time alone renews the forecast.
	forecastEvery = time.Minute
)

// endsInTime lists the reasons whose end the forecast can tell. A closed gate or a suspicion may last for ever.
var endsInTime = []v1.Reason{
	v1.ReasonDownloading, v1.ReasonStageQueued, v1.ReasonWaitingForSlot, v1.ReasonWaitingForCanary, v1.ReasonSoaking, v1.ReasonOtherDomain,
	v1.ReasonControlPlaneBusy, v1.ReasonLedgerFull, v1.ReasonWindowClosed, v1.ReasonWindowClosing, v1.ReasonFrozen, v1.ReasonTooNew,
	v1.ReasonAwaitingPatchSet,
}

// outOfQueue lists the reasons for which a Waiting node lets the others go first.
var outOfQueue = []v1.Reason{v1.ReasonHeld, v1.ReasonNotOffered, v1.ReasonNodeLeaving, v1.ReasonRebootRequired}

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
			`These nodes are past their deadline: %s. The earliest was due at %s. "refit compliance %s" says what each lacks, and why`, text.List(namesOf(late)), firstDue(late), pol.Name))
	}
	slow, stuck := nodesAtRisk(f, pol, coming)
	switch counts.AtRisk = int32(len(slow) + len(stuck)); { //nolint:gosec // These count nodes.
	case len(slow) > 0:
		atRisk = condition(v1.PolicyDeadlineAtRisk, true, because(v1.ReasonTooSlowForDeadline,
			`The schedule, the pace and version.minAge will not let these nodes meet their deadline: %s. The earliest is due at %s. Add a window, raise the budget, or run "refit expedite %s"`,
			text.List(namesOf(slow)), firstDue(slow), pol.Name))
	case len(stuck) > 0:
		atRisk = condition(v1.PolicyDeadlineAtRisk, true, because(v1.ReasonStuckNearDeadline,
			`These nodes are in the last quarter of their deadline, and are held by something with no known end: %s. The earliest is due at %s. "refit why NODE" says what holds each`,
			text.List(namesOf(stuck)), firstDue(stuck)))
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
	pace := paceOf(pol, nodes)
	for _, n := range pol.granted {
		if n.grant != nil && !underWay(f, n, pace.PerNode) {
			pace.Limit--
		}
	}
	line := waveLine{Waves: pol.rules.Waves(pace, f.Now, pol.record.RunningToEnd), lastDue: nodes[len(nodes)-1].standing.due}
	inFlightEnd := line.Now
	for _, n := range nodes {
		s, late, moves := &n.standing, false, false
		if n.grant != nil {
			moves = underWay(f, n, pace.PerNode)
			late = moves && inFlightEnd.After(s.due)
		} else if inQueue(n) {
			moves, late = pace.Limit > 0 && slices.Contains(endsInTime, n.shown.Reason), !line.add(earliestStart(f, n), s.due)
		}
		switch {
		case n.shown.Compliance.State == v1.Overdue:
		case late:
			slow = append(slow, n)
		case !moves && f.clock.Reached(s.due.Add(-s.allowed/lastPartOfDeadline)):
			stuck = append(stuck, n)
		}
	}
	return slow, stuck
}

// underWay reports whether a node with a grant is being updated at about the usual pace, and has not been tried in vain before.
func underWay(f *fleet, n *node, perNode time.Duration) bool {
	g := n.grant
	if g.Failure != nil || g.Request != nil || g.Undo != nil || n.backoff != nil && n.backoff.Reason != v1.ReasonUpdated {
		return false
	}
	return g.Witness || !f.clock.Reached(g.Started.Add(max(3*perNode, usualUpdate)))
}

// inQueue holds for a node that would take a turn if its policy let any node go.
func inQueue(n *node) bool {
	return (n.shown.Phase == v1.PhaseWaiting || n.shown.Phase == v1.PhaseStaging) && !slices.Contains(outOfQueue, n.shown.Reason)
}

// waveLine gives nodes their place in the coming waves.
type waveLine struct {
	*policy.Waves
	lastDue time.Time
	room    int
	noWave  error
}

// add reports whether the next node is done when it is due.
func (l *waveLine) add(earliestStart, due time.Time) bool {
	if earliestStart.After(l.Now) {
		l.Now, l.room = earliestStart, 0
	}
	// Once the last deadline has passed, all that follow are late.
	if l.room == 0 && l.noWave == nil && !l.Now.After(l.lastDue) {
		l.room, l.noWave = l.Next()
	}
	l.room = max(0, l.room-1)
	return l.noWave == nil && !l.Now.After(due)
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
