package nodestate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// HasPendingTaint reports whether the node has the taint of nodes that wait for their update.
func HasPendingTaint(node *corev1.Node) bool { return hasTaint(node, v1.PendingTaint) }

// HasAvoidTaint reports whether the node has the taint of nodes whose release is suspected or barred.
func HasAvoidTaint(node *corev1.Node) bool { return hasTaint(node, v1.AvoidTaint) }

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// setTaint adds or removes one of Refit's taints, which are all PreferNoSchedule.
func setTaint(node *corev1.Node, key string, wanted bool) {
	if !wanted {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	} else if !hasTaint(node, key) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectPreferNoSchedule})
	}
}
