package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestWhyAPodHasNoNode(t *testing.T) {
	for reason, delayed := range map[string]bool{
		corev1.PodReasonUnschedulable:   false,
		corev1.PodReasonSchedulingGated: true,
		corev1.PodReasonSchedulerError:  true,
	} {
		pod := NewPod(&corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: reason},
		}}})
		if !pod.Unschedulable || pod.SchedulingDelayed != delayed {
			t.Errorf("%s: Unschedulable is %t and SchedulingDelayed is %t, want true and %t", reason, pod.Unschedulable, pod.SchedulingDelayed, delayed)
		}
	}
}
