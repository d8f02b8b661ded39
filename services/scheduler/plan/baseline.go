package plan

import (
	"cmp"
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// daemonSetBaseline lists what must run again after the reboot: only what ran before it.
func daemonSetBaseline(pods []*cluster.Pod) []v1.DaemonSetBaseline {
	var baseline []v1.DaemonSetBaseline
	for _, pod := range pods {
		if name := pod.DaemonSet(); name != "" && pod.Ready {
			baseline = append(baseline, v1.DaemonSetBaseline{Name: name, Run: pod.Run})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.DaemonSetBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Run, b.Run))
	})
	return slices.CompactFunc(baseline, func(a, b v1.DaemonSetBaseline) bool { return a.Name == b.Name })
}

// workloadBaseline lists the workloads that will lose a ready pod to a drain.
func (p *pass) workloadBaseline(pods []*cluster.Pod) []v1.WorkloadBaseline {
	var baseline []v1.WorkloadBaseline
	for _, pod := range pods {
		if p.moves(pod) {
			baseline = append(baseline, v1.WorkloadBaseline{Name: pod.Workload, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.WorkloadBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
	})
	baseline = slices.Compact(baseline)
	for i := range baseline {
		baseline[i].Ready = cluster.CountReady(p.Pods.OfWorkload(baseline[i].Name))
	}
	return baseline
}

// drainNow is a drain that would begin at this moment.
func (p *pass) drainNow() cluster.Drain {
	return cluster.Drain{OwnNamespace: p.Namespace, Began: p.Now}
}

// moves reports whether a drain would cost a workload this ready pod for a while.
func (p *pass) moves(pod *cluster.Pod) bool {
	return pod.Owner == cluster.OwnerService && pod.Ready && p.drainNow().MustLeave(pod)
}
