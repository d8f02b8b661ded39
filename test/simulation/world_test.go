package simulation

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	// patience is how long a rollout may take once the faults have stopped.
	patience = 4 * time.Hour
	// maxSteps ends a run that spins without its clock getting far.
	maxSteps = 300_000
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
	// lastPass stands for the Lease, from which a new scheduler learns how long none has led.
	lastPass time.Time

	weather weather
	api     store
	bus     network
	truth   truth

	machines   []*machine
	workloads  []*workload
	controller alarm
	schedulers []*schedulerProcess
	workers    []*workerProcess
	converged  bool
}

// tally counts what runs did, which shows that they were worth checking.
type tally struct{ steps, passes, faults, reboots, undone, failed, adopted, condemned int }

func (t *tally) add(other tally) {
	t.steps, t.passes, t.faults, t.reboots = t.steps+other.steps, t.passes+other.passes, t.faults+other.faults, t.reboots+other.reboots
	t.undone, t.failed, t.adopted, t.condemned = t.undone+other.undone, t.failed+other.failed, t.adopted+other.adopted, t.condemned+other.condemned
}

// simulate runs one seed until it converges or breaks a promise.
func simulate(seed uint64, trace func(string)) (w *world) {
	w = &world{clock: clock{now: dawn, random: rand.New(rand.NewPCG(seed, 0))}, trace: trace}
	defer w.shutDown()
	w.chooseWeather()
	w.build()
	w.startStorm()
	for w.failure == "" && !w.converged {
		w.step()
		w.checkBudget()
		if w.tally.steps++; w.tally.steps > maxSteps {
			w.fail("livelock: %d steps", maxSteps)
		}
	}
	return w
}

func (w *world) build() {
	w.truth.grants = map[string]*grantTruth{}
	w.bus.since = w.now
	w.controller = alarm{owner: &process{}, ring: w.reconcile}
	w.api.newest = "1.1.0"
	for i := range w.weather.nodes {
		w.addMachine("n" + strconv.Itoa(i+1))
	}
	w.addWorkloads()
	w.startScheduler()
	for range 1 + w.random.IntN(2) {
		w.startWorker(drainerRole)
	}
	w.startWorker(verifierRole)
	w.after(w.between(15*time.Second, 30*time.Second), w.createPolicies)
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
		w.trace(fmt.Sprintf("%12s  ", w.now.Sub(dawn).Round(time.Millisecond)) + fmt.Sprintf(format, args...))
	}
}

func (w *world) fail(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
		w.logf("FAILED: %s", w.failure)
	}
}
