package scheduler

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
)

func TestAConditionThatKeepsPodsOffANodeIsAChange(t *testing.T) {
	with := func(condition corev1.NodeConditionType, status corev1.ConditionStatus) *corev1.Node {
		return cluster.TrimNode(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: condition, Status: status}}}})
	}
	for condition, matters := range map[corev1.NodeConditionType]bool{
		corev1.NodeReady: true, corev1.NodeMemoryPressure: true, corev1.NodeDiskPressure: true, corev1.NodePIDPressure: true,
		corev1.NodeNetworkUnavailable: true, "FrequentKubeletRestart": false,
	} {
		if same := sameNode(with(condition, corev1.ConditionFalse), with(condition, corev1.ConditionTrue)); same == matters {
			t.Errorf("a change of %s wakes the planner: %v, want %v", condition, !same, matters)
		}
	}
}
