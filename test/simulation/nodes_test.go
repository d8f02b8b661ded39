package simulation

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// These are names that Refit writes too, so an admin's own must outlast an update.
	shieldKey   = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	balancerKey = "node.kubernetes.io/exclude-from-external-load-balancers"
)

var controlPlaneRoles = []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd"}

var cordonField = metav1.NewFieldsV1(`{"f:spec":{"f:unschedulable":{}}}`)

func (w *world) stamp() metav1.Time { return metav1.NewTime(w.now.Truncate(time.Second)) }

func (w *world) machine(node string) *machine {
	for _, m := range w.machines {
		if m.node.Name == node && !m.gone {
			return m
		}
	}
	return nil
}

// writeNode stores a Node as the API server would, and returns its version.
func (w *world) writeNode(next *corev1.Node, manager string) string {
	old := w.api.nodes.get(next.Name)
	if maps.Equal(old.Labels, next.Labels) && maps.Equal(old.Annotations, next.Annotations) && slices.Equal(old.Spec.Taints, next.Spec.Taints) &&
		old.Spec.Unschedulable == next.Spec.Unschedulable && nodeReady(old) == nodeReady(next) && old.Status.NodeInfo == next.Status.NodeInfo {
		return old.ResourceVersion
	}
	next.ManagedFields = old.ManagedFields
	if m := w.machine(next.Name); old.Spec.Unschedulable != next.Spec.Unschedulable {
		w.logf("%s sets unschedulable of %s to %t", manager, next.Name, next.Spec.Unschedulable)
		if next.ManagedFields, m.cordonedBy = nil, ""; next.Spec.Unschedulable {
			next.ManagedFields, m.cordonedBy = []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: cordonField}}, manager
		}
	}
	w.api.nodes.put(w, next)
	w.reconcileSoon()
	return next.ResourceVersion
}

func (m *machine) editNode(manager string, edit func(*corev1.Node)) {
	if !m.gone {
		next := m.w.api.nodes.get(m.node.Name).DeepCopy()
		edit(next)
		m.w.writeNode(next, manager)
	}
}

func nodeReady(node *corev1.Node) bool {
	return node.Status.Conditions[0].Status == corev1.ConditionTrue
}

func (m *machine) register() {
	w := m.w
	m.node.UID, m.cordonedBy, m.markedFor = w.newID("u"), "", nil
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: m.node.Name, UID: types.UID(m.node.UID), CreationTimestamp: w.stamp(), Labels: maps.Clone(m.labels),
	}}
	if m.ownMarks = w.chance(20); m.ownMarks {
		node.Annotations, node.Labels[balancerKey] = map[string]string{shieldKey: "true"}, "true"
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.NodeInfo.BootID, m.boot().ready = m.boot().id, true
	w.api.nodes.put(w, node)
	w.api.updates.put(w, &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: []metav1.OwnerReference{{Kind: "Node", UID: node.UID}}}})
	w.createPod(daemonSet, w.newID("cni-"), node.Name)
	if m.runsEtcd {
		w.createPod(etcd, etcdPodOf(node.Name), node.Name)
	}
}

func etcdPodOf(node string) string { return "etcd-" + node }

func (m *machine) unregister() {
	m.overrule()
	m.w.history.nodesDeleted++
	m.w.api.nodes.remove(m.node.Name)
	m.w.api.updates.remove(m.node.Name)
	for _, pod := range m.w.podsOn(m.node.Name) {
		m.w.removePod(pod)
	}
	m.w.reconcileSoon()
}

// reportNode is the kubelet's status or, for a host that is down, the node controller's.
func (m *machine) reportNode(ready bool) {
	m.editNode("kubelet", func(node *corev1.Node) {
		node.Status.NodeInfo.BootID, node.Status.Conditions[0].Status = m.boot().id, corev1.ConditionFalse
		if ready {
			node.Status.Conditions[0].Status, m.boot().ready = corev1.ConditionTrue, true
		}
	})
}
