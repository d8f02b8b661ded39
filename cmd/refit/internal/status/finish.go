package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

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
	policy.Progress
	queued int
}

func expectFinish(object *v1.UpdatePolicy, p Policy, now time.Time) Finish {
	settings, invalid := p.steered.Rules(object.Spec)
	w := work{Progress: policy.Progress{InFlight: len(p.InFlight) - p.borrowed(), PerNode: cmp.Or(p.perNode, policy.NodeTime(object.Status.Rollouts))}}
	w.Unscheduled = func(t time.Time) bool { return steering.IgnoreSchedule(p.steered.Rollback(), p.steered.Expedite(), t) }
	w.Limit = settings.MaxUnavailable.Of(int(p.Counts.Total)) - p.borrowed()
	leftOut := 0
	for _, group := range p.Groups {
		if group.state() == waiting && !slices.Contains(waitsForMoreThanASlot, group.Reason) {
			w.queued += len(group.Nodes)
		} else {
			leftOut += len(group.Nodes)
		}
		if planner.DownWithoutGrant(group.Reason) {
			w.Limit -= len(group.Nodes)
		}
	}
	for _, r := range object.Status.Rollouts {
		if isOpen(r) {
			w.Updated += int(r.Updated)
		}
	}
	w.Soak = soakLeft(p, settings, w, now)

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
	case object.Spec.Canary.RequireApproval && w.Updated < settings.CanaryNodes && w.queued > 0:
		return unknown("the rollout will await approval after its canaries")
	case p.Reason == v1.ReasonGateClosed:
		return unknown("a gate is closed")
	case w.queued > 0 && (w.Limit < 1 || len(p.with(v1.ReasonBudgetSpent)) > 0):
		return unknown("nodes that are out of service use up the budget")
	case w.queued+w.InFlight == 0:
		return unknown("none of the remaining nodes can start")
	case w.PerNode == 0:
		return unknown("no node has finished an update yet")
	}
	finish := w.finish(&settings, now, p.inProgress())
	finish.LeftOut = leftOut
	return finish
}

func soakLeft(p Policy, settings policy.Rules, w work, now time.Time) time.Duration {
	if soaking := p.with(v1.ReasonSoaking); len(soaking) > 0 {
		began := slices.MinFunc(soaking, func(a, b Node) int { return a.Since.Compare(b.Since) }).Since
		return max(0, began.Add(settings.Soak).Sub(now))
	}
	if w.Updated < settings.CanaryNodes || len(p.with(v1.ReasonWaitingForCanary)) > 0 {
		return settings.Soak
	}
	return 0
}

// finish estimates the end by playing the rollout's waves.
func (w work) finish(rules *policy.Rules, now time.Time, inProgress bool) Finish {
	waves := rules.Waves(w.Progress, now, inProgress)
	for w.queued > 0 {
		nodes, err := waves.Next()
		if err != nil {
			return Finish{Unknown: err.Error()}
		}
		w.queued -= nodes
	}
	return Finish{Time: waves.Now.UTC().Truncate(time.Second)}
}
