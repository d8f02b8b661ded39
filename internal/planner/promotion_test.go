package planner

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	stagingSpec = "nodeSelector: {matchLabels: {stage: first}}\n"
	prodSpec    = "nodeSelector: {matchLabels: {stage: last}}\n"
)

// promoted has node p under policy main, which follows the nodes of policy staging by an hour.
func promoted(t *testing.T, staging ...string) *world {
	w := newWorld(t, prodSpec+"version: {after: {policy: staging, for: 1h}}", append(staging, "p")...)
	w.setPolicy("staging", stagingSpec)
	for _, node := range w.Nodes {
		node.Labels["stage"] = "first"
	}
	w.node("p").Labels["stage"] = "last"
	return w
}

func TestAVersionIsPromotedAfterItHasRunForItsTime(t *testing.T) {
	w := promoted(t, "a", "b", "c").plan().expect("p=Waiting/NotPromoted").expectSaid("p", "Policy staging has yet to finish a rollout of 1.1.0")
	w.complete("a").complete("b").cordon("c").after(10*time.Minute).expectSaid("p", "has yet to finish").complete("c")
	w.expectSaid("p", "Policy staging will have run 1.1.0 for 1h at 2026-03-02T13:10:00Z").expectCondition(v1.PolicyProgressing, "False/NotPromoted")
	w.after(59 * time.Minute).expect("p=Waiting/NotPromoted")
	if w.last.Wake.After(w.Now.Add(time.Minute)) {
		t.Errorf("the planner sleeps until %s", w.last.Wake)
	}
	w.after(time.Minute).expect("p=Draining")
}

func TestWhatKeepsAVersionFromBeingPromoted(t *testing.T) {
	for name, tc := range map[string]struct {
		then       func(*world)
		want, says string
	}{
		"Nothing":    {func(*world) {}, "p=Draining", ""},
		"Denied":     {func(w *world) { w.setPolicy("staging", stagingSpec+"version: {deny: [1.1.0]}") }, "p=Blocked/NotPromoted", "denies 1.1.0"},
		"PinnedBack": {func(w *world) { w.setPolicy("staging", stagingSpec+"paused: true\nversion: {pin: 1.0.0}") }, "p=Blocked/NotPromoted", "has gone back from 1.1.0"},
		"Barred": {func(w *world) {
			w.Ledger.Bars = []v1.Bar{{Group: "bottlerocket/k8s/x86_64", Version: "1.1.0", Policy: "staging"}}
		}, "p=Blocked/Barred", ""},
		"BarredOnAnotherVariant": {func(w *world) {
			w.agent("p").Host.Variant, w.Ledger.Bars = "older", []v1.Bar{{Group: "bottlerocket/k8s/x86_64", Version: "1.1.0", Policy: "staging"}}
		}, "p=Blocked/NotPromoted", "has barred 1.1.0"},
		"AnotherVariantWillDo": {func(w *world) { w.agent("p").Host.Variant = "older" }, "p=Draining", ""},
		"ItsNodesAreDown":      {func(w *world) { w.setReady("a", false) }, "p=Waiting/NotPromoted", "has run 1.1.0 for 30m"},
		"ItsNodesAreGone":      {func(w *world) { w.deleteNode("a") }, "p=Waiting/NotPromoted", "has run 1.1.0 for 30m"},
		"ItsPolicyIsGone":      {func(w *world) { w.Policies = w.Policies[:1] }, "p=Waiting/NotPromoted", "there is no policy staging"},
		"ACircle":              {func(w *world) { w.setPolicy("staging", stagingSpec+"version: {after: {policy: main}}") }, "p=Waiting/NotPromoted", "back to itself"},
		"APinIsNoExcuse": {func(w *world) {
			w.setPolicy("main", prodSpec+"version: {pin: 1.1.0, after: {policy: staging, for: 9h}}")
		}, "p=Waiting/NotPromoted", "for 9h"},
	} {
		t.Run(name, func(t *testing.T) {
			w := promoted(t, "a").plan().complete("a").after(30 * time.Minute)
			tc.then(w)
			w.plan().after(2*time.Hour).expect(tc.want).expectSaid("p", tc.says)
		})
	}
}

func TestAStuckNodeHoldsUpNoPromotionUnlessMostAreStuck(t *testing.T) {
	w := promoted(t, "a", "b", "c")
	w.update("c").Spec.Hold = true
	w.plan().complete("a").complete("b").after(time.Hour).expect("p=Draining")

	w = promoted(t, "a", "b", "c")
	w.update("b").Spec.Hold, w.update("c").Spec.Hold = true, true
	w.plan().complete("a").after(time.Hour).expect("p=Waiting/NotPromoted")
}

func TestTheTimeOfAVersionAddsUpOverNightsWithoutNodes(t *testing.T) {
	w := promoted(t, "a").plan().complete("a").after(40 * time.Minute)
	w.deleteNode("a")
	w.plan().after(8 * time.Hour).addNode("a2").Labels["stage"] = "first"
	w.agent("a2").Host.Version = "1.1.0"
	w.plan().after(19 * time.Minute).expect("p=Waiting/NotPromoted").after(time.Minute).expect("p=Draining")
}

func TestProductionTakesTheNewestPromotedVersionAndAnyWayBack(t *testing.T) {
	w := promoted(t, "a").plan().complete("a").after(59 * time.Minute)
	w.agent("p").Check.Offered = []string{"1.2.0", "1.1.0", "1.0.5", "1.0.0"}
	w.plan().expectSaid("p", "will have run 1.1.0")
	if w.after(time.Minute); w.grant("p").Target != "1.1.0" {
		t.Fatalf("p takes %q", w.grant("p").Target)
	}
	w.complete("p").setPolicy("main", prodSpec+"version: {pin: 1.0.5, after: {policy: staging, for: 1h}}")
	w.agent("p").Stage = bus.Stage{Target: "1.0.5", Phase: bus.StageDone}
	w.plan().expect("p=Draining")
}

func TestARecordPromotesOnlyWhatItProves(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*v1.PromotionRecord)
		says string
	}{
		"Good":         {func(*v1.PromotionRecord) {}, ""},
		"Missing":      {func(r *v1.PromotionRecord) { r.Name = "other" }, "there is no PromotionRecord eu"},
		"Empty":        {func(r *v1.PromotionRecord) { r.Spec.Versions = nil }, "has yet to finish"},
		"Expired":      {func(r *v1.PromotionRecord) { r.Spec.ValidFor = "2h" }, "expired at"},
		"Unreadable":   {func(r *v1.PromotionRecord) { r.Spec.ValidFor = "soon" }, "no duration"},
		"FromTomorrow": {func(r *v1.PromotionRecord) { r.Spec.Exported.Time = monday.Add(24 * time.Hour) }, "still to come"},
		"Barred":       {func(r *v1.PromotionRecord) { r.Spec.Versions[0].Withheld = v1.ReasonBarred }, "has barred"},
		"UnknownDoubt": {func(r *v1.PromotionRecord) { r.Spec.Versions[0].Withheld = "OfALaterRelease" }, "withholds"},
		"TimeSinceTheExportDoesNotCount": {func(r *v1.PromotionRecord) {
			r.Spec.Versions[0].Seconds, r.Spec.Versions[0].Since = 0, new(metav1.NewTime(r.Spec.Exported.Add(-time.Minute)))
		}, "has run 1.1.0 for 1m"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "version: {after: {record: eu, for: 1h}}", "p")
			w.Records = []*v1.PromotionRecord{{ObjectMeta: metav1.ObjectMeta{Name: "eu"}, Spec: v1.PromotionRecordSpec{
				Exported: metav1.NewTime(monday.Add(-3 * time.Hour)), Versions: []v1.VersionRun{{Group: "bottlerocket/k8s/x86_64", Version: "1.1.0", Seconds: 3600}},
			}}}
			tc.edit(w.Records[0])
			if w.plan().expectSaid("p", tc.says); (w.grant("p").ID != "") != (tc.says == "") {
				t.Errorf("the fleet is %s", w.fleet())
			}
		})
	}
}

func TestAVersionsTimeBeginsAfterItsAfterRolloutHook(t *testing.T) {
	w := promoted(t, "a")
	w.setPolicy("staging", stagingSpec+hookSpec("smoke@AfterRollout, timeout: 4h"))
	w.plan().complete("a").after(2 * time.Hour).expect("p=Waiting").passHooks("smoke").after(61 * time.Minute).expect("p=Draining")
}

func TestAClusterThatFollowsARecordMakesNoSetThatCouldTakeTheNameOfAnExportedOne(t *testing.T) {
	const follows = "version: {after: {record: eu}}\n"
	const selectsNone = "nodeSelector: {matchLabels: {pool: none}}"
	newAptWorld(t, follows, "a").publish("openssl=2").expectSets()
	newAptWorld(t, follows+selectsNone, "a").publish("openssl=2").expectSets()
	newAptWorld(t, selectsNone, "a").publish("openssl=2").expectSets(first)
}
