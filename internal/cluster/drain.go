package cluster

import "time"

// Drain says which pods have to be gone before a node reboots.
type Drain struct {
	// OwnNamespace is where Refit's pods run. They stay, since they must outlive the drain.
	OwnNamespace string
	Began        time.Time
}

// Late reports whether the pod was created during the drain.
func (d Drain) Late(pod *Pod) bool { return pod.CreationTimestamp.After(d.Began) }

// MustLeave is also false for a replacement that chose the cordoned node, as
// its template allows. Evicting it would only bring another.
func (d Drain) MustLeave(pod *Pod) bool {
	own := pod.Namespace == d.OwnNamespace && pod.Labels["app.kubernetes.io/name"] == "refit"
	returned := pod.ToleratesCordon && pod.Owner != OwnerNone && d.Late(pod) && !pod.Terminating()
	return !own && !returned && !pod.Finished && pod.Owner != OwnerDaemonSet && pod.Owner != OwnerKubelet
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
