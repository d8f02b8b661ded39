package drainer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// retryAfter spaces out evictions that were refused, unless their budget opens.
const retryAfter = 5 * time.Second

// maxChased is how many of a workload's late pods are evicted before that is given up.
const maxChased = 3

// drainState is one node's drain at one moment. Its methods decide, and do no I/O.
type drainState struct {
	cluster.Drain
	now     time.Time
	pods    []*cluster.Pod
	budgets cluster.Budgets
	tried   map[types.UID]eviction
	// chased counts, by workload, the evictions of pods that arrived during this drain.
	chased map[string]int
}

// tier orders a drain. Pods that may be refused go first, so that a drain that
// cannot finish has disturbed as little as possible.
type tier int

const (
	tierOwnerless tier = iota
	tierReturning
	tierBudgeted
	tierPlain
	tierCritical
)

func (s drainState) tier(pod *cluster.Pod) tier {
	budgets := s.budgets.Covering(pod)
	closed := slices.ContainsFunc(budgets, func(b *cluster.Budget) bool { return b.Allowed == 0 })
	switch {
	case pod.Owner == cluster.OwnerNone && !pod.Terminating():
		return tierOwnerless
	case s.Late(pod) && s.chased[pod.Workload] >= maxChased && !pod.Terminating():
		return tierReturning
	case pod.Critical && !closed:
		return tierCritical
	case len(budgets) > 0:
		return tierBudgeted
	default:
		return tierPlain
	}
}

// current returns the first tier that still has pods, and those pods by name.
func (s drainState) current() (tier, []*cluster.Pod) {
	var (
		first tier
		pods  []*cluster.Pod
	)
	for _, pod := range s.pods {
		if !s.MustLeave(pod) {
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
	return slices.DeleteFunc(slices.Clone(s.pods), func(p *cluster.Pod) bool { return s.MustLeave(p) || p.Finished })
}

// due lists the pods to evict now.
func (s drainState) due() []*cluster.Pod {
	first, pods := s.current()
	if first < tierBudgeted {
		return nil
	}
	return slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
		last, tried := s.tried[pod.UID]
		switch {
		case pod.Terminating(), last.accepted:
			return true
		case !tried, s.now.Sub(last.at) >= retryAfter:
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

// result says which pods remain, and why.
func (s drainState) result() bus.Result {
	first, pods := s.current()
	stay := ""
	if staying := s.staying(); len(staying) > 0 {
		stay = "; these stay: " + words.List(cluster.Keys(staying))
	}
	if len(pods) == 0 {
		return worker.Done(v1.ReasonDrained, "All pods have left"+stay)
	}
	if first == tierOwnerless {
		return worker.Waiting(v1.ReasonOwnerlessPod, "No controller would create these pods again, so they are not evicted: "+words.List(cluster.Keys(pods)))
	}
	if first == tierReturning {
		return worker.Waiting(v1.ReasonPodReturns, "These pods were put on the cordoned node in place of evicted ones, as a fixed nodeName does: "+words.List(cluster.Keys(pods)))
	}
	refused := slices.DeleteFunc(slices.Clone(pods), func(p *cluster.Pod) bool { return p.Terminating() || s.tried[p.UID].refusal == "" })
	if len(refused) == 0 {
		return worker.Waiting(v1.ReasonEvicting, "Waiting for evicted pods to stop: "+words.List(cluster.Keys(pods))+stay)
	}
	result := s.explainRefusal(refused[0])
	if len(refused) > 1 {
		result.Message += "; also refused: " + words.List(cluster.Keys(refused[1:]))
	}
	return result
}

func (s drainState) explainRefusal(pod *cluster.Pod) bus.Result {
	var budgets []string
	for _, b := range s.budgets.Covering(pod) {
		budgets = append(budgets, b.Key())
	}
	switch last := s.tried[pod.UID]; {
	case len(budgets) > 1:
		return worker.Waiting(v1.ReasonDisruptionBudget, fmt.Sprintf(
			"Pod %s is selected by several PodDisruptionBudgets (%s), and Kubernetes evicts no such pod", pod.Key(), words.List(budgets)))
	case len(budgets) == 1 && last.byBudget:
		return worker.Waiting(v1.ReasonDisruptionBudget, fmt.Sprintf("Pod %s is protected by PodDisruptionBudget %s", pod.Key(), budgets[0]))
	default:
		return worker.Waiting(v1.ReasonEvictionRefused, fmt.Sprintf("The eviction of pod %s was refused: %s", pod.Key(), last.refusal))
	}
}
