// Package world simulates a noisy cluster around the production planner, to measure how well it tells
// good releases from bad ones. A run has a fake clock, and depends only on its Scenario.
package world

import (
	"fmt"
	"io"
	"time"
)

const (
	// warmUp lets noise be under way when the release arrives.
	warmUp = time.Hour
	// calmAfter is how long a rollout may stand still before no new episode of noise begins.
	calmAfter = time.Hour
	// patience is how long a rollout may then stand still, with all episodes over, before it counts as stopped.
	patience = 3 * time.Hour
	// settleFor is how long a run goes on after a bar, or after the last node.
	settleFor = 25 * time.Minute
)

// Scenario is one release on one cluster.
type Scenario struct {
	Seed uint64
	Kind Kind
}

// FleetSize is how many nodes the cluster has at the start.
func (s Scenario) FleetSize() int {
	return newDice(s.Seed, "size").count(pick(newDice(s.Seed, "sizes"), fleetSizes))
}

type world struct {
	clock
	Scenario
	noise   Noise
	release release
	trace   io.Writer

	nodes     []*node
	byName    map[string]*node
	workloads []*workload
	// byKey has the workloads by kind/namespace/name, and byNamespace by their namespace, which each has to itself.
	byKey, byNamespace map[string]*workload
	index              *podIndex
	// unscheduled are the pods that have no node, oldest first.
	unscheduled []*pod
	scheduling  bool
	placement   dice
	serial      int

	registryDownUntil time.Duration
	// episodesEnd is when the last episode of noise that has begun will be over.
	episodesEnd time.Duration

	refit  refit
	record record
}

// Run plays a scenario to its end. If trace is not nil, it writes a timeline there.
func Run(s Scenario, trace io.Writer) Outcome {
	w := newWorld(s, trace)
	w.populate(pick(newDice(s.Seed, "noise"), noiseLevels), s.FleetSize())
	return w.play()
}

func newWorld(s Scenario, trace io.Writer) *world {
	return &world{
		clock: clock{now: -warmUp}, Scenario: s, trace: trace, index: newPodIndex(), placement: newDice(s.Seed, "placement"),
		byName: map[string]*node{}, byKey: map[string]*workload{}, byNamespace: map[string]*workload{},
	}
}

func (w *world) play() Outcome {
	w.runUntil(0)
	w.startRefit()
	for !w.over() {
		w.runUntil(w.now + time.Minute)
	}
	return w.outcome()
}

func (w *world) calm() bool {
	r := &w.record
	return r.Barred || r.Finished || w.now > r.lastReboot+calmAfter
}

func (w *world) over() bool {
	switch r := &w.record; {
	case r.Barred:
		return w.now >= max(r.barredAt, w.episodesEnd)+settleFor
	case r.Finished:
		return w.now >= r.Took+settleFor
	case len(w.refit.input.Ledger.Backoffs) > 0:
		// A drain that failed all through the longest outage is tried again only after about as long.
		return w.now >= max(r.lastReboot+calmAfter, w.episodesEnd)+2*patience
	default:
		return w.now >= max(r.lastReboot+calmAfter, w.episodesEnd)+patience
	}
}

// noisy scales the mean time between two events to the cluster's noise.
func (w *world) noisy(mean time.Duration) time.Duration {
	return time.Duration(float64(mean) / w.noise.Factor)
}

func (w *world) nextSerial() int {
	w.serial++
	return w.serial
}

// say adds a line to the trace.
func (w *world) say(topic, format string, args ...any) {
	if w.trace != nil {
		fmt.Fprintf(w.trace, "%s %-8s %s\n", released.Add(w.now).Format("02 15:04:05"), topic, fmt.Sprintf(format, args...))
	}
}

// NoiseNames lists the values of Outcome.Noise, from the quietest.
func NoiseNames() (names []string) {
	for _, level := range noiseLevels {
		names = append(names, level.value.Name)
	}
	return names
}
