package world

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These are Kubernetes' defaults.
const (
	nodeMonitorGracePeriod = 50 * time.Second
	unreachableToleration  = 5 * time.Minute
	orphansCollectedAfter  = time.Minute
)

type instanceType struct {
	typeName string
	// room is how many pods fit, besides those of DaemonSets.
	room int
}

type node struct {
	name string
	instanceType
	dice dice
	// object is the Node, and trimmed is what Refit's caches keep of it. Neither is changed in place.
	object, trimmed *corev1.Node
	update          *v1.NodeUpdate
	agent           []agent

	// original is false for a node that joined during the run.
	original, spot bool
	up, gone       bool
	// activated means that its next boot is into the release, and updated that it has had that boot.
	activated, updated bool
	booted             time.Duration
	// changes counts the times that it went off or on.
	changes  int
	strained bool
	// cordoned is when its present cordon began.
	cordoned time.Duration

	pods   []*pod
	images map[*revision]bool
	// These are for the scheduler. A closed node has a cordon or a hard taint.
	used, softTaints int
	closed           bool
}

func (n *node) String() string {
	if n.updated {
		return n.name + "(new)"
	}
	return n.name + "(old)"
}

// addNode adds a node on the old version, whose agent has downloaded the release.
func (w *world) addNode(name string, kind instanceType, spot bool, created time.Duration) *node {
	n := &node{
		name: name, instanceType: kind, spot: spot, up: true, booted: created, dice: newDice(w.Seed, name), images: map[*revision]bool{},
		update: &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: name}}, agent: make([]agent, 1),
		object: &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID("uid-" + name), CreationTimestamp: stamp(created),
			Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelInstanceTypeStable: kind.typeName},
		}},
	}
	w.nodes, w.byName[name] = append(w.nodes, n), n
	w.register(n)
	for _, a := range w.workloads {
		if a.controller == daemonSet {
			a.members = append(a.members, &member{pin: n})
			w.wake(a)
		}
	}
	w.troubleHost(n)
	return n
}

// register reports a boot, as the kubelet and the agent do.
func (w *world) register(n *node) {
	next := n.object.DeepCopy()
	next.Status.NodeInfo.BootID = fmt.Sprintf("%d-%s", n.changes, n.name)
	w.setCondition(next, corev1.ConditionTrue)
	w.writeNode(n, next)
	n.startAgent()
}

// setCondition sets Ready, and the taints that follow it.
func (w *world) setCondition(object *corev1.Node, ready corev1.ConditionStatus) {
	object.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready, LastTransitionTime: stamp(w.now)}}
	setTaint(object, corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule, ready != corev1.ConditionTrue)
	setTaint(object, corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, ready != corev1.ConditionTrue)
}

func setTaint(object *corev1.Node, key string, effect corev1.TaintEffect, wanted bool) {
	object.Spec.Taints = slices.DeleteFunc(object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect })
	if wanted {
		object.Spec.Taints = append(object.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	}
}

func (w *world) writeNode(n *node, next *corev1.Node) {
	setTaint(next, corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, next.Spec.Unschedulable)
	if next.Spec.Unschedulable != n.object.Spec.Unschedulable {
		n.cordoned = w.now
		for _, a := range w.workloads {
			if a.awaitsUncordon {
				w.wake(a)
			}
		}
	}
	n.object, n.trimmed = next, cluster.TrimNode(next)
	n.softTaints = count(next.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule })
	n.closed = n.softTaints < len(next.Spec.Taints)
	w.scheduleSoon()
	w.planSoon()
}

// whileUnchanged runs a step later, unless the node has gone off or on by then.
func (w *world) whileUnchanged(n *node, wait time.Duration, step func()) {
	changes := n.changes
	w.after(wait, func() {
		if n.changes == changes && !n.gone {
			step()
		}
	})
}

// powerOff also plays the node lifecycle controller, which notices only later.
func (w *world) powerOff(n *node, why cause) {
	if !n.up {
		return
	}
	w.say("host", "%s goes down: %s", n, why)
	n.up, n.strained = false, false
	n.changes++
	for _, p := range n.pods {
		p.timers++
	}
	w.whileUnchanged(n, nodeMonitorGracePeriod, func() {
		if why == causeRelease {
			w.releaseShowed()
		}
		next := n.object.DeepCopy()
		w.setCondition(next, corev1.ConditionUnknown)
		w.writeNode(n, next)
		for _, p := range where(n.pods, func(p *pod) bool { return p.ready }) {
			w.setReady(p, false)
			w.publish(p)
		}
		w.whileUnchanged(n, unreachableToleration, func() { w.deletePodsOn(n, "DeletionByTaintManager") })
	})
}

func (w *world) deletePodsOn(n *node, disruption string) {
	for _, p := range where(n.pods, (*pod).takesRoom) {
		w.deletePod(p, disruption)
	}
}

func (w *world) powerOnAfter(n *node, wait time.Duration) {
	w.whileUnchanged(n, wait, func() {
		n.up, n.booted, n.updated = true, w.now, n.activated
		n.changes++
		w.say("host", "%s is up", n)
		w.register(n)
		for _, p := range slices.Clone(n.pods) {
			if !p.removed {
				w.resume(p)
			}
		}
		w.awaitOnset(n)
		w.strain(n)
	})
}

func (w *world) deleteNode(n *node) {
	w.say("host", "%s is deleted", n)
	n.gone, w.nodes = true, without(w.nodes, n)
	delete(w.byName, n.name)
	for _, a := range w.workloads {
		if a.controller == daemonSet {
			a.members = slices.DeleteFunc(a.members, func(m *member) bool { return m.pin == n })
		} else if a.awaitsUncordon {
			w.wake(a)
		}
	}
	w.after(orphansCollectedAfter, func() {
		for _, p := range slices.Clone(n.pods) {
			w.deletePod(p, "DeletionByPodGC")
			w.removePod(p)
		}
	})
	w.planSoon()
}
