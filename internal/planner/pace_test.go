package planner

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *world) addBudget(app string, allowed int32) *cluster.Budget {
	b := &cluster.Budget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: app, UID: types.UID(app)},
		Selector:   labels.SelectorFromSet(labels.Set{"app": app}), Allowed: allowed,
	}
	w.budgets = append(w.budgets, b)
	return b
}

func (w *world) spread(app string, nodes ...string) {
	for _, node := range nodes {
		w.addPod(app, node)
	}
}

func (w *world) label(key, value string, nodes ...string) {
	for _, node := range nodes {
		w.node(node).Labels[key] = value
	}
}

func TestWhichNodesGoTogether(t *testing.T) {
	const controlPlane = "node-role.kubernetes.io/control-plane"
	for name, tc := range map[string]struct {
		budget string
		given  func(*world)
		want   string
	}{
		"NotTheLastReplicas":  {"3", func(w *world) { w.spread("dns", "a", "b") }, "a=Draining b=Waiting/WorkloadAtRisk c=Draining"},
		"AllButTheLast":       {"3", func(w *world) { w.spread("web", "a", "b", "c") }, "a=Draining b=Draining c=Waiting/WorkloadAtRisk"},
		"WithinTheirBudget":   {"3", func(w *world) { w.spread("db", "a", "b", "c"); w.addBudget("db", 1) }, "a=Draining b=Waiting/WorkloadAtRisk"},
		"AloneWhateverItRuns": {"1", func(w *world) { w.spread("db", "a", "a"); w.addBudget("db", 1) }, "a=Draining"},
		"BlockedGoesLast":     {"1", func(w *world) { w.spread("db", "a"); w.addBudget("db", 0) }, "a=Waiting b=Draining"},
		"ButGoes":             {"3", func(w *world) { w.spread("db", "a"); w.addBudget("db", 0) }, "a=Draining"},
		"ControlPlaneSingly":  {"3", func(w *world) { w.label(controlPlane, "", "a", "b") }, "a=Draining b=Waiting/ControlPlaneBusy c=Draining"},
		"ControlPlaneLast":    {"1", func(w *world) { w.label(controlPlane, "", "a") }, "b=Draining"},
		"EachPodByItsOwnLabels": {"3", func(w *world) {
			w.spread("db", "a", "b", "c", "c")
			w.pods[1].Labels["app"] = "primary"
			w.addBudget("primary", 0)
		}, "a=Draining b=Waiting/WorkloadAtRisk"},
		"DegradedControlPlane": {
			"3", func(w *world) { w.label(controlPlane, "", "a", "b", "c"); w.setReady("c", false) },
			"a=Waiting/ControlPlaneBusy b=Waiting/ControlPlaneBusy",
		},
		"OneDomain": {"3, topologyKey: zone", func(w *world) { w.label("zone", "x", "a", "c"); w.label("zone", "y", "b") }, "a=Draining b=Waiting/OtherDomain c=Draining"},
		"LongestWaitingFirst": {"1", func(w *world) {
			for i, name := range []string{"a", "b", "c"} {
				w.update(name).Status.History = []v1.Attempt{{Cause: v1.Cause{Reason: v1.ReasonUpdated}, Finished: metav1.NewTime(monday.AddDate(0, -i, 0))}}
			}
		}, "c=Draining"},
		"NotOneBeingRemoved": {"1", func(w *world) { w.node("a").Spec.Taints = []corev1.Taint{{Key: "karpenter.sh/disrupted"}} }, "a=Waiting/NodeLeaving b=Draining"},
		"NotOneOnHold":       {"1", func(w *world) { w.update("a").Spec.Hold = true }, "a=Waiting/Held b=Draining"},
		"RequestedFirst":     {"1", func(w *world) { w.update("c").Spec.Reboot = "1" }, "a=Waiting c=Draining"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "budget: {maxUnavailable: "+tc.budget+"}", "a", "b", "c")
			tc.given(w)
			w.plan().expect(tc.want)
		})
	}
}

func TestSecondReplicaGoesOnceTheFirstIsReadyAgain(t *testing.T) {
	w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b", "c")
	w.update("c").Spec.Hold = true
	w.spread("dns", "a", "b")
	w.plan().drain("a").place("c", unready).expect("b=Waiting/WorkloadAtRisk")
	w.pods[0].Ready = true
	w.plan().expect("b=Draining")
}

func TestBlockedNodeComesBackEarlyOnlyForANewSpecOrMoreRoom(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*world)
		want   string
	}{
		"StatusOpens":   {func(w *world) { w.budgets[0].Allowed = 1 }, "a=Blocked"},
		"SpecChanges":   {func(w *world) { w.budgets[0].Generation++ }, "a=Draining"},
		"BudgetDeleted": {func(w *world) { w.budgets = nil }, "a=Draining"},
		"NodeAdded":     {func(w *world) { w.addNode("new").Labels[v1.IgnoreLabel] = "true" }, "a=Draining"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a")
			w.spread("db", "a")
			w.addBudget("db", 0)
			w.plan().cordon("a").after(16*time.Minute).restore("a").report("a", bus.StepSettle, bus.OutcomeDone, "").expect("a=Blocked/DrainTimeout")
			tc.change(w)
			w.plan().expect(tc.want)
		})
	}
}

func TestPodsThatMustFinishHaveTheirOwnTime(t *testing.T) {
	w := newWorld(t, "", "a", "b").plan().cordon("a").report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonPodMustFinish).
		after(50*time.Minute).report("a", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonEvicting).after(14 * time.Minute).expect("a=Draining").complete("a")
	w.cordon("b").report("b", bus.StepDrain, bus.OutcomeWaiting, v1.ReasonPodMustFinish).after(61 * time.Minute).expect("b=Restoring/DrainTimeout")
}

func TestDeletingPastABudgetWaitsForTheDeadline(t *testing.T) {
	w := newWorld(t, "drain: {deletePastBudget: [{namespaces: [shop]}]}", "a")
	w.spread("db", "a")
	if w.plan().cordon("a").after(15*time.Minute).task("a", bus.StepDrain).Drain.Overdue {
		t.Error("overdue before the deadline")
	}
	if !w.after(time.Minute).task("a", bus.StepDrain).Drain.Overdue {
		t.Error("not overdue after it")
	}
	w.after(16 * time.Minute).expect("a=Restoring/DrainTimeout")
}

func TestWaitingNodesAreTaintedOnlyWhileTheRolloutRuns(t *testing.T) {
	w := newWorld(t, "", "a", "b", "unoffered")
	w.agent("unoffered").Check.Offered = nil
	marked := func() string {
		var words []string
		for _, task := range w.plan().last.Tasks {
			if task.Mark != nil {
				words = append(words, map[bool]string{true: "+", false: "-"}[task.Mark.Pending]+task.Node.Name)
			}
		}
		return strings.Join(words, " ")
	}
	if got := marked(); got != "+b" {
		t.Errorf("marks %q, want +b", got)
	}
	w.node("b").Spec.Taints = []corev1.Taint{{Key: v1.PendingTaint, Effect: corev1.TaintEffectPreferNoSchedule}}
	if got := marked(); got != "" {
		t.Errorf("marks %q, want none", got)
	}
	w.setPolicy("main", "paused: true")
	if got := marked(); got != "-b" {
		t.Errorf("marks %q, want -b", got)
	}
}
