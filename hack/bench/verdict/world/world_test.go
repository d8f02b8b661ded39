package world

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
)

var silent = Noise{"silent", 0.01}

// handMade has nodes with room for 10 pods, a DaemonSet, and workloads of three pods that have no bad habits.
func handMade(nodes int, kinds ...controller) *world {
	w := newWorld(Scenario{Seed: 1, Kind: Good}, nil)
	w.noise, w.registryDownUntil = silent, w.now
	plain := habits{startTime: 10 * time.Second, stopTime: time.Second, failsEach: 1000 * day}
	w.addWorkload(daemonSet, 0).habits = plain
	for i := range nodes {
		w.addNode(string(rune('a'+i)), instanceTypes[0], false, -day).original = true
	}
	for _, kind := range kinds {
		w.addWorkload(kind, 3).habits = plain
	}
	return w
}

// changesOf watches a number for a while, and gives the times between its changes.
func changesOf(w *world, length time.Duration, number func() int64) (gaps []time.Duration) {
	last, changed := number(), w.now
	for end := w.now + length; w.now < end; {
		if w.runUntil(w.now + time.Second); number() != last {
			gaps, last, changed = append(gaps, w.now-changed), number(), w.now
		}
	}
	return gaps
}

func seconds(list ...time.Duration) []time.Duration {
	for i := range list {
		list[i] *= time.Second
	}
	return list
}

func TestARunDependsOnlyOnItsScenario(t *testing.T) {
	for i, kind := range append([]Kind{Good}, BadKinds...) {
		run := func(seed int) string {
			var trace strings.Builder
			w := newWorld(Scenario{Seed: uint64(seed), Kind: kind}, &trace)
			w.populate(noiseLevels[len(noiseLevels)-1].value, 6)
			w.say("outcome", "%+v", w.play())
			return trace.String()
		}
		if first := run(i); first != run(i) || first == run(i+100) {
			t.Errorf("%s: want the same trace from the same seed, and another from another", kind)
		}
	}
}

func TestTheKubeletBacksOffRestarts(t *testing.T) {
	w := handMade(1, deployment)
	w.startEverything()
	p := w.workloads[1].pods[0]
	restartAfter := func(ranFor time.Duration) time.Duration {
		w.runUntil(w.now + ranFor)
		w.crash(p, causeFlaky)
		crashed := w.now
		for p.state != running {
			w.runUntil(w.now + time.Second)
		}
		return w.now - crashed
	}
	var got []time.Duration
	for _, ranFor := range seconds(1, 1, 1, 1, 1, 1, 1, 599, 601, 1) {
		got = append(got, restartAfter(ranFor))
	}
	if want := seconds(1, 10, 20, 40, 80, 160, 300, 300, 1, 10); !slices.Equal(got, want) {
		t.Errorf("restarts came after %v, want %v", got, want)
	}
	if p.shown.Restarts != 10 || p.shown.RanFor != time.Second {
		t.Errorf("the pod shows %d restarts and a last run of %s, want 10 and 1s", p.shown.Restarts, p.shown.RanFor)
	}
}

func TestTheKubeletBacksOffPulls(t *testing.T) {
	w := handMade(1, deployment)
	w.startEverything()
	a := w.workloads[1]
	w.registryDownUntil = w.now + time.Hour
	w.deploy(a, w.newRevision(a))
	w.runUntil(w.now + time.Second)
	p := a.pods[len(a.pods)-1]
	got := changesOf(w, 16*time.Minute, func() int64 { return int64(p.pullDelay.updated) })
	if want := seconds(1, 10, 20, 40, 80, 160, 300, 300); !slices.Equal(got, want) {
		t.Errorf("pulls came after %v, want %v", got, want)
	}
	if !p.shown.CannotStart || count(a.pods, (*pod).serves) != 3 {
		t.Errorf("want a new pod that cannot start beside three old ones that serve, got %+v", p.shown)
	}
}

func TestAGoodReleaseFinishesOnAQuietCluster(t *testing.T) {
	w := handMade(5, deployment, deployment, statefulSet, operator)
	w.workloads[1].hasBudget = true
	w.startEverything()
	if o := w.play(); !o.Finished || o.Barred || o.Showed || o.Spared != 0 || o.KeptDown != 0 || o.Took < 10*time.Minute || o.Took > time.Hour {
		t.Errorf("got %+v", o)
	}
	if down := w.index.Troubled(); len(down) > 0 {
		t.Errorf("these pods are down: %v", cluster.Keys(down))
	}
}

func TestAReleaseOnWhichAllPodsCrashCostsOneNode(t *testing.T) {
	w := handMade(5, deployment, deployment, deployment, deployment)
	w.release = release{symptom: crashes, share: 1, breaks: func(a *workload, _ *node) bool { return a.controller != daemonSet }}
	w.startEverything()
	if o := w.play(); !o.Barred || !o.BarRight || !o.ShowedInTime || o.Spared != 4 || o.RebootsAfter != 0 || o.KeptDown != 0 || o.LeftFailing != 0 {
		t.Errorf("got %+v", o)
	}
}

func TestADrainThatTimesOutLeavesNoCordon(t *testing.T) {
	w := handMade(3, statefulSet)
	a := w.workloads[1]
	a.hasBudget, a.pinned = true, true
	w.startEverything()
	w.startRefit()
	for len(w.refit.input.Ledger.Grants) == 0 {
		w.runUntil(w.now + time.Second)
	}
	// A pod on another node turns unready, which closes the budget.
	draining := w.byName[w.refit.input.Ledger.Grants[0].Node]
	w.turnUnready(where(a.pods, func(p *pod) bool { return p.node != draining })[0], causeFlaky)
	cordons := changesOf(w, 20*time.Minute, func() int64 { return int64(draining.cordoned) })
	if len(cordons) != 2 || draining.closed || draining.updated {
		t.Errorf("want one cordon and one uncordon, got changes after %v", cordons)
	}
}

func TestARolloutOutlivesTheDeletionOfANodeInFlight(t *testing.T) {
	w := handMade(4, deployment)
	w.startEverything()
	w.startRefit()
	for len(w.refit.input.Ledger.Grants) == 0 {
		w.runUntil(w.now + time.Second)
	}
	n := w.byName[w.refit.input.Ledger.Grants[0].Node]
	w.powerOff(n, causeSpot)
	w.deleteNode(n)
	if o := w.play(); !o.Finished || o.Barred || len(w.index.Troubled()) > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestOnlyAPodThatWouldRunCountsAsKeptDown(t *testing.T) {
	w := handMade(3, statefulSet)
	a := w.workloads[1]
	a.pinned = true
	w.startEverything()
	p := a.pods[0]
	n := p.node
	object := n.object.DeepCopy()
	object.Spec.Unschedulable = true
	w.writeNode(n, object)
	w.evict(p)
	if w.runUntil(w.now + lastingCordon + time.Minute); w.keptDown() != 1 {
		t.Errorf("%d pods are kept down, want the pinned one", w.keptDown())
	}
	object = object.DeepCopy()
	object.Spec.Unschedulable, n.room = false, n.used
	if w.writeNode(n, object); w.keptDown() != 1 {
		t.Errorf("%d pods are kept down, want the one that lost its room", w.keptDown())
	}
	n.updated, w.release = true, release{share: 1, breaks: func(*workload, *node) bool { return true }}
	if w.keptDown() != 0 {
		t.Error("a pod that the release would break counts as kept down")
	}
}

func TestSuspicionInOverlappingOutagesCountsOnce(t *testing.T) {
	w := handMade(1)
	w.startRefit()
	w.record.Finished, w.record.Took = true, 100
	w.record.suspicions, w.record.outages = []span{{10, 50}, {90, never}}, []span{{0, 20}, {15, 30}, {45, 60}}
	if o := w.outcome(); o.Suspected != 50 || o.SuspectedInOutages != 25 {
		t.Errorf("got %d under suspicion and %d of it in outages, want 50 and 25", o.Suspected, o.SuspectedInOutages)
	}
}
