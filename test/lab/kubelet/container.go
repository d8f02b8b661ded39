package kubelet

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// relistPeriod is how long a kubelet takes to act on a container's exit, or on a failed pull.
	relistPeriod = time.Second
	// defaultBackOff is a kubelet's first back-off. The lab's does not grow, as with a
	// crashLoopBackOff.maxContainerRestartPeriod of the same length.
	defaultBackOff = 10 * time.Second
)

// run is what a kubelet remembers of a pod. All of a pod's containers act as one.
type run struct {
	pod *corev1.Pod
	// starts counts the times that its containers have started, and crashes their failures in this boot.
	starts, crashes int32
	running, ready  bool
	// waiting is the reason why they cannot start, if there is one yet.
	waiting string
	// starting is when the start began, and zero once the containers have stopped.
	starting, started, stopping time.Time
	exited, pullFailed          time.Time
	// end is how the newest container ended, and earlierEnd how the one before it did.
	end, earlierEnd *corev1.ContainerStateTerminated
}

func (k *Kubelet) exit(r *run, code int32, reason string) {
	if k.all.options.Runtime != nil {
		k.all.options.Runtime.StopPod(r.pod)
	}
	r.running, r.ready, r.starting, r.exited = false, false, time.Time{}, time.Now()
	r.end = &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: apiTime(r.started), FinishedAt: apiTime(r.exited)}
}

// stop ends the containers as a reboot does. The kubelet forgets its back-offs too.
func (k *Kubelet) stop(r *run) {
	if r.running {
		k.exit(r, 255, "Unknown")
	}
	r.crashes, r.waiting, r.starting, r.pullFailed = 0, "", time.Time{}, time.Time{}
}

// apiTime drops the fraction of a second, as the API does. A status that never compared equal would be written for ever.
func apiTime(t time.Time) metav1.Time { return metav1.NewTime(t).Rfc3339Copy() }

// finished is true once the containers have ended and the pod's restart policy starts no others.
func (r *run) finished() bool {
	if r.end == nil || r.end.Reason == "Unknown" {
		return false
	}
	return r.end.ExitCode == 0 || r.pod.Spec.RestartPolicy == corev1.RestartPolicyNever
}

// advance takes the containers as far as the time allows, and says when to look again.
func (k *Kubelet) advance(ctx context.Context, r *run, b Behaviour) (again time.Duration, err error) {
	if r.finished() {
		return 0, nil
	}
	if r.running {
		return k.keepRunning(r, b), nil
	}
	if left := r.backOff(b); left > 0 {
		return left, nil
	}
	if r.starting.IsZero() {
		r.starting = time.Now()
	}
	if left := b.StartTime - time.Since(r.starting); left > 0 {
		return left, nil
	}
	if b.Fate == CannotPull {
		r.pullFailed, r.waiting = time.Now(), "ErrImagePull"
		return relistPeriod, nil
	}
	if runtime := k.all.options.Runtime; runtime != nil {
		if err := runtime.StartPod(ctx, r.pod); err != nil {
			return 0, err
		}
	}
	r.running, r.waiting, r.started, r.pullFailed = true, "", time.Now(), time.Time{}
	r.end, r.earlierEnd = nil, r.end
	r.starts++
	return k.keepRunning(r, b), nil
}

// backOff is the time until the next change of a container that failed. Only the first restart is prompt.
func (r *run) backOff(b Behaviour) time.Duration {
	failed, reason := r.exited, "CrashLoopBackOff"
	if !r.pullFailed.IsZero() {
		failed, reason = r.pullFailed, "ImagePullBackOff"
	} else if r.crashes == 0 {
		return 0
	}
	if left := relistPeriod - time.Since(failed); left > 0 {
		return left
	}
	if r.pullFailed.IsZero() && r.crashes == 1 {
		return 0
	}
	r.waiting = reason
	return cmp.Or(b.BackOff, defaultBackOff) - time.Since(failed)
}

func (k *Kubelet) keepRunning(r *run, b Behaviour) (again time.Duration) {
	age := time.Since(r.started)
	r.ready = b.Fate != NeverReady && age >= b.ReadyAfter
	crashes := b.Fate == Crashes && (b.CrashLimit == 0 || r.crashes < b.CrashLimit)
	switch {
	case !crashes && b.Fate != Succeeds:
		return b.ReadyAfter - age
	case age < b.RunTime && age < b.ReadyAfter:
		return min(b.RunTime, b.ReadyAfter) - age
	case age < b.RunTime:
		return b.RunTime - age
	case crashes:
		k.exit(r, 1, "Error")
		r.crashes++
		return relistPeriod
	}
	k.exit(r, 0, "Completed")
	return 0
}

// states returns the container's state and its last state.
func (r *run) states() (state, last corev1.ContainerState) {
	switch {
	case r.running:
		state.Running, last.Terminated = &corev1.ContainerStateRunning{StartedAt: apiTime(r.started)}, r.earlierEnd
	case r.waiting != "" || r.end == nil:
		state.Waiting, last.Terminated = &corev1.ContainerStateWaiting{Reason: cmp.Or(r.waiting, "ContainerCreating")}, r.end
	default:
		state.Terminated, last.Terminated = r.end, r.earlierEnd
	}
	return state, last
}

func (r *run) phase() corev1.PodPhase {
	switch {
	case r.starts == 0:
		return corev1.PodPending
	case !r.finished():
		return corev1.PodRunning
	case r.end.ExitCode == 0:
		return corev1.PodSucceeded
	}
	return corev1.PodFailed
}
