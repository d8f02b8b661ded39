package preview

import (
	"github.com/refit-operator/refit/internal/cluster"
)

// ignorePeer treats a pod of kured or brupop as an ordinary pod, so that a policy can be previewed
// before that updater is removed.
func (m *model) ignorePeer(p *cluster.Pod) {
	if p.Peer != cluster.NoPeer {
		m.hadPeer[p.Node], p.Peer = true, cluster.NoPeer
	}
}

// PeerAgentsOn is part of cluster.Pods. It finds none, because of ignorePeer.
func (*model) PeerAgentsOn(string) []*cluster.Pod { return nil }
