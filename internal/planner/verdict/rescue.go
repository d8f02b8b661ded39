package verdict

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxEvictions = 50
	// taintedWithin is how long after the halt a pod may land on an updated node although it would fit elsewhere.
	taintedWithin   = 10 * time.Second
	evictAgainAfter = 10 * time.Minute
)

// rescue moves the failing pods off a bad release, if they can run elsewhere.
func (j *judge) rescue() {
	j.out.Steering = Steering{To: Old}
	j.out.Failing = where(j.Pods.Troubled(), func(pod *cluster.Pod) bool {
		return pod.LongRunning() && !pod.IgnoreFailures && j.kindOf(pod) == Updated && j.symptom(pod) != "" && !j.Cluster.Tied(pod)
	})
	if len(j.out.Failing) == 0 || !j.Cluster.HasOldNode() {
		j.out.Failing = nil
		return
	}
	slices.SortFunc(j.out.Failing, byName)
	var halted time.Time
	if i := slices.IndexFunc(j.out.Suspects, Confirmed); i >= 0 {
		halted = j.out.Suspects[i].StageSince.Time
	}
	if !j.Cluster.Steered(j.out.Steering) {
		return
	}
	for _, pod := range j.out.Failing {
		if len(j.out.Evict) < maxEvictions && j.Cluster.Evictable(pod) && j.worthMoving(pod, halted) {
			j.out.Evict = append(j.out.Evict, v1.Eviction{Node: pod.Node, UID: pod.UID})
		}
	}
}

// worthMoving is careful with a pod that came to an updated node in spite of the taint, and so fitted nowhere
// else. One that crashes is moved again ever less often. One that may only be slow stays. halted may be zero.
func (j *judge) worthMoving(pod *cluster.Pod, halted time.Time) bool {
	created, wait := pod.CreationTimestamp, evictAgainAfter
	if !halted.IsZero() {
		wait = max(wait, created.Sub(halted))
	}
	return created.Time.Before(halted.Add(taintedWithin)) || j.symptom(pod) != v1.SymptomNotReady && j.lasted(created, wait)
}
