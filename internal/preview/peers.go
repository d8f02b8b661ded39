package preview

import "github.com/refit-operator/refit/internal/cluster"

// PeerAgentsOn is part of cluster.Pods.
func (w *world) PeerAgentsOn(node string) []*cluster.Pod {
	if m := w.named[node]; m != nil {
		return cluster.PeerAgents(m.pods)
	}
	return nil
}
