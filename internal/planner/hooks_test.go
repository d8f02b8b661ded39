package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// hookSpec takes hooks written as NAME@POINT, and then any further fields.
func hookSpec(hooks ...string) string {
	var entries []string
	for _, hook := range hooks {
		name, rest, _ := strings.Cut(hook, "@")
		entries = append(entries, fmt.Sprintf("{name: %s, job: {namespace: ops, cronJob: %[1]s}, at: %s}", name, rest))
	}
	return "hooks: [" + strings.Join(entries, ", ") + "]\n"
}

var allNodeHooks = hookSpec("open@BeforeDrain", "drained@AfterDrain", "test@BeforeUncordon", "close@AfterUncordon")

func (w *world) expectHooks(want ...string) *world {
	w.t.Helper()
	var got []string
	for _, task := range w.last.Tasks {
		if task.Hook != nil {
			got = append(got, task.Hook.Name)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("running hooks (-want +got):\n%s\nthe fleet is %s", diff, w.fleet())
	}
	return w
}

// endHook expects that one hook is running, and reports how it has ended.
func (w *world) endHook(name string, outcome bus.Outcome) *world {
	w.t.Helper()
	task := find(w.expectHooks(name).last.Tasks, func(t Task) bool { return t.Hook != nil })
	w.Results[task.Ticket] = bus.Result{Ticket: task.Ticket, Outcome: outcome, Message: "says the integrator"}
	return w.plan()
}

func (w *world) passHooks(names ...string) *world {
	w.t.Helper()
	for _, name := range names {
		w.endHook(name, bus.OutcomeDone)
	}
	return w
}

func (w *world) expectTask(name string, step bus.Step, want bool) *world {
	w.t.Helper()
	if got := w.task(name, step).Step != ""; got != want {
		w.t.Fatalf("%s has a %s task: %v, want %v; the fleet is %s", name, step, got, want, w.fleet())
	}
	return w
}

func (w *world) expectSaid(name string, parts ...string) *world {
	w.t.Helper()
	for _, part := range parts {
		if message := w.update(name).Status.Message; !strings.Contains(message, part) {
			w.t.Fatalf("%s says %q, which lacks %q", name, message, part)
		}
	}
	return w
}

func (w *world) verified(name string) *world {
	w.t.Helper()
	return w.boot(name).report(name, bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated)
}

func TestEachHookHoldsUpItsStep(t *testing.T) {
	w := newWorld(t, allNodeHooks, "a", "b").plan()
	w.expect("a=Draining/HookRunning").expectSaid("a", "BeforeDrain hook open").expectTask("a", bus.StepDrain, false).passHooks("open").
		drain("a").expect("a=Draining/HookRunning").expectCommand("a", bus.ActionReboot, false).passHooks("drained").
		verified("a").expect("a=Restoring/HookRunning").expectTask("a", bus.StepRestore, false).passHooks("test").
		restore("a").expect("a=Settling/HookRunning b=Waiting").passHooks("close").
		expect("a=UpToDate b=Draining/HookRunning")
}

func TestAPolicyWithoutTheseFeaturesGivesTheIntegratorNoTask(t *testing.T) {
	w := newWorld(t, "", "a")
	w.addPod("web", "a")
	w.afterPass = func() bool {
		if slices.ContainsFunc(w.last.Tasks, func(t Task) bool {
			return slices.Contains(bus.IntegratorSteps, t.Step) || t.Drain != nil && t.Drain.Hold
		}) {
			t.Errorf("the tasks are %+v", w.last.Tasks)
		}
		return false
	}
	w.plan().complete("a").expect("a=UpToDate")
}

func TestAHooksTimeCountsAgainstNoOtherTimeout(t *testing.T) {
	w := newWorld(t, hookSpec("open@BeforeDrain, timeout: 2h", "drained@AfterDrain, timeout: 2h"), "a").plan()
	w.agent("a").Echo = "" // The agent has restarted.
	w.after(time.Hour).expectSaid("a", "The integrator has not answered").passHooks("open").cordon("a").after(14 * time.Minute).drain("a").after(time.Hour)
	// A new leader asks the drainer again, and gives it what was left of the timeout.
	w.Epoch = "e2"
	w.plan().passHooks("drained").expect("a=Draining").after(2 * time.Minute).expect("a=Restoring/DrainTimeout")
}

func TestWhatAFailedHookLeadsTo(t *testing.T) {
	t.Run("BeforeTheDrainTheNodeIsSteppedAround", func(t *testing.T) {
		newWorld(t, allNodeHooks, "a", "b").plan().endHook("open", bus.OutcomeFailed).
			endHook("test", bus.OutcomeFailed).restore("a").endHook("close", bus.OutcomeFailed).
			expect("a=Blocked/HookFailed b=Draining").expectSaid("a", "BeforeDrain hook open has failed. says the integrator")
	})
	t.Run("ATimeoutIsAFailure", func(t *testing.T) {
		newWorld(t, hookSpec("open@BeforeDrain, timeout: 1m"), "a").plan().after(59*time.Second).expect("a=Draining").
			after(3*time.Second).restore("a").expect("a=Blocked/HookFailed").expectSaid("a", "did not finish within 1m")
	})
	t.Run("ReportGoesOn", func(t *testing.T) {
		w := newWorld(t, hookSpec("open@BeforeDrain, onFailure: Report", "test@BeforeUncordon, onFailure: Report"), "a").plan()
		w.endHook("open", bus.OutcomeFailed).drain("a").verified("a").endHook("test", bus.OutcomeFailed).restore("a").expect("a=UpToDate")
		if !slices.Contains(w.events, string(v1.ReasonHookFailed)) {
			t.Errorf("the events are %q", w.events)
		}
	})
	t.Run("AfterTheRebootTheRolloutHalts", func(t *testing.T) {
		w := newWorld(t, allNodeHooks, "a", "b").plan().passHooks("open").drain("a").passHooks("drained").verified("a").endHook("test", bus.OutcomeFailed)
		w.after(time.Hour).expect("a=Failed/HookFailed b=Waiting/Halted").expectTask("a", bus.StepRestore, false).expectHooks()
		w.expectSaid("a", "to run the hook again").update("a").Spec.Retry = "1"
		w.plan().endHook("test", bus.OutcomeFailed).expect("a=Failed/HookFailed b=Waiting/Halted").expectSaid("a", "without it")
		w.update("a").Spec.Retry = "2"
		// The closing hook outlives the grant, and the next node's opening hook waits for it.
		w.plan().restore("a").expect("b=Waiting/HookRunning").passHooks("close").expectHooks("open")
	})
	t.Run("ARetryRunsItAgain", func(t *testing.T) {
		w := newWorld(t, hookSpec("close@AfterUncordon"), "a").plan().drain("a").verified("a").restore("a").endHook("close", bus.OutcomeFailed).after(time.Hour)
		w.update("a").Spec.Retry = "1"
		w.plan().passHooks("close").expect("a=UpToDate")
	})
	t.Run("ANodeThatAHookHasChangedMustPassItsTest", func(t *testing.T) {
		newWorld(t, allNodeHooks, "a").plan().passHooks("open").drain("a").endHook("drained", bus.OutcomeFailed).
			endHook("test", bus.OutcomeFailed).expect("a=Failed/HookFailed").expectTask("a", bus.StepRestore, false)
	})
	t.Run("ARollbackReachesTheNodeAndTestsItAgain", func(t *testing.T) {
		w := newWorld(t, hookSpec("test@BeforeUncordon"), "a").plan().drain("a").verified("a").endHook("test", bus.OutcomeFailed)
		w.setPolicy("main", hookSpec("test@BeforeUncordon")+"version: {pin: 1.0.0, deny: [1.1.0]}")
		w.agent("a").Stage = bus.Stage{Target: "1.0.0", Phase: bus.StageDone}
		w.plan().drain("a").verified("a").passHooks("test").restore("a").expect("a=UpToDate")
	})
}

func TestClosingHooksRunOnEveryWayOut(t *testing.T) {
	for name, when := range map[string]func(*world){
		"Timeout":       func(w *world) { w.Now = w.Now.Add(16 * time.Minute) },
		"Pause":         func(w *world) { w.setPolicy("main", allNodeHooks+"paused: true") },
		"HooksRemoved":  func(w *world) { w.setPolicy("main", "paused: true") },
		"PolicyDeleted": func(w *world) { w.Policies = nil },
		"Uncordoned":    func(w *world) { w.node("a").Spec.Unschedulable = false },
		"LedgerLost":    func(w *world) { w.Ledger = nil; w.plan().answer("a", bus.RebootRefused) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, allNodeHooks, "a").plan().passHooks("open").cordon("a")
			when(w)
			w.plan().passHooks("test").restore("a").passHooks("close").expectHooks()
		})
	}
	t.Run("NodeDeleted", func(t *testing.T) {
		w := newWorld(t, allNodeHooks, "a").plan()
		w.deleteNode("a")
		// The opening hook is still running, and must end first.
		if w.plan().passHooks("open", "test", "close").expectHooks(); len(w.Ledger.HookSequences) > 0 {
			t.Errorf("the ledger keeps %+v", w.Ledger.HookSequences)
		}
	})
	t.Run("NoneRunsIfThereIsNothingToUndo", func(t *testing.T) {
		w := newWorld(t, hookSpec("drained@AfterDrain", "test@BeforeUncordon", "close@AfterUncordon"), "a").plan().cordon("a")
		w.after(16 * time.Minute).expectHooks().restore("a").expectHooks()
	})
}

func TestAKubeletCannotChooseAHook(t *testing.T) {
	w := newWorld(t, "", "a").plan()
	w.Ledger.Grants[0].Hooks = []v1.HookRun{{Name: "evil", At: v1.HookAfterUncordon, Job: &v1.JobHook{Namespace: "ops", CronJob: "evil"}}}
	w.cordon("a").Ledger = nil
	if hooks := w.plan().grant("a").Hooks; len(hooks) > 0 {
		t.Errorf("the adopted grant has the hooks %+v", hooks)
	}
}

func TestHooksAroundARollout(t *testing.T) {
	around := hookSpec("open@BeforeRollout", "close@AfterRollout")
	result := func(w *world) v1.HookResult { return w.Ledger.HookSequences[0].Result }
	t.Run("TheyRunOnceAndOnlyWhenANodeCanGo", func(t *testing.T) {
		w := newWorld(t, around+"paused: true", "a", "b").plan().expectHooks()
		w.setPolicy("main", around)
		w.plan().expect("a=Waiting/HookRunning").expectCondition(v1.PolicyProgressing, "True/HookRunning", "BeforeRollout hook open").
			passHooks("open").complete("a").expectHooks().complete("b")
		if result(w) != v1.HookResultSucceeded {
			t.Errorf("the result is %s", result(w))
		}
		if w.passHooks("close").expectHooks(); w.Ledger.SchemaVersion != 1 {
			t.Errorf("the idle ledger has the schema version %d", w.Ledger.SchemaVersion)
		}
	})
	t.Run("AFailureHaltsUntilAResume", func(t *testing.T) {
		w := newWorld(t, around, "a").plan().endHook("open", bus.OutcomeFailed).passHooks("close").
			expect("a=Waiting/Halted").expectCondition(v1.PolicyHalted, "True/HookFailed", "refit resume main").expectHooks()
		w.setPolicy("main", around+"resume: x")
		w.plan().passHooks("open").expect("a=Draining")
	})
	t.Run("AHaltClosesIt", func(t *testing.T) {
		w := newWorld(t, around, "a", "b").plan().passHooks("open").drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeFailed, v1.ReasonWrongVersion)
		if w.expectHooks("close"); result(w) != v1.HookResultFailed {
			t.Errorf("the result is %s", result(w))
		}
	})
	t.Run("ADeletedPolicyClosesItOnceItsNodeIsBack", func(t *testing.T) {
		w := newWorld(t, around, "a", "b").plan().passHooks("open").cordon("a")
		w.Policies = nil
		w.plan().expectHooks().restore("a").after(syncTakes).expectHooks("close")
	})
	t.Run("ASyncThatCreatesThePolicyAgainDoesNot", func(t *testing.T) {
		w := newWorld(t, around, "a", "b")
		w.update("b").Spec.Hold = true
		policies := w.plan().passHooks("open").complete("a").Policies
		w.Policies = nil
		w.plan().expectHooks().Policies = policies
		w.update("b").Spec.Hold = false
		w.after(time.Hour).expectHooks().expect("b=Draining")
	})
	t.Run("EachVersionHasItsOwn", func(t *testing.T) {
		w := newWorld(t, around, "a", "b")
		w.update("b").Spec.Hold = true
		w.plan().passHooks("open").complete("a").after(time.Hour).expectHooks()
		for _, n := range []string{"a", "b"} {
			w.agent(n).Check = bus.Check{Result: bus.CheckWanted, Offered: []string{"1.2.0", "1.1.0", "1.0.0"}, Choice: "1.2.0"}
			w.agent(n).Stage = bus.Stage{Target: "1.2.0", Phase: bus.StageDone}
		}
		if w.plan().expect("a=Waiting/HookRunning"); result(w) != v1.HookResultAborted {
			t.Errorf("the result is %s", result(w))
		}
		w.passHooks("close", "open").expect("a=Draining")
	})
	t.Run("PuttingOneRightStartsThemAnew", func(t *testing.T) {
		w := newWorld(t, around, "a").plan().expectHooks("open")
		w.setPolicy("main", hookSpec("open@BeforeRollout, timeout: 1h"))
		w.plan().expectHooks("open").setPolicy("main", hookSpec("mended@BeforeRollout"))
		w.plan().passHooks("close", "mended").expect("a=Draining")
	})
}

func TestARetryStopsTheHookThatANodeWaitsFor(t *testing.T) {
	w := newWorld(t, hookSpec("stuck@AfterDrain, timeout: 4h"), "a").plan().drain("a").expectHooks("stuck")
	w.update("a").Spec.Retry = "1"
	w.plan().restore("a").expect("a=Blocked/HookFailed").expectSaid("a", "stopped on request")

	w = newWorld(t, hookSpec("stuck@BeforeUncordon, timeout: 4h"), "a").plan().drain("a").verified("a").expectHooks("stuck")
	w.update("a").Spec.Retry = "1"
	w.plan().restore("a").expect("a=UpToDate")
}

func TestAClosingHookWaitsForTheIntegratorAndThenHasItsTimeout(t *testing.T) {
	w := newWorld(t, hookSpec("close@AfterUncordon"), "a").plan().drain("a").verified("a").restore("a").after(time.Hour).after(time.Minute)
	ticket := w.expectHooks("close").expectSaid("a", "has not answered").task("a", bus.StepHook).Ticket
	w.Results[ticket] = bus.Result{Ticket: ticket, Outcome: bus.OutcomeWaiting}
	w.after(5 * time.Minute).expectHooks("close").after(5 * time.Minute).expect("a=Failed/HookFailed")
}

func TestAnAbortedDrainKeepsNoPodDownForAHook(t *testing.T) {
	hooks := hookSpec("open@BeforeDrain", "test@BeforeUncordon", "close@AfterUncordon")
	w := newWorld(t, hooks, "a").plan().passHooks("open").cordon("a")
	w.setPolicy("main", hooks+"paused: true")
	w.plan().expectHooks("test").expectTask("a", bus.StepRestore, false)
	pod := w.addPod("db", "")
	pod.Ready, pod.Unschedulable = false, true
	w.plan().restore("a").passHooks("test", "close").expect("a=Waiting/Paused")
}
