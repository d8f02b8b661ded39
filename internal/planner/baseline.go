package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// recordHealth notes what the node can do now, all of which it must do again after its reboot.
func recordHealth(g *v1.Grant, node *corev1.Node, pods []*cluster.Pod) {
	g.DaemonSets, g.Conditions, g.StaticPods = daemonSetBaseline(pods), cluster.ConditionsAgainstPods(node), nil
	for _, pod := range pods {
		if pod.Owner == cluster.OwnerKubelet && pod.Ready {
			g.StaticPods = append(g.StaticPods, v1.StaticPodBaseline{Name: pod.Key(), Run: pod.Run})
		}
	}
	slices.SortFunc(g.StaticPods, func(a, b v1.StaticPodBaseline) int { return cmp.Compare(a.Name, b.Name) })
}

// daemonSetBaseline lists what must run again after the reboot: only what ran before it.
func daemonSetBaseline(pods []*cluster.Pod) []v1.DaemonSetBaseline {
	var baseline []v1.DaemonSetBaseline
	for _, pod := range pods {
		if name := pod.DaemonSet(); name != "" && pod.Ready {
			baseline = append(baseline, v1.DaemonSetBaseline{Name: name, Run: pod.Run, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.DaemonSetBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Run, b.Run))
	})
	return slices.CompactFunc(baseline, func(a, b v1.DaemonSetBaseline) bool { return a.Name == b.Name })
}

// workloadBaseline lists the workloads that will lose a ready pod to a drain.
func workloadBaseline(f *fleet, n *node) []v1.WorkloadBaseline {
	var baseline []v1.WorkloadBaseline
	for _, pod := range podsToMove(f, n) {
		if !verdict.AlreadyFailing(pod, f.Now) {
			baseline = append(baseline, v1.WorkloadBaseline{Name: pod.Workload, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.WorkloadBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
	})
	baseline = slices.Compact(baseline)
	for i, w := range baseline {
		baseline[i].Ready, baseline[i].Failing = f.index.health(f.index.workload(w.Name), w.Revision)
	}
	return baseline
}

// drainStartingNow is a drain that would begin on a node at this moment.
func drainStartingNow(f *fleet, n *node) drain.Drain {
	if pol := n.policy(); pol != nil {
		return pol.rules.Drain.At(f.Namespace, f.Now, f.Now)
	}
	return new(drain.Settings).At(f.Namespace, f.Now, f.Now)
}

// podsToMove lists the node's ready pods that a drain would cost their workloads for a while.
func podsToMove(f *fleet, n *node) []*cluster.Pod {
	pods, d := f.Pods.OnNode(n.Name), drainStartingNow(f, n)
	moving := make([]*cluster.Pod, 0, len(pods))
	for _, pod := range pods {
		if pod.Owner == cluster.OwnerService && pod.Ready && d.MustLeave(pod) {
			moving = append(moving, pod)
		}
	}
	return moving
}
