package planner

import (
	"github.com/refit-operator/refit/internal/cluster"
)

// podsReadOnce gives the same list each time it is asked. The scheduler's cache changes while Plan
// runs, so a pod could otherwise be on no node for one rule and on a node for the next, and count for neither.
type podsReadOnce struct {
	cluster.Pods
	byNode, byWorkload, bySeries map[string][]*cluster.Pod
}

func readPodsOnce(cache cluster.Pods) podsReadOnce {
	return podsReadOnce{cache, map[string][]*cluster.Pod{}, map[string][]*cluster.Pod{}, map[string][]*cluster.Pod{}}
}

func (p podsReadOnce) OnNode(name string) []*cluster.Pod {
	return readOnce(p.byNode, name, p.Pods.OnNode)
}

func (p podsReadOnce) OfWorkload(name string) []*cluster.Pod {
	return readOnce(p.byWorkload, name, p.Pods.OfWorkload)
}

func (p podsReadOnce) OfSeries(name string) []*cluster.Pod {
	return readOnce(p.bySeries, name, p.Pods.OfSeries)
}

func readOnce(known map[string][]*cluster.Pod, name string, read func(string) []*cluster.Pod) []*cluster.Pod {
	pods, ok := known[name]
	if !ok {
		pods = read(name)
		known[name] = pods
	}
	return pods
}
