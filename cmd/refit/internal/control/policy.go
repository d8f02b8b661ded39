package control

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Pause keeps policies from starting nodes.
func Pause(policies []v1.UpdatePolicy) (d Decision) {
	for _, policy := range policies {
		if policy.Spec.Paused {
			d.note("Policy %s is already paused.", policy.Name)
		} else {
			d.write(kindPolicy, policy.Name, patch{Paused: new(true)}, "Paused policy %s.", policy.Name)
		}
	}
	return d
}

// Resume ends pauses, halts and suspicions. A new spec.resume lifts the halt and the policy's bars
// together, so where there is a bad release it is written only if liftBar is set.
func Resume(f Facts, policies []v1.UpdatePolicy, liftBar bool) (d Decision) {
	for _, policy := range policies {
		w, notes := Write{kind: kindPolicy, name: policy.Name}, len(d.Notes)
		if policy.Spec.Paused {
			w.spec.Paused = new(false)
			w.did("Ended the pause of policy %s.", policy.Name)
		}
		record, barred := f.record(policy.Name), each(f.bars(policy.Name), versionOf)
		suspects, gateClosed := openSuspects(record)
		switch {
		case record.Halt == nil && len(barred) == 0 && len(suspects) == 0:
		case planner.RequestPending(policy.Spec.Resume, record.Resumed):
			d.note("Policy %s already has a request to resume, which the scheduler has yet to act on.", policy.Name)
		case !liftBar && badRelease(record):
			d.needsAttention("Policy %s stays halted on a bad release: %s", policy.Name, record.Halt.Message)
			d.note(`To go back, run "refit rollback %s". If the OS is not the cause, run "refit resume %[1]s --lift-bar".`, policy.Name)
		case !liftBar && len(barred) > 0:
			d.note(`The bar on %s stays. "refit resume %s --lift-bar" lifts it for every policy.`, text.List(barred), policy.Name)
			if record.Halt != nil {
				d.needsAttention("The halt of policy %s (%s) can end only together with that bar.", policy.Name, record.Halt.Reason)
			} else if len(suspects) > 0 {
				d.needsAttention("The suspicion of policy %s can be dismissed only together with that bar.", policy.Name)
			}
		case policy.Spec.Paused && record.Halt == nil && len(barred) == 0:
			// Whoever ends a pause may not know of the failure.
			d.note(`No node starts while Refit suspects the release, because of %s. "refit status %s" has the evidence. If the OS is not the cause, run "refit resume %[2]s" again.`,
				text.List(suspects), policy.Name)
		default:
			w.spec.Resume = f.newRequestID()
			if record.Halt != nil {
				w.did("Lifted the halt of policy %s (%s).", policy.Name, record.Halt.Reason)
			}
			if len(barred) > 0 {
				w.did("Lifted the bar on %s, for every policy.", text.List(barred))
			}
			if len(suspects) > 0 {
				w.did("Dismissed the failure of %s, which held policy %s.", text.List(suspects), policy.Name)
			}
		}
		if gateClosed {
			d.needsAttention("No node of policy %s starts while a gate of its proof is closed. Fix what that gate measures, or change spec.gates.", policy.Name)
		}
		d.needRetry(policy.Name, f.failed(policy.Name))
		if len(w.Done) == 0 && len(d.Notes) == notes {
			d.note("Policy %s is neither paused nor halted, so there is nothing to resume.", policy.Name)
		}
		d.add(w)
	}
	return d
}

func badRelease(record v1.PolicyRecord) bool {
	return record.Halt != nil && record.Halt.Reason == v1.ReasonBadRelease
}

// openSuspects names the failures that a new spec.resume would dismiss. It cannot dismiss a closed gate.
func openSuspects(record v1.PolicyRecord) (names []string, gateClosed bool) {
	if badRelease(record) {
		return nil, false
	}
	for _, r := range record.Rollouts {
		for _, s := range r.Suspects {
			switch {
			case s.Stage == v1.SuspectCleared:
			case s.Symptom == v1.SymptomGateClosed:
				gateClosed = true
			default:
				names = append(names, s.Name)
			}
		}
	}
	return names, gateClosed
}

func (d *Decision) needRetry(policy string, failed []v1.Grant) {
	if len(failed) > 0 {
		d.needsAttention(`Policy %s stays halted for the failure of %s. Repair each node, or go on with "refit retry %s".`,
			policy, text.List(each(failed, nodeOf)), failed[0].Node)
	}
}

// Approve lets the rollouts that wait for approval, or for evidence, go on.
func Approve(f Facts, pol v1.UpdatePolicy) (d Decision) {
	// An invalid spec still has its number of canaries.
	settings, _ := policy.Read(pol.Spec)
	record := f.record(pol.Name)
	var waiting []string
	early, untested := false, slices.ContainsFunc(record.Rollouts, planner.LacksEvidence)
	for _, r := range record.Rollouts {
		switch {
		case planner.LacksEvidence(r):
			waiting = append(waiting, describeRollout(r)+" (which no moved pod has tested)")
		case r.Finished != nil || r.Approved || !pol.Spec.Canary.RequireApproval:
		case int(r.Updated) < settings.CanaryNodes:
			early = true
		default:
			waiting = append(waiting, describeRollout(r))
		}
	}
	switch {
	case !pol.Spec.Canary.RequireApproval && !untested || settings.CanaryNodes == 0:
		d.note("Policy %s does not ask for approval, so there is nothing to approve.", pol.Name)
	case len(waiting) > 0 && planner.RequestPending(pol.Spec.Approve, record.Approved):
		d.note("Policy %s already has an approval, which the scheduler has yet to act on.", pol.Name)
	case len(waiting) > 0:
		d.write(kindPolicy, pol.Name, patch{Approve: f.newRequestID()}, "Approved the rollout of %s under policy %s.", text.List(waiting), pol.Name)
		d.noteWaits(f, pol, false)
	case early:
		d.note("The canaries of policy %s are not back in service, so there is nothing to approve yet.", pol.Name)
	default:
		d.note("No rollout of policy %s waits for approval.", pol.Name)
	}
	return d
}

func describeRollout(r v1.Rollout) string { return cmp.Or(r.Target, "reboots") + " for " + r.Group }

// noteWaits adds a note for each thing that keeps all nodes of a policy from starting.
func (d *Decision) noteWaits(f Facts, pol v1.UpdatePolicy, ignoreSchedule bool) {
	settings, err := policy.Read(pol.Spec)
	if err != nil {
		d.note("No node starts while policy %s is invalid: %v.", pol.Name, err)
	}
	if pol.Spec.Paused {
		d.note(`No node starts while policy %s is paused: "refit resume %[1]s" ends that.`, pol.Name)
	}
	if halt := f.record(pol.Name).Halt; halt != nil {
		d.note("No node starts while policy %s is halted (%s).", pol.Name, halt.Reason)
	} else if failed := f.failed(pol.Name); len(failed) > 0 {
		d.note("No node starts while policy %s is halted for the failure of %s.", pol.Name, text.List(each(failed, nodeOf)))
	}
	if !ignoreSchedule {
		d.noteSchedule(f, pol.Name, settings)
	}
}

func (d *Decision) noteSchedule(f Facts, policy string, settings policy.Rules) {
	if settings.Schedule.ForRollout(f.Now, f.record(policy).RunningToEnd).Open {
		return
	}
	opens := "never opens again"
	if next := settings.Schedule.Next(f.Now, 1); len(next) > 0 {
		opens = "next opens at " + text.Time(next[0].Start)
	}
	d.note("No node starts outside the schedule of policy %s, which %s.", policy, opens)
}
