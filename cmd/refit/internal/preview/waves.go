package preview

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// maxWork limits model.work. It comes to a few seconds on one core.
	maxWork = 16_000_000
	// maxIdle limits how often the clock is moved on without any progress.
	maxIdle = 400
)

// endsWithTime lists the reasons for waiting that end by themselves as time passes.
var endsWithTime = []v1.Reason{
	v1.ReasonWindowClosed, v1.ReasonWindowClosing, v1.ReasonFrozen, v1.ReasonSoaking, v1.ReasonTooNew, v1.ReasonNextRollout,
	v1.ReasonDrainTimeout, v1.ReasonUncordoned, v1.ReasonRebootRefused,
}

// simulate plays the rollouts side by side, each one wave at a time. It reports whether it reached the end within maxWork.
func (m *model) simulate() (complete bool) {
	m.reconcile()
	for _, view := range m.last.Nodes {
		if n := m.named[view.Node.Name]; !n.run.played || !n.run.ours(view) || view.Phase == v1.PhaseUpToDate || view.Phase == v1.PhaseUnknown {
			m.settled = append(m.settled, n)
		}
	}
	for idle := 0; !m.outOfWork(); {
		m.startNodes()
		m.startLoans()
		mayWait, waits := idle < maxIdle && !m.outOfWork() && !m.wake().IsZero(), false
		for _, r := range m.readyRuns() {
			if grants := r.updateGrants(); mayWait && r.waitsForTime(grants) {
				waits = true
			} else if len(grants) > 0 {
				r.startWave(grants)
			}
		}
		switch end := earliest(m.nextWaveEnd(), m.nextReturn()); {
		case waits && (end.IsZero() || m.wake().Before(end)):
			m.in.Now = m.wake()
			idle++
		case end.IsZero():
			return !m.outOfWork()
		default:
			m.moveOnTo(end)
			idle = 0
		}
	}
	for !m.nextWaveEnd().IsZero() {
		m.moveOnTo(m.nextWaveEnd())
	}
	return false
}

// outOfWork reports whether the preview has reached its limit of work. It is false before the first
// reboot, since there is no wave to extrapolate from until then.
func (m *model) outOfWork() bool {
	return m.work >= m.maxWork && slices.ContainsFunc(m.runs, func(r *run) bool {
		return r.played && (len(r.waves) > 0 || r.events["RebootCommitted"] || r.events["InstallCommitted"])
	})
}

// readyRuns lists those that may start a wave.
func (m *model) readyRuns() []*run {
	return slices.DeleteFunc(slices.Clone(m.runs), func(r *run) bool { return !r.played || r.stuck || !r.waveEnds.IsZero() })
}

// startNodes starts all nodes that can start while none returns.
func (m *model) startNodes() {
	for changed := true; changed && !m.outOfWork(); {
		changed = m.reconcile() || m.rebootUnplayed() || slices.ContainsFunc(m.readyRuns(), (*run).approveUntested)
	}
}

// rebootUnplayed ends the updates that are under way in policies which start no more.
func (m *model) rebootUnplayed() (changed bool) {
	for _, g := range m.grants() {
		if r := m.runOf(g.Policy); (r == nil || !r.played) && g.Request == nil && g.Step == v1.StepReboot && !slices.Contains(m.rebootedUnplayed, g.ID) {
			m.reboot(g)
			m.rebootedUnplayed, changed = append(m.rebootedUnplayed, g.ID), true
		}
	}
	return changed
}

// approveUntested approves a rollout that waits with NoEvidence, and reports whether there was one.
func (r *run) approveUntested() bool {
	waits := len(r.updateGrants()) == 0 &&
		slices.ContainsFunc(r.last.Nodes, func(view planner.NodeView) bool { return r.ours(view) && view.Reason == v1.ReasonNoEvidence })
	if waits {
		r.untested, r.policy.Spec.Approve = true, v1.Token(r.in.NewID())
	}
	return waits
}

func (r *run) waitsForTime(grants []*v1.Grant) bool {
	if len(grants) > 0 {
		return slices.ContainsFunc(grants, func(g *v1.Grant) bool { return g.Drained != nil })
	}
	return slices.ContainsFunc(r.last.Nodes, func(view planner.NodeView) bool {
		// A record does not change with time, except that it expires.
		promotedLater := view.Reason == v1.ReasonNotPromoted && view.Phase == v1.PhaseWaiting && r.upstream() != nil
		return r.ours(view) && (slices.Contains(endsWithTime, view.Reason) || promotedLater || r.overrideWaitsForTime(view))
	})
}

// startWave keeps the granted nodes out of service until they all come back together. It pauses the policy
// meanwhile, which keeps the next wave from starting early and aborts the drains that cannot finish.
func (r *run) startWave(grants []*v1.Grant) {
	wave, length := Wave{Start: r.in.Now, Extrapolated: r.outOfWork()}, time.Duration(0)
	for _, g := range grants {
		drain := r.drains[g.ID]
		switch {
		case g.Step == v1.StepReboot:
			wave.Nodes, length = append(wave.Nodes, g.Node), max(length, drain.delay+r.nodeTime+r.rules.Gap)
			if g.WithoutDrain {
				wave.WithoutDrain = append(wave.WithoutDrain, g.Node)
			}
			r.reboot(g)
		case drain.blocked != nil:
			wave.GivenUp, length = append(wave.GivenUp, g.Node), max(length, drain.delay)
			r.giveUp(g.Node, *drain.blocked)
		case r.outOfWork():
			continue
		default:
			r.giveUp(g.Node, v1.Cause{Reason: v1.ReasonSoaking, Message: "It would be drained to test the release, but the soak cannot start while pods are not ready"})
			continue
		}
		r.describe(&wave, g)
	}
	r.waveEnds = r.in.Now.Add(length)
	if wave.End = r.waveEnds; len(wave.Nodes)+len(wave.GivenUp) > 0 {
		r.waves = append(r.waves, wave)
	}
	r.pause()
}

// staysOut is true of a grant whose wave has yet to end. Its tasks get no answer until then.
func (m *model) staysOut(g *v1.Grant) bool {
	r := m.runOf(g.Policy)
	return g.Request == nil && r != nil && !r.waveEnds.IsZero()
}

func (m *model) nextWaveEnd() (next time.Time) {
	for _, r := range m.runs {
		next = earliest(next, r.waveEnds)
	}
	return next
}

// earliest takes zero for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// moveOnTo brings back the waves and the borrowed nodes that are due then. No policy starts a node
// until all are back, so that the planner's own order decides who gets their places.
func (m *model) moveOnTo(now time.Time) {
	m.in.Now = now
	resting := slices.DeleteFunc(m.readyRuns(), func(r *run) bool { return len(r.updateGrants()) > 0 })
	ending := slices.DeleteFunc(slices.Clone(m.runs), func(r *run) bool { return r.waveEnds.IsZero() || r.waveEnds.After(now) })
	for _, r := range resting {
		r.pause()
	}
	for _, r := range ending {
		r.waveEnds = time.Time{}
	}
	isOut := func(r *run) bool { return len(r.updateGrants()) > 0 }
	for changed := true; changed && slices.ContainsFunc(ending, isOut); {
		changed = m.reconcile()
	}
	for _, r := range ending {
		// Such a grant waits for something that the model does not provide.
		r.stuck = isOut(r)
		clear(r.events)
		clear(r.witnesses)
		clear(r.tested)
	}
	for _, r := range slices.Concat(resting, ending) {
		r.policy.Spec.Paused, r.beforePause = r.stuck, nil
	}
	m.endLoans()
}

func (r *run) pause() { r.policy.Spec.Paused, r.beforePause = true, new(*r.record()) }

// hidePause keeps the model's own pause from ending schedule.runToEnd.
func (r *run) hidePause() {
	if before, record := r.beforePause, r.record(); before != nil {
		record.RunningToEnd = before.RunningToEnd
	}
}

// giveUp records that a node will not be updated, and holds it, since further attempts would end the same way.
func (m *model) giveUp(node string, cause v1.Cause) {
	m.notUpdated[node], m.updates[node].Spec.Hold = cause, true
}

// describe adds what a grant says about its wave.
func (r *run) describe(wave *Wave, g *v1.Grant) {
	if g.Started.Time.Before(wave.Start) {
		wave.Start = g.Started.UTC()
	}
	wave.Domain = r.domainOf(g.Node)
	// The proof of a further instance type has no event.
	wave.Soak = wave.Soak || r.events["ReleaseProven"] || r.tested[g.Node]
	if r.events["ReleaseProven"] && r.witnesses[g.Node] || r.tested[g.Node] {
		wave.Witness = g.Node
	}
	canaries := r.rules.CanaryNodes
	for _, rollout := range r.record().Rollouts {
		switch updated := int(rollout.Updated); {
		case rollout.Group != g.Group || canaries == 0 || wave.Stage == StageCanary:
		case updated < canaries, r.witnesses[g.Node] && !rollout.Proven:
			wave.Stage = StageCanary
		case r.rules.AtOnce(updated) < r.limit():
			wave.Stage = StageRamp
		}
	}
}
