package drainer

import (
	"cmp"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
)

// balancerWait is what remains of the load balancer delay.
func (s drainState) balancerWait() time.Duration {
	if s.LoadBalancerDelay == 0 {
		return 0
	}
	return max(0, s.leftBalancers.Add(s.LoadBalancerDelay).Sub(s.Now))
}

// delayWait is what remains of drain.delay.
func (s drainState) delayWait() time.Duration {
	if s.Delay == 0 {
		return 0
	}
	return max(0, s.delayBegan.Add(s.Delay).Sub(s.Now))
}

// firstSecondWait delays the eviction of a pod that ignores the cordon until the drain's first second
// is over. Creation times are whole seconds, so an earlier replacement would look like a pod from
// before the drain, and be evicted too.
func (s drainState) firstSecondWait(pod *cluster.Pod) time.Duration {
	if elapsed := s.Now.Sub(s.Began); pod.IgnoresCordon() && s.MustLeave(pod) && elapsed >= 0 {
		return max(0, time.Second-elapsed)
	}
	return 0
}

// wakeAfter is how soon the clock alone changes something, or zero if never.
func (s drainState) wakeAfter() time.Duration {
	soonest := cmp.Or(s.balancerWait(), s.delayWait())
	if soonest > 0 {
		return soonest
	}
	for _, pod := range s.pods {
		left := s.firstSecondWait(pod)
		if pod.Protected(s.Now) {
			left = pod.ProtectedUntil.Sub(s.Now)
		}
		if end := s.GivesUpAt(pod); !end.IsZero() && s.MustLeave(pod) {
			left = end.Sub(s.Now)
		}
		if left > 0 && (soonest == 0 || left < soonest) {
			soonest = left
		}
	}
	// The scheduler resends the task, and so causes a reconcile, sooner than this anyway.
	return min(soonest, time.Hour)
}
