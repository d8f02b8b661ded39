package verdict

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxEvictions = 50
	// A pod that is created on an updated node after the halt, in spite of the taint, fitted nowhere
	// else. It is moved again only after evictAgainAfter. The taints get taintedWithin to be in place.
	evictAgainAfter = 10 * time.Minute
	taintedWithin   = 10 * time.Second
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
	if i := slices.IndexFunc(j.out.Suspects, confirmed); i >= 0 {
		halted = j.out.Suspects[i].StageSince.Time
	}
	if !j.Cluster.Steered(j.out.Steering) {
		return
	}
	for _, pod := range j.out.Failing {
		created := pod.CreationTimestamp
		if len(j.out.Evict) < maxEvictions && j.Cluster.Evictable(pod) && (created.Time.Before(halted.Add(taintedWithin)) || j.lasted(created, evictAgainAfter)) {
			j.out.Evict = append(j.out.Evict, v1.Eviction{Node: pod.Node, UID: pod.UID})
		}
	}
}
