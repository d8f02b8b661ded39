package world

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// podIndex is a cluster.Pods that is kept up to date one pod at a time.
type podIndex struct {
	byNode, byWorkload, bySeries, troubled podLists
}

type podLists map[string][]*cluster.Pod

func newPodIndex() *podIndex { return &podIndex{podLists{}, podLists{}, podLists{}, podLists{}} }

func (x *podIndex) OnNode(name string) []*cluster.Pod     { return x.byNode[name] }
func (x *podIndex) OfWorkload(name string) []*cluster.Pod { return x.byWorkload[name] }
func (x *podIndex) OfSeries(name string) []*cluster.Pod   { return x.bySeries[name] }
func (x *podIndex) Troubled() []*cluster.Pod              { return x.troubled[""] }

// PeerAgentsOn is empty, since the world has no other updater.
func (x *podIndex) PeerAgentsOn(string) []*cluster.Pod { return nil }

// replace takes nil for a pod that is new, or gone.
func (x *podIndex) replace(before, after *cluster.Pod) {
	x.byNode.replace(before, after, func(p *cluster.Pod) (string, bool) { return p.Node, true })
	x.byWorkload.replace(before, after, func(p *cluster.Pod) (string, bool) { return p.Workload, true })
	x.bySeries.replace(before, after, func(p *cluster.Pod) (string, bool) { return seriesOf(p), seriesOf(p) != "" })
	x.troubled.replace(before, after, func(p *cluster.Pod) (string, bool) { return "", troubled(p) })
}

func (l podLists) replace(before, after *cluster.Pod, keyOf func(*cluster.Pod) (key string, listed bool)) {
	if before != nil {
		if key, listed := keyOf(before); listed {
			list := l[key]
			list[slices.Index(list, before)] = list[len(list)-1]
			l[key] = list[:len(list)-1]
		}
	}
	if after != nil {
		if key, listed := keyOf(after); listed {
			l[key] = append(l[key], after)
		}
	}
}
