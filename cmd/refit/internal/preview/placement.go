package preview

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/internal/cluster"
)

// modelNode is a node of the model.
type modelNode struct {
	*corev1.Node
	// run is that of its policy.
	run  *run
	pods []*cluster.Pod
	free map[corev1.ResourceName]int64
}

// fit is the first of a pod's requirements that a node fails. A higher value is a closer fit.
type fit int

const (
	noOtherNode fit = iota
	volumeOutOfReach
	notSelected
	outOfService
	tainted
	antiAffinity
	insufficientResources
	fits
)

// unschedulableMessages says why a pod cannot be scheduled, by the closest fit of any node.
var unschedulableMessages = map[fit]string{
	noOtherNode:           "There is no other node",
	volumeOutOfReach:      "No other node can reach its volume",
	notSelected:           "No other node matches its node selector and affinity",
	outOfService:          "The other nodes that suit it are out of service",
	tainted:               "The other nodes that suit it have taints that it does not tolerate",
	antiAffinity:          "Its anti-affinity keeps it off the other nodes that suit it",
	insufficientResources: "The other nodes that suit it have no room for its requests",
}

func (n *modelNode) fit(p *pod, volumes []*volume) fit {
	for _, v := range volumes {
		if reached, _ := v.reach.Match(n.Node); !reached {
			return volumeOutOfReach
		}
	}
	// Kubernetes, too, lets a faulty term match nothing.
	if selected, _ := p.requirements.affinity.Match(n.Node); !selected {
		return notSelected
	}
	if n.Spec.Unschedulable && !p.ToleratesCordon || !cluster.NodeReady(n.Node) {
		return outOfService
	}
	if _, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, n.Spec.Taints, p.requirements.Tolerations, cluster.HardTaint, true); found {
		return tainted
	}
	if p.requirements.OnePerNode && slices.ContainsFunc(n.pods, func(other *cluster.Pod) bool { return other.Workload == p.Workload }) {
		return antiAffinity
	}
	for name, amount := range p.requirements.Requests {
		if amount > n.free[name] {
			return insufficientResources
		}
	}
	return fits
}

// findNode returns a node for a pod, other than those to avoid. It prefers nodes that will not be
// drained again, as the taint refit.dev/update-pending makes the Kubernetes scheduler do.
func (m *model) findNode(p *pod, avoid ...*modelNode) (*modelNode, fit) {
	volumes, lists, best := m.volumesOf(p), [][]*modelNode{m.settled, m.modelNodes}, noOtherNode
	for _, v := range volumes {
		if v.host != "" {
			lists, best = [][]*modelNode{m.byHost[v.host]}, volumeOutOfReach
		}
	}
	for _, list := range lists {
		for i := range list {
			at := (p.requirements.next + i) % len(list)
			if slices.Contains(avoid, list[at]) {
				continue
			}
			m.work++
			if best = max(best, list[at].fit(p, volumes)); best == fits {
				p.requirements.next = at + 1
				return list[at], fits
			}
		}
	}
	return nil, best
}

func (n *modelNode) add(p *pod) {
	p.Node, n.pods = n.Name, append(n.pods, p.Pod)
	for name, amount := range p.requirements.Requests {
		n.free[name] -= amount
	}
}

func (n *modelNode) remove(p *pod) {
	p.Node, n.pods = "", slices.DeleteFunc(n.pods, func(other *cluster.Pod) bool { return other == p.Pod })
	for name, amount := range p.requirements.Requests {
		n.free[name] += amount
	}
}

// OnNode is part of cluster.Pods.
func (m *model) OnNode(name string) []*cluster.Pod {
	n := m.named[name]
	if n == nil {
		return nil
	}
	m.work += len(n.pods)
	return n.pods
}

// OfWorkload is part of cluster.Pods.
func (m *model) OfWorkload(workload string) []*cluster.Pod {
	m.work += len(m.byWorkload[workload])
	return m.byWorkload[workload]
}

// OfSeries is part of cluster.Pods. The planner asks it only about pods that Troubled lists.
func (*model) OfSeries(string) []*cluster.Pod { return nil }

// Troubled is part of cluster.Pods. It finds none, since the preview assumes a release on which nothing fails.
func (*model) Troubled() []*cluster.Pod { return nil }
