package planner

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *world) setUpdateBudget(name, spec string) *world {
	w.t.Helper()
	budget := &v1.UpdateBudget{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := yaml.UnmarshalStrict([]byte(spec), &budget.Spec); err != nil {
		w.t.Fatal(err)
	}
	w.UpdateBudgets = append(slices.DeleteFunc(w.UpdateBudgets, func(b *v1.UpdateBudget) bool { return b.Name == name }), budget)
	return w
}

// twoPools has the nodes a and b under policy main, and c and d under policy other. a and d are in one zone.
func twoPools(t *testing.T) *world {
	w := newWorld(t, "nodeSelector: {matchLabels: {pool: one}}\nbudget: {maxUnavailable: 2}", "a", "b", "c", "d")
	w.setPolicy("other", "nodeSelector: {matchLabels: {pool: two}}\nbudget: {maxUnavailable: 2}")
	for name, labels := range map[string][2]string{"a": {"one", "x"}, "b": {"one", "y"}, "c": {"two", "y"}, "d": {"two", "x"}} {
		w.node(name).Labels["pool"], w.node(name).Labels["zone"] = labels[0], labels[1]
	}
	return w
}

func TestAnUpdateBudgetSpansPolicies(t *testing.T) {
	for name, tc := range map[string]struct {
		spec   string
		before func(*world)
		want   string
	}{
		"RoomForAll":           {"maxUnavailable: 100%", nil, "a=Draining b=Draining c=Draining d=Draining"},
		"OneByDefault":         {"", nil, "a=Draining b=Waiting/WaitingForSlot c=Waiting/WaitingForSlot d=Waiting"},
		"APercentageOfAll":     {"maxUnavailable: 75%", nil, "a=Draining b=Draining c=Draining d=Waiting"},
		"OneZone":              {"maxUnavailable: 4\ntopologyKey: zone", nil, "a=Draining b=Waiting/OtherDomain c=Waiting/OtherDomain d=Draining"},
		"OnlyItsOwnNodes":      {"nodeSelector: {matchLabels: {zone: x}}", nil, "a=Draining b=Draining c=Draining d=Waiting"},
		"ANodeThatIsDown":      {"", func(w *world) { w.setReady("d", false) }, "a=Waiting/BudgetSpent"},
		"ANodeWithNoPolicy":    {"", func(w *world) { w.addNode("e").Spec.Unschedulable = true }, "a=Waiting/BudgetSpent"},
		"AnIgnoredNode":        {"", func(w *world) { w.setReady("d", false); w.node("d").Labels[v1.IgnoreLabel] = "true" }, "a=Draining"},
		"ABorrowerGoesFirst":   {"", func(w *world) { w.borrow("bios", "d") }, "a=Waiting/WaitingForSlot d=Draining"},
		"TheStricterOfTwo":     {"maxUnavailable: 4", func(w *world) { w.setUpdateBudget("strict", "maxUnavailable: 2") }, "b=Draining c=Waiting"},
		"InvalidStopsEveryone": {"nodeSelector: {matchLabels: {'a b': c}}", nil, "a=Blocked/InvalidBudget d=Blocked/InvalidBudget"},
	} {
		t.Run(name, func(t *testing.T) {
			w := twoPools(t).setUpdateBudget("all", tc.spec)
			if tc.before != nil {
				tc.before(w)
			}
			w.plan().expect(tc.want)
		})
	}
}

func TestAnUpdateBudgetFinishesOneZoneFirst(t *testing.T) {
	w := twoPools(t).setUpdateBudget("all", "topologyKey: zone").plan().complete("a").expect("b=Waiting d=Draining")
	if status := w.last.Budgets[0].Status; status.Nodes != 4 || status.Unavailable != 1 || status.MaxUnavailable != 1 || status.Conditions[0].Message != "Out of service: d" {
		t.Errorf("the status is %+v", status)
	}
}

func TestADrainEndsWhenAnotherPolicysNodeUsesUpTheBudget(t *testing.T) {
	w := twoPools(t).setUpdateBudget("all", "").plan().cordon("a").plan().expect("a=Draining")
	w.setReady("d", false)
	w.plan().expect("a=Restoring/BudgetSpent")
}

func TestAnUpdateBudgetThatComesBackEndsTheDrainsOfOtherZones(t *testing.T) {
	w := twoPools(t).setUpdateBudget("all", "maxUnavailable: 4\ntopologyKey: zone").plan().drain("a")
	budgets := w.UpdateBudgets
	w.UpdateBudgets = nil
	w.plan().UpdateBudgets = budgets
	w.plan().expect("a=Rebooting b=Restoring/OtherDomain c=Restoring/OtherDomain d=Draining")
}

func TestOnePolicysGapHoldsUpNoOther(t *testing.T) {
	w := twoPools(t).setUpdateBudget("all", "")
	w.setPolicy("main", "nodeSelector: {matchLabels: {pool: one}}\nbudget: {gap: 24h}")
	w.plan().complete("a").after(time.Minute).expect("b=Waiting c=Draining d=Waiting")
}

func TestARequestKeepsItsPlaceUntilItsGatesHaveAnswered(t *testing.T) {
	w := twoPools(t).setUpdateBudget("all", "")
	w.setPolicy("main", "nodeSelector: {matchLabels: {pool: one}}\ngates: [{name: g, prometheusAlerts: {url: 'http://p'}}]")
	w.borrow("bios", "a")
	ticket := find(w.plan().expect("c=Waiting d=Waiting").last.Tasks, func(t Task) bool { return t.Gate != nil }).Ticket
	w.Results[ticket] = bus.Result{Ticket: ticket, Outcome: bus.OutcomeWaiting, Message: "An alert fires"}
	w.plan().expect("c=Draining")
}
