package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file require that Refit stops for no false reason, and waits for nothing without end.

const (
	// reactWithin covers a retry's back-off, the repeat of a message, and a slow scheduler.
	reactWithin = 45 * time.Second
	// falseHaltEndsWithin outlasts the longest outage and the latest message that the faults leave behind.
	falseHaltEndsWithin = 30 * time.Minute
)

// allHealthy reports whether the run has had no bad release and no sick host.
func (w *world) allHealthy() bool { return !w.faults.has(badRelease) && !w.history.hostWasSick }

// checkNoFalseVerdict runs as a scheduler's write takes effect. A bar, or a halt in the ledger, lasts until a person lifts it.
func (w *world) checkNoFalseVerdict(ledger *v1.UpdateLedgerSpec) {
	if !w.allHealthy() || w.history.barredByRollback {
		return
	}
	// A known fault: version.autoRollback bars a release when a canary seems unhealthy for verify.timeout, with no control.
	confirmed := func(r v1.PolicyRecord) bool {
		return slices.ContainsFunc(r.Rollouts, func(r v1.Rollout) bool {
			return slices.ContainsFunc(r.Suspects, func(s v1.Suspect) bool { return s.Stage == v1.SuspectConfirmed })
		})
	}
	rollsBack := func(g v1.Grant) bool { return g.Purpose == v1.PurposeRollback }
	if len(ledger.Bars) > 0 && slices.ContainsFunc(ledger.Grants, rollsBack) && !slices.ContainsFunc(ledger.Policies, confirmed) {
		w.history.barredByRollback, w.tally.excused = true, 1
		return
	}
	for _, bar := range ledger.Bars {
		w.fail("false alarm: %s is barred", bar.Version)
	}
	for _, record := range ledger.Policies {
		if halt := record.Halt; halt != nil && !w.history.explains(halt.Reason) {
			w.fail("false alarm: policy %s is halted: %s", record.Name, halt.Message)
		}
	}
}

// explains reports whether the run has done what a halt for this reason is meant to report.
func (h *history) explains(halt v1.Reason) bool {
	return halt == v1.ReasonLedgerLost && h.ledgerLost || halt == v1.ReasonNodesLost && h.nodesDeleted > 1 || halt == v1.ReasonHookFailed && h.hooks.anyFailed
}

// mayRetry reports whether the admin may help a Failed node. In a healthy run, it must recover by itself.
func (w *world) mayRetry(g *v1.Grant) bool {
	if !w.allHealthy() || w.history.barredByRollback || w.history.grants[g.ID].lostByLedger {
		return true
	}
	m := w.machine(g.Node)
	if m == nil || g.Failure == nil {
		return false
	}
	if g.Failure.Reason == v1.ReasonHookFailed {
		return true
	}
	// A host that lost power before it had activated its update has truly failed to take it.
	if g.Failure.Reason == v1.ReasonWrongVersion && slices.ContainsFunc(m.boots, func(b *boot) bool { return b.id == g.BootID && b.endedFor == "" }) {
		return true
	}
	// A known fault: an agent that died just before it asked its host cannot know whether it did, and a cancel keeps it from asking again.
	if m.aboutToAsk == g.ID && g.Step == v1.StepReboot && g.Undo != nil {
		w.tally.excused = 1
		return true
	}
	return false
}

// checkFailuresEnd runs once the faults have ended. A Failed node halts its rollout.
func (w *world) checkFailuresEnd() {
	for _, g := range w.grants() {
		since := later(w.history.grants[g.ID].phaseBegan, w.faults.ended)
		if g.Failure != nil && w.now.Sub(since) > falseHaltEndsWithin && !w.mayRetry(&g) {
			w.fail("false alarm: %s still halts its rollout: %s", g.Node, g.Failure.Message)
		}
	}
}

// phase is a part of an update that has one time limit.
type phase struct {
	step                                        v1.Step
	purpose                                     v1.Purpose
	witness, awaitingWindow, unverified, failed bool
	// hook is the one that runs.
	hook         string
	awaitingRoom bool
}

func phaseOf(g *v1.Grant) phase {
	return phase{g.Step, g.Purpose, g.Drained != nil, g.AwaitingWindow, g.Unverified, g.Failure != nil, runningHook(g).Name, g.SpareRoom.Since != nil}
}

// runningHook is empty if none of the grant's hooks runs.
func runningHook(g *v1.Grant) v1.HookRun {
	if i := slices.IndexFunc(g.Hooks, isRunning); i >= 0 {
		return g.Hooks[i]
	}
	return v1.HookRun{}
}

// watchSteps goes by the world's clock, so that it also catches a scheduler that never looks again.
func (w *world) watchSteps() {
	w.after(10*time.Second, w.watchSteps)
	for _, g := range w.grants() {
		t := w.history.grants[g.ID]
		limit, limited := w.limitOf(&g)
		if !limited {
			t.lastUnlimited = w.now
		}
		// Time in which Refit was itself disturbed does not count.
		if spent := w.now.Sub(later(t.phaseBegan, t.lastUnlimited, w.history.disturbedUntil)); spent > limit+reactWithin {
			w.fail("step limit: %s has been in step %s for %s, with a limit of %s", g.Node, g.Step, spent.Round(time.Second), limit)
		}
	}
}

// limitOf is how long a grant may stay in its phase. Some waits are for a person, a window or room for a pod, and have no limit.
func (w *world) limitOf(g *v1.Grant) (_ time.Duration, limited bool) {
	const answerWithin = 30 * time.Second
	spec := v1.UpdatePolicySpec{Drain: v1.DrainPolicy{Timeout: "15m"}, Reboot: v1.RebootPolicy{Timeout: "15m"}, Verify: v1.VerifyPolicy{Timeout: "10m"}}
	if policy := w.api.policies.get(g.Policy); policy != nil {
		spec = policy.Spec
	}
	drain, verify := spec.Drain, duration(spec.Verify.Timeout)
	switch {
	case g.Failure == nil && !g.AwaitingWindow && isRunning(runningHook(g)):
		return time.Duration(runningHook(g).TimeoutSeconds) * time.Second, true
	case g.Step == v1.StepRestore && (g.Failure == nil || len(g.Hooks) == 0):
		return 0, true
	case g.Step == v1.StepReboot && g.Request != nil:
		request := w.api.requests.get(g.Request.Name)
		return 0, request == nil || request.UID != g.Request.UID
	case g.Step == v1.StepDrain && w.runsHook(g.Node):
		// The Job's own deadline ends that wait.
		return 0, false
	case g.Failure != nil, g.AwaitingWindow:
		return 0, false
	case g.Step == v1.StepSettle && w.suspects(g):
		// The verdict on its moved pods is still out.
		return 0, false
	case g.Drained != nil:
		// A witness waits for its pods to be placed, to start, and to run for the soak.
		return answerWithin + verify + duration(spec.Canary.Soak), true
	case g.Step == v1.StepDrain:
		limit := max(duration(drain.Delay), duration(drain.LoadBalancerDelay)) + duration(drain.Timeout) + duration(drain.MustFinish.Timeout) + duration(spec.Reboot.Delay)
		if w.uses(volumes) {
			limit += duration(cmp.Or(drain.VolumeTimeout, drain.Timeout))
		}
		if drain.DeletePastBudget != nil {
			limit += duration(drain.Timeout)
		}
		return limit, true
	case g.Step == v1.StepReboot:
		// A known fault: an agent whose disk fills up after it accepted cannot store its attempt, and no timeout ends that wait.
		if m := w.machine(g.Node); m != nil && m.sickness == diskFull && m.rebootGrant() == g.ID && m.disk.Reboot.Answer == bus.RebootAccepted && m.disk.Reboot.Attempts == 0 {
			w.tally.excused = 1
			return 0, false
		}
		return longestActivation + duration(spec.Reboot.Timeout), true
	case g.Step == v1.StepVerify, g.Unverified:
		return verify, true
	default:
		return max(verify, duration(spec.Budget.Gap)), !slices.ContainsFunc(w.api.pods.objects, func(pod *cluster.Pod) bool { return pod.Unschedulable })
	}
}

// disturb notes a fault that may hold Refit up for so long, and returns that length.
func (w *world) disturb(length time.Duration) time.Duration {
	w.history.disturbedUntil = later(w.history.disturbedUntil, w.now.Add(length))
	return length
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
