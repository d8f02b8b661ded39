package preview

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/internal/cluster"
)

// machine is a node of the model.
type machine struct {
	*corev1.Node
	pods []*cluster.Pod
	free map[corev1.ResourceName]int64
}

// fit is how far a node gets through a pod's demands.
type fit int

const (
	noOtherNode fit = iota
	volumeOutOfReach
	notSelected
	outOfService
	tainted
	besideItsOwn
	noRoom
	fits
)

// misfits say why a pod has nowhere to go, by how far the best node got.
var misfits = map[fit]string{
	noOtherNode:      "There is no other node",
	volumeOutOfReach: "No other node can reach its volume",
	notSelected:      "No other node matches its node selector and affinity",
	outOfService:     "The other nodes that suit it are out of service",
	tainted:          "The other nodes that suit it have taints that it does not tolerate",
	besideItsOwn:     "Its anti-affinity keeps it off the other nodes that suit it",
	noRoom:           "The other nodes that suit it have no room for its requests",
}

func (m *machine) fit(p *pod, volumes []*volume) fit {
	for _, v := range volumes {
		if reached, _ := v.reach.Match(m.Node); !reached {
			return volumeOutOfReach
		}
	}
	// Kubernetes, too, lets a faulty term match nothing.
	if selected, _ := p.needs.affinity.Match(m.Node); !selected {
		return notSelected
	}
	if m.Spec.Unschedulable && !p.ToleratesCordon || !cluster.NodeReady(m.Node) {
		return outOfService
	}
	if _, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, m.Spec.Taints, p.needs.Tolerations, cluster.HardTaint, true); found {
		return tainted
	}
	if p.needs.Apart && slices.ContainsFunc(m.pods, func(other *cluster.Pod) bool { return other.Workload == p.Workload }) {
		return besideItsOwn
	}
	for name, amount := range p.needs.Requests {
		if amount > m.free[name] {
			return noRoom
		}
	}
	return fits
}

// findRoom looks for a node other than those to avoid. Like the taint of a
// waiting node, it steers pods to nodes that will not be drained again.
func (w *world) findRoom(p *pod, avoid ...*machine) (*machine, fit) {
	volumes, lists, best := w.volumesOf(p), [][]*machine{w.calm, w.machines}, noOtherNode
	for _, v := range volumes {
		if v.host != "" {
			lists, best = [][]*machine{w.byHost[v.host]}, volumeOutOfReach
		}
	}
	for _, list := range lists {
		for i := range list {
			at := (p.needs.next + i) % len(list)
			if slices.Contains(avoid, list[at]) {
				continue
			}
			w.work++
			if best = max(best, list[at].fit(p, volumes)); best == fits {
				p.needs.next = at + 1
				return list[at], fits
			}
		}
	}
	return nil, best
}

func (m *machine) add(p *pod) {
	p.Node, m.pods = m.Name, append(m.pods, p.Pod)
	for name, amount := range p.needs.Requests {
		m.free[name] -= amount
	}
}

func (m *machine) remove(p *pod) {
	p.Node, m.pods = "", slices.DeleteFunc(m.pods, func(other *cluster.Pod) bool { return other == p.Pod })
	for name, amount := range p.needs.Requests {
		m.free[name] += amount
	}
}

// OnNode is part of cluster.Pods.
func (w *world) OnNode(name string) []*cluster.Pod {
	m := w.named[name]
	if m == nil {
		return nil
	}
	w.work += len(m.pods)
	return m.pods
}

// OfWorkload is part of cluster.Pods.
func (w *world) OfWorkload(workload string) []*cluster.Pod {
	w.work += len(w.byWorkload[workload])
	return w.byWorkload[workload]
}
