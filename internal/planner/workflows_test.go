package planner

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func nameOf(s stage) string {
	name := runtime.FuncForPC(reflect.ValueOf(s).Pointer()).Name()
	return name[strings.LastIndex(name, ".")+1:]
}

// replaceWorkflows edits the stages of every step until the test ends.
func replaceWorkflows(t *testing.T, edit func(v1.Step, []stage) []stage) {
	edited := func(w workflow) workflow {
		next := workflow{}
		for step, stages := range w {
			next[step] = edit(step, slices.Clone(stages))
		}
		return next
	}
	original, originalWithoutDrain := workflows, withoutDrain
	t.Cleanup(func() { workflows, withoutDrain = original, originalWithoutDrain })
	workflows, withoutDrain = map[v1.Purpose]workflow{}, edited(withoutDrain)
	for purpose, w := range original {
		workflows[purpose] = edited(w)
	}
}

// checkThatStagesChangeNothing makes each test of a world also a test of that rule.
func checkThatStagesChangeNothing(t *testing.T) {
	type state struct {
		Grant    *v1.Grant
		Backoff  *v1.Backoff
		Bars     []v1.Bar
		Records  []*v1.PolicyRecord
		Rollouts []*v1.Rollout
		Drainer  bus.Result
	}
	copyOf := func(f *nodeFacts) state {
		s := state{Grant: f.grant.DeepCopy(), Backoff: f.node.backoff.DeepCopy(), Bars: slices.Clone(f.bars), Drainer: f.drainer.Result}
		for _, pol := range f.policies {
			s.Records = append(s.Records, pol.record.DeepCopy())
			for _, r := range pol.rollouts {
				s.Rollouts = append(s.Rollouts, r.DeepCopy())
			}
		}
		return s
	}
	replaceWorkflows(t, func(_ v1.Step, stages []stage) []stage {
		for i, run := range stages {
			stages[i] = func(f *nodeFacts) outcome {
				// Copying a full ledger for each stage would take many seconds.
				if len(f.nodes) > 50 {
					return run(f)
				}
				before, result := copyOf(f), run(f)
				if after := copyOf(f); !reflect.DeepEqual(before, after) {
					t.Fatalf("stage %s changed its facts. It must return an effect for that:\n%s", nameOf(run), cmp.Diff(before, after))
				}
				return result
			}
		}
		return stages
	})
}

func TestEveryWorkflowHasAllStepsAndCommitsOnlyAfterTheFinalCheck(t *testing.T) {
	for purpose, w := range workflows {
		for _, step := range steps {
			if len(w[step]) == 0 {
				t.Fatalf("the workflow for purpose %q has no stage in step %s", purpose, step)
			}
		}
		want := nameOf(finalCheck)
		switch purpose {
		case v1.PurposeQuarantine:
			want = nameOf(evictFailingPods)
		case v1.PurposeMaintenance:
			want = nameOf(checkBeforeLending)
		}
		if got := nameOf(w[v1.StepDrain][len(w[v1.StepDrain])-1]); got != want {
			t.Errorf("the Drain step for purpose %q ends with %s, but nothing may come after %s", purpose, got, want)
		}
		if got, want := nameOf(w[v1.StepSettle][0]), nameOf(finishEarly); got != want {
			t.Errorf("the Settle step for purpose %q begins with %s, but nothing may come before %s", purpose, got, want)
		}
	}
}

func addStage(t *testing.T, in v1.Step, after, added stage) {
	replaceWorkflows(t, func(step v1.Step, stages []stage) []stage {
		if i := slices.IndexFunc(stages, func(s stage) bool { return nameOf(s) == nameOf(after) }); step == in && i >= 0 {
			return slices.Insert(stages, i+1, added)
		}
		return stages
	})
}

func TestAnAddedStageHoldsTheRebootBackAndTimesOut(t *testing.T) {
	// This is the example in CONTRIBUTING.md.
	backupFinished := func(f *nodeFacts) outcome {
		if f.node.Labels["example.com/backup"] == "running" {
			return wait(statusOf(v1.PhaseDraining, v1.ReasonDrained, "Waiting for the node's backup to finish"))
		}
		return done()
	}
	addStage(t, v1.StepDrain, podsHaveLeft, backupFinished)
	w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b")
	w.node("a").Labels["example.com/backup"], w.node("b").Labels["example.com/backup"] = "running", "running"
	w.plan().drain("a").drain("b").expect("a=Draining b=Draining").expectCommand("a", bus.ActionReboot, false)

	delete(w.node("a").Labels, "example.com/backup")
	w.plan().expect("a=Rebooting b=Draining").boot("a")
	w.report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).restore("a")
	w.after(16 * time.Minute).expect("b=Restoring/DrainTimeout").restore("b").expect("a=UpToDate b=Blocked/DrainTimeout")
}

// gpuTest is a stage that gives one outcome until the node has the label tested.
func gpuTest(until outcome) stage {
	return func(f *nodeFacts) outcome {
		if f.node.Labels["tested"] == "" {
			return until
		}
		return done()
	}
}

func TestAnAddedStageThatDoesNotPassAfterTheRebootHaltsOnceAndRecovers(t *testing.T) {
	cause := because("NoGPU", "The GPU does not answer")
	outcomes := map[string]outcome{"waits": wait(&status{v1.PhaseVerifying, *cause}), "fails": fail(cause), "aborts": abort(cause)}
	for step, after := range map[v1.Step]stage{v1.StepVerify: nodeHealthy, v1.StepSettle: workloadsRecover} {
		for name, until := range outcomes {
			t.Run(string(step)+"/"+name, func(t *testing.T) {
				addStage(t, step, after, gpuTest(until))
				w := newWorld(t, "", "a", "b")
				w.plan().drain("a").boot("a").report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated)
				if step == v1.StepSettle {
					w.restore("a")
				}
				w.after(11 * time.Minute).after(time.Minute).expect("a=Failed/NoGPU b=Waiting/Halted")

				w.node("a").Labels["tested"] = "yes"
				if w.plan(); step == v1.StepVerify {
					w.restore("a")
				}
				w.expect("a=UpToDate b=Draining")
				for _, reason := range []string{"Verified", "NoGPU", bus.ReasonRolloutHalted} {
					if got := len(slices.DeleteFunc(slices.Clone(w.events), func(e string) bool { return e != reason })); got != 1 {
						t.Errorf("the event %s was published %d times, want once", reason, got)
					}
				}
			})
		}
	}
}

func TestAnAddedVerifyStageMustAlsoPassOnANodeThatWasUncordonedEarly(t *testing.T) {
	addStage(t, v1.StepVerify, nodeHealthy, gpuTest(wait(statusOf(v1.PhaseVerifying, "NoGPU", "The GPU does not answer"))))
	w := newWorld(t, "", "a")
	pod := w.addPod("dns", "a")
	w.plan().drain("a").boot("a")
	pod.Unschedulable = true
	w.report("a", bus.StepVerify, bus.OutcomeWaiting, v1.ReasonProbeFailed).after(time.Minute).restore("a")
	w.report("a", bus.StepVerify, bus.OutcomeDone, v1.ReasonUpdated).expect("a=Verifying/NoGPU")
	w.node("a").Labels["tested"] = "yes"
	w.plan().expect("a=Settling")
}

func TestAnAddedSettleStageDoesNotHaltOnAnUpdateThatWasAborted(t *testing.T) {
	addStage(t, v1.StepSettle, workloadsRecover, gpuTest(fail(because("NoGPU", "The GPU does not answer"))))
	w := newWorld(t, "", "a", "b")
	w.plan().cordon("a").after(16 * time.Minute).restore("a").expect("a=Blocked/DrainTimeout b=Draining")
}
