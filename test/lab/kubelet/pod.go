package kubelet

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// run is what a kubelet remembers of a pod.
type run struct {
	pod *corev1.Pod
	// starts counts the times that its containers have started.
	starts           int32
	running, crashed bool
	// starting is when the start began, and zero once the containers have stopped.
	starting, started, stopping time.Time
}

func (k *Kubelet) stop(r *run) {
	if r.running && k.all.options.Runtime != nil {
		k.all.options.Runtime.StopPod(r.pod)
	}
	r.running, r.crashed, r.starting = false, false, time.Time{}
}

func (k *Kubelet) syncPod(ctx context.Context, key string) (again time.Duration, err error) {
	object, _, _ := k.all.pods.GetByKey(key)
	pod, _ := object.(*corev1.Pod)
	if r := k.runs[key]; r != nil && (pod == nil || pod.UID != r.pod.UID) {
		k.stop(r)
		delete(k.runs, key)
	}
	if pod == nil || pod.Spec.NodeName != k.name {
		return 0, nil
	}
	if k.runs[key] == nil {
		k.runs[key] = &run{pod: pod}
	}
	r, behaviour, next := k.runs[key], k.all.behaviour(pod, k.machine), pod.DeepCopy()
	switch {
	case k.machine.Off:
		setCondition(&next.Status, corev1.PodReady, false)
	case pod.DeletionTimestamp != nil:
		return k.finish(ctx, pod, r, behaviour)
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		k.stop(r)
	default:
		if again, err = k.advance(ctx, r, behaviour); err != nil {
			return 0, err
		}
		r.describe(next, behaviour.Fate, k.machine.Unhealthy)
	}
	if !equality.Semantic.DeepEqual(next.Status, pod.Status) {
		_, err = k.all.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	}
	return again, err
}

// advance starts a pod's containers once their time has come, or crashes them.
func (k *Kubelet) advance(ctx context.Context, r *run, behaviour Behaviour) (again time.Duration, err error) {
	if r.running && behaviour.Fate == Crashes {
		k.stop(r)
		r.crashed = true
		r.starts += 2
	}
	if r.running || r.crashed && behaviour.Fate == Crashes {
		return 0, nil
	}
	if r.starting.IsZero() {
		r.starting = time.Now()
	}
	if left := behaviour.StartTime - time.Since(r.starting); left > 0 {
		return left, nil
	}
	if runtime := k.all.options.Runtime; runtime != nil {
		if err := runtime.StartPod(ctx, r.pod); err != nil {
			return 0, err
		}
	}
	r.running, r.crashed, r.started = true, false, time.Now()
	r.starts++
	return k.advance(ctx, r, behaviour)
}

func (k *Kubelet) finish(ctx context.Context, pod *corev1.Pod, r *run, behaviour Behaviour) (again time.Duration, err error) {
	if r.stopping.IsZero() {
		r.stopping = time.Now()
	}
	if behaviour.HoldStop {
		return 0, nil
	}
	if left := behaviour.StopTime - time.Since(r.stopping); r.running && left > 0 {
		return left, nil
	}
	k.stop(r)
	return 0, k.remove(ctx, pod)
}

func (k *Kubelet) remove(ctx context.Context, pod *corev1.Pod) error {
	err := k.all.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// describe writes the run into the pod's status. Pods get no address, so that
// nothing can dial one.
func (r *run) describe(pod *corev1.Pod, fate Fate, nodeUnhealthy bool) {
	// The API keeps whole seconds, and a status that never compared equal would be written for ever.
	started := metav1.NewTime(r.started).Rfc3339Copy()
	status, phase := &pod.Status, corev1.PodRunning
	var state, last corev1.ContainerState
	switch {
	case r.crashed:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		last.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: started, FinishedAt: started}
	case !r.running && r.starts == 0:
		phase, state.Waiting = corev1.PodPending, &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case !r.running:
		state.Terminated = &corev1.ContainerStateTerminated{ExitCode: 255, Reason: "Unknown", StartedAt: started}
	case fate == Succeeds:
		phase, state.Terminated = corev1.PodSucceeded, &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: started, FinishedAt: metav1.Now()}
	case fate == Fails:
		phase, state.Terminated = corev1.PodFailed, &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: started, FinishedAt: metav1.Now()}
	default:
		state.Running = &corev1.ContainerStateRunning{StartedAt: started}
	}
	ready := r.running && fate == Runs
	status.Phase, status.ContainerStatuses = phase, nil
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	for _, container := range pod.Spec.Containers {
		s := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, LastTerminationState: last,
			Ready: ready, Started: new(state.Running != nil), RestartCount: max(0, r.starts-1),
		}
		if r.starts > 0 {
			s.ContainerID = fmt.Sprintf("containerd://%x", sha256.Sum256(fmt.Append(nil, pod.UID, container.Name, r.starts)))
		}
		status.ContainerStatuses = append(status.ContainerStatuses, s)
	}
	setCondition(status, corev1.PodScheduled, true)
	setCondition(status, corev1.PodInitialized, true)
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready && !nodeUnhealthy)
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	if i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}
