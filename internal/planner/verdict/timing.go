package verdict

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The three parts of the quickest experiment add up to less than a minute. The
// kubelet restarts a container at once and then after 10 s, so the first covers two crashes.
const (
	shortestFailure = 15 * time.Second
	shortestControl = 5 * time.Second
	shortestRetrial = 25 * time.Second
)

const (
	// longestFailure covers five starts of a container.
	longestFailure = 2 * time.Minute
	// shortestCalm is how long a failure must have been over.
	shortestCalm = 10 * time.Second
	// shortestSlowStart is the least extra time for a pod that does not crash, and may only be slow.
	shortestSlowStart = 45 * time.Second
	// steeredWithin is how long the drainer gets to change the nodes' taints, and evictedWithin to evict a pod.
	steeredWithin = 2 * time.Minute
	evictedWithin = time.Minute
)

// patience is how long a failure must last before Refit looks for its cause. A short soak asks for a quick verdict.
func (j *judge) patience() time.Duration {
	return min(max(j.SoakLength/5, shortestFailure), longestFailure)
}

// reportAfter is when a suspicion needs a person's attention. An experiment is usually over by then.
func (j *judge) reportAfter(s *v1.Suspect) time.Duration {
	if s.Stage == v1.SuspectNoControl {
		return 5 * j.patience()
	}
	return 15 * j.patience()
}

// watchFor is how long an unexplained failure holds the rollout, in case it is the first of many.
func (j *judge) watchFor() time.Duration {
	return min(max(j.SoakLength, shortestRetrial), 30*time.Minute)
}

// backOff spaces out experiments that have led nowhere.
func (j *judge) backOff(attempts int32) time.Duration { return j.patience() << min(attempts, 4) }

// slowStart is how long a pod that does not crash may be unready before it is evicted.
func (j *judge) slowStart() time.Duration {
	return j.ReadyWithin + max(j.ReadyWithin, shortestSlowStart)
}

// outlasting is how long a pod must run to show that it will not crash as the suspect's did.
func (j *judge) outlasting(s *v1.Suspect, least time.Duration) time.Duration {
	return max(least, min(2*seconds(s.RanSeconds), j.watchFor()))
}

func (j *judge) lasted(since metav1.Time, d time.Duration) bool {
	return j.Clock.TimedOut(since.Time, d)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func latest(times ...time.Time) (last time.Time) {
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}
