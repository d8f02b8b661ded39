package simulation

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const defaultSeeds = 400

var (
	seeds        = flag.Uint64("seeds", defaultSeeds, "how many seeds to run")
	firstSeed    = flag.Uint64("first-seed", 1, "the first of them")
	incidents    = flag.Bool("incidents", false, "leave out the seeds that stage no incident")
	integrations = flag.Bool("integrations", false, "leave out the seeds that have no hooks, borrowers and the like")
	story        = flag.Bool("story", false, "print all that happens")
	maxFailures  = flag.Int("max-failures", 10, "stop after this many failed seeds")
)

func TestMain(m *testing.M) {
	// A run keeps almost nothing, so the default would collect all the time.
	debug.SetGCPercent(1000)
	m.Run()
}

// run is what the tests keep of a seed's world.
type run struct {
	failure string
	tally   tally
	nodes   int
	specs   []v1.UpdatePolicySpec
}

func runSeed(seed uint64, trace func(string)) run {
	w := simulate(seed, trace)
	r := run{failure: w.failure, tally: w.tally, nodes: w.fleet.nodes}
	for _, policy := range w.history.policies {
		r.specs = append(r.specs, policy.Spec)
	}
	return r
}

// defaultRuns lets several tests share the work. Seed 1 is first.
var defaultRuns = sync.OnceValue(func() (runs []run) {
	for i := range uint64(defaultSeeds) {
		runs = append(runs, runSeed(i+1, nil))
	}
	return runs
})

func TestPromisesHoldAndEveryRolloutEnds(t *testing.T) {
	runOf := func(seed uint64) run { return runSeed(seed, nil) }
	if *story {
		runOf = func(seed uint64) run { return runSeed(seed, func(line string) { fmt.Println(line) }) }
	} else if *firstSeed == 1 && *seeds == defaultSeeds {
		runOf = func(seed uint64) run { return defaultRuns()[seed-1] }
	}
	var total tally
	for seed, failures := *firstSeed, 0; seed < *firstSeed+*seeds; seed++ {
		if *incidents && !stagesIncident(seed) || *integrations && !hasIntegrations(seed) {
			continue
		}
		r := runOf(seed)
		total.add(r.tally)
		if r.failure == "" {
			continue
		}
		t.Errorf("seed %d: %s\nreplay: go test ./test/simulation -run Promises -v -seeds 1 -first-seed %[1]d -story", seed, r.failure)
		if failures++; failures == *maxFailures {
			t.FailNow()
		}
	}
	t.Logf("%d seeds: %+v", *seeds, total)
	for c, runs := range total.reached {
		if runs == 0 && *seeds >= defaultSeeds && !*incidents && !*integrations {
			t.Errorf("the seeds no longer reach %s", rareCaseNames[c])
		} else if runs > 0 {
			t.Logf("%5d reach %s", runs, rareCaseNames[c])
		}
	}
	if *incidents || *integrations {
		return
	}
	if *seeds >= 200 && min(total.reboots, total.aborted, total.failed, total.adopted, total.barred) == 0 {
		t.Error("the seeds no longer reach every way in which an update can end")
	}
	if *seeds >= defaultSeeds && min(total.deleted, total.gated, total.controlPlane, total.healthy) == 0 {
		t.Error("the seeds no longer reach a deletion past a budget, a gate, a control-plane node and a healthy run")
	}
	if *seeds >= defaultSeeds && min(total.sets, total.installs, total.failedInstalls) == 0 {
		t.Error("the seeds no longer reach a patch set, an install without a drain and an install that fails")
	}
	if *seeds >= defaultSeeds && min(total.suspected, total.listedEvictions, total.proofGated) == 0 {
		t.Error("the seeds no longer reach a suspicion, an eviction outside a drain and a gate in a proof")
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	tell := func(seed uint64) (lines []string) {
		w := simulate(seed, func(line string) { lines = append(lines, line) })
		if silently := simulate(seed, nil); silently.tally != w.tally || !silently.now.Equal(w.now) {
			t.Errorf("seed %d runs otherwise when its story is told: %+v, not %+v", seed, w.tally, silently.tally)
		}
		return lines
	}
	var last []string
	for seed := range uint64(24) {
		first, second := tell(seed), tell(seed)
		if !slices.Equal(first, second) {
			t.Errorf("seed %d told two stories", seed)
		}
		if slices.Equal(first, last) {
			t.Errorf("seed %d told the story of the seed before", seed)
		}
		last = first
	}
}
