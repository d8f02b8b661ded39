package simulation

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"
)

const (
	// convergeWithin is how long a rollout may take once the faults have stopped.
	convergeWithin = 4 * time.Hour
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
	// leaseRenewed is when a scheduler last stopped, from which the next learns how long none has led.
	leaseRenewed time.Time

	faults  faultMix
	api     apiServer
	bus     messageBus
	history history

	machines   []*machine
	workloads  []*workload
	controller alarm
	schedulers []*schedulerProcess
	workers    []*workerProcess
	converged  bool
}

// tally counts what runs did, which shows that they were worth checking.
type tally struct{ steps, plans, faults, reboots, aborted, failed, adopted, barred int }

func (t *tally) add(other tally) {
	t.steps, t.plans, t.faults, t.reboots = t.steps+other.steps, t.plans+other.plans, t.faults+other.faults, t.reboots+other.reboots
	t.aborted, t.failed, t.adopted, t.barred = t.aborted+other.aborted, t.failed+other.failed, t.adopted+other.adopted, t.barred+other.barred
}

// simulate runs one seed until it converges or breaks a promise.
func simulate(seed uint64, trace func(string)) (w *world) {
	w = &world{clock: clock{now: runStart, random: rand.New(rand.NewPCG(seed, 0))}, trace: trace}
	defer w.shutDown()
	w.chooseFaults()
	w.build()
	w.startFaults()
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
	w.history.grants = map[string]*grantHistory{}
	w.bus.since, w.bus.session = w.now, 1
	w.controller = alarm{owner: &process{}, ring: w.reconcile}
	w.api.newest = "1.1.0"
	for i := range w.faults.nodes {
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
