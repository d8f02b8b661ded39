package planner

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func beforeDrainHooks(f *nodeFacts) outcome { return runHooks(f, v1.HookBeforeDrain) }
func afterDrainHooks(f *nodeFacts) outcome  { return runHooks(f, v1.HookAfterDrain) }

// beforeUncordonHooks keeps no pod down for hooks whose failure would stop nothing. They go on after the uncordon.
func beforeUncordonHooks(f *nodeFacts) outcome {
	if asItWas(f.grant) && podsAwaitNode(f) {
		return done()
	}
	return runHooks(f, v1.HookBeforeUncordon)
}

func afterUncordonHooks(f *nodeFacts) outcome {
	if asItWas(f.grant) {
		if late := runHooks(f, v1.HookBeforeUncordon); late.kind != stageDone {
			return late
		}
	}
	return runHooks(f, v1.HookAfterUncordon)
}

// asItWas reports whether an update was aborted before any AfterDrain hook, which may change a node.
func asItWas(g *v1.Grant) bool {
	return g.Undo != nil && !slices.ContainsFunc(g.Hooks, func(h v1.HookRun) bool { return h.At == v1.HookAfterDrain && h.Runs > 0 })
}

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
	waiting := waitWithoutTimeout(&status{hookPhases[f.grant.Step], progress.Cause}).with(sendAsItIs(Task{Node: f.node.ref(), Task: progress.task}))
	switch {
	case progress.startOver:
		return waiting.with(func(e *engine) {
			leaveOutOfTimer(e, h.Started)
			e.grant.Hooks[i].Started = new(e.clock.Stamp())
		})
	case progress.state == v1.HookRunning:
		return waiting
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
	return h.OnFailure != v1.HookReports && (f.grant.Undo == nil || h.At == v1.HookBeforeUncordon && !asItWas(f.grant) && !f.retried())
}

// HookToRepeat is the index of the hook that a retry runs again, or -1. After its second failure, a retry goes on without it.
func HookToRepeat(g *v1.Grant) int {
	if g.Failure == nil || g.Failure.Reason != v1.ReasonHookFailed || g.Purpose == v1.PurposeQuarantine {
		return -1
	}
	return slices.IndexFunc(g.Hooks, func(h v1.HookRun) bool {
		return h.At.Closes() && h.State == v1.HookFailed && h.OnFailure != v1.HookReports && h.Runs == 1
	})
}

// retryHook stops the hook that a node waits for, or runs the one again that has failed it. It returns false if there is neither.
func (e *engine) retryHook() bool {
	g := e.grant
	if i := HookToRepeat(g); i >= 0 {
		e.out.grantEvent(g, string(v1.ReasonRetried), "Running "+describeHook(g.Hooks[i])+" again, on request")
		g.Hooks[i].State, g.Failure = "", nil
		restartTimer(e)
		return true
	}
	i := runningHook(g.Hooks)
	if i < 0 || g.Failure != nil || e.node.shown.Reason != v1.ReasonHookRunning {
		return false
	}
	h := &g.Hooks[i]
	leaveOutOfTimer(e, h.Started)
	h.State, h.Started = v1.HookFailed, nil
	stopped := because(v1.ReasonHookFailed, "%s was stopped on request", describeHook(*h))
	if g.Step == v1.StepDrain && !h.At.Closes() && h.OnFailure != v1.HookReports {
		e.abort(stopped)
	} else {
		e.out.grantWarning(g, *stopped)
	}
	return true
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
