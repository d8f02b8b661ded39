package preview

import (
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/peers"
)

// dismissPeer makes an old updater's agent a pod like any other, so that a
// policy can be previewed before that is removed.
func (w *world) dismissPeer(p *cluster.Pod) {
	if p.Peer != peers.None {
		w.hadPeer[p.Node], p.Peer = true, peers.None
	}
}

// PeerAgentsOn finds none, since all were dismissed.
func (*world) PeerAgentsOn(string) []*cluster.Pod { return nil }
