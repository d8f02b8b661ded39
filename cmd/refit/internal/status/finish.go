package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxWindows = 500

// Finish is when a policy's open rollouts are expected to end, or why nobody can tell.
type Finish struct {
	Time    time.Time `json:"time,omitzero"`
	Unknown string    `json:"unknown,omitempty"`
	// LeftOut counts the nodes that Time does not cover, since room in the budget would not start them.
	LeftOut int `json:"leftOut,omitempty"`
}

// waitsForMoreThanASlot lists the reasons for which a Waiting node does not start even when the budget has room.
var waitsForMoreThanASlot = []v1.Reason{
	v1.ReasonHeld, v1.ReasonNotOffered, v1.ReasonNextRollout, v1.ReasonTooNew, v1.ReasonNodeLeaving, v1.ReasonAwaitingPatchSet, v1.ReasonRebootRequired,
	v1.ReasonNotPromoted,
}

// work is what remains of a rollout.
type work struct {
	updated, inFlight, queued int
	limit, canaries           int
	perNode, soak             time.Duration
	// unscheduled reports whether an override lets a wave start then, whatever the schedule says.
	unscheduled func(time.Time) bool
}

func expectFinish(object *v1.UpdatePolicy, p Policy, now time.Time) Finish {
	settings, invalid := p.steered.Rules(object.Spec)
	w := work{inFlight: len(p.InFlight) - p.borrowed(), canaries: settings.CanaryNodes, perNode: cmp.Or(p.perNode, nodeTime(object.Status.Rollouts))}
	w.unscheduled = p.ignoresScheduleAt
	w.limit = settings.MaxUnavailable.Of(int(p.Counts.Total)) - p.borrowed()
	leftOut := 0
	for _, group := range p.Groups {
		if group.state() == waiting && !slices.Contains(waitsForMoreThanASlot, group.Reason) {
			w.queued += len(group.Nodes)
		} else {
			leftOut += len(group.Nodes)
		}
		if planner.DownWithoutGrant(group.Reason) {
			w.limit -= len(group.Nodes)
		}
	}
	for _, r := range object.Status.Rollouts {
		if isOpen(r) {
			w.updated += int(r.Updated)
		}
	}
	w.soak = soakLeft(p, settings, w, now)

	unknown := func(why string) Finish { return Finish{Unknown: why} }
	switch {
	case invalid != nil:
		return unknown("the policy is invalid")
	case p.Halted:
		return unknown("the rollout is halted")
	case p.Paused:
		return unknown("the policy is paused")
	case p.suspect():
		return unknown("the release is suspect")
	case len(p.with(v1.ReasonAwaitingApproval, v1.ReasonNoEvidence)) > 0:
		return unknown("the rollout awaits approval")
	case object.Spec.Canary.RequireApproval && w.updated < w.canaries && w.queued > 0:
		return unknown("the rollout will await approval after its canaries")
	case p.Reason == v1.ReasonGateClosed:
		return unknown("a gate is closed")
	case w.queued > 0 && (w.limit < 1 || len(p.with(v1.ReasonBudgetSpent)) > 0):
		return unknown("nodes that are out of service use up the budget")
	case w.queued+w.inFlight == 0:
		return unknown("none of the remaining nodes can start")
	case w.perNode == 0:
		return unknown("no node has finished an update yet")
	}
	w.perNode += settings.Gap
	finish := w.finish(&settings, now, p.inProgress())
	finish.LeftOut = leftOut
	return finish
}

func (p Policy) ignoresScheduleAt(t time.Time) bool {
	back, expedite := p.steered.Rollback(), p.steered.Expedite()
	return back != nil && back.IgnoreSchedule || expedite != nil && t.Before(expedite.Until.Time)
}

// nodeTime is how long a node took in the newest rollout that updated one, or 0. It is known even
// after those nodes were deleted.
func nodeTime(rollouts []v1.RolloutSummary) time.Duration {
	for _, r := range rollouts {
		if r.Updated > 0 {
			return time.Duration(max(1, r.NodeSeconds)) * time.Second
		}
	}
	return 0
}

func soakLeft(p Policy, settings policy.Rules, w work, now time.Time) time.Duration {
	if soaking := p.with(v1.ReasonSoaking); len(soaking) > 0 {
		began := slices.MinFunc(soaking, func(a, b Node) int { return a.Since.Compare(b.Since) }).Since
		return max(0, began.Add(settings.Soak).Sub(now))
	}
	if w.updated < w.canaries || len(p.with(v1.ReasonWaitingForCanary)) > 0 {
		return settings.Soak
	}
	return 0
}

// finish estimates the end by playing the rollout in waves that grow as the scheduler's do. Nodes in
// flight count as half done.
func (w work) finish(rules *policy.Rules, now time.Time, inProgress bool) Finish {
	forecast, soak := rules.Forecast(now, inProgress), w.soak
	if w.inFlight > 0 {
		if w.updated >= w.canaries {
			forecast.Now, soak = forecast.Now.Add(soak), 0
		}
		forecast.Now, w.updated = forecast.Now.Add(w.perNode/2), w.updated+w.inFlight
	}
	for w.queued > 0 {
		wave := w.limit
		if w.canaries > 0 {
			wave = min(wave, rules.AtOnce(w.updated))
			if w.updated >= w.canaries {
				forecast.Now, soak = forecast.Now.Add(soak), 0
			}
		}
		if !w.unscheduled(forecast.Now) && !forecast.StartWave() {
			return Finish{Unknown: "the schedule never opens again"}
		}
		if forecast.Windows > maxWindows {
			return Finish{Unknown: "the rollout needs too many windows to count"}
		}
		forecast.Now, w.updated, w.queued = forecast.Now.Add(w.perNode), w.updated+wave, w.queued-wave
	}
	return Finish{Time: forecast.Now.UTC().Truncate(time.Second)}
}
