package drainer

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
)

// retryAfter spaces out evictions that were refused, unless their budget opens.
const retryAfter = 5 * time.Second

// maxChased is how many of a workload's late pods are evicted before that is given up.
const maxChased = 3

// drainState is one node's drain at one moment. Its methods decide, and do no I/O.
type drainState struct {
	cluster.Drain
	orders
	// leftBalancers is when the node was taken out of load balancers.
	leftBalancers time.Time
	delayBegan    time.Time
	attachments   []attachment
	now           time.Time
	pods          []*cluster.Pod
	budgets       cluster.Budgets
	tried         map[types.UID]eviction
	// chased counts, by workload, the evictions of pods that arrived during this drain.
	chased map[string]int
}

// tier orders a drain. Pods that may be refused go first, so that a drain that
// cannot finish has disturbed as little as possible.
type tier int

const (
	tierMustFinish tier = iota
	tierOwnerless
	tierReturning
	tierBudgeted
	tierPlain
	tierCritical
)

func (s drainState) tier(pod *cluster.Pod) tier {
	budgets := s.budgets.Covering(pod)
	switch {
	case s.quarantine:
		// One refused pod must not keep the others on a bad release.
		return tierPlain
	case s.mustFinish(pod):
		return tierMustFinish
	case pod.Owner == cluster.OwnerNone && !pod.Terminating() && !s.EvictOwnerless.Match(pod):
		return tierOwnerless
	case s.returns(pod):
		return tierReturning
	case pod.Critical && !slices.ContainsFunc(budgets, closed):
		return tierCritical
	case len(budgets) > 0:
		return tierBudgeted
	default:
		return tierPlain
	}
}

func closed(b *cluster.Budget) bool { return b.Allowed == 0 }

func (s drainState) returns(pod *cluster.Pod) bool {
	return s.Late(pod) && pod.Owner != cluster.OwnerNone && s.chased[pod.Workload] >= maxChased && !pod.Terminating()
}

// awaited reports whether the drain is unfinished while the pod is there.
func (s drainState) awaited(pod *cluster.Pod) bool {
	if s.quarantine {
		return s.MustLeave(pod) && !pod.Ready && pod.Owner != cluster.OwnerNone && !s.returns(pod)
	}
	return s.MustLeave(pod) || s.mustFinish(pod)
}

// current returns the first tier that still has pods, and those pods by name.
func (s drainState) current() (tier, []*cluster.Pod) {
	var (
		first tier
		pods  []*cluster.Pod
	)
	for _, pod := range s.pods {
		if !s.awaited(pod) {
			continue
		}
		switch t := s.tier(pod); {
		case pods == nil || t < first:
			first, pods = t, []*cluster.Pod{pod}
		case t == first:
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
	return first, pods
}

func (s drainState) staying() []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(p *cluster.Pod) bool { return s.awaited(p) || p.Finished })
}

// due lists the pods to evict now.
func (s drainState) due() []*cluster.Pod {
	first, pods := s.current()
	if first < tierBudgeted || s.balancerWait() > 0 || s.delayWait() > 0 {
		return nil
	}
	return slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
		last, tried := s.tried[pod.UID]
		switch {
		case pod.Terminating(), last.accepted, s.firstSecondWait(pod) > 0:
			return true
		case !tried, s.mayDelete(pod) && !last.mayDelete, s.now.Sub(last.at) >= retryAfter:
			return false
		default:
			opening := openingFor(s.budgets.Covering(pod))
			return opening == "" || opening == last.opening
		}
	})
}

// openingFor names a state of a pod's budgets in which an eviction should
// pass, and is empty if there is none. Each is worth one attempt.
func openingFor(budgets []*cluster.Budget) string {
	switch {
	case len(budgets) == 0:
		return "unprotected"
	case len(budgets) == 1 && budgets[0].Allowed > 0:
		return budgets[0].ResourceVersion
	default:
		return ""
	}
}
