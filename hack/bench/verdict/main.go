// Command verdict measures how well the planner tells good releases from bad ones, in a simulated
// cluster. docs/internals/verdict.md has the method.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refit-operator/refit/hack/bench/verdict/world"
)

// firstReportSeed begins the seeds of the published figures. Lower ones are for tuning.
const firstReportSeed = 1_000_001

type options struct {
	first, trace uint64
	count        int
	maxNodes     int
	only, rule   string
	json         bool
}

func main() {
	var o options
	flag.Uint64Var(&o.first, "first", firstReportSeed, "the first seed; tune a rule only on seeds below the default")
	flag.IntVar(&o.count, "count", 1000, "how many seeds to run, each with a good release and a bad one")
	flag.IntVar(&o.maxNodes, "max-nodes", 0, "leave out the seeds with larger fleets, which take most of the time; 0 leaves out none")
	flag.StringVar(&o.only, "only", "", fmt.Sprintf("run only releases that are good, bad, or one of %v", world.BadKinds))
	flag.StringVar(&o.rule, "rule", "both", "the planner to measure: current, released or both")
	flag.Uint64Var(&o.trace, "trace", 0, "print the timeline of this seed; needs --only")
	flag.BoolVar(&o.json, "json", false, "print the outcome of each release as JSON, for one rule")
	flag.Parse()
	// A run keeps little, and the planner allocates much.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(400 << 20)
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "refit-bench-verdict:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.trace != 0 {
		o.first, o.count, o.maxNodes = o.trace, 1, 0
	}
	scenarios, err := o.scenarios()
	switch {
	case err != nil:
		return err
	case o.rule == "released" && (o.trace != 0 || o.json):
		return runReleased(o, os.Stdout)
	case o.trace != 0:
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		fmt.Fprintf(out, "%+v\n", world.Run(scenarios[0], out))
		return out.Flush()
	case o.json:
		return json.NewEncoder(os.Stdout).Encode(runAll(scenarios))
	}
	began := time.Now()
	var columns []column
	if o.rule != "released" {
		columns = append(columns, column{"current", runAll(scenarios)})
	}
	if o.rule != "current" {
		outcomes, err := releasedOutcomes(o)
		if err != nil {
			return err
		}
		columns = append(columns, column{"released", outcomes})
	}
	fmt.Printf("Simulated %d releases on seeds %d to %d, in %s on %d cores\n",
		len(scenarios), o.first, o.first+uint64(o.count)-1, time.Since(began).Round(time.Second), runtime.GOMAXPROCS(0))
	report(os.Stdout, columns)
	return nil
}

func (o options) scenarios() (scenarios []world.Scenario, _ error) {
	switch {
	case flag.NArg() > 0:
		return nil, fmt.Errorf("%q is not a flag", flag.Arg(0))
	case o.count < 1 || o.count > 1_000_000 || o.first < 1:
		return nil, errors.New("--first must be at least 1, and --count from 1 to 1000000")
	case !slices.Contains([]string{"current", "released", "both"}, o.rule):
		return nil, fmt.Errorf("--rule is %q, and must be current, released or both", o.rule)
	case !slices.Contains(append([]world.Kind{"", "bad", world.Good}, world.BadKinds...), world.Kind(o.only)):
		return nil, fmt.Errorf("--only is %q, and must be good, bad or one of %v", o.only, world.BadKinds)
	case o.trace != 0 && o.only == "":
		return nil, errors.New("a seed has several releases, so --trace needs --only, such as --only good")
	}
	for i := range uint64(o.count) {
		seed := o.first + i
		if o.maxNodes > 0 && (world.Scenario{Seed: seed}).FleetSize() > o.maxNodes {
			continue
		}
		bad := world.BadKinds[seed%uint64(len(world.BadKinds))]
		kinds := []world.Kind{world.Kind(o.only)}
		switch o.only {
		case "":
			kinds = []world.Kind{world.Good, bad}
		case "bad":
			kinds = []world.Kind{bad}
		}
		for _, kind := range kinds {
			scenarios = append(scenarios, world.Scenario{Seed: seed, Kind: kind})
		}
	}
	return scenarios, nil
}

func runAll(scenarios []world.Scenario) []world.Outcome {
	outcomes, sizes, order := make([]world.Outcome, len(scenarios)), make([]int, len(scenarios)), make([]int, len(scenarios))
	for i, s := range scenarios {
		sizes[i], order[i] = s.FleetSize(), i
	}
	// The largest go first, so that no core is left with one of them at the end.
	slices.SortFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(scenarios)); i = taken.Add(1) - 1 {
				outcomes[order[i]] = runOne(scenarios[order[i]])
			}
		})
	}
	workers.Wait()
	return outcomes
}

// runOne names the scenario if it panics.
func runOne(s world.Scenario) (o world.Outcome) {
	defer func() {
		if o.Kind == "" {
			fmt.Fprintf(os.Stderr, "To repeat this panic, use --trace %d --only %s\n", s.Seed, s.Kind)
		}
	}()
	return world.Run(s, nil)
}
