package drainer

import (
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

// mustFinish also holds for a pod that came after the cordon and tolerates it:
// it would not be evicted, but the reboot would end it.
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
	soonest := s.balancerWait()
	if soonest > 0 {
		return soonest
	}
	for _, pod := range s.pods {
		if pod.Protected(s.now) {
			if left := pod.ProtectedUntil.Sub(s.now); soonest == 0 || left < soonest {
				soonest = left
			}
		}
	}
	// The scheduler's repeats cause a pass sooner than this anyway.
	return min(soonest, time.Hour)
}
