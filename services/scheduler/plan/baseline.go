package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/rules"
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
		if p.moves(pod) && !p.shaky(pod) {
			baseline = append(baseline, v1.WorkloadBaseline{Name: pod.Workload, Revision: pod.Revision})
		}
	}
	slices.SortFunc(baseline, func(a, b v1.WorkloadBaseline) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
	})
	baseline = slices.Compact(baseline)
	for i := range baseline {
		for _, pod := range p.Pods.OfWorkload(baseline[i].Name) {
			switch shaky := p.shaky(pod); {
			case pod.Ready && !shaky:
				baseline[i].Ready++
			case shaky && pod.Revision == baseline[i].Revision:
				baseline[i].Failing++
			}
		}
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
	return pod.Active() && (pod.Crashing || stuck || p.Now.Sub(pod.LastCrash) < shakyAfterCrash)
}

// drainNow is a drain that would begin on a node at this moment.
func (p *pass) drainNow(n *node) cluster.Drain {
	var drain rules.Drain
	if n != nil && n.policy() != nil {
		drain = n.policy().rules.Drain
	}
	return drain.At(p.Namespace, p.Now, p.Now)
}

// moves reports whether a drain would cost a workload this ready pod for a while.
func (p *pass) moves(pod *cluster.Pod) bool {
	return pod.Owner == cluster.OwnerService && pod.Ready && p.drainNow(p.nodeNamed[pod.Node]).MustLeave(pod)
}
