package planner

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func cannotPull(pod *cluster.Pod) { pod.Ready, pod.CannotStart = false, true }

// when makes the pods fail for which a condition holds.
func when(how func(*cluster.Pod), fails func(pod *cluster.Pod, updated bool, age time.Duration) bool) fate {
	return func(pod *cluster.Pod, updated bool, age time.Duration) func(*cluster.Pod) {
		if fails(pod, updated, age) {
			return how
		}
		return nil
	}
}

// newUntil fails the pods that were made since the witness's drain, on any node, until so long after it.
func newUntil(w *world, end time.Duration, how func(*cluster.Pod)) fate {
	drained := w.Now
	return when(how, func(pod *cluster.Pod, _ bool, _ time.Duration) bool {
		return !pod.CreationTimestamp.Time.Before(drained) && w.Now.Sub(drained) < end
	})
}

func TestWhatAFailureOnTheCanaryLeadsTo(t *testing.T) {
	const barred, goesOn, held = "barred", "goes on", "held"
	always := func(f fate) func(*world) fate { return func(*world) fate { return f } }
	bad := always(onUpdated("web", crashing))
	edit := func(change func(*cluster.Pod)) func(*world) { return func(w *world) { change(w.pods[0]) } }
	for name, tc := range map[string]struct {
		before, afterDrain func(*world)
		fate               func(*world) fate
		want               string
		evictions          int
	}{
		"NothingFails":     {fate: always(allWell), want: goesOn},
		"CrashesOnlyThere": {fate: bad, want: barred, evictions: 2},
		"NeverReadyThere":  {fate: always(onUpdated("web", unready)), want: barred, evictions: 2},
		"BesideAnOldFailure": {fate: always(when(crashing, func(pod *cluster.Pod, updated bool, _ time.Duration) bool { return updated || pod.Name == "sick" })),
			before: func(w *world) { w.addPod("web", "c"); w.addPod("web", "c").Name = "sick" }, want: barred, evictions: 2},
		"OneOfSeveralWorkloads": {before: func(w *world) { w.addPod("api", "b"); w.addPod("db", "b") }, fate: bad, want: barred, evictions: 4},
		"AnOperatorsPod": {before: func(w *world) {
			w.pods = w.pods[:1]
			w.pods[0].Owner, w.pods[0].OfOperator, w.pods[0].RestartsOnFailure = cluster.OwnerJob, true, true
		}, fate: bad, want: barred, evictions: 2},
		"ADeployThatTheReleaseBreaks": {afterDrain: edit(func(pod *cluster.Pod) { pod.Revision = "r2" }), before: func(w *world) { w.addPod("api", "b") }, fate: bad, want: barred, evictions: 4},

		"CrashesAtItsStart": {fate: always(when(crashing, func(_ *cluster.Pod, _ bool, age time.Duration) bool { return age < 12*time.Second })), want: goesOn},
		"SlowToStart":       {fate: func(w *world) fate { return newUntil(w, 15*time.Minute, unready) }, want: goesOn},
		"DependencyIsDown":  {fate: func(w *world) fate { return newUntil(w, 20*time.Minute, crashing) }, want: goesOn, evictions: 1},
		// The control runs only because the outage is over, which the retrial shows.
		"DependencyReturnsBeforeTheControl": {fate: func(w *world) fate {
			first := w.pods[0].Name
			return when(crashing, func(pod *cluster.Pod, _ bool, _ time.Duration) bool { return pod.Name == first })
		}, want: goesOn, evictions: 2},
		"ImageIsGone":                  {fate: func(w *world) fate { return newUntil(w, 24*time.Hour, cannotPull) }, want: held, evictions: 1},
		"ImageIsGoneButOldNodesHaveIt": {fate: always(onUpdated("web", cannotPull)), want: held, evictions: 11},
		"TiedToItsNode":                {afterDrain: edit(func(pod *cluster.Pod) { pod.OneNode = true }), fate: bad, want: held},
		"OnALocalVolume": {afterDrain: func(w *world) {
			w.pods[0].Claims = []string{"data"}
			w.Volumes = func(string) *cluster.Volume { return &cluster.Volume{OnlyAt: []string{"a"}} }
		}, fate: bad, want: held},
		"OptedOut": {before: func(w *world) { w.addPod("api", "b"); w.pods[0].IgnoreFailures = true }, fate: bad, want: goesOn},
		"AlreadyFailing": {
			before: func(w *world) { crashing(w.addPod("broken", "b")); w.addPod("broken", "a").Name = "sibling" },
			fate: always(when(crashing, func(pod *cluster.Pod, _ bool, _ time.Duration) bool {
				return pod.Labels["app"] == "broken" && pod.Name != "sibling"
			})), want: goesOn,
		},
		"FailsOnOldNodesToo": {before: func(w *world) { w.addPod("api", "b") },
			fate: always(when(crashing, func(pod *cluster.Pod, _ bool, age time.Duration) bool {
				return pod.Labels["app"] == "web" && age%time.Minute < 10*time.Second
			})), want: goesOn},
	} {
		t.Run(name, func(t *testing.T) {
			nothing := func(*world) {}
			if tc.before == nil {
				tc.before = nothing
			}
			if tc.afterDrain == nil {
				tc.afterDrain = nothing
			}
			w, _ := withWitness(t, "canary: {}", tc.before)
			tc.afterDrain(w)
			fares, witness := tc.fate(w), w.grant("b").ID
			w.run(3*time.Minute, fares).run(57*time.Minute, fares)
			got := held
			if len(w.Ledger.Bars) > 0 {
				got = barred
			} else if slices.ContainsFunc(w.Ledger.Grants, func(g v1.Grant) bool { return g.ID != witness || g.Step == v1.StepReboot }) {
				got = goesOn
			}
			if got != tc.want || len(w.evicted) != tc.evictions {
				t.Errorf("the rollout is %s after %d evictions, want %s after %d\n%s\n%v", got, len(w.evicted), tc.want, tc.evictions, w.fleet(), w.events)
			}
		})
	}
}

func TestAReleaseOnWhichEveryPodCrashesHaltsWithinAMinute(t *testing.T) {
	for _, ahead := range []time.Duration{0, -5 * time.Second, 5 * time.Second} {
		w, _ := withWitness(t, "canary: {}")
		w.apiClockAhead = ahead
		w.run(55*time.Second, onUpdated("web", crashing)).expectCondition(v1.PolicyHalted, "True/BadRelease")
	}
}

func TestOneRetrialIsEnoughWhenSeveralWorkloadsCrash(t *testing.T) {
	w, _ := withWitness(t, "canary: {}", func(w *world) { w.addPod("api", "b") })
	bad := when(crashing, func(_ *cluster.Pod, updated bool, _ time.Duration) bool { return updated })
	for end := w.Now.Add(time.Minute); w.Ledger.Policies[0].Halt == nil && w.Now.Before(end); {
		w.tick(bad).Now = w.Now.Add(time.Second)
		w.onePass()
	}
	if w.tick(bad); len(slices.DeleteFunc(w.evicted, func(pod cluster.Pod) bool { return !pod.Ready })) != 1 {
		t.Errorf("the evicted pods are %+v", w.evicted)
	}
}

func TestASuspicionPausesQuietlyAndPagesOnlyIfItLasts(t *testing.T) {
	w, pod := withWitness(t, "{canary: {}, budget: {maxUnavailable: 2}}")
	pod.OneNode = true
	bad := onUpdated("web", crashing)
	w.run(5*time.Second, bad).expect("a=UpToDate b=Draining/ReleaseSuspect c=Waiting/ReleaseSuspect").
		expectCondition(v1.PolicySuspect, "True/Investigating", "Deployment shop/web", pod.Name, "node a", "2026-03-02T12:01:01Z").
		expectCondition(v1.PolicyHalted, "False/NoFailure")
	if w.run(9*time.Minute, bad).expect("b=Waiting/ReleaseSuspect"); slices.Contains(w.events, bus.ReasonSuspicionLasts) {
		t.Error("it paged early")
	}
	w.run(2*time.Minute, bad).expectCondition(v1.PolicySuspect, "True/SuspicionLasts", "no control", `"refit resume main"`)
	w.run(15*time.Second, allWell).expectCondition(v1.PolicySuspect, "False/NoFailure")
	told := slices.DeleteFunc(w.events, func(reason string) bool {
		return reason != bus.ReasonSuspicionLasts && reason != bus.ReasonSuspicionEnded
	})
	if !slices.Equal(told, []string{bus.ReasonSuspicionLasts, bus.ReasonSuspicionEnded}) {
		t.Errorf("a person was told %v", told)
	}
}

func TestResumeDismissesASuspect(t *testing.T) {
	w, pod := withWitness(t, "canary: {}", func(w *world) { w.addPod("api", "b") })
	pod.OneNode = true
	w.run(time.Minute, onUpdated("web", crashing)).expectCondition(v1.PolicySuspect, "True/Investigating").setPolicy("main", "{canary: {}, resume: go}")
	w.run(11*time.Minute, onUpdated("web", crashing)).expectCondition(v1.PolicySuspect, "False/NoFailure").expect("b=Draining")
}

func TestARetrialEvictsAReadyPodOnlyWhenADrainCould(t *testing.T) {
	for name, forbid := range map[string]func(*world){
		"Paused": func(w *world) { w.setPolicy("main", "{canary: {}, paused: true}") },
		"WindowClosed": func(w *world) {
			w.setPolicy("main", "{canary: {}, schedule: {windows: [{start: '01:00', end: '02:00'}]}}")
		},
		"GateClosed": func(w *world) {
			w.setPolicy("main", "{canary: {}, gates: [{name: g, prometheusAlerts: {url: 'http://p'}}]}")
		},
		"MustFinish": func(w *world) {
			for _, pod := range w.pods {
				pod.ProtectedUntil = new(w.Now.Add(time.Hour))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withWitness(t, "canary: {}")
			bad := onUpdated("web", crashing)
			for len(w.evicted) == 0 {
				w.run(time.Second, bad)
			}
			forbid(w)
			if w.run(5*time.Minute, bad).expectCondition(v1.PolicySuspect, "True/Investigating", "ran well on"); len(w.evicted) != 1 {
				t.Errorf("%d pods were evicted", len(w.evicted))
			}
		})
	}
}

// withUpdated has updated so many of 24 nodes, each with a DaemonSet pod, and paused before the next.
func withUpdated(t *testing.T, updated int) (*world, []string) {
	t.Helper()
	names := manyNodes(24)
	w := newWorld(t, "canary: {soak: 10m, nodes: 0}", names...)
	for _, name := range names {
		pod := w.addPod("cni", name)
		pod.Owner, pod.Workload, pod.ToleratesCordon = cluster.OwnerDaemonSet, "DaemonSet/shop/cni", true
	}
	w.plan().after(time.Minute)
	for _, name := range names[:updated] {
		w.complete(name)
	}
	return w, names
}

func TestUpdatedNodesThatFailHoldTheRolloutWithoutABar(t *testing.T) {
	for name, fail := range map[string]func(w *world, node string, fails bool){
		"NotReady": func(w *world, node string, fails bool) { w.setReady(node, !fails) },
		"Pressure": func(w *world, node string, fails bool) {
			if w.setReady(node, true); fails {
				w.node(node).Status.Conditions = append(w.node(node).Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
			}
		},
		"DaemonSet": func(w *world, node string, fails bool) {
			pod := find(w.pods, func(pod *cluster.Pod) bool { return pod.Node == node })
			pod.Ready, pod.Crashing, pod.ReadyChanged = !fails, fails, w.Now
		},
	} {
		t.Run(name+"/OneOfTwo", func(t *testing.T) {
			w, nodes := withUpdated(t, 2)
			fail(w, nodes[0], true)
			w.plan().expectCondition(v1.PolicySuspect, "True/Investigating", nodes[0]).expectCondition(v1.PolicyHalted, "False/NoFailure").
				after(11*time.Minute).expectCondition(v1.PolicyHalted, "True/NodeFailed", nodes[0]).after(24*time.Hour).expectCondition(v1.PolicyHalted, "True/NodeFailed")
			fail(w, nodes[0], false)
			if w.plan().after(11*time.Second).expectCondition(v1.PolicyHalted, "False/NoFailure"); len(w.Ledger.Bars) > 0 {
				t.Error("the release was barred with no control")
			}
		})
		t.Run(name+"/OneOfTwelve", func(t *testing.T) {
			w, nodes := withUpdated(t, 12)
			fail(w, nodes[0], true)
			w.plan().after(11*time.Minute).expectCondition(v1.PolicySuspect, "True/Investigating").expectCondition(v1.PolicyHalted, "False/NoFailure").
				after(2*time.Minute).after(time.Hour).expectCondition(v1.PolicySuspect, "False/NoFailure")
			fail(w, nodes[1], true)
			w.plan().after(3*time.Minute).expectCondition(v1.PolicyHalted, "True/NodeFailed")
		})
	}
}

func TestNodesThatFailWhateverTheyRunAreNoSuspect(t *testing.T) {
	w, nodes := withUpdated(t, 12)
	w.setReady(nodes[0], false)
	w.setReady(nodes[20], false)
	w.plan().expectCondition(v1.PolicySuspect, "False/NoFailure")
}

func TestJobsAreTriedWithoutAnEviction(t *testing.T) {
	for name, tc := range map[string]struct {
		fails func(run int, updated bool) bool
		bars  int
	}{
		"OnlyOnUpdatedNodes": {func(_ int, updated bool) bool { return updated }, 1},
		"Everywhere":         {func(run int, _ bool) bool { return run > 0 }, 0},
		"Twice":              {func(run int, _ bool) bool { return run == 1 || run == 2 }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withWitness(t, "canary: {soak: 1h}")
			for run := range 12 {
				node := w.preferredNode()
				if run == 0 {
					node = "c"
				}
				pod := w.addPod("backup", node)
				pod.Owner, pod.Workload, pod.Series = cluster.OwnerJob, fmt.Sprint("Job/shop/backup-", run), "Job/shop/backup-*"
				pod.Ready, pod.Finished, pod.Failed = false, true, tc.fails(run, node == "a")
				pod.Succeeded = !pod.Failed
				w.run(time.Minute, allWell)
			}
			if len(w.Ledger.Bars) != tc.bars || len(w.evicted) > 0 {
				t.Errorf("%d bars and %d evictions: %v", len(w.Ledger.Bars), len(w.evicted), w.events)
			}
		})
	}
}

func TestAFailedJobFromBeforeTheUpdateIsNoEvidence(t *testing.T) {
	w, _ := withWitness(t, "canary: {}", func(w *world) {
		for range 2 {
			pod := w.addPod("backup", "a")
			pod.Owner, pod.Series, pod.Ready, pod.Finished, pod.Failed = cluster.OwnerJob, "Job/shop/backup-*", false, true, true
		}
	})
	w.plan().expectCondition(v1.PolicySuspect, "False/NoFailure")
}

func TestAHaltSteersPodsOffEveryUpdatedNode(t *testing.T) {
	w, nodes := withUpdated(t, 4)
	for _, node := range []string{nodes[0], nodes[1], nodes[2], nodes[20]} {
		w.addPod("web", node)
	}
	w.setPolicy("main", "canary: {soak: 10s, nodes: 0}")
	bad := onUpdated("web", crashing)
	w.run(5*time.Minute, bad).expectCondition(v1.PolicyHalted, "True/BadRelease")
	for range 5 {
		w.tick(bad).after(time.Second)
	}
	for _, node := range nodes[:4] {
		if !nodestate.HasAvoidTaint(w.node(node)) && w.grant(node).Purpose != v1.PurposeQuarantine {
			t.Errorf("%s still takes pods", node)
		}
	}
	if down := find(w.pods, func(pod *cluster.Pod) bool { return !pod.Ready }); down != nil {
		t.Errorf("pod %s is still down on %q", down.Name, down.Node)
	}
}

func TestAQuarantineKeepsNoPodDown(t *testing.T) {
	t.Run("APodIsTiedToTheNode", func(t *testing.T) {
		w, _ := withWitness(t, "canary: {}")
		w.addPod("db", "a").OneNode = true
		w.condemn().expect("a=UpToDate")
	})
	t.Run("AnOperatorHasYetToReplaceItsPod", func(t *testing.T) {
		w, _ := withWitness(t, "canary: {}", func(w *world) {
			for _, pod := range w.pods {
				pod.Workload, pod.OfOperator = "Cluster/shop/web", true
			}
		})
		w.condemn().pods = w.pods[1:]
		w.plan().expect("a=UpToDate")
	})
	t.Run("APodFindsNoOtherNode", func(t *testing.T) {
		w, _ := withWitness(t, "canary: {}")
		w.condemn().drain("a").expect("a=Failed/BadRelease")
		noRoom(w.addPod("api", ""))
		w.plan().expect("a=Restoring/PodUnschedulable").restore("a").place("a", crashing).after(time.Hour).expect("a=UpToDate")
	})
	t.Run("APodHasBeenPendingForDays", func(t *testing.T) {
		w, _ := withWitness(t, "canary: {}")
		w.condemn()
		old := w.addPod("huge", "")
		old.CreationTimestamp = metav1.NewTime(monday.Add(-72 * time.Hour))
		noRoom(old)
		w.plan().expect("a=Failed/BadRelease")
	})
}

func TestAFailedNodeIsUncordonedForPodsThatHaveNoOther(t *testing.T) {
	for name, tc := range map[string]struct {
		place func(*world)
		step  v1.Step
	}{
		"TheyRunElsewhere": {func(w *world) { w.place("b") }, v1.StepVerify},
		"OneIsPending":     {func(w *world) { w.place("", noRoom) }, v1.StepRestore},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "{}", "a", "b")
			w.addPod("db", "a")
			tc.place(w.plan().drain("a"))
			w.boot("a").report("a", bus.StepVerify, bus.OutcomeWaiting, v1.ReasonDaemonSetNotReady).after(11*time.Minute).
				expect("a=Failed/DaemonSetNotReady").expectCondition(v1.PolicyHalted, "True/NodeFailed")
			if got := w.grant("a").Step; got != tc.step {
				t.Errorf("the node is in step %s", got)
			}
		})
	}
}

func TestADrainedNodeDoesNotRebootDuringASuspicion(t *testing.T) {
	w := newWorld(t, "{}", "a", "b")
	pod := w.addPod("web", "b")
	w.plan().complete("a").cordon("b")
	pod.Node = "a"
	crashing(pod)
	w.drain("b").expect("b=Draining/ReleaseSuspect").expectCommand("b", bus.ActionReboot, false).run(time.Minute, allWell).expect("b=Rebooting")
}

func TestAClosedDisruptionBudgetLeavesNoControl(t *testing.T) {
	w, _ := withWitness(t, "canary: {}")
	w.addBudget("web", 0)
	if w.run(5*time.Minute, onUpdated("web", crashing)).expectCondition(v1.PolicySuspect, "True/Investigating", "no control"); len(w.evicted) > 0 {
		t.Error("a pod was evicted")
	}
	if len(w.Ledger.Grants) > 0 || w.Ledger.SchemaVersion != v1.LedgerSchemaVersion {
		t.Errorf("an older release would go on past this suspect: %+v", w.Ledger)
	}
}

func TestTheFirstCrashOfADaemonSetPodAfterItsRebootIsSuspect(t *testing.T) {
	for ranFor, want := range map[time.Duration]string{3 * time.Second: "True/Investigating", 90 * time.Second: "False/NoFailure"} {
		w, _ := withUpdated(t, 1)
		w.pods[0].CreationTimestamp = metav1.NewTime(monday.Add(-time.Hour))
		w.after(4 * time.Second)
		w.pods[0].LastCrash, w.pods[0].RanFor, w.pods[0].Restarts = w.Now, ranFor, 1
		w.plan().expectCondition(v1.PolicySuspect, want)
	}
}
