package cluster

// Pods finds pods, in no particular order.
type Pods interface {
	OnNode(name string) []*Pod
	OfWorkload(workload string) []*Pod
}

// PodSet is Pods over a fixed list.
type PodSet struct {
	byNode, byWorkload map[string][]*Pod
}

// NewPodSet indexes pods.
func NewPodSet(pods ...*Pod) PodSet {
	s := PodSet{byNode: map[string][]*Pod{}, byWorkload: map[string][]*Pod{}}
	for _, p := range pods {
		s.byNode[p.Node] = append(s.byNode[p.Node], p)
		s.byWorkload[p.Workload] = append(s.byWorkload[p.Workload], p)
	}
	return s
}

// OnNode lists the pods bound to a node.
func (s PodSet) OnNode(name string) []*Pod { return s.byNode[name] }

// OfWorkload lists the pods of a workload.
func (s PodSet) OfWorkload(workload string) []*Pod { return s.byWorkload[workload] }
