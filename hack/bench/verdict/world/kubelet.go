package world

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// These are the kubelet's defaults, for restarts and for image pulls alike.
const (
	firstBackOff      = 10 * time.Second
	maxBackOff        = 5 * time.Minute
	backOffResetAfter = 10 * time.Minute
	// relistEvery is how soon the kubelet notices that a container has ended.
	relistEvery = time.Second
)

// nextSync is how long a failure shows before the kubelet's next sync turns it into a back-off.
var nextSync = span{time.Second, 15 * time.Second}

// state is a container's. All but the first three are reasons for waiting.
type state string

const (
	unseen            state = ""
	running           state = "Running"
	terminated        state = "Terminated"
	containerCreating state = "ContainerCreating"
	errImagePull      state = "ErrImagePull"
	imagePullBackOff  state = "ImagePullBackOff"
	runContainerError state = "RunContainerError"
	crashLoopBackOff  state = "CrashLoopBackOff"
)

const reasonStartError = "StartError"

type container struct {
	state    state
	hasRun   bool
	started  time.Duration
	restarts int32
	// exit is set in the state terminated, and last is the exit before it.
	exit, last             *exit
	restartWait, pullDelay backOff
}

type exit struct {
	started, finished time.Duration
	code              int32
	reason            string
}

// backOff is an entry of client-go's flowcontrol.Backoff.
type backOff struct{ delay, updated time.Duration }

// since is the delay that follows a failure at that time.
func (b *backOff) since(failed time.Duration) time.Duration {
	if failed-b.updated > backOffResetAfter {
		return 0
	}
	return b.delay
}

func (b *backOff) raise(failed, now time.Duration) {
	b.delay, b.updated = min(max(2*b.since(failed), firstBackOff), maxBackOff), now
}

// later runs a step of the kubelet's, unless the container's life has taken another turn by then.
func (w *world) later(p *pod, wait time.Duration, step func()) {
	timers := p.timers
	w.after(wait, func() {
		if p.timers == timers {
			step()
		}
	})
}

func (w *world) enter(p *pod, s state) {
	if p.state == terminated {
		p.last, p.exit = p.exit, nil
	}
	p.state = s
	w.publish(p)
}

// admit starts a pod that is new on its node.
func (w *world) admit(p *pod) {
	p.admitted, p.readyChanged = w.now, w.now
	w.enter(p, containerCreating)
	w.drawStartCrashes(p)
	w.later(p, relistEvery, func() { w.pull(p) })
}

func (w *world) pull(p *pod) {
	a, present := p.workload, p.node.images[p.revision]
	switch {
	case present && !a.alwaysPulls:
		w.start(p)
	case p.revision.lacksImage:
		w.pullFailed(p, causeDeploy)
	case w.now < w.registryDownUntil:
		w.pullFailed(p, causeRegistry)
	case present:
		w.start(p)
	default:
		w.later(p, a.dice.within(pullTakes), func() {
			p.node.images[p.revision] = true
			w.start(p)
		})
	}
}

func (w *world) pullFailed(p *pod, why cause) {
	w.failed(p, why, "cannot pull its image")
	p.pullDelay.raise(w.now, w.now)
	w.enter(p, errImagePull)
	w.waitOut(p, p.pullDelay.delay, imagePullBackOff, func() { w.pull(p) })
}

func (w *world) waitOut(p *pod, delay time.Duration, waiting state, retry func()) {
	if sync := p.workload.dice.within(nextSync); sync < delay {
		w.later(p, sync, func() { w.enter(p, waiting) })
	}
	w.later(p, max(delay, relistEvery), retry)
}

func (w *world) start(p *pod) {
	if p.hasRun {
		p.restarts++
	}
	p.hasRun, p.started = true, w.now
	if w.behave(p); p.job != nil && p.restarts > 0 {
		w.jobPodRestarted(p)
	}
}

// exited ends the container, and restarts it as the pod's policy says.
func (w *world) exited(p *pod, code int32, reason string) {
	p.timers++
	if p.state == terminated {
		p.last = p.exit
	}
	p.state, p.exit = terminated, &exit{p.started, w.now, code, reason}
	w.setReady(p, false)
	if code == 0 || p.restartPolicy() == corev1.RestartPolicyNever {
		p.finished = true
		w.freeRoom(p.node)
		if w.publish(p); code == 0 {
			w.endJob(p.workload, p.job, true)
		} else {
			w.jobPodFailed(p)
		}
		return
	}
	if reason == reasonStartError {
		w.enter(p, runContainerError)
	} else {
		w.publish(p)
	}
	failed := w.now
	w.waitOut(p, p.restartWait.since(failed), crashLoopBackOff, func() {
		p.restartWait.raise(failed, w.now)
		w.pull(p)
	})
}

// stop ends a pod that is being deleted. Its last status shows for a moment before the pod is gone.
func (w *world) stop(p *pod) {
	p.timers++
	if p.state != running {
		w.later(p, relistEvery, func() { w.removePod(p) })
		return
	}
	w.later(p, p.workload.stopTime, func() {
		p.state, p.exit = terminated, &exit{p.started, w.now, 0, "Completed"}
		if p.workload.exitsUncleanly {
			p.exit.code, p.exit.reason = 143, "Error"
		}
		w.setReady(p, false)
		w.publish(p)
		w.later(p, relistEvery, func() { w.removePod(p) })
	})
}

// resume is what a kubelet does with a pod after a boot. The runtime reports a container that was running with exit code 255.
func (w *world) resume(p *pod) {
	p.restartWait, p.pullDelay = backOff{}, backOff{}
	switch {
	case p.finished:
	case p.terminating:
		w.removePod(p)
	case !p.hasRun:
		w.admit(p)
	case p.state == running:
		w.drawStartCrashes(p)
		w.exited(p, 255, "Unknown")
	default:
		w.later(p, relistEvery, func() { w.pull(p) })
	}
}
