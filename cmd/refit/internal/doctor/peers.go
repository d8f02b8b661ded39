package doctor

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// checkPeers finds other updaters, kured and brupop, and what they left on the nodes.
func checkPeers(f *Facts, found *findings) string {
	found.cannotRead(f.pods.err)
	statuses, hasPeer := f.statuses(), map[string]bool{}
	for _, p := range f.pods.got {
		if p.Peer == cluster.NoPeer || p.Node == "" {
			continue
		}
		daemonSet := p.DaemonSet()
		hasPeer[p.Node] = true
		finding := Finding{
			Status: Failed, Cause: fmt.Sprintf("%s (DaemonSet %s) still runs, and reboots nodes outside Refit's budget and schedule.", p.Peer, daemonSet),
			Kind: "node", Fix: fmt.Sprintf("Uninstall %s, or keep its DaemonSet off the nodes that a policy covers.", p.Peer),
		}
		if statuses[p.Node].Phase == v1.PhaseUnmanaged {
			finding.Status, finding.Cause = Warning, fmt.Sprintf("%s (DaemonSet %s) runs on nodes that no policy covers.", p.Peer, daemonSet)
		}
		found.add(finding, p.Node)
	}
	for _, node := range f.nodes.got {
		// Without the list of pods, a cordon might belong to an updater that still runs.
		if status := statuses[node.Name]; f.pods.err == nil && !hasPeer[node.Name] && status.Phase != v1.PhaseUnmanaged && !status.Phase.HoldsSlot() {
			findLeftovers(node, status, found)
		}
	}
	return "Neither kured nor brupop runs."
}

func findLeftovers(node *corev1.Node, status v1.NodeFacts, found *findings) {
	if cluster.GrantOn(node) != nil || status.Reason == v1.ReasonNodeLeaving {
		return
	}
	for cause, fix := range map[string]string{cluster.StagedImage: cluster.StagedImageFix, cluster.ActivatedImage: cluster.ActivatedImageFix} {
		if strings.Contains(status.Message, cause) {
			found.add(Finding{Status: Warning, Cause: cause + ".", Kind: "node", Fix: fix + "."}, node.Name)
		}
	}
	for _, left := range cluster.LeftByPeer(node) {
		finding := Finding{Status: Warning, Cause: "A node has " + left.What + ".", Kind: "node", Fix: fmt.Sprintf("Run %q.", left.Fix("NODE"))}
		if left == cluster.ForeignCordon {
			finding.Cause += " kured and brupop leave one if they are removed half-way. The node is not updated, and counts against the budget."
			finding.Fix = fmt.Sprintf("Unless someone is working on it, run %q.", left.Fix("NODE"))
		}
		found.add(finding, node.Name)
	}
}
