package planner

import (
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// workload is what a pass has found out about one, so that it need not look at
// the same pods for each node.
type workload struct {
	name string
	// moving is set if a node in flight had a pod of it.
	moving bool

	// safe counts ready pods on nodes that stay in service: all of them if allSafe is set.
	safe    int32
	allSafe bool

	// budgets cover each pod that is labelled like example.
	example *cluster.Pod
	budgets []*cluster.Budget

	// steady counts the pods that are ready and not shaky. shaky is by revision, and nil until both are counted.
	steady int32
	shaky  map[string]int32
}

func (p *pass) workload(name string) *workload {
	w := p.workloads[name]
	if w == nil {
		w = &workload{name: name}
		p.workloads[name] = w
	}
	return w
}

// covering lists the disruption budgets of one of the workload's pods.
func (p *pass) covering(w *workload, pod *cluster.Pod) []*cluster.Budget {
	if w.example == nil || !pod.LabelledLike(w.example) {
		w.example, w.budgets = pod, p.Budgets.Covering(pod)
	}
	return w.budgets
}

// survives reports whether the workload has more than so many ready pods on nodes that stay in service.
func (p *pass) survives(w *workload, losing int32) bool {
	if w.safe > losing || w.allSafe {
		return w.safe > losing
	}
	w.safe = 0
	for _, pod := range p.Pods.OfWorkload(w.name) {
		if !pod.Ready {
			continue
		}
		if n := p.nodeNamed[pod.Node]; n != nil && (n.grant == nil || n.grant.Step == v1.StepSettle) {
			if w.safe++; w.safe > losing {
				return true
			}
		}
	}
	w.allSafe = true
	return false
}

// health counts the workload's steady pods, and the shaky ones of a revision.
func (p *pass) health(w *workload, revision string) (steady, shaky int32) {
	if w.shaky == nil {
		w.shaky = map[string]int32{}
		for _, pod := range p.Pods.OfWorkload(w.name) {
			if p.shaky(pod) {
				w.shaky[pod.Revision]++
			} else if pod.Ready {
				w.steady++
			}
		}
	}
	return w.steady, w.shaky[revision]
}
