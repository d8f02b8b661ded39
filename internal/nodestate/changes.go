// Package nodestate defines every change that Refit makes to a Node, and how each is undone: the
// cordon, taints, labels and annotations.
//
// Patch is the only function in Refit that writes a Node. It has two callers: the drainer service, and
// the command refit uninstall. All other functions here do no I/O, and return a changed copy or a
// fact.
package nodestate

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// FieldManager is the name under which the API server records the drainer's writes.
const FieldManager = "refit-drainer"

// Cordoned returns the node cordoned for a grant. The same write adds the grant annotation, the
// shields against autoscalers and the grant's labels, and removes Refit's taints.
func Cordoned(node *corev1.Node, grant *v1.Grant) *corev1.Node {
	// A kubelet can edit the annotation, so only the ledger says which labels to change and which hooks to run.
	shown := *grant
	shown.Labels, shown.Hooks = nil, nil
	text, _ := json.Marshal(shown) // Plain data, which always encodes.
	next, r := node.DeepCopy(), recordOn(node)
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1.GrantAnnotation, string(text))
	next.Spec.Unschedulable = true
	setTaint(next, v1.PendingTaint, false)
	setTaint(next, v1.AvoidTaint, false)
	if !cluster.HasGrant(node, grant.ID) {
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

// Restored undoes Cordoned, but keeps the shields: the node is empty now, so an autoscaler would
// remove it. A cordon that someone else has put in place of Refit's stays.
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

// Idle returns a node that has no grant with Refit's taints set or removed, and without a leftover
// grant annotation. want.Unshield removes the shields too. A node that has a grant is returned unchanged.
func Idle(node *corev1.Node, want bus.MarkTask) *corev1.Node {
	next := node.DeepCopy()
	if cluster.GrantOn(node) != nil {
		return next
	}
	delete(next.Annotations, v1.GrantAnnotation)
	setTaint(next, v1.PendingTaint, want.Pending)
	setTaint(next, v1.AvoidTaint, want.Avoid)
	if want.Unshield {
		r := recordOn(node)
		r.unshield(next)
		r.endDrain(next)
		r.writeTo(next)
	}
	return next
}

// Clean returns the node without Refit's cordon, taints, shields and annotations.
func Clean(node *corev1.Node) *corev1.Node {
	return Idle(Restored(node, time.Time{}), bus.MarkTask{Unshield: true})
}
