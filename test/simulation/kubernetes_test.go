package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	appNamespace = "apps"
	daemonSet    = "DaemonSet/apps/cni"
	// These are names that Refit writes too, so an admin's own must outlast an update.
	shieldKey   = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	balancerKey = "node.kubernetes.io/exclude-from-external-load-balancers"
)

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
		Name: m.node.Name, UID: types.UID(m.node.UID), CreationTimestamp: w.stamp(), Labels: map[string]string{"pool": m.pool},
	}}
	if m.ownMarks = w.chance(20); m.ownMarks {
		node.Annotations, node.Labels[balancerKey] = map[string]string{shieldKey: "true"}, "true"
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	node.Status.NodeInfo.BootID, m.boot().ready = m.boot().id, true
	w.api.nodes.put(w, node)
	w.api.updates.put(w, &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: []metav1.OwnerReference{{Kind: "Node", UID: node.UID}}}})
	w.createPod(w.newID("cni-"), node.Name, cluster.OwnerDaemonSet, daemonSet)
}

func (m *machine) unregister() {
	m.overrule()
	m.w.api.nodes.remove(m.node.Name)
	m.w.api.updates.remove(m.node.Name)
	for _, pod := range m.w.podsOn(m.node.Name) {
		m.w.api.pods.remove(pod.Name)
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

type workload struct {
	name, app           string
	replicas            int
	stateful, protected bool
	labels              map[string]string
}

func (w *world) workload(name string) *workload {
	if i := slices.IndexFunc(w.workloads, func(l *workload) bool { return l.name == name }); i >= 0 {
		return w.workloads[i]
	}
	return nil
}

func (w *world) addWorkloads() {
	// The only node of a cluster could never drain under a disruption budget.
	room := w.faults.nodes > 1
	w.workloads = []*workload{
		{name: "Deployment/apps/web", app: "web", replicas: 2, protected: room && w.chance(70)},
		{name: "StatefulSet/apps/db", app: "db", replicas: 1 + w.random.IntN(2), stateful: true, protected: room && w.chance(30)},
	}
	for _, l := range w.workloads {
		l.labels = map[string]string{"app": l.app}
	}
	if w.faults.nodes > 2 && w.faults.has(blockedNode) {
		w.createPod("ownerless", pick(&w.clock, w.machines...).node.Name, cluster.OwnerNone, "")
	}
}

func (w *world) podsOn(node string) []*cluster.Pod {
	return filter(w.api.pods.objects, func(pod *cluster.Pod) bool { return pod.Node == node })
}

func (w *world) createPod(name, node string, owner cluster.Owner, of string) {
	pod := &cluster.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: appNamespace, Name: name, UID: types.UID(w.newID("p")), CreationTimestamp: w.stamp()},
		Node:       node, Owner: owner, Workload: of, Revision: "1", GracePeriod: 10 * time.Second,
	}
	if l := w.workload(of); l != nil {
		pod.Labels = l.labels
	}
	w.history.noteBinding(pod, w.now)
	w.api.pods.put(w, pod)
	w.reconcileSoon()
}

func (w *world) editPod(pod *cluster.Pod, edit func(*cluster.Pod)) {
	next := *pod
	if edit(&next); next.Ready != pod.Ready || next.Node != pod.Node {
		next.ReadyChanged = w.stamp().Time
	}
	w.api.pods.put(w, &next)
	w.reconcileSoon()
}

func (w *world) terminate(pod *cluster.Pod) {
	w.editPod(pod, func(p *cluster.Pod) { p.DeletionTimestamp, p.Ready = new(w.stamp()), false })
}

// spare is how many more pods a workload's disruption budget lets go.
func (w *world) spare(l *workload) int {
	spare := 1 - l.replicas
	for _, pod := range w.api.pods.objects {
		if pod.Workload == l.name && pod.Ready {
			spare++
		}
	}
	return spare
}

func (w *world) evictable(pod *cluster.Pod) bool {
	l := w.workload(pod.Workload)
	return l == nil || !l.protected || w.spare(l) > 0 || !pod.Ready && w.spare(l) == 0
}

func (w *world) reconcileSoon() { w.set(&w.controller, w.between(500*time.Millisecond, 4*time.Second)) }

// reconcile is one round of the kubelets, kube-scheduler and the controllers.
func (w *world) reconcile() {
	for _, pod := range w.api.pods.objects {
		if pod.Node != "" {
			w.runPod(pod)
		}
	}
	for _, l := range w.workloads {
		living := len(filter(w.api.pods.objects, func(p *cluster.Pod) bool { return p.Workload == l.name && p.DeletionTimestamp == nil }))
		for i := range l.replicas {
			if name := l.app + "-" + strconv.Itoa(i); l.stateful && w.api.pods.get(name) == nil {
				w.createPod(name, "", cluster.OwnerService, l.name)
			} else if !l.stateful && i >= living {
				w.createPod(w.newID(l.app+"-"), "", cluster.OwnerService, l.name)
			}
		}
		allowed := int32(max(0, w.spare(l)))
		if old := w.api.budgets.get(l.app); l.protected && (old == nil || old.Allowed != allowed) {
			w.api.budgets.put(w, &cluster.Budget{
				ObjectMeta: metav1.ObjectMeta{Namespace: appNamespace, Name: l.app, UID: types.UID(l.app)},
				Selector:   labels.SelectorFromValidatedSet(l.labels), Allowed: allowed,
			})
		}
	}
	for _, pod := range w.podsOn("") {
		w.bind(pod)
	}
}

func (w *world) bind(pod *cluster.Pod) {
	open := filter(w.api.nodes.objects, func(n *corev1.Node) bool { return !n.Spec.Unschedulable && nodeReady(n) })
	if untainted := filter(open, func(n *corev1.Node) bool { return len(n.Spec.Taints) == 0 }); len(untainted) > 0 {
		open = untainted
	}
	switch {
	case pod.DeletionTimestamp != nil:
		w.api.pods.remove(pod.Name)
		w.reconcileSoon()
	case len(open) > 0:
		w.editPod(pod, func(p *cluster.Pod) { p.Node, p.Unschedulable = pick(&w.clock, open...).Name, false })
		w.history.noteBinding(pod, w.now)
	case !pod.Unschedulable:
		w.editPod(pod, func(p *cluster.Pod) { p.Unschedulable = true })
	}
}

// runPod leaves a pod's status as it was until Kubernetes notices that its host is down.
func (w *world) runPod(pod *cluster.Pod) {
	m, node := w.machine(pod.Node), w.api.nodes.get(pod.Node)
	boot, daemon := m.boot(), pod.Owner == cluster.OwnerDaemonSet
	crashes := pod.Owner == cluster.OwnerService && m.versioned && boot.version == w.faults.badRelease
	switch {
	case !m.up || node.Status.NodeInfo.BootID != boot.id || !boot.ready:
		if pod.Ready && !nodeReady(node) {
			w.editPod(pod, func(p *cluster.Pod) { p.Ready = false })
		}
	case pod.DeletionTimestamp != nil:
		w.api.pods.remove(pod.Name)
		w.reconcileSoon()
	case daemon && !boot.daemonRan && (m.sickness != losesDaemon || len(m.boots) == 1), daemon && boot.daemonRan && pod.Run == "":
		boot.daemonRan = true
		if len(m.boots) > 1 || node.CreationTimestamp.After(runStart) {
			boot.daemonReplaced = w.now
		}
		w.editPod(pod, func(p *cluster.Pod) { p.Ready, p.Run = true, boot.id })
	case !daemon && (pod.Ready == crashes || pod.Crashing != crashes):
		w.editPod(pod, func(p *cluster.Pod) { p.Ready, p.Crashing = !crashes, crashes })
	}
}
