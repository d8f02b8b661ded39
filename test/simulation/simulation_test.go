package simulation

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"
)

var (
	seeds       = flag.Uint64("seeds", 200, "how many seeds to run")
	firstSeed   = flag.Uint64("first-seed", 1, "the first of them")
	story       = flag.Bool("story", false, "print all that happens")
	maxFailures = flag.Int("max-failures", 10, "stop after this many failed seeds")
)

func TestPromisesHoldAndEveryRolloutEnds(t *testing.T) {
	// A run keeps almost nothing, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var trace func(string)
	if *story {
		trace = func(line string) { fmt.Println(line) }
	}
	var total tally
	for seed, failures := *firstSeed, 0; seed < *firstSeed+*seeds; seed++ {
		w := simulate(seed, trace)
		total.add(w.tally)
		if w.failure == "" {
			continue
		}
		t.Errorf("seed %d: %s\nreplay: go test ./test/simulation -run Promises -v -seeds 1 -first-seed %[1]d -story", seed, w.failure)
		if failures++; failures == *maxFailures {
			t.FailNow()
		}
	}
	t.Logf("%d seeds: %+v", *seeds, total)
	if *seeds >= 200 && min(total.reboots, total.aborted, total.failed, total.adopted, total.barred) == 0 {
		t.Error("the seeds no longer reach every way in which an update can end")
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
	for seed := range uint64(6) {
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
