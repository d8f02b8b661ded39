// Package marks is all that Refit writes on a Node, and how it is undone.
package marks

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// FieldManager is the name under which the API server records the drainer's writes.
const FieldManager = "refit-drainer"

// Cordoned returns the node with the cordon and, in the same write, the
// annotation that says whose it is.
func Cordoned(node *corev1.Node, grant *v1.Grant) *corev1.Node {
	text, _ := json.Marshal(grant) // Plain data, which always encodes.
	next := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1.GrantAnnotation, string(text))
	next.Spec.Unschedulable = true
	return next
}

// Restored returns the node without a grant's marks. A cordon that someone
// else has put in place of Refit's stays.
func Restored(node *corev1.Node) *corev1.Node {
	next := node.DeepCopy()
	delete(next.Annotations, v1.GrantAnnotation)
	managers := cordonManagers(node)
	if cluster.GrantOn(node) != nil && (len(managers) == 0 || slices.Equal(managers, []string{FieldManager})) {
		next.Spec.Unschedulable = false
	}
	return next
}

// cordonManagers lists who the API server says has set spec.unschedulable.
func cordonManagers(node *corev1.Node) []string {
	var managers []string
	for _, entry := range node.ManagedFields {
		var fields struct {
			Spec struct {
				Unschedulable *struct{} `json:"f:unschedulable"`
			} `json:"f:spec"`
		}
		if entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.Unschedulable != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
