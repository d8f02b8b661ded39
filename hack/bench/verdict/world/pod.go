package world

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
)

// pod is the truth about a pod, which has one container. Refit sees only shown.
type pod struct {
	name     string
	uid      types.UID
	workload *workload
	revision *revision
	member   *member
	job      *job
	shown    *cluster.Pod

	created       time.Duration
	node, pin     *node
	unschedulable bool
	ready         bool
	admitted      time.Duration
	readyChanged  time.Duration
	// finished is set in the phases Succeeded and Failed.
	finished             bool
	terminating, removed bool
	deleted              time.Duration
	// disruption is the reason of its DisruptionTarget condition, if it has one.
	disruption string

	container
	// timers counts up to cancel what the kubelet was going to do.
	timers int
	// crashesUntil is the end of its start-up crashes.
	crashesUntil time.Duration
	// unlucky marks a pod that a release breaks for good, if it breaks only a share of them.
	unlucky bool
	// cause is why it last failed.
	cause cause
}

func (p *pod) serves() bool { return p.ready && !p.terminating }

func (p *pod) takesRoom() bool { return p.workload.controller != daemonSet && !p.finished }

func (w *world) createPod(p *pod) {
	p.uid, p.created, p.readyChanged, p.crashesUntil = types.UID("pod-"+strconv.Itoa(w.nextSerial())), w.now, w.now, -day
	p.unlucky = w.release.sticky && p.workload.dice.chance(w.release.share)
	p.workload.pods, w.unscheduled = append(p.workload.pods, p), append(w.unscheduled, p)
	w.publish(p)
	w.scheduleSoon()
}

// publish shows a pod's state to Refit and to the controllers.
func (w *world) publish(p *pod) {
	before := p.shown
	if p.shown = nil; !p.removed {
		p.shown = cluster.NewPod(p.object())
	}
	w.index.replace(before, p.shown)
	w.countBudget(p.workload)
	w.wake(p.workload)
	w.podsChanged()
}

func (w *world) setReady(p *pod, ready bool) {
	if p.ready != ready {
		p.ready, p.readyChanged = ready, w.now
	}
}

// deletePod begins a graceful deletion.
func (w *world) deletePod(p *pod, disruption string) {
	if p.terminating || p.removed {
		return
	}
	if p.node == nil || p.finished {
		w.removePod(p)
		return
	}
	p.terminating, p.deleted, p.disruption = true, w.now, disruption
	w.publish(p)
	if p.job != nil {
		w.jobPodFailed(p)
	}
	if p.node.up {
		w.stop(p)
	}
}

func (w *world) removePod(p *pod) {
	if p.removed {
		return
	}
	p.timers++
	p.removed, p.workload.pods = true, without(p.workload.pods, p)
	if p.member != nil {
		p.member.pod = nil
	}
	if p.node == nil {
		w.unscheduled = without(w.unscheduled, p)
	} else if p.node.pods = without(p.node.pods, p); p.takesRoom() {
		w.freeRoom(p.node)
	}
	w.publish(p)
}
