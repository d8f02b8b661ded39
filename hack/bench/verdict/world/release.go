package world

import (
	"fmt"
	"slices"
	"time"
)

// Kind is what a release breaks.
type Kind string

// The kinds of release.
const (
	Good          Kind = "good"
	AllPods       Kind = "all-pods"
	OneWorkload   Kind = "one-workload"
	DaemonSet     Kind = "daemonset"
	JobsOnly      Kind = "jobs"
	InstanceType  Kind = "instance-type"
	ShareOfStarts Kind = "share-of-starts"
	HostUnderLoad Kind = "host-under-load"
)

// BadKinds lists all kinds but Good.
var BadKinds = []Kind{AllPods, OneWorkload, DaemonSet, JobsOnly, InstanceType, ShareOfStarts, HostUnderLoad}

// symptom is how a container fails on a bad release.
type symptom string

const (
	crashes          symptom = "crash at start"
	crashesOnceReady symptom = "crash once ready"
	cannotRun        symptom = "cannot be started"
	neverReady       symptom = "stay unready"
)

type release struct {
	about   string
	symptom symptom
	// breaks says whether the release can break a workload on a node. It is nil if it breaks none.
	breaks func(*workload, *node) bool
	// onset is how long a host runs before the fault appears.
	onset time.Duration
	// share is how many of the starts fail, or with sticky, of the pods.
	share  float64
	sticky bool
	// A host fails once it has had load pods for bearsLoad.
	load         int
	bearsLoad    time.Duration
	hostRestarts bool
}

func (w *world) drawRelease() {
	d, r := newDice(w.Seed, "release"), &w.release
	r.symptom, r.share = pick(d, symptoms), 1
	if w.Kind != Good && d.chance(lateFaults) {
		r.onset = d.within(lateFaultAfter)
	}
	ordinary := func(a *workload, _ *node) bool { return a.controller != daemonSet }
	only := func(kinds ...controller) {
		victim := oneOf(d, where(w.workloads, func(a *workload) bool { return slices.Contains(kinds, a.controller) }))
		r.about, r.breaks = "pods of "+victim.name, func(a *workload, _ *node) bool { return a == victim }
	}
	switch w.Kind {
	case Good:
		r.about = "nothing fails"
	case AllPods:
		if r.about, r.breaks = "all pods but those of DaemonSets", ordinary; d.chance(daemonSetsToo) {
			r.about, r.breaks = "all pods", func(*workload, *node) bool { return true }
		}
	case OneWorkload:
		only(deployment, statefulSet, operator)
	case DaemonSet:
		only(daemonSet)
	case JobsOnly:
		if r.symptom != cannotRun {
			// A Job's pod has no readiness probe.
			r.symptom = crashes
		}
		r.about, r.breaks = "pods of Jobs", func(a *workload, _ *node) bool { return a.controller == cronJob }
	case InstanceType:
		kind := oneOf(d, w.nodes).instanceType
		r.about, r.breaks = "pods on "+kind.typeName+" nodes", func(a *workload, n *node) bool { return ordinary(a, n) && n.instanceType == kind }
	case ShareOfStarts:
		r.breaks, r.share, r.sticky = ordinary, d.share(brokenStarts), d.chance(stickyShares)
		if r.about = fmt.Sprintf("%.0f%% of containers", 100*r.share); r.sticky {
			r.about = fmt.Sprintf("%.0f%% of pods", 100*r.share)
		}
	case HostUnderLoad:
		r.load, r.bearsLoad, r.hostRestarts = d.count(podsThatAreLoad), max(r.onset, d.within(hostFailsAfter)), d.chance(hostsThatRestart)
		if r.about = fmt.Sprintf("hosts with %d pods hang", r.load); r.hostRestarts {
			r.about = fmt.Sprintf("hosts with %d pods restart", r.load)
		}
	}
	if r.breaks != nil {
		r.about += " " + string(r.symptom)
	}
	if r.onset > 0 {
		r.about += " after " + r.onset.Round(time.Minute).String()
	}
	w.say("world", "the release: %s", r.about)
}

// strikes reports whether the release breaks this start of a container.
func (w *world) strikes(p *pod) bool {
	r, n := &w.release, p.node
	if !n.updated || r.breaks == nil || !r.breaks(p.workload, n) || w.now < n.booted+r.onset {
		return false
	}
	if r.sticky {
		return p.unlucky
	}
	return p.workload.dice.chance(r.share)
}

// suffer starts a container that the release breaks. Without a readiness probe, one that would stay unready crashes.
func (w *world) suffer(p *pod) {
	a := p.workload
	switch s := w.release.symptom; {
	case s == cannotRun:
		w.failed(p, causeRelease, "cannot be started")
		w.exited(p, 128, reasonStartError)
	case s == neverReady && a.startTime > 0:
		w.enter(p, running)
		w.later(p, a.startTime, func() { w.failed(p, causeRelease, "should be ready by now") })
	case s == crashesOnceReady && p.job == nil:
		w.later(p, w.warm(p)+a.dice.skewed(crashAfterReady), func() { w.crash(p, causeRelease) })
	default:
		w.crashSoon(p, causeRelease)
	}
}

// awaitOnset makes a late fault reach the containers that already run.
func (w *world) awaitOnset(n *node) {
	if w.release.onset == 0 {
		return
	}
	w.whileUnchanged(n, w.release.onset, func() {
		for _, p := range slices.Clone(n.pods) {
			switch {
			case p.state != running || p.terminating || !w.strikes(p):
			case w.release.symptom == neverReady && p.workload.startTime > 0:
				p.timers++
				w.turnUnready(p, causeRelease)
			default:
				w.crash(p, causeRelease)
			}
		}
	})
}

// strain fails an updated host that keeps its load.
func (w *world) strain(n *node) {
	r := &w.release
	if r.load == 0 || !n.updated || !n.up || n.strained || n.used < r.load {
		return
	}
	n.strained = true
	w.whileUnchanged(n, r.bearsLoad, func() {
		if n.strained = false; n.used < r.load {
			return
		}
		if w.powerOff(n, causeRelease); r.hostRestarts {
			w.powerOnAfter(n, n.dice.within(rebootTakes))
		}
	})
}

// wouldRun reports whether a pod of the workload would work on the node, once all episodes of noise are over.
func (w *world) wouldRun(a *workload, n *node) bool {
	r := &w.release
	harmed := r.load > 0 || r.breaks != nil && r.share == 1 && r.breaks(a, n)
	return n.up && !a.broken && (!n.updated || !harmed)
}
