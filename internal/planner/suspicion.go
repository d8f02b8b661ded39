package planner

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file says what a suspicion does to a rollout, and shows its evidence.

const (
	// maxDescribed is how many suspects a message describes in full.
	maxDescribed = 3
	// maxToldOfSuspicion keeps a suspicion of seconds from rewriting the status of thousands of waiting nodes.
	maxToldOfSuspicion = 20
)

func (r *rollout) suspected() bool { return verdict.Suspected(r.Suspects) }

func (r *rollout) openSuspects() []v1.Suspect {
	return slices.DeleteFunc(slices.Clone(r.Suspects), func(s v1.Suspect) bool { return !verdict.Open(s) })
}

// suspicion is why a rollout is held. It leaves out the stage, which changes every few seconds.
func (r *rollout) suspicion() *v1.Cause {
	if r.index.suspicion == nil {
		r.index.suspicion = because(v1.ReasonReleaseSuspect, "The rollout waits until Refit knows whether the update is the cause of a failure. %s", verdict.Failure(r.openSuspects()[0]))
	}
	return r.index.suspicion
}

// heldBySuspicion starts no node of a rollout that is under suspicion.
func (a admission) heldBySuspicion(n *node) *status {
	switch r := n.rollout; {
	case n.rebootOnly() || !r.suspected() || scheduleClosed(a.fleet, n) != nil:
		return nil
	case r.index.toldOfSuspicion >= maxToldOfSuspicion && !slices.ContainsFunc(r.Suspects, func(s v1.Suspect) bool { return s.Reported }):
		return waitingForSlot(n.policy())
	default:
		r.index.toldOfSuspicion++
		return &status{v1.PhaseWaiting, *r.suspicion()}
	}
}

// suspicionIsBrief returns a draining node to service once a suspicion lasts. Its
// pods may need it back, and a control needs a node that is not updated.
func suspicionIsBrief(f *nodeFacts) outcome {
	if r := f.rollout(); r != nil && r.verdict.Lasting {
		return abort(r.suspicion())
	}
	return done()
}

// noSuspicion keeps a drained node from rebooting. suspicionIsBrief limits the wait.
func noSuspicion(f *nodeFacts) outcome {
	if r := f.rollout(); r != nil && r.suspected() {
		return waitWithoutTimeout(&status{v1.PhaseDraining, *r.suspicion()})
	}
	return done()
}

// suspectsOneOf reports whether the verdict is still out on one of these workloads.
func (r *rollout) suspectsOneOf(workloads []v1.WorkloadBaseline) bool {
	return slices.ContainsFunc(r.Suspects, func(s v1.Suspect) bool {
		return verdict.Open(s) && slices.ContainsFunc(workloads, func(w v1.WorkloadBaseline) bool { return w.Name == s.Name })
	})
}

func (r *rollout) dismissed(w v1.WorkloadBaseline) bool {
	return slices.ContainsFunc(r.Suspects, func(s v1.Suspect) bool { return s.Dismissed && s.Name == w.Name })
}

// failedNodes is the halt for updated nodes that have failed after their return to service, or nil. It ends when they recover.
func (pol *policyState) failedNodes() *v1.Cause {
	for _, r := range pol.rollouts {
		if i := slices.IndexFunc(r.Suspects, verdict.Halts); i >= 0 {
			return because(v1.ReasonNodeFailed, "%s%s", verdict.Describe(r.Suspects[i], nil), dismissAdvice(pol))
		}
	}
	return nil
}

func dismissAdvice(pol *policyState) string {
	return fmt.Sprintf(`. If the OS is not the cause, run "refit resume %s"`, pol.Name)
}

func suspectCondition(pol *policyState) metav1.Condition {
	var described []string
	reason, advice := v1.ReasonInvestigating, ""
	for _, r := range pol.rollouts {
		for _, s := range r.openSuspects() {
			described = append(described, verdict.Describe(s, r.Incidents))
			if s.Reported {
				reason = v1.ReasonSuspicionLasts
			}
			if s.Symptom != v1.SymptomGateClosed && (s.Reported || s.Stage == v1.SuspectNoControl) {
				advice = dismissAdvice(pol)
			}
		}
	}
	switch {
	case pol.haltedOnBadRelease():
		return condition(v1.PolicySuspect, false, because(v1.ReasonBadRelease, ""))
	case len(described) == 0:
		return condition(v1.PolicySuspect, false, because(v1.ReasonNoFailure, ""))
	case len(described) > maxDescribed:
		described = append(described[:maxDescribed], fmt.Sprintf("%d more are in the UpdateLedger's suspects", len(described)-maxDescribed))
	}
	return condition(v1.PolicySuspect, true, because(reason, "%s%s", strings.Join(described, ". "), advice))
}

// announceSuspects publishes how the next suspects differ from the stored ones.
func (t rolloutTracker) announceSuspects(pol *policyState, r *rollout, next []v1.Suspect) {
	stateIn := func(list []v1.Suspect, s v1.Suspect) v1.Suspect {
		if i := slices.IndexFunc(list, func(other v1.Suspect) bool { return other.Name == s.Name && other.Revision == s.Revision }); i >= 0 {
			return list[i]
		}
		return v1.Suspect{Stage: v1.SuspectCleared}
	}
	reported := func(s v1.Suspect) bool { return s.Reported }
	paged := slices.ContainsFunc(r.Suspects, reported)
	for _, s := range next {
		if !verdict.Open(s) {
			continue
		}
		before, message := stateIn(r.Suspects, s), verdict.Describe(s, nil)
		if s.Stage != before.Stage {
			// Each stage has timers of its own to set.
			t.clock.wakeAtOnce()
		}
		switch {
		case verdict.Confirmed(s):
		case verdict.Halts(s) && !verdict.Halts(before):
			t.out.policyWarning(pol, bus.ReasonRolloutHalted, message+dismissAdvice(pol))
			paged = true
		case s.Reported && !paged:
			t.out.policyWarning(pol, bus.ReasonSuspicionLasts, "No node starts. "+message)
			paged = true
		case !verdict.Open(before):
			t.out.policyEvent(pol, bus.ReasonReleaseSuspected, "No node starts for now. "+message)
		case s.Stage != before.Stage:
			t.out.policyEvent(pol, "Suspect"+string(s.Stage), message)
		}
	}
	for _, before := range r.openSuspects() {
		if s := stateIn(next, before); !verdict.Open(s) {
			t.out.policyEvent(pol, "SuspectCleared", verdict.Subject(before)+" no longer holds the rollout. "+verdict.WhyCleared(before, s))
		}
	}
	if paged && !slices.ContainsFunc(next, reported) {
		t.out.policyEvent(pol, bus.ReasonSuspicionEnded, "The failure that held the rollout no longer does")
	}
}

// dropSuspects is for a rollout that has ended, or has taken another target.
func (t rolloutTracker) dropSuspects(pol *policyState, r *rollout) {
	open := r.openSuspects()
	for _, s := range open {
		t.out.policyWarning(pol, "SuspectUnexplained", "The rollout is over, and the cause of this failure was not found. "+verdict.Failure(s))
	}
	if slices.ContainsFunc(open, func(s v1.Suspect) bool { return s.Reported }) {
		t.out.policyEvent(pol, bus.ReasonSuspicionEnded, "The rollout is over, so nothing is held. The failure may remain. "+verdict.Failure(open[0]))
	}
	r.Suspects, r.Incidents, r.Evictions, r.Impaired = nil, nil, nil, nil
}
