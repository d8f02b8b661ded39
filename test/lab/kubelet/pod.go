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
		r.describe(next, k.machine.Unhealthy)
	}
	if !equality.Semantic.DeepEqual(next.Status, pod.Status) {
		_, err = k.all.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	}
	return again, err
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
func (r *run) describe(pod *corev1.Pod, nodeUnhealthy bool) {
	status, ready := &pod.Status, r.ready
	state, last := r.states()
	status.Phase, status.ContainerStatuses = r.phase(), nil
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
