package maintain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// state is how far a wait has come.
type state int

const (
	waiting state = iota
	reached
	// hopeless ends a wait that time would not.
	hopeless
)

// progress is a state, and a sentence that says why.
type progress struct {
	state   state
	message string
}

// lent says whether the node may be worked on for the request with that UID. request and node are nil if they do not exist.
func lent(uid types.UID, request *v1.MaintenanceRequest, node *corev1.Node) progress {
	if request == nil || request.UID != uid || request.DeletionTimestamp != nil {
		return progress{hopeless, "Someone has deleted the MaintenanceRequest"}
	}
	ready := meta.FindStatusCondition(request.Status.Conditions, v1.RequestReady)
	switch {
	case node == nil:
		return progress{hopeless, "The Node has been deleted"}
	case ready == nil || request.Status.ObservedUID != uid:
		return progress{waiting, `Refit has not answered yet. If that lasts, run "refit doctor"`}
	case ready.Reason == string(v1.ReasonIgnored):
		return progress{hopeless, ready.Message}
	case ready.Status != metav1.ConditionTrue:
		return progress{waiting, ready.Reason + ": " + ready.Message}
	case !node.Spec.Unschedulable:
		// The status is behind, or Refit is down.
		return progress{waiting, "The node is not cordoned, so it may have pods again"}
	default:
		return progress{reached, ready.Message}
	}
}

// rebooted says whether the node has a new boot ID.
func rebooted(bootID string, node *corev1.Node) progress {
	switch {
	case node == nil:
		return progress{hopeless, "The Node has been deleted"}
	case cmp.Or(node.Status.NodeInfo.BootID, bootID) == bootID:
		return progress{waiting, "The node still has its old boot ID"}
	default:
		return progress{reached, "The node has rebooted"}
	}
}

// inService says whether the grant with that ID has ended. update is nil if it does not exist.
func inService(grant string, update *v1.NodeUpdate) progress {
	if update == nil {
		return progress{hopeless, "The Node has been deleted"}
	}
	status := update.Status
	switch i := slices.IndexFunc(status.History, func(a v1.Attempt) bool { return a.Grant == grant }); {
	case i >= 0:
		return progress{reached, status.History[i].Message}
	case status.Phase == v1.PhaseFailed:
		return progress{hopeless, fmt.Sprintf("It has failed with %s: %s", status.Reason, status.Message)}
	case status.Phase == v1.PhaseMaintenance || status.Phase == v1.PhaseDraining:
		return progress{waiting, "Refit has yet to see that the node was given back"}
	default:
		return progress{waiting, fmt.Sprintf("%s: %s", status.Reason, status.Message)}
	}
}
