package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Drain says which pods have to be gone before a node reboots.
type Drain struct {
	// OwnNamespace is where Refit's pods run. They stay, since they must outlive the drain.
	OwnNamespace string
	Began, Now   time.Time
	// Selector, unless nil, picks the only pods that leave.
	Selector labels.Selector
	// StuckAfter, unless zero, is how long a pod is waited for past its grace period.
	StuckAfter time.Duration
}

// GivesUpAt is when the wait for a stopping pod ends, or zero if it never does.
func (d Drain) GivesUpAt(pod *Pod) time.Time {
	if d.StuckAfter == 0 || !pod.Terminating() {
		return time.Time{}
	}
	// The deletion timestamp is the end of the grace period.
	return pod.DeletionTimestamp.Add(d.StuckAfter)
}

// excused reports whether the policy lets the pod stay through the reboot.
func (d Drain) excused(pod *Pod) bool {
	end := d.GivesUpAt(pod)
	return !end.IsZero() && !d.Now.Before(end) || d.Selector != nil && !d.Selector.Matches(labels.Set(pod.Labels))
}

// Late reports whether the pod was created during the drain.
func (d Drain) Late(pod *Pod) bool { return pod.CreationTimestamp.After(d.Began) }

// MustLeave is also false for a replacement that chose the cordoned node, as
// its template allows. Evicting it would only bring another.
func (d Drain) MustLeave(pod *Pod) bool {
	own := pod.Namespace == d.OwnNamespace && pod.Labels["app.kubernetes.io/name"] == "refit"
	returned := pod.ToleratesCordon && pod.Owner != OwnerNone && d.Late(pod) && !pod.Terminating()
	return !own && !returned && !pod.Finished && pod.Owner != OwnerDaemonSet && pod.Owner != OwnerKubelet && !d.excused(pod)
}

// Leaving lists the pods that must leave.
func (d Drain) Leaving(pods []*Pod) []*Pod {
	var leaving []*Pod
	for _, pod := range pods {
		if d.MustLeave(pod) {
			leaving = append(leaving, pod)
		}
	}
	return leaving
}
