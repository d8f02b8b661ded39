package nodestate

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// GrantedLabels returns the labels of the grant that the node is cordoned for, as the ledger has them.
func GrantedLabels(node *corev1.Node, ledger []v1.Grant) []v1.GrantLabel {
	for _, g := range ledger {
		if g.NodeUID == node.UID && cluster.HasGrant(node, g.ID) {
			return g.Labels
		}
	}
	return nil
}

func labelDuring(node *corev1.Node, labels []v1.GrantLabel) {
	for _, l := range labels {
		if l.During != nil {
			metav1.SetMetaDataLabel(&node.ObjectMeta, l.Key, *l.During)
		}
	}
}

// LabelsPutBack returns the node with each of nodeLabels.during at its previous value, unless someone
// has changed it since. The labels must come from the ledger.
func LabelsPutBack(node *corev1.Node, labels []v1.GrantLabel) *corev1.Node {
	next := node.DeepCopy()
	for _, l := range labels {
		switch value, has := node.Labels[l.Key]; {
		case l.During == nil || !has || value != *l.During:
		case l.Before == nil:
			delete(next.Labels, l.Key)
		default:
			next.Labels[l.Key] = *l.Before
		}
	}
	return next
}

// LabelledAfter is LabelsPutBack, and then sets the labels of a node that is back in service.
func LabelledAfter(node *corev1.Node, labels []v1.GrantLabel) *corev1.Node {
	next := LabelsPutBack(node, labels)
	for _, l := range labels {
		if l.After != nil {
			metav1.SetMetaDataLabel(&next.ObjectMeta, l.Key, *l.After)
		}
	}
	return next
}
