package cluster

// Pods finds pods, in no particular order. The lists are read-only.
type Pods interface {
	OnNode(name string) []*Pod
	OfWorkload(workload string) []*Pod
	OfSeries(series string) []*Pod
	// Troubled lists the pods of which Pod.Troubled is true. It must not scan other pods.
	Troubled() []*Pod
	// PeerAgentsOn is called for every node each time that the planner runs, so it must not scan other pods.
	PeerAgentsOn(node string) []*Pod
}

// PodSet is Pods over a fixed list.
type PodSet struct {
	byNode, byWorkload, bySeries, peerAgents map[string][]*Pod
	troubled                                 []*Pod
}

// NewPodSet indexes pods.
func NewPodSet(pods ...*Pod) PodSet {
	s := PodSet{byNode: map[string][]*Pod{}, byWorkload: map[string][]*Pod{}, bySeries: map[string][]*Pod{}, peerAgents: map[string][]*Pod{}}
	for _, p := range pods {
		s.byNode[p.Node] = append(s.byNode[p.Node], p)
		s.byWorkload[p.Workload] = append(s.byWorkload[p.Workload], p)
		if p.Series != "" {
			s.bySeries[p.Series] = append(s.bySeries[p.Series], p)
		}
		if p.Troubled() {
			s.troubled = append(s.troubled, p)
		}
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

// OfSeries lists the pods of a series.
func (s PodSet) OfSeries(series string) []*Pod { return s.bySeries[series] }

// Troubled lists the pods that are down, or have had trouble starting.
func (s PodSet) Troubled() []*Pod { return s.troubled }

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
