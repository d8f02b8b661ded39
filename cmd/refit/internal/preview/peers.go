package preview

import (
	"github.com/refit-operator/refit/internal/cluster"
)

// dismissPeer makes an old updater's agent a pod like any other, so that a
// policy can be previewed before that is removed.
func (w *world) dismissPeer(p *cluster.Pod) {
	if p.Peer != cluster.NoPeer {
		w.hadPeer[p.Node], p.Peer = true, cluster.NoPeer
	}
}

// PeerAgentsOn finds none, since all were dismissed.
func (*world) PeerAgentsOn(string) []*cluster.Pod { return nil }
