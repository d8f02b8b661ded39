// Package drain defines a drain: which pods leave a node, in what order, and
// what blocks. The drainer, the planner, refit plan and refit doctor all ask
// it, so that they agree. It does no I/O and reads no clock.
package drain

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/cluster"
)

// Drain is one node's drain at one moment.
type Drain struct {
	*Settings
	// OwnNamespace is where Refit's pods run. They stay, since they must outlive the drain.
	OwnNamespace string
	Began, Now   time.Time
	// Overdue is set once the timeout has run out, which is when DeletePastBudget applies.
	Overdue bool
	// Quarantine moves only the failing pods, and no reboot follows.
	Quarantine bool
	// PodsReturn is set once the drainer has seen that replacements keep landing on the cordoned node.
	PodsReturn bool
	// SurgeIsOver is set once no further pod gets a replacement before its eviction.
	SurgeIsOver bool
}

// GivesUpAt is when the wait for a stopping pod ends, or zero if it never does.
func (d Drain) GivesUpAt(pod *cluster.Pod) time.Time {
	if d.StuckPodTimeout == 0 || !pod.Terminating() {
		return time.Time{}
	}
	// The deletion timestamp is the end of the grace period.
	return pod.DeletionTimestamp.Add(d.StuckPodTimeout)
}

// CreatedDuringDrain reports whether the pod was created during the drain.
func (d Drain) CreatedDuringDrain(pod *cluster.Pod) bool { return pod.CreationTimestamp.After(d.Began) }

// partOfNode reports whether the pod stays through every drain, whatever the policy says.
func (d Drain) partOfNode(pod *cluster.Pod) bool {
	own := pod.Namespace == d.OwnNamespace && pod.Labels["app.kubernetes.io/name"] == "refit"
	return own || pod.Finished || pod.NodeHelper || pod.Owner == cluster.OwnerDaemonSet || pod.Owner == cluster.OwnerKubelet
}

// excused reports whether the policy lets the pod stay through the reboot.
func (d Drain) excused(pod *cluster.Pod) bool {
	end := d.GivesUpAt(pod)
	return !end.IsZero() && !d.Now.Before(end) || d.PodSelector != nil && !d.PodSelector.Matches(labels.Set(pod.Labels))
}

// returned reports whether the pod is a replacement that landed on the cordoned node. Evicting it
// would only bring another.
func (d Drain) returned(pod *cluster.Pod) bool {
	return (pod.IgnoresCordon() || d.PodsReturn) && pod.Owner != cluster.OwnerNone && d.CreatedDuringDrain(pod) && !pod.Terminating()
}

// MustLeave reports whether the pod has to be gone before the reboot.
func (d Drain) MustLeave(pod *cluster.Pod) bool {
	return !d.partOfNode(pod) && !d.returned(pod) && !d.excused(pod)
}

// Finishing reports whether the pod must run to its end. That also holds for
// one that would not be evicted, since the reboot would end it.
func (d Drain) Finishing(pod *cluster.Pod) bool {
	return (pod.Protected(d.Now) || d.MustFinish.Match(pod)) && pod.Active() && !d.partOfNode(pod)
}

// Awaits reports whether the drain is unfinished while the pod is there.
func (d Drain) Awaits(pod *cluster.Pod) bool {
	if d.Quarantine {
		// The replacement of a pod that names this node could not be scheduled while it is cordoned.
		return d.MustLeave(pod) && !pod.Ready && pod.Owner != cluster.OwnerNone && !pod.Pinned() && !pod.OneNode
	}
	return d.MustLeave(pod) || d.Finishing(pod)
}

// Surges reports whether the pod's replacement is to be ready before it is evicted. That
// of a pod which ignores the cordon might land on the same node.
func (d Drain) Surges(pod *cluster.Pod) bool {
	return len(d.Surge) > 0 && !d.SurgeIsOver && !d.Quarantine && (pod.Ready || pod.Surged) && pod.OfDeployment() && !pod.IgnoresCordon() && d.MustLeave(pod) && d.Surge.Match(pod)
}

// Leaving lists the pods that must leave.
func (d Drain) Leaving(pods []*cluster.Pod) []*cluster.Pod { return where(pods, d.MustLeave) }

// Remaining lists the pods that the drain still awaits.
func (d Drain) Remaining(pods []*cluster.Pod) []*cluster.Pod { return where(pods, d.Awaits) }

// Staying lists the running pods that the reboot will end.
func (d Drain) Staying(pods []*cluster.Pod) []*cluster.Pod {
	return where(pods, func(pod *cluster.Pod) bool { return !d.Awaits(pod) && !pod.Finished })
}

func where(pods []*cluster.Pod, wanted func(*cluster.Pod) bool) (found []*cluster.Pod) {
	for _, pod := range pods {
		if wanted(pod) {
			found = append(found, pod)
		}
	}
	return found
}
