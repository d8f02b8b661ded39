package statuswriter

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func stampOf[S any](view bus.View[S]) v1.Stamp {
	return v1.Stamp{Term: view.Term, Sequence: view.Sequence}
}

// nextNodeStatus merges the scheduler's status into the stored one, and reports whether that needs a write.
func nextNodeStatus(stored *v1.NodeUpdate, view bus.View[v1.NodeUpdateStatus], now time.Time) (v1.NodeUpdateStatus, bool) {
	next := *stored.Status.DeepCopy()
	if !stampOf(view).After(next.Stamp) {
		return next, false
	}
	meta.RemoveStatusCondition(&next.Conditions, v1.ConditionCRDOutdated)
	facts := view.Status.NodeFacts
	if facts.Phase != next.Phase || facts.Reason != next.Reason {
		next.Since = &metav1.Time{Time: now}
	}
	next.NodeFacts = facts
	if facts.SelfUpdate.Programs == "" {
		meta.RemoveStatusCondition(&next.Conditions, v1.NodeSelfUpdating)
	}
	if facts.Compliance.Due == "" {
		meta.RemoveStatusCondition(&next.Conditions, v1.NodeOverdue)
	}
	for _, condition := range nodeConditions(facts) {
		condition.ObservedGeneration, condition.LastTransitionTime = stored.Generation, metav1.NewTime(now)
		meta.SetStatusCondition(&next.Conditions, condition)
	}
	for _, attempt := range slices.Backward(view.Status.History) {
		if !slices.ContainsFunc(next.History, func(a v1.Attempt) bool { return a.Grant == attempt.Grant }) {
			next.History = slices.Insert(next.History, 0, attempt)
		}
	}
	next.History = next.History[:min(len(next.History), v1.KeptAttempts)]

	changed := !equality.Semantic.DeepEqual(next, stored.Status)
	next.Stamp = stampOf(view)
	return next, changed
}

func nodeConditions(facts v1.NodeFacts) []metav1.Condition {
	condition := func(kind string, holds bool) metav1.Condition {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: string(facts.Reason)}
		if holds {
			c.Status = metav1.ConditionTrue
		}
		return c
	}
	upToDate := condition(v1.NodeUpToDate, facts.Phase == v1.PhaseUpToDate)
	upToDate.Message = facts.Message
	if facts.Phase == v1.PhaseUnknown || facts.Phase == v1.PhaseUnmanaged {
		upToDate.Status = metav1.ConditionUnknown
	}
	failed := condition(v1.NodeFailed, facts.Phase == v1.PhaseFailed)
	if facts.Phase != v1.PhaseFailed {
		failed.Reason = string(v1.ReasonNoFailure)
	}
	conditions := []metav1.Condition{upToDate, condition(v1.NodeUpdating, facts.Phase.HoldsSlot()), failed}
	if own := facts.SelfUpdate; own.Programs != "" {
		conditions = append(conditions, metav1.Condition{
			Type: v1.NodeSelfUpdating, Status: metav1.ConditionTrue, Reason: "HostUpdaterEnabled",
			Message: "The host also patches or reboots itself, with " + own.Programs + ", outside Refit's canary, budget and schedule. " +
				"To turn that off, run this as root on the host: " + own.DisableCommand,
		})
	}
	if c := facts.Compliance; c.Due != "" {
		overdue := metav1.Condition{Type: v1.NodeOverdue, Status: metav1.ConditionFalse, Reason: string(v1.ReasonWithinDeadline)}
		if overdue.Message = "The deadline is " + string(c.Due) + ", and the node lacks " + c.Lacks; c.State == v1.Overdue {
			overdue.Status, overdue.Reason = metav1.ConditionTrue, string(v1.ReasonDeadlinePassed)
		}
		conditions = append(conditions, overdue)
	}
	return conditions
}

// nextPolicyStatus merges the scheduler's status into the stored one, and reports whether that needs a write.
func nextPolicyStatus(stored *v1.UpdatePolicy, view bus.View[v1.UpdatePolicyStatus], now time.Time) (v1.UpdatePolicyStatus, bool) {
	// A view from a later generation is of a deleted policy of the same name, or ahead of the cache.
	if !stampOf(view).After(stored.Status.Stamp) || view.Status.ObservedGeneration > stored.Generation {
		return stored.Status, false
	}
	next := view.Status
	next.Stamp, next.Conditions = stored.Status.Stamp, slices.Clone(stored.Status.Conditions)
	meta.RemoveStatusCondition(&next.Conditions, v1.ConditionCRDOutdated)
	for _, condition := range view.Status.Conditions {
		condition.ObservedGeneration, condition.LastTransitionTime = next.ObservedGeneration, metav1.NewTime(now)
		meta.SetStatusCondition(&next.Conditions, condition)
	}
	changed := !equality.Semantic.DeepEqual(next, stored.Status)
	next.Stamp = stampOf(view)
	return next, changed
}
