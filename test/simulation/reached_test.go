package simulation

import (
	"reflect"
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// rareCase is something that a run must reach for a check to mean anything.
type rareCase int

const (
	syncedServerSide rareCase = iota
	syncedClientSide
	syncedByReplace
	recreatedAtOnce
	recreatedAfterGap
	syncAgainstPause
	syncAgainstPatchedPause
	syncAgainstRollback
	syncAgainstPatchedRollback
	oldResumeDuringHalt
	oldApprovalDuringWait
	recreatedDuringQuarantine
	twoPeoplePause
	haltResumed
	barLifted
	haltLiftedByRollback
	quarantineRolledBack
	rollbackFinished
	expeditedOutsideWindow
	expeditedBeforeMinAge
	rolledBackOutsideWindow
	requestedOutsideWindow

	jobHookRan
	callRepeated
	rolloutHookRan
	hookTimedOut
	hookFailureReported
	hookStoppedNode
	closedAfterAbort
	closedWithoutGrant
	hookRanForRollback
	hooksAdopted
	integratorKilled
	integratorStalled
	rebootSilenced
	silenceRenewed
	silenceEndedAtFailure
	singleReplicaSurged
	surgeUndone
	roomGiven
	roomNotGiven
	budgetSharedByPolicies
	nodeReturned
	borrowerRebooted
	requestWithdrawn
	requestOverdue
	borrowedWithoutPolicy
	ledgerLostWhileLent
	promotedByPolicy
	promotedByRecord
	teamToldOfBudget
	rareCases
)

var rareCaseNames = [rareCases]string{
	syncedServerSide:           "a server-side apply that changes a policy",
	syncedClientSide:           "a client-side apply that changes a policy",
	syncedByReplace:            "a replace that changes a policy",
	recreatedAtOnce:            "a policy that is created again with no gap",
	recreatedAfterGap:          "a policy that is created again after a scheduler missed it",
	syncAgainstPause:           "a sync that unsets spec.paused under a Pause",
	syncAgainstPatchedPause:    "a sync that unsets spec.paused after kubectl set it",
	syncAgainstRollback:        "a sync that changes the pin under a Rollback",
	syncAgainstPatchedRollback: "a sync that changes the pin after kubectl set it",
	oldResumeDuringHalt:        "a sync that brings an old spec.resume back during a halt or a bar",
	oldApprovalDuringWait:      "a sync that brings an old spec.approve back while a rollout awaits approval",
	recreatedDuringQuarantine:  "a policy that is created again while a node is quarantined",
	twoPeoplePause:             "a pause that outlasts another person's",
	haltResumed:                "a halt that a person lifts",
	barLifted:                  "a bar that a person lifts",
	haltLiftedByRollback:       "a halt that ends as the way back starts",
	quarantineRolledBack:       "a quarantined node that goes back",
	rollbackFinished:           "a rollback that is seen to its end",
	expeditedOutsideWindow:     "an expedited reboot outside the schedule",
	expeditedBeforeMinAge:      "an expedited start before version.minAge",
	rolledBackOutsideWindow:    "a rollback's reboot outside the schedule",
	requestedOutsideWindow:     "a requested reboot outside the schedule",

	jobHookRan:             "a hook's Job",
	callRepeated:           "an HTTP hook that is called again",
	rolloutHookRan:         "an AfterRollout hook",
	hookTimedOut:           "a hook that runs out of time",
	hookFailureReported:    "a hook whose failure is only reported",
	hookStoppedNode:        "a hook that fails its node",
	closedAfterAbort:       "a closing hook of an aborted update",
	closedWithoutGrant:     "a closing hook that outlives its grant",
	hookRanForRollback:     "a hook of a rollback",
	hooksAdopted:           "the hooks of a grant that the ledger had lost",
	integratorKilled:       "an integrator that dies right after a write",
	integratorStalled:      "an integrator that stalls",
	rebootSilenced:         "a reboot under a silence",
	silenceRenewed:         "a silence that is renewed",
	silenceEndedAtFailure:  "a silence that ends as its node fails",
	singleReplicaSurged:    "a single replica that moves by a surge",
	surgeUndone:            "a pod that is put back into its ReplicaSet",
	roomGiven:              "a drain with spare room",
	roomNotGiven:           "a drain that goes on without spare room",
	budgetSharedByPolicies: "nodes of two policies in one UpdateBudget",
	nodeReturned:           "a borrowed node that is given back",
	borrowerRebooted:       "a borrower that reboots its node",
	requestWithdrawn:       "a request that is withdrawn during its drain",
	requestOverdue:         "a request that is overdue",
	borrowedWithoutPolicy:  "a borrowed node that has no policy",
	ledgerLostWhileLent:    "a ledger that is lost while a node is lent",
	promotedByPolicy:       "a version that another policy promotes",
	promotedByRecord:       "a version that a record promotes",
	teamToldOfBudget:       "an Event about a PodDisruptionBudget",
}

func (w *world) reach(c rareCase) { w.tally.reached[c] = 1 }

func (w *world) reachIf(c rareCase, reached bool) {
	if reached {
		w.reach(c)
	}
}

// countSync notes what a sync went against. before is nil if it created the policy.
func (w *world) countSync(s *source, before, after *v1.UpdatePolicy) {
	record := recordOf(w.ledger(), s.name)
	w.reachIf(recreatedAfterGap, before == nil && record.Deleted != nil)
	w.reachIf(recreatedDuringQuarantine, (before == nil || before.UID != after.UID) &&
		findGrant(w.grants(), func(g *v1.Grant) bool { return g.Policy == s.name && g.Purpose == v1.PurposeQuarantine }) != nil)
	if before == nil || reflect.DeepEqual(before.Spec, after.Spec) {
		return
	}
	w.reach(map[syncMethod]rareCase{serverSide: syncedServerSide, clientSide: syncedClientSide, replace: syncedByReplace}[s.method])
	for _, a := range w.acts(func(a *act) bool { return a.Policy == s.name && a.binds(a.created, w.now) }) {
		unpaused := a.Action == v1.ActionPause && before.Spec.Paused && !after.Spec.Paused
		unpinned := a.Action == v1.ActionRollback && before.Spec.Version.Pin == a.To && after.Spec.Version.Pin != a.To
		w.reachIf(syncAgainstPause, unpaused && !a.kept)
		w.reachIf(syncAgainstPatchedPause, unpaused && a.kept)
		w.reachIf(syncAgainstRollback, unpinned && !a.kept)
		w.reachIf(syncAgainstPatchedRollback, unpinned && a.kept)
	}
	w.reachIf(oldResumeDuringHalt, after.Spec.Resume != "" && after.Spec.Resume != before.Spec.Resume && (record.Halt != nil || len(w.ledger().Bars) > 0))
	w.reachIf(oldApprovalDuringWait, after.Spec.Approve != "" && after.Spec.Approve != before.Spec.Approve &&
		after.Spec.Canary.RequireApproval && slices.ContainsFunc(record.Rollouts, func(r v1.Rollout) bool { return r.Finished == nil && r.Updated > 0 && !r.Approved }))
}
