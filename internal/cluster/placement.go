package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Volumes finds the PersistentVolume of a claim, by the claim's namespace/name. It returns nil if there is none.
type Volumes func(claim string) *Volume

// TiedTo reports whether the pod's replacement could run only on this node, which is the pod's own. volumes may be nil.
func (p *Pod) TiedTo(node *corev1.Node, volumes Volumes) bool {
	if p.Owner == OwnerDaemonSet || p.Owner == OwnerKubelet || p.Pinned() || p.OneNode {
		return true
	}
	return volumes != nil && slices.ContainsFunc(p.Claims, func(claim string) bool {
		v := volumes(p.Namespace + "/" + claim)
		return v != nil && (slices.Contains(v.OnlyAt, node.Name) || slices.Contains(v.OnlyAt, node.Labels[corev1.LabelHostname]))
	})
}

func namesOneNode(spec *corev1.PodSpec) bool {
	if spec.NodeSelector[corev1.LabelHostname] != "" {
		return true
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return false
	}
	return slices.ContainsFunc(singleValues(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution), func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField
	})
}

// singleValues lists the requirements that leave a node just one value for a label or field. Several terms are alternatives, so they have none.
func singleValues(selector *corev1.NodeSelector) []corev1.NodeSelectorRequirement {
	if selector == nil || len(selector.NodeSelectorTerms) != 1 {
		return nil
	}
	term := selector.NodeSelectorTerms[0]
	return slices.DeleteFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator != corev1.NodeSelectorOpIn || len(r.Values) != 1
	})
}
