package planner

import (
	"maps"
	"reflect"
	"slices"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A workflow lists the stages of each of a grant's five steps. The engine runs a step's
// stages in order until one is not done, and enters the next step once all are.
type workflow map[v1.Step][]stage

// steps are the stored steps, in order. Entering Reboot is the commit: from then on the host may restart at any moment.
var steps = []v1.Step{v1.StepDrain, v1.StepReboot, v1.StepVerify, v1.StepRestore, v1.StepSettle}

var update = workflow{
	v1.StepDrain: {
		notAlreadyCommitted,
		notRebootedMeanwhile,
		stillAllowed,
		suspicionIsBrief,
		withinBudget,
		withinSharedBudgets,
		windowOpen,
		noPackageManagerBeforeCordon,
		agentAnswers,
		alertsSilenced,
		beforeDrainHooks,
		spareRoomArrives,
		replacementsAreReady,
		cordonAndEvict,
		trackWitness,
		witnessWaitsForProof,
		podsHaveLeft,
		afterDrainHooks,
		rebootDelay,
		agentRunsProbes,
		updateStaged,
		noPackageManagerBeforeReboot,
		rebootGates,
		noSuspicion,
		// This stays last, so that nothing comes between it and the commit.
		finalCheck,
	},
	// No stage can hold a reboot back once it is committed. One that must do so belongs in Drain.
	v1.StepReboot: {
		detectNewBoot,
		detectFailedInstall,
		detectRefusal,
		abandonOnRetry,
		allowForSlowInstall,
		rebootTimeout,
		cancelIfNoLongerAllowed,
		requestReboot,
		awaitNewBoot,
	},
	v1.StepVerify: {
		goBackIfAsked,
		installProven,
		nodeHealthy,
	},
	// Every way out passes through Restore and Settle, an aborted update too. The grant's Undo is set then.
	v1.StepRestore: {
		goBackAfterFailedHook,
		beforeUncordonHooks,
		uncordon,
	},
	v1.StepSettle: {
		// This stays first, so that a retry gets past every other stage.
		finishEarly,
		goBackIfAsked,
		afterUncordonHooks,
		workloadsRecover,
		canaryTakesPods,
		gap,
	},
}

var workflows = map[v1.Purpose]workflow{
	v1.PurposeUpdate: update,
	v1.PurposeReboot: update.without(updateStaged),
	// What a bad release has upset must not keep it from being rolled back.
	v1.PurposeRollback:   update.without(rebootGates),
	v1.PurposeQuarantine: update.withStep(v1.StepDrain, stillBad, goBackIfAsked, keepsNoPodDown, policyExists, evictFailingPods),
	v1.PurposeMaintenance: update.
		withStep(v1.StepDrain, notAlreadyLent, requestStands, withinBudget, withinSharedBudgets, alertsSilenced, beforeDrainHooks,
			spareRoomArrives, replacementsAreReady, cordonAndEvict, podsHaveLeft, afterDrainHooks, rebootGates, checkBeforeLending).
		withStep(v1.StepReboot, awaitReturn).
		withStep(v1.StepVerify, nodeHealthy),
}

// withoutDrain installs a patch set beside the node's pods. Its Reboot step is the install, and nothing is left to restore.
var withoutDrain = update.
	withStep(v1.StepDrain, notAlreadyCommitted, notRebootedMeanwhile, stillAllowed, suspicionIsBrief, withinBudget, withinSharedBudgets, noPackageManagerBeforeCordon,
		agentAnswers, keepsItsPods, agentRunsProbes, updateStaged, needsNoReboot, rebootGates, noSuspicion, finalCheck).
	withStep(v1.StepReboot, slices.Concat([]stage{detectInstall}, update.without(detectNewBoot)[v1.StepReboot])...).
	withStep(v1.StepRestore).
	without(afterUncordonHooks)

// workflowOf treats an unknown purpose as an update.
func workflowOf(g *v1.Grant) workflow {
	if g.WithoutDrain {
		return withoutDrain
	}
	if known, ok := workflows[g.Purpose]; ok {
		return known
	}
	return update
}

// without tells stages apart by their code, so it is for plain functions, and not for closures.
func (w workflow) without(skipped stage) workflow {
	rest := workflow{}
	for step, stages := range w {
		rest[step] = slices.DeleteFunc(slices.Clone(stages), func(s stage) bool { return reflect.ValueOf(s).Pointer() == reflect.ValueOf(skipped).Pointer() })
	}
	return rest
}

func (w workflow) withStep(step v1.Step, stages ...stage) workflow {
	changed := maps.Clone(w)
	changed[step] = stages
	return changed
}
