package scheduler

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// unplannedReboot is the history entry for a node whose boot ID changed while it held no slot, or nil.
func unplannedReboot(last v1.NodeFacts, view planner.NodeView, now time.Time) *v1.Attempt {
	if last.BootID == "" || view.BootID == "" || view.BootID == last.BootID || last.Phase.HoldsSlot() || view.Finished != nil {
		return nil
	}
	// A node that the stored status has not caught up with may be past a reboot of Refit's own.
	if view.Phase.HoldsSlot() && view.Phase != v1.PhaseDraining {
		return nil
	}
	seen := metav1.NewTime(now.Truncate(time.Second))
	return &v1.Attempt{
		Grant: v1.UnplannedPrefix + view.BootID, Policy: view.Policy, From: last.Version, Started: seen, Finished: seen, Rebooted: true,
		Cause: v1.Cause{Reason: v1.ReasonUnplannedReboot, Message: "The node restarted, not at Refit's request"},
	}
}
