package rules

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Drain is how a policy's nodes are drained.
type Drain struct {
	Timeout time.Duration
	// GracePeriod is nil if each pod keeps its own.
	GracePeriod       *time.Duration
	LoadBalancerDelay time.Duration
	Delay             time.Duration
	// PodSelector is nil if every pod leaves.
	PodSelector       labels.Selector
	StuckPodTimeout   time.Duration
	MustFinish        PodMatches
	MustFinishTimeout time.Duration
	EvictOwnerless    PodMatches
	DeletePastBudget  PodMatches
}

// Lead is the time between the cordon and the first eviction.
func (d Drain) Lead() time.Duration { return max(d.Delay, d.LoadBalancerDelay) }

// At says which pods must leave now, in a drain that spares Refit's own namespace.
func (d Drain) At(ownNamespace string, began, now time.Time) cluster.Drain {
	return cluster.Drain{OwnNamespace: ownNamespace, Began: began, Now: now, Selector: d.PodSelector, StuckAfter: d.StuckPodTimeout}
}

// PodMatches picks the pods that any of its entries does.
type PodMatches []podMatch

type podMatch struct {
	namespaces []string
	selector   labels.Selector
}

// Match reports whether the pod is picked.
func (matches PodMatches) Match(pod *cluster.Pod) bool {
	return slices.ContainsFunc(matches, func(m podMatch) bool {
		return (len(m.namespaces) == 0 || slices.Contains(m.namespaces, pod.Namespace)) && m.selector.Matches(labels.Set(pod.Labels))
	})
}

func (r *reader) drain(spec v1.DrainPolicy, into *Drain) {
	r.timeout("drain.timeout", spec.Timeout, &into.Timeout)
	if spec.GracePeriod != "" {
		into.GracePeriod = new(time.Duration)
		r.duration("drain.gracePeriod", spec.GracePeriod, into.GracePeriod)
	}
	r.duration("drain.loadBalancerDelay", spec.LoadBalancerDelay, &into.LoadBalancerDelay)
	r.duration("drain.delay", spec.Delay, &into.Delay)
	r.selector("drain.podSelector", spec.PodSelector, &into.PodSelector)
	r.duration("drain.stuckPodTimeout", spec.StuckPodTimeout, &into.StuckPodTimeout)
	r.timeout("drain.mustFinish.timeout", spec.MustFinish.Timeout, &into.MustFinishTimeout)
	into.MustFinish = r.podMatches("drain.mustFinish.pods", spec.MustFinish.Pods)
	into.EvictOwnerless = r.podMatches("drain.evictOwnerless", spec.EvictOwnerless)
	into.DeletePastBudget = r.podMatches("drain.deletePastBudget", spec.DeletePastBudget)
}

func (r *reader) podMatches(field string, specs []v1.PodMatch) PodMatches {
	matches := make(PodMatches, len(specs))
	for i, spec := range specs {
		entry := fmt.Sprintf("%s[%d]", field, i)
		if len(spec.Namespaces) == 0 && spec.Selector == nil {
			r.fail(entry, "is empty: give namespaces or a selector, such as {namespaces: [batch]}")
		}
		matches[i] = podMatch{spec.Namespaces, labels.Everything()}
		r.selector(entry+".selector", spec.Selector, &matches[i].selector)
	}
	return matches
}
