package simulation

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// convergeWithin is how long a rollout may take once the faults have stopped.
	convergeWithin = 4 * time.Hour
	// maxSteps ends a run that spins without its clock getting far.
	maxSteps     = 300_000
	largestFleet = 30
)

var silent = slog.New(slog.DiscardHandler)

// world is one run.
type world struct {
	clock
	// trace, if set, is told all that happens.
	trace   func(line string)
	failure string
	tally   tally
	ids     int
	// leaseRenewed is when a scheduler last stopped, from which the next learns how long none has led.
	leaseRenewed time.Time

	faults  faultMix
	git     []*source
	api     apiServer
	bus     messageBus
	history history

	fleet        fleet
	features     []feature
	hasDeadlines bool
	monitoring   monitoring
	alertmanager alertmanager
	// calls is what the receiver of HTTP hooks remembers, by idempotency key.
	calls map[string]call

	machines   []*machine
	workloads  []*workload
	controller alarm
	schedulers []*schedulerProcess
	workers    []*workerProcess
	// goingBack is true from the end of the faults until each rollback is done.
	goingBack, converged bool
}

// fleet is the nodes with which a run begins.
type fleet struct {
	// controlPlane is how many of the nodes are of the control plane.
	nodes, controlPlane int
	// versioned is the chance in percent that a host has versions.
	versioned                    int
	packages, runtimeNeedsReboot bool
}

// tally counts what runs did, which shows that they were worth checking.
type tally struct {
	steps, plans, faults, reboots, aborted, failed, adopted, barred int
	// deleted counts pods. gated and controlPlane count the starts and commits to which those rules applied.
	deleted, gated, controlPlane int
	// suspected counts runs, listedEvictions the pods that were evicted outside a drain, and proofGated the soaks that needed a gate.
	suspected, listedEvictions, proofGated int
	// healthy counts the runs with no bad release and no sick host, and excused the runs that met a known fault of Refit.
	healthy, excused int
	// sets counts patch sets, and installs those without a drain.
	sets, installs, failedInstalls int
	// reached counts runs.
	reached [rareCases]int
}

func (t *tally) add(o tally) {
	*t = tally{
		t.steps + o.steps, t.plans + o.plans, t.faults + o.faults, t.reboots + o.reboots, t.aborted + o.aborted, t.failed + o.failed,
		t.adopted + o.adopted, t.barred + o.barred, t.deleted + o.deleted, t.gated + o.gated, t.controlPlane + o.controlPlane,
		t.suspected + o.suspected, t.listedEvictions + o.listedEvictions, t.proofGated + o.proofGated,
		t.healthy + o.healthy, t.excused + o.excused, t.sets + o.sets, t.installs + o.installs, t.failedInstalls + o.failedInstalls, t.reached,
	}
	for c, runs := range o.reached {
		t.reached[c] += runs
	}
}

// simulate runs one seed until it converges or breaks a promise.
func simulate(seed uint64, trace func(string)) (w *world) {
	w = &world{clock: clock{now: runStart, random: rand.New(rand.NewPCG(seed, 0))}, trace: trace, hasDeadlines: seed%4 == 1}
	defer w.shutDown()
	w.chooseFleet(seed)
	w.chooseFeatures()
	w.chooseFaults()
	if stagesIncident(seed) {
		w.stageIncident()
	} else if seed%20 == 2 {
		w.stageUrgentPatch()
	}
	if hasIntegrations(seed) {
		w.chooseIntegrations()
	}
	w.logf("%+v, with the features %q and the faults %q", w.fleet, w.features, w.faults.lasting)
	w.build()
	w.startFaults()
	if seed%60 == 3 {
		w.stageFailedInstall()
	}
	for w.failure == "" && !w.converged {
		w.step()
		w.checkBudget()
		if w.tally.steps++; w.tally.steps > maxSteps {
			w.fail("livelock: %d steps", maxSteps)
		}
	}
	if w.allHealthy() {
		w.tally.healthy = 1
	}
	return w
}

func stagesIncident(seed uint64) bool { return seed%10 == 1 }

// chooseFleet makes most fleets small, since those are quick and meet the same races. Every hundredth is large.
func (w *world) chooseFleet(seed uint64) {
	c := &w.clock
	w.fleet = fleet{nodes: pick(c, 1, 2, 2, 2, 3, 3, 3, 4), versioned: pick(c, 0, 50, 100, 100)}
	switch {
	case seed%100 == 0:
		w.fleet.nodes = pick(c, 11+w.random.IntN(largestFleet-10), largestFleet)
	case w.chance(3):
		w.fleet.nodes = 5 + w.random.IntN(6)
	}
	if w.fleet.packages = hasPackages(seed); w.fleet.packages {
		w.fleet.versioned, w.fleet.runtimeNeedsReboot = 100, w.chance(40)
	}
	if w.chance(25) {
		w.fleet.controlPlane = min(w.fleet.nodes, pick(c, 1, 3, 3, 5))
	}
}

func (w *world) build() {
	w.history, w.calls = newHistory(), map[string]call{}
	w.bus.since, w.bus.session = w.now, 1
	w.controller = alarm{owner: &process{}, ring: w.reconcile}
	w.api.newest, w.api.documents = "1.1.0", map[string]*unstructured.Unstructured{}
	for i := range w.fleet.nodes {
		w.addMachine("n" + strconv.Itoa(i+1))
	}
	w.addWorkloads()
	if w.uses(gated) {
		w.addMonitoring()
	}
	w.startScheduler()
	for range 1 + w.random.IntN(2) {
		w.startWorker(drainerRole)
	}
	w.startWorker(verifierRole)
	w.after(w.between(15*time.Second, 30*time.Second), w.createPolicies)
	w.watchSteps()
	w.startIntegrations()
}

func (w *world) shutDown() {
	if cause := recover(); cause != nil {
		w.fail("panic: %v", cause)
	}
	w.stopThreads()
	for _, m := range w.machines {
		m.stopAgent()
	}
}

// newID returns a name that the run has not used, within eight characters.
func (w *world) newID(kind string) string {
	w.ids++
	return kind + strconv.Itoa(w.ids)
}

func (w *world) logf(format string, args ...any) {
	if w.trace != nil {
		w.trace(fmt.Sprintf("%12s  ", w.now.Sub(runStart).Round(time.Millisecond)) + fmt.Sprintf(format, args...))
	}
}

// logger puts a process's log into the story.
func (w *world) logger(name string) *slog.Logger {
	if w.trace == nil {
		return silent
	}
	return slog.New(slog.NewTextHandler(storyWriter{w, name}, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}}))
}

type storyWriter struct {
	w    *world
	name string
}

func (s storyWriter) Write(line []byte) (int, error) {
	s.w.logf("%s: %s", s.name, bytes.TrimSpace(line))
	return len(line), nil
}

func (w *world) fail(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
		w.logf("FAILED: %s", w.failure)
	}
}
