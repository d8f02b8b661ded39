package preview

import "github.com/refit-operator/refit/internal/cluster"

// PeerAgentsOn finds none, so that a policy can be previewed before the old updater is removed.
func (*world) PeerAgentsOn(string) []*cluster.Pod { return nil }

func (w *world) runsPeer(node string) bool { return len(cluster.PeerAgents(w.named[node].pods)) > 0 }
