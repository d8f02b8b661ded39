// Package nodestate is all that Refit writes on a Node, and how it is undone.
package nodestate

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// FieldManager is the name under which the API server records the drainer's writes.
const FieldManager = "refit-drainer"

// Cordoned returns the node with the cordon and, in the same write, the
// annotation that says whose it is, the shields, the grant's labels, and no pending taint.
func Cordoned(node *corev1.Node, grant *v1.Grant) *corev1.Node {
	// A kubelet can edit the annotation, so only the ledger says which labels to change.
	shown := *grant
	shown.Labels = nil
	text, _ := json.Marshal(shown) // Plain data, which always encodes.
	next, r := node.DeepCopy(), recordOn(node)
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1.GrantAnnotation, string(text))
	next.Spec.Unschedulable = true
	next.Spec.Taints = slices.DeleteFunc(next.Spec.Taints, isPending)
	if !cluster.MarkedFor(node, grant.ID) {
		r.endDrain(next)
		r.shield(next)
		labelDuring(next, grant.Labels)
		r.Restored = time.Time{}
	}
	r.writeTo(next)
	return next
}

// OutOfBalancers returns the node excluded from external load balancers. Only
// the first call of a drain changes anything.
func OutOfBalancers(node *corev1.Node, now time.Time) *corev1.Node {
	next, r := node.DeepCopy(), recordOn(node)
	if r.LeftBalancers.IsZero() {
		r.leaveBalancers(next, now)
		r.writeTo(next)
	}
	return next
}

// Delayed returns the node with the start of drain.delay. Only the first call
// of a drain changes anything.
func Delayed(node *corev1.Node, now time.Time) *corev1.Node {
	next, r := node.DeepCopy(), recordOn(node)
	if r.DelayBegan.IsZero() {
		r.DelayBegan = now.UTC()
		r.writeTo(next)
	}
	return next
}

// Restored returns the node without a grant's marks, but for the shields: it is
// empty now, which invites its removal. A cordon that someone else has put in
// place of Refit's stays.
func Restored(node *corev1.Node, now time.Time) *corev1.Node {
	next, r := node.DeepCopy(), recordOn(node)
	delete(next.Annotations, v1.GrantAnnotation)
	managers := cluster.SpecManagers(node.ManagedFields, "unschedulable")
	if cluster.GrantOn(node) != nil && (len(managers) == 0 || slices.Equal(managers, []string{FieldManager})) {
		next.Spec.Unschedulable = false
	}
	r.endDrain(next)
	if r.Restored.IsZero() {
		r.Restored = now.UTC()
	}
	r.writeTo(next)
	return next
}

// Idle returns a node that has no grant with or without the pending taint, and
// with no stray annotation. A node that has a grant comes back as it is.
func Idle(node *corev1.Node, pending, unshield bool) *corev1.Node {
	next := node.DeepCopy()
	if cluster.GrantOn(node) != nil {
		return next
	}
	delete(next.Annotations, v1.GrantAnnotation)
	if !pending {
		next.Spec.Taints = slices.DeleteFunc(next.Spec.Taints, isPending)
	} else if !Pending(node) {
		next.Spec.Taints = append(next.Spec.Taints, corev1.Taint{Key: v1.PendingTaint, Effect: corev1.TaintEffectPreferNoSchedule})
	}
	if unshield {
		r := recordOn(node)
		r.unshield(next)
		r.endDrain(next)
		r.writeTo(next)
	}
	return next
}

// Clean returns the node with none of Refit's marks.
func Clean(node *corev1.Node) *corev1.Node { return Idle(Restored(node, time.Time{}), false, true) }
