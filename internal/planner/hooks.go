package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Hooks run one at a time, so that a closing hook never overtakes the hook that it undoes.
// stages_hooks.go runs those of a grant, and hook_sequences.go all others.

// hooksToRun copies a policy's hooks for the ledger: those around a rollout, or else those of each node.
func hooksToRun(pol *policyState, ofRollout bool) (runs []v1.HookRun) {
	if pol == nil || len(pol.Spec.Hooks) == 0 {
		return nil
	}
	for _, point := range v1.HookPoints {
		for _, hook := range pol.Spec.Hooks {
			if hook.At == point && point.OfRollout() == ofRollout {
				runs = append(runs, policy.HookRun(hook))
			}
		}
	}
	return runs
}

// runningHook is the index of the hook that is running, or -1.
func runningHook(hooks []v1.HookRun) int {
	return slices.IndexFunc(hooks, func(h v1.HookRun) bool { return h.State == v1.HookRunning })
}

// opened reports whether a hook has started that a closing hook may have to undo.
func opened(hooks []v1.HookRun) bool {
	return slices.ContainsFunc(hooks, func(h v1.HookRun) bool { return !h.At.Closes() && h.Runs > 0 })
}

func startHook(h *v1.HookRun, now metav1.Time) {
	h.State, h.Started = v1.HookRunning, &now
	h.Runs++
}

func describeHook(h v1.HookRun) string { return fmt.Sprintf("%s hook %s", h.At, h.Name) }

// hookProgress is what is known of a running hook.
type hookProgress struct {
	state v1.HookState
	// Cause says what the hook waits for, or how it has ended.
	v1.Cause
	task bus.Task
	// startOver is set for a closing hook that may not have begun, since the integrator is silent. It must not run out of time.
	startOver bool
}

func progressOf(f *fleet, id string, h v1.HookRun) hookProgress {
	// What a hook has done stays true under a new leader, so the nonce names only the run.
	task := bus.Task{
		Ticket: bus.Ticket{Grant: id, Step: bus.StepHook, Nonce: fmt.Sprintf("%s/%s/%d", h.At, h.Name, h.Runs)},
		Hook:   &bus.HookTask{Name: h.Name, At: string(h.At), Run: h.Runs},
	}
	result, started, limit := f.Results[task.Ticket], cmp.Or(h.Started, &metav1.Time{}).Time, time.Duration(h.TimeoutSeconds)*time.Second
	detail := ""
	if result.Message != "" {
		detail = ". " + result.Message
	} else if f.clock.TimedOut(started, min(limit, answerWithin)) {
		detail = ". The integrator has not answered; check Deployment refit-integrator"
	}
	startOver := h.At.Closes() && result.Outcome == "" && f.clock.TimedOut(started, limit/2)
	switch {
	case result.Outcome == bus.OutcomeDone:
		return hookProgress{v1.HookPassed, *because("HookPassed", "%s has passed", describeHook(h)), task, false}
	case result.Outcome == bus.OutcomeFailed:
		return hookProgress{v1.HookFailed, *because(v1.ReasonHookFailed, "%s has failed%s", describeHook(h), detail), task, false}
	case !startOver && f.clock.TimedOut(started, limit):
		return hookProgress{v1.HookFailed, *because(v1.ReasonHookFailed, "%s did not finish within %s%s", describeHook(h), text.Duration(limit), detail), task, false}
	default:
		return hookProgress{v1.HookRunning, *because(v1.ReasonHookRunning, "Waiting for %s%s", describeHook(h), detail), task, startOver}
	}
}
