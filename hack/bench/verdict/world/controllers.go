package world

import (
	"cmp"
	"fmt"
	"slices"
)

// member is one place in a StatefulSet, a DaemonSet or an operator's set. It gets a new pod only once the last is gone.
type member struct {
	// name is empty for a DaemonSet's, whose pods each have their own.
	name string
	pod  *pod
	// pin is the only node on which it can run, if any. lastNode is where it last ran.
	pin, lastNode *node
	// evicted is set from an eviction by Refit until the next pod has a node.
	evicted bool
}

// wake has a workload's controller act, once the present event is over.
func (w *world) wake(a *workload) {
	if !a.due && a.controller != cronJob {
		a.due = true
		w.after(0, func() {
			a.due = false
			w.reconcile(a)
		})
	}
}

func (w *world) reconcile(a *workload) {
	switch a.controller {
	case deployment:
		w.reconcileDeployment(a)
	case statefulSet, daemonSet, operator:
		w.reconcileMembers(a)
	}
}

// reconcileDeployment rolls with the default maxSurge and maxUnavailable of 25%.
func (w *world) reconcileDeployment(a *workload) {
	if old := a.previous; old != nil {
		ready := count(a.pods, func(p *pod) bool { return p.revision == a.current && p.serves() })
		old.replicas = min(old.replicas, max(0, a.replicas-a.replicas/4-ready))
		a.current.replicas = min(a.replicas, max(a.current.replicas, a.replicas+(a.replicas+3)/4-old.replicas))
		if w.reconcileReplicaSet(a, old); old.replicas == 0 {
			a.previous = nil
		}
	}
	if a.previous == nil {
		a.current.replicas = a.replicas
	}
	w.reconcileReplicaSet(a, a.current)
}

func (w *world) reconcileReplicaSet(a *workload, r *revision) {
	own := func(p *pod) bool { return p.revision == r && !p.terminating }
	have := count(a.pods, own)
	for ; have < r.replicas; have++ {
		w.createPod(&pod{workload: a, revision: r, name: fmt.Sprintf("%s-%s-%d", a.name, r.hash, w.nextSerial())})
	}
	if have == r.replicas {
		return
	}
	// A ReplicaSet gives up pods without a node first, then unready ones, then the newest.
	worth := func(p *pod) int { return count([]bool{p.node != nil, p.ready}, func(b bool) bool { return b }) }
	pods := where(a.pods, own)
	slices.SortStableFunc(pods, func(p, q *pod) int { return cmp.Or(cmp.Compare(worth(p), worth(q)), cmp.Compare(q.created, p.created)) })
	for _, p := range pods[:have-r.replicas] {
		w.deletePod(p, "")
	}
}

// reconcileMembers replaces pods of an older template one at a time, or at once if they are not ready.
func (w *world) reconcileMembers(a *workload) {
	var outdated *pod
	whole := true
	for _, m := range a.members {
		switch p := m.pod; {
		case p == nil && !a.withholds(m):
			m.pod = &pod{workload: a, revision: a.current, member: m, pin: m.pin, name: cmp.Or(m.name, fmt.Sprintf("%s-%d", a.name, w.nextSerial()))}
			w.createPod(m.pod)
		case p != nil && p.revision != a.current && p.ready:
			outdated = p
		case p != nil && p.revision != a.current:
			w.deletePod(p, "")
		}
		whole = whole && m.pod != nil && m.pod.serves()
	}
	if whole && outdated != nil {
		w.deletePod(outdated, "")
	}
}

// withholds reports whether an operator waits for the uncordon of a member's node.
func (a *workload) withholds(m *member) bool {
	return a.awaitsUncordon && m.lastNode != nil && !m.lastNode.gone && m.lastNode.object.Spec.Unschedulable
}

// deploy rolls a workload to another template.
func (w *world) deploy(a *workload, r *revision) {
	if a.controller == deployment {
		a.previous = a.current
	}
	a.current = r
	w.wake(a)
}

func count[T any](list []T, counts func(T) bool) (n int) {
	for _, item := range list {
		if counts(item) {
			n++
		}
	}
	return n
}

func where[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
