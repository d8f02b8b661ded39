package world

import "time"

// cause is the true reason for a failure. Only the trace and the measures know it.
type cause string

const (
	causeRelease    cause = "THE RELEASE"
	causeFlaky      cause = "flaky"
	causeStartUp    cause = "start-up crash"
	causeBroken     cause = "always broken"
	causeDeploy     cause = "bad deploy"
	causeDependency cause = "dependency down"
	causeRegistry   cause = "registry down"
	causeHostCrash  cause = "host crash"
	causeSpot       cause = "spot node reclaimed"
	causeUpdate     cause = "reboot for the update"
)

// behave decides what a container does from its start. The release gets the blame only if no noise would have made it fail.
func (w *world) behave(p *pod) {
	a := p.workload
	switch {
	case a.broken:
		w.crashSoon(p, causeBroken)
	case p.revision.crashes:
		w.crashSoon(p, causeDeploy)
	case w.now < a.dependencyDownUntil && a.waitsForDependency:
		w.enter(p, running)
		w.failed(p, causeDependency, "waits unready")
		w.later(p, a.dependencyDownUntil-w.now, func() { w.behave(p) })
	case w.now < a.dependencyDownUntil:
		w.crashSoon(p, causeDependency)
	case w.now < p.crashesUntil:
		w.crashSoon(p, causeStartUp)
	case w.strikes(p):
		w.suffer(p)
	case p.job != nil && a.dice.chance(a.failingRuns):
		w.warm(p)
		w.later(p, a.dice.within(span{time.Second, a.runTime}), func() { w.crash(p, causeFlaky) })
	case p.job != nil:
		w.warm(p)
		w.later(p, a.runTime, func() { w.exited(p, 0, "Completed") })
	default:
		w.warm(p)
		w.failSomeDay(p)
	}
}

// warm runs a container, and makes it ready after about its workload's start time. It returns that wait.
func (w *world) warm(p *pod) time.Duration {
	usual := p.workload.startTime
	w.setReady(p, usual == 0)
	w.enter(p, running)
	if usual == 0 {
		return 0
	}
	wait := p.workload.dice.within(span{usual * 8 / 10, usual * 12 / 10})
	w.later(p, wait, func() { w.turnReady(p) })
	return wait
}

func (w *world) turnReady(p *pod) {
	w.say("pod", "%s on %s is ready", p.name, p.node)
	w.setReady(p, true)
	w.publish(p)
}

func (w *world) crashSoon(p *pod, why cause) {
	w.setReady(p, p.workload.startTime == 0)
	w.enter(p, running)
	w.later(p, p.workload.dice.within(crashComesAfter), func() { w.crash(p, why) })
}

func (w *world) crash(p *pod, why cause) {
	w.failed(p, why, "exits")
	w.exited(p, 1, "Error")
}

func (w *world) drawStartCrashes(p *pod) {
	if a := p.workload; a.crashesAtStart && a.dice.chance(startsThatCrash) {
		p.crashesUntil = w.now + a.dice.within(startCrashesFor)
	}
}

func (w *world) failSomeDay(p *pod) {
	a := p.workload
	w.later(p, a.dice.next(a.failsEach), func() {
		if !a.flapsOnly {
			w.crash(p, causeFlaky)
			return
		}
		if w.failSomeDay(p); p.ready {
			w.turnUnready(p, causeFlaky)
			w.later(p, a.dice.within(unreadyFor), func() { w.turnReady(p) })
		}
	})
}

func (w *world) turnUnready(p *pod, why cause) {
	w.failed(p, why, "fails its readiness probe")
	w.setReady(p, false)
	w.publish(p)
}

func (w *world) failed(p *pod, why cause, how string) {
	if p.cause = why; why == causeRelease {
		w.releaseShowed()
	}
	w.say("failure", "%s on %s %s, restart %d: %s", p.name, p.node, how, p.restarts, why)
}
