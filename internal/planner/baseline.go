package planner

import (
	"cmp"
	"maps"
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
		if pod.Owner == cluster.OwnerKubelet && pod.Ready && !pod.IgnoreFailures {
			g.StaticPods = append(g.StaticPods, v1.StaticPodBaseline{Name: pod.Key(), Run: pod.Run})
		}
	}
	slices.SortFunc(g.StaticPods, func(a, b v1.StaticPodBaseline) int { return cmp.Compare(a.Name, b.Name) })
}

// daemonSetBaseline lists what must run again after the reboot: only what ran before it.
func daemonSetBaseline(pods []*cluster.Pod) []v1.DaemonSetBaseline {
	var baseline []v1.DaemonSetBaseline
	for _, pod := range pods {
		if name := pod.DaemonSet(); name != "" && pod.Ready && !pod.IgnoreFailures {
			baseline = append(baseline, v1.DaemonSetBaseline{Name: name, Run: pod.Run, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.DaemonSetBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Run, b.Run))
	})
	return slices.CompactFunc(baseline, func(a, b v1.DaemonSetBaseline) bool { return a.Name == b.Name })
}

// workloadBaseline lists the workloads that will lose a ready pod to a drain, and those that are failing on the node already.
func workloadBaseline(f *fleet, n *node, witness bool) []v1.WorkloadBaseline {
	byTemplate := map[verdict.Template]v1.WorkloadBaseline{}
	d := drainStartingNow(f, n)
	for _, pod := range f.Pods.OnNode(n.Name) {
		t, failing := verdict.TemplateOf(pod), verdict.AlreadyFailing(pod, f.Now)
		moves := pod.LongRunning() && pod.Ready && d.MustLeave(pod) && !failing
		if !moves && (!failing || t.Name == "") {
			continue
		}
		w := byTemplate[t]
		healthy, failingPods := f.index.health(f.index.workload(t.Name), t.Revision)
		w.Name, w.Revision, w.Failing = t.Name, t.Revision, failingPods
		if moves && !pod.IgnoreFailures {
			// An operator's pod that restarts only on failure may end by itself, so the node does not wait for it.
			if pod.Owner == cluster.OwnerService {
				w.Ready = healthy
			}
			if witness || w.Ready == 0 {
				w.Pods = countActive(f.Pods.OfWorkload(t.Name))
			}
		}
		byTemplate[t] = w
	}
	return slices.SortedFunc(maps.Values(byTemplate), func(a, b v1.WorkloadBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
	})
}

// awaited lists the workloads whose recovery a grant waits for.
func awaited(g *v1.Grant) []v1.WorkloadBaseline {
	return slices.DeleteFunc(slices.Clone(g.Workloads), func(w v1.WorkloadBaseline) bool { return w.Ready == 0 })
}

// podsThatShow lists the node's pods that would test a release, if a drain moved them to it.
func podsThatShow(f *fleet, n *node) (showing []*cluster.Pod) {
	d := drainStartingNow(f, n)
	for _, pod := range f.Pods.OnNode(n.Name) {
		if pod.Ready && verdict.Shows(pod) && d.MustLeave(pod) && !verdict.AlreadyFailing(pod, f.Now) {
			showing = append(showing, pod)
		}
	}
	return showing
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
