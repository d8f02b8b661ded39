package planner

import (
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner/verdict"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// workload is what is known about one, so that its pods need not be looked at again for each node.
type workload struct {
	name string
	// moving is set if a node in flight had a pod of it.
	moving bool

	// safe counts ready pods on nodes that stay in service. The count is complete if allCounted is set.
	safe       int32
	allCounted bool

	// budgets cover each pod that is labelled like example.
	example *cluster.Pod
	budgets []*cluster.Budget

	// healthy counts the pods that are ready and not failing. failing is by revision, and nil until both are counted.
	healthy int32
	failing map[string]int32
}

func (x *index) workload(name string) *workload {
	w := x.workloads[name]
	if w == nil {
		w = &workload{name: name}
		x.workloads[name] = w
	}
	return w
}

// budgetsCovering lists the disruption budgets of one of the workload's pods.
func (x *index) budgetsCovering(w *workload, pod *cluster.Pod) []*cluster.Budget {
	if w.example == nil || !pod.LabelledLike(w.example) {
		w.example, w.budgets = pod, x.fleet.Budgets.Covering(pod)
	}
	return w.budgets
}

// survives reports whether the workload has more than so many ready pods on nodes that stay in service.
func (x *index) survives(w *workload, losing int32) bool {
	if w.safe > losing || w.allCounted {
		return w.safe > losing
	}
	w.safe = 0
	for _, pod := range x.fleet.Pods.OfWorkload(w.name) {
		if !pod.Ready {
			continue
		}
		if n := x.nodes[pod.Node]; n != nil && (n.grant == nil || n.grant.Step == v1.StepSettle) {
			if w.safe++; w.safe > losing {
				return true
			}
		}
	}
	w.allCounted = true
	return false
}

// health counts the workload's healthy pods, and those of a revision that are already failing.
func (x *index) health(w *workload, revision string) (healthy, failing int32) {
	if w.failing == nil {
		w.failing = map[string]int32{}
		for _, pod := range verdict.PodsOf(x.fleet.Pods, w.name) {
			if verdict.AlreadyFailing(pod, x.fleet.Now) {
				w.failing[pod.Revision]++
			} else if pod.Ready && !pod.Surged {
				w.healthy++
			}
		}
	}
	return w.healthy, w.failing[revision]
}

// countNodesInFlight fills in evictions, and each workload's moving, for the nodes of all policies.
func (x *index) countNodesInFlight() {
	if x.evictions != nil {
		return
	}
	x.evictions = map[*cluster.Budget]int32{}
	for _, n := range x.fleet.nodes {
		if n.grant != nil {
			x.addNodeInFlight(n)
		}
	}
}

// addNodeInFlight keeps those counts current, once they have been made.
func (x *index) addNodeInFlight(n *node) {
	if x.evictions == nil {
		return
	}
	for _, baseline := range n.grant.Workloads {
		w := x.workload(baseline.Name)
		w.moving, w.safe, w.allCounted = true, 0, false
	}
	if n.grant.Step != v1.StepDrain || n.grant.Purpose == v1.PurposeQuarantine {
		return
	}
	for _, pod := range podsToMove(x.fleet, n) {
		for _, b := range x.budgetsCovering(x.workload(pod.Workload), pod) {
			x.evictions[b]++
		}
	}
}
