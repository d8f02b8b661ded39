package drainer

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
)

// attachment is a volume that is attached to the node.
type attachment struct {
	name string
	// claim is namespace/name, or empty if there is none.
	claim string
}

// balancerWait is what remains of the load balancer delay.
func (s drainState) balancerWait() time.Duration {
	if s.LoadBalancerDelay == 0 {
		return 0
	}
	return max(0, s.leftBalancers.Add(s.LoadBalancerDelay).Sub(s.now))
}

// delayWait is what remains of drain.delay.
func (s drainState) delayWait() time.Duration {
	if s.Delay == 0 {
		return 0
	}
	return max(0, s.delayBegan.Add(s.Delay).Sub(s.now))
}

// firstSecondWait keeps a pod that tolerates the cordon until the drain's first
// second is over. Pods are dated to the second, so an earlier replacement would
// pass for one that was there before, and be evicted in its turn.
func (s drainState) firstSecondWait(pod *cluster.Pod) time.Duration {
	if elapsed := s.now.Sub(s.Began); pod.ToleratesCordon && s.MustLeave(pod) && elapsed >= 0 {
		return max(0, time.Second-elapsed)
	}
	return 0
}

// mustFinish also holds for a pod that came after the cordon and tolerates it, and
// for one outside drain.podSelector: it would not be evicted, but the reboot would end it.
func (s drainState) mustFinish(pod *cluster.Pod) bool {
	whenever := cluster.Drain{OwnNamespace: s.OwnNamespace, Began: pod.CreationTimestamp.Time}
	return pod.Active() && whenever.MustLeave(pod) && (pod.Protected(s.now) || s.MustFinish.Match(pod))
}

// attached names the volumes that the reboot waits for.
func (s drainState) attached() []string {
	if s.quarantine {
		return nil
	}
	var inUse, names []string
	for _, pod := range s.staying() {
		for _, claim := range pod.Claims {
			inUse = append(inUse, pod.Namespace+"/"+claim)
		}
	}
	for _, a := range s.attachments {
		if a.claim == "" {
			names = append(names, a.name)
		} else if !slices.Contains(inUse, a.claim) {
			names = append(names, a.name+" (claim "+a.claim+")")
		}
	}
	return names
}

// wakeAfter is how soon the clock alone changes something, or zero if never.
func (s drainState) wakeAfter() time.Duration {
	soonest := cmp.Or(s.balancerWait(), s.delayWait())
	if soonest > 0 {
		return soonest
	}
	for _, pod := range s.pods {
		left := s.firstSecondWait(pod)
		if pod.Protected(s.now) {
			left = pod.ProtectedUntil.Sub(s.now)
		}
		if end := s.GivesUpAt(pod); !end.IsZero() && s.MustLeave(pod) {
			left = end.Sub(s.now)
		}
		if left > 0 && (soonest == 0 || left < soonest) {
			soonest = left
		}
	}
	// The scheduler's repeats cause a pass sooner than this anyway.
	return min(soonest, time.Hour)
}
