package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func otherUpdater(f *fleet, n *node) *status {
	if cause := otherUpdaterCause(f.Pods.PeerAgentsOn(n.Name)); cause != nil {
		return &status{v1.PhaseBlocked, *cause}
	}
	return nil
}

func otherUpdaterCause(agents []*cluster.Pod) *v1.Cause {
	if len(agents) == 0 {
		return nil
	}
	pod := slices.MinFunc(agents, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
	return because(v1.ReasonOtherUpdater, "Pod %s is an agent of %s, which could reboot the node too; uninstall %[2]s, or keep DaemonSet %s off this node",
		pod.Key(), pod.Peer, pod.DaemonSet())
}

// withLeftovers adds what another updater left half-way, also on a node that needs nothing more.
func withLeftovers(f *fleet, n *node, why *status) *status {
	if n.grant != nil || n.annotated != nil || why.phase == v1.PhaseUnmanaged {
		return why
	}
	notes := foreignImage(n)
	for _, left := range n.leftovers {
		// An autoscaler cordons the node that it removes.
		if left == cluster.ForeignCordon && nodeLeaving(f, n) != nil {
			continue
		}
		if left == cluster.ForeignCordon && why.Reason == v1.ReasonCordoned {
			notes += fmt.Sprintf(". If that work is over, run %q", left.Fix(n.Name))
		} else {
			notes += fmt.Sprintf(". It has %s; to remove that, run %q", left.What, left.Fix(n.Name))
		}
	}
	// An agent that still runs will clean up after itself.
	if notes != "" && len(f.Pods.PeerAgentsOn(n.Name)) == 0 {
		why.Message += notes
	}
	return why
}

// foreignImage describes an update that another program left on the host. It goes by the agent's last check, until Refit stages one itself.
func foreignImage(n *node) string {
	switch {
	case n.agent == nil || n.agent.Stage.Phase != "":
		return ""
	case n.agent.Check.Image == bus.ImageStaged:
		return ". " + cluster.StagedImage + ". " + cluster.StagedImageFix
	case n.agent.Check.Image == bus.ImageActivated:
		return ". " + cluster.ActivatedImage + ". " + cluster.ActivatedImageFix
	default:
		return ""
	}
}
