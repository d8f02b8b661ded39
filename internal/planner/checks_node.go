package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// removalTaints are how cluster-autoscaler and Karpenter mark a node that they are removing.
var removalTaints = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}

func heldByUser(_ *fleet, n *node) *status {
	if len(n.holds) > 0 {
		return heldBy(n.holds)
	}
	if n.requests.Hold {
		return statusOf(v1.PhaseWaiting, v1.ReasonHeld, "The node is held, since spec.hold is true on its NodeUpdate")
	}
	return nil
}

func heldBy(holds steering.Overrides) *status {
	return statusOf(v1.PhaseWaiting, v1.ReasonHeld, "%s", holds.DescribeAll())
}

func nodeLeaving(_ *fleet, n *node) *status {
	if n.DeletionTimestamp != nil {
		return statusOf(v1.PhaseWaiting, v1.ReasonNodeLeaving, "The Node is being deleted")
	}
	if slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(removalTaints, t.Key) }) {
		return statusOf(v1.PhaseWaiting, v1.ReasonNodeLeaving, "An autoscaler is removing the node")
	}
	return nil
}

func notConverging(_ *fleet, n *node) *status {
	if b := n.backoff; b != nil && b.Reason == v1.ReasonUpdated && b.Attempts >= maxRepeats {
		return statusOf(v1.PhaseBlocked, v1.ReasonNotConverging,
			`The host still asks for a reboot after %d reboots in a row. Find what on the host asks for it, then run "refit retry %s"`, b.Attempts, n.Name)
	}
	return nil
}

// backingOff holds an update back for a MaintenanceRequest's attempt too, until that request is deleted. A node
// has only one back-off, so the two would otherwise replace each other's, and drain the node by turns with no pause.
func backingOff(f *fleet, n *node) *status {
	if n.backoff != nil && n.backoff.Request != "" && !n.backsOffForRequest() {
		return nil
	}
	return awaitingNextAttempt(f, n)
}

// quarantineBackingOff does not wait for a MaintenanceRequest's next attempt, since pods are failing on the node.
func quarantineBackingOff(f *fleet, n *node) *status {
	if n.backsOffForRequest() {
		return nil
	}
	return backingOff(f, n)
}

func awaitingNextAttempt(f *fleet, n *node) *status {
	if b := n.backoff; b != nil && b.Reason != v1.ReasonUpdated && !f.clock.Reached(b.Until.Time) && !obstacleCleared(f, b.Obstacle) {
		return statusOf(v1.PhaseBlocked, b.Reason, `%s. Attempt %d follows at %s. To try now, run "refit retry %s"`,
			b.Message, b.Attempts+1, text.Time(b.Until.Time), n.Name)
	}
	return nil
}

func stageFailed(_ *fleet, n *node) *status {
	if stage := n.staging(n.rollout.Target); stage.Phase == bus.StageFailed {
		if !n.agent.Host.Versioned {
			return statusOf(v1.PhaseBlocked, v1.ReasonStageFailed, "The host could not be prepared for its reboot, and will be asked again: %s", stage.Message)
		}
		if host := n.packages; n.installFailed() && host.Unfinished.Target == stage.Target {
			return statusOf(v1.PhaseBlocked, v1.ReasonStageFailed, "The install failed, and will be tried again. Until then the host may be half updated: %s", cmp.Or(stage.Message, host.Unfinished.Message))
		}
		return statusOf(v1.PhaseBlocked, v1.ReasonStageFailed, "The download failed, and will be tried again: %s", stage.Message)
	}
	return nil
}

func packageManagerRunning(_ *fleet, n *node) *status {
	if n.agent != nil && n.agent.PackageLock != "" {
		return statusOf(v1.PhaseWaiting, v1.ReasonPackageManagerRunning, "A package manager is running on the host and holds %s. Refit goes on when it has ended", n.agent.PackageLock)
	}
	return nil
}
