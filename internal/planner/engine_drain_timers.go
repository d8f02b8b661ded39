package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A drain has three waits, each with a timeout of its own: for pods that must finish, for
// evictions, and for volumes. The grant's timer runs for the present one, and Waited has the rest.

// timeAlreadyWaited is how many seconds the present wait had lasted when the timer last started.
func timeAlreadyWaited(g *v1.Grant) *int32 {
	switch {
	case g.Finishing:
		return &g.Waited.MustFinish
	case g.Detaching:
		return &g.Waited.Volumes
	default:
		return &g.Waited.Evictions
	}
}

// switchWait moves the timer to the wait that this reason of the drainer's stands for.
func (e *engine) switchWait(reason v1.Reason) {
	g, finishing, detaching := e.grant, reason == v1.ReasonPodMustFinish, reason == v1.ReasonVolumeAttached
	if finishing == g.Finishing && detaching == g.Detaching {
		return
	}
	*timeAlreadyWaited(g) += int32(max(0, e.clock.elapsed(g.Since.Time)) / time.Second)
	g.Finishing, g.Detaching = finishing, detaching
	restartTimer(e)
}

// waitIsOver reports whether the present wait has lasted this long in all.
func (e *engine) waitIsOver(limit time.Duration) bool {
	return e.overdue(limit - time.Duration(*timeAlreadyWaited(e.grant))*time.Second)
}

// recordDrainReport sets the drain's timers by what the drainer reports, and passes that on to the later stages.
func recordDrainReport(report drainReport) effect {
	return func(e *engine) {
		g, reason := e.grant, v1.Reason(report.Reason)
		if report.Outcome != "" {
			e.switchWait(reason)
		}
		// An attachment can outlive its volume, so the drain counts as done once volumes have had their time.
		if limit := e.rules.Drain.VolumeWait(); reason == v1.ReasonVolumeAttached && e.waitIsOver(limit) {
			report.Outcome, report.Message = bus.OutcomeDone, report.Message+". Refit stopped waiting for them after "+text.Duration(limit)
		}
		switch report.Outcome {
		case bus.OutcomeWaiting:
			g.Emptied = nil
		case bus.OutcomeDone:
			g.PodsReturn = g.PodsReturn || reason == v1.ReasonPodReturns
			if g.Emptied == nil && e.rules.RebootDelay > 0 {
				g.Emptied = new(e.clock.Stamp())
			}
		}
		d := e.drain()
		for _, pod := range d.Leaving(e.pods()) {
			e.clock.wake(d.GivesUpAt(pod))
		}
		e.drainer = report
	}
}

// drainAgain is for a node on which the drainer has missed a pod.
func drainAgain(e *engine) {
	e.grant.Emptied = nil
	discardResults(e)
}

// enforceDrainTimeout aborts a drain whose present wait has run out, and then returns nil.
func (e *engine) enforceDrainTimeout(waiting *status) *status {
	g, settings := e.grant, &e.rules.Drain
	limit, delays := settings.Timeout, settings.FirstEvictionDelay()
	switch {
	case g.Finishing:
		limit, delays = settings.MustFinishTimeout, 0
	case g.Detaching:
		delays = settings.VolumeWait()
	}
	if g.Emptied != nil {
		delays += e.rules.RebootDelay
	}
	if !e.waitIsOver(delays + limit) {
		return waiting
	}
	if !g.Overdue && !g.Finishing && slices.ContainsFunc(e.drain().Leaving(e.pods()), settings.DeletePastBudget.Match) {
		// The policy lets these pods be deleted now, and that gets a timeout of its own.
		g.Overdue, g.Waited.Evictions = true, 0
		restartTimer(e)
		e.clock.wakeAtOnce()
		return waiting
	}
	g.Obstacle = obstacleOf(e.fleet, e.node)
	e.abort(because(v1.ReasonDrainTimeout, "The drain was aborted after %s. %s", text.Duration(limit), waiting.Message))
	return nil
}

// recordDrainTime tells the rollout how long this node took to drain, not counting pods that had to finish.
func recordDrainTime(e *engine) {
	if g, r := e.grant, e.rollout(); r != nil {
		r.DrainSeconds = g.Waited.Evictions + g.Waited.Volumes + int32(e.Now.Sub(g.Since.Time).Seconds())
	}
}

func beginWaitForWindow(e *engine) { e.grant.AwaitingWindow = true }

// endWaitForWindow discards what the drainer said in the last window.
func endWaitForWindow(e *engine) {
	e.grant.AwaitingWindow = false
	discardResults(e)
	if !slices.ContainsFunc(e.pods(), e.drain().Finishing) {
		e.switchWait("")
	}
}

func beginWitnessWait(e *engine) {
	e.grant.Drained = new(e.clock.Stamp())
	e.clock.wakeAtOnce()
}

// endWitnessWait gives the rest of the drain a timeout of its own.
func endWitnessWait(e *engine) {
	g := e.grant
	g.Drained, g.Waited.Evictions = nil, 0
	restartTimer(e)
	if g.Detaching {
		// The volumes have had their time. The margin covers the rounding of stored times.
		const margin = 2 * time.Second
		g.Waited.Volumes = int32((e.rules.Drain.VolumeWait() + margin) / time.Second)
	}
}

func stopBeingWitness(e *engine) { e.grant.Witness = false }

func markTested(e *engine) { e.grant.Tested = true }

// countFurtherCanary leaves out a witness that had no pod to move.
func countFurtherCanary(e *engine) {
	if r := e.rollout(); !r.Proven && slices.ContainsFunc(e.grant.Workloads, func(w v1.WorkloadBaseline) bool { return w.Pods > 0 }) {
		r.FurtherCanaries++
	}
}

// exhaustFurtherCanaries leaves it to a person whether any more nodes go without evidence.
func exhaustFurtherCanaries(e *engine) { e.rollout().FurtherCanaries = maxWithoutEvidence }

func planAgainAtOnce(e *engine) { e.clock.wakeAtOnce() }
