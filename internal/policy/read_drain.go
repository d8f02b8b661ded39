package policy

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/drain"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// usualRoomWait is several times what a cloud takes to add a node.
const usualRoomWait = 10 * time.Minute

func (r *reader) drain(spec v1.DrainPolicy, into *drain.Settings) {
	r.timeout("drain.timeout", spec.Timeout, &into.Timeout)
	if spec.GracePeriod != "" {
		into.GracePeriod = new(time.Duration)
		r.duration("drain.gracePeriod", spec.GracePeriod, into.GracePeriod)
	}
	r.duration("drain.loadBalancerDelay", spec.LoadBalancerDelay, &into.LoadBalancerDelay)
	r.duration("drain.delay", spec.Delay, &into.Delay)
	r.selector("drain.podSelector", spec.PodSelector, &into.PodSelector)
	r.duration("drain.stuckPodTimeout", spec.StuckPodTimeout, &into.StuckPodTimeout)
	r.timeout("drain.volumeTimeout", spec.VolumeTimeout, &into.VolumeTimeout)
	r.timeout("drain.mustFinish.timeout", spec.MustFinish.Timeout, &into.MustFinishTimeout)
	into.MustFinish, into.KeepCordoned = r.podMatches("drain.mustFinish.pods", spec.MustFinish.Pods), spec.MustFinish.KeepCordoned
	into.EvictOwnerless = r.podMatches("drain.evictOwnerless", spec.EvictOwnerless)
	into.EvictLast = r.podMatches("drain.evictLast", spec.EvictLast)
	into.DeletePastBudget = r.podMatches("drain.deletePastBudget", spec.DeletePastBudget)
	into.Surge = r.podMatches("drain.surge", spec.Surge)
	if room := spec.SpareRoom; room != nil {
		into.SpareRoom = drain.SpareRoom{Namespace: room.Namespace, Timeout: usualRoomWait}
		r.namespace("drain.spareRoom.namespace", room.Namespace)
		r.timeout("drain.spareRoom.timeout", room.Timeout, &into.SpareRoom.Timeout)
	}
	into.NoPendingTaint = spec.PendingTaint != nil && !*spec.PendingTaint
}

func (r *reader) podMatches(field string, specs []v1.PodMatch) drain.PodMatches {
	matches := make(drain.PodMatches, len(specs))
	for i, spec := range specs {
		entry := fmt.Sprintf("%s[%d]", field, i)
		if len(spec.Namespaces) == 0 && spec.Selector == nil {
			r.fail(entry, "is empty: give namespaces or a selector, such as {namespaces: [batch]}")
		}
		matches[i] = drain.PodMatch{Namespaces: spec.Namespaces, Selector: labels.Everything()}
		r.selector(entry+".selector", spec.Selector, &matches[i].Selector)
	}
	return matches
}
