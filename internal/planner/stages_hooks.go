package planner

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func beforeDrainHooks(f *nodeFacts) outcome    { return runHooks(f, v1.HookBeforeDrain) }
func afterDrainHooks(f *nodeFacts) outcome     { return runHooks(f, v1.HookAfterDrain) }
func beforeUncordonHooks(f *nodeFacts) outcome { return runHooks(f, v1.HookBeforeUncordon) }
func afterUncordonHooks(f *nodeFacts) outcome  { return runHooks(f, v1.HookAfterUncordon) }

var hookPhases = map[v1.Step]v1.Phase{v1.StepDrain: v1.PhaseDraining, v1.StepRestore: v1.PhaseRestoring, v1.StepSettle: v1.PhaseSettling}

// runHooks first waits for the hook that is running, whatever its point.
func runHooks(f *nodeFacts, point v1.HookPoint) outcome {
	g := f.grant
	if i := runningHook(g.Hooks); i >= 0 {
		return followHook(f, i, point)
	}
	for i, h := range g.Hooks {
		switch {
		case h.At != point:
		case h.State == v1.HookFailed && g.Failure != nil && g.Failure.Reason == v1.ReasonHookFailed && point.Closes() && failureStops(f, h):
			return fail(g.Failure)
		case h.State == "" && (!point.Closes() || closingHooksDue(g)):
			return repeat().with(func(e *engine) { startHook(&e.grant.Hooks[i], e.clock.Stamp()) }, announce("HookStarted", "Started "+describeHook(h)))
		}
	}
	return done()
}

// closingHooksDue is false for an aborted update with nothing to undo. A health test would only delay its uncordon.
func closingHooksDue(g *v1.Grant) bool { return g.Undo == nil || opened(g.Hooks) }

func followHook(f *nodeFacts, i int, point v1.HookPoint) outcome {
	h := f.grant.Hooks[i]
	progress := progressOf(f.fleet, f.grant.ID, h)
	ended := func(e *engine) {
		leaveOutOfTimer(e, h.Started)
		e.grant.Hooks[i].State, e.grant.Hooks[i].Started = progress.state, nil
	}
	switch {
	case progress.state == v1.HookRunning:
		return waitWithoutTimeout(&status{hookPhases[f.grant.Step], progress.Cause}).with(sendAsItIs(Task{Node: f.node.ref(), Task: progress.task}))
	case progress.state == v1.HookPassed:
		return repeat().with(ended, announce(string(progress.Reason), progress.Message))
	case h.At.Closes() != point.Closes() || !failureStops(f, h):
		return repeat().with(ended, warn(&progress.Cause))
	case point.Closes():
		return fail(&progress.Cause).with(ended)
	default:
		return abort(&progress.Cause).with(ended)
	}
}

// failureStops is false for most hooks of an aborted update: its node is as it was, and pods may be waiting for it.
// An AfterDrain hook may have changed the node, so after one of those the node must pass its BeforeUncordon hooks.
func failureStops(f *nodeFacts, h v1.HookRun) bool {
	changed := slices.ContainsFunc(f.grant.Hooks, func(other v1.HookRun) bool { return other.At == v1.HookAfterDrain && other.Runs > 0 })
	return h.OnFailure != v1.HookReports && (f.grant.Undo == nil || h.At == v1.HookBeforeUncordon && changed && !f.retried())
}

// leaveOutOfTimer moves the grant's timer on by a wait that had a limit of its own.
func leaveOutOfTimer(e *engine, began *metav1.Time) {
	if g := e.grant; began == nil || began.Before(&g.Since) {
		restartTimer(e)
	} else {
		g.Since = metav1.NewTime(e.clock.Stamp().Add(-e.clock.elapsedBetween(g.Since.Time, began.Time)).Truncate(time.Second))
	}
}

// hooksForRollback has the closing hooks run again after the second reboot. The opening hooks
// run again only if they have failed, or if a closing hook may have undone them.
func hooksForRollback(hooks []v1.HookRun) []v1.HookRun {
	closed := slices.ContainsFunc(hooks, func(h v1.HookRun) bool { return h.At.Closes() && h.State != "" })
	hooks = slices.Clone(hooks)
	for i, h := range hooks {
		if h.State != v1.HookRunning && (closed || h.State == v1.HookFailed) {
			hooks[i].State = ""
		}
	}
	return hooks
}

// hooksOfAdopted come from the policy, since a kubelet can write the annotation. A cordon
// proves that the BeforeDrain hooks have run, so the closing hooks are due.
func hooksOfAdopted(pol *policyState, g *v1.Grant) []v1.HookRun {
	if pol == nil || pol.invalid != nil {
		return nil
	}
	hooks := hooksToRun(pol, false)
	for i, h := range hooks {
		// Only a MaintenanceRequest's grant goes on with its drain. Any other counts as past it.
		if h.At == v1.HookBeforeDrain || h.At == v1.HookAfterDrain && g.Purpose != v1.PurposeMaintenance {
			hooks[i].State, hooks[i].Runs = v1.HookPassed, 1
		}
	}
	return hooks
}

// goBackAfterFailedHook lets a rollback reach a node whose health test has failed before its uncordon.
func goBackAfterFailedHook(f *nodeFacts) outcome {
	if failure := f.grant.Failure; failure == nil || failure.Reason != v1.ReasonHookFailed || f.grant.Undo != nil {
		return done()
	}
	return goBackIfAsked(f)
}
