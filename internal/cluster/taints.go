package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// HardTaint reports whether a taint keeps off the pods that do not tolerate it. Any other is only a preference.
func HardTaint(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// TaintAgainstDaemonSet finds a taint that keeps a DaemonSet with these tolerations off the node.
// Kubernetes' own taints do not count: they only follow the cordon and the node's health.
func TaintAgainstDaemonSet(node *corev1.Node, tolerations []corev1.Toleration) (corev1.Taint, bool) {
	return scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, tolerations, func(taint *corev1.Taint) bool {
		return HardTaint(taint) && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}, true)
}

// OutdatedTaints names the taints that Kubernetes has yet to remove from a node that is Ready and
// uncordoned. They follow the cordon and the Ready condition with a delay, and keep pods off until then.
func OutdatedTaints(node *corev1.Node) (keys []string) {
	if node.Spec.Unschedulable || !NodeReady(node) {
		return nil
	}
	for _, taint := range node.Spec.Taints {
		switch taint.Key {
		case corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
			keys = append(keys, taint.Key)
		}
	}
	return keys
}
