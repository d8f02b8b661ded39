package planner

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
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
func (p *pass) workloadBaseline(n *node) []v1.WorkloadBaseline {
	var baseline []v1.WorkloadBaseline
	for _, pod := range p.moving(n) {
		if !p.shaky(pod) {
			baseline = append(baseline, v1.WorkloadBaseline{Name: pod.Workload, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.WorkloadBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
	})
	baseline = slices.Compact(baseline)
	for i, w := range baseline {
		baseline[i].Ready, baseline[i].Failing = p.health(p.workload(w.Name), w.Revision)
	}
	return baseline
}

const (
	// A pod in a crash loop can be ready for a moment at each restart, at most five minutes apart.
	shakyAfterCrash = 6 * time.Minute
	// shakyAfterUnready tells a pod that has not become ready from one that a drain has just moved.
	shakyAfterUnready = 2 * time.Minute
)

// shaky reports whether a pod is failing before Refit has touched it.
func (p *pass) shaky(pod *cluster.Pod) bool {
	stuck := !pod.Ready && !pod.ReadyChanged.IsZero() && p.Now.Sub(pod.ReadyChanged) > shakyAfterUnready
	crashed := !pod.LastCrash.IsZero() && p.Now.Sub(pod.LastCrash) < shakyAfterCrash
	return (pod.Crashing || stuck || crashed) && pod.Active()
}

// drainNow is a drain that would begin on a node at this moment.
func (p *pass) drainNow(n *node) drain.Drain {
	if pol := n.policy(); pol != nil {
		return pol.rules.Drain.At(p.Namespace, p.Now, p.Now)
	}
	return new(drain.Settings).At(p.Namespace, p.Now, p.Now)
}

// moving lists the node's ready pods that a drain would cost their workloads for a while.
func (p *pass) moving(n *node) []*cluster.Pod {
	pods, drain := p.Pods.OnNode(n.Name), p.drainNow(n)
	moving := make([]*cluster.Pod, 0, len(pods))
	for _, pod := range pods {
		if pod.Owner == cluster.OwnerService && pod.Ready && drain.MustLeave(pod) {
			moving = append(moving, pod)
		}
	}
	return moving
}
