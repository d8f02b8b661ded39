package preview

import (
	"github.com/refit-operator/refit/internal/cluster"
)

// ignorePeer makes an old updater's agent a pod like any other, so that a
// policy can be previewed before that is removed.
func (m *model) ignorePeer(p *cluster.Pod) {
	if p.Peer != cluster.NoPeer {
		m.hadPeer[p.Node], p.Peer = true, cluster.NoPeer
	}
}

// PeerAgentsOn finds none, since all were dismissed.
func (*model) PeerAgentsOn(string) []*cluster.Pod { return nil }
