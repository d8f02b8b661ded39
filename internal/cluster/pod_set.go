package cluster

// Pods finds pods, in no particular order. The lists are read-only.
type Pods interface {
	OnNode(name string) []*Pod
	OfWorkload(workload string) []*Pod
	// PeerAgentsOn is called for every node each time that the planner runs, so it must not scan other pods.
	PeerAgentsOn(node string) []*Pod
}

// PodSet is Pods over a fixed list.
type PodSet struct {
	byNode, byWorkload, peerAgents map[string][]*Pod
}

// NewPodSet indexes pods.
func NewPodSet(pods ...*Pod) PodSet {
	s := PodSet{byNode: map[string][]*Pod{}, byWorkload: map[string][]*Pod{}, peerAgents: map[string][]*Pod{}}
	for _, p := range pods {
		s.byNode[p.Node] = append(s.byNode[p.Node], p)
		s.byWorkload[p.Workload] = append(s.byWorkload[p.Workload], p)
		if p.Peer != NoPeer {
			s.peerAgents[p.Node] = append(s.peerAgents[p.Node], p)
		}
	}
	return s
}

// OnNode lists the pods bound to a node.
func (s PodSet) OnNode(name string) []*Pod { return s.byNode[name] }

// OfWorkload lists the pods of a workload.
func (s PodSet) OfWorkload(workload string) []*Pod { return s.byWorkload[workload] }

// PeerAgentsOn lists the agents of other updaters that are bound to a node.
func (s PodSet) PeerAgentsOn(node string) []*Pod { return s.peerAgents[node] }

// PeerAgents picks the agents of other updaters.
func PeerAgents(pods []*Pod) (agents []*Pod) {
	for _, p := range pods {
		if p.Peer != NoPeer {
			agents = append(agents, p)
		}
	}
	return agents
}
