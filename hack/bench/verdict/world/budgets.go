package world

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
)

// countBudget is the disruption controller. Every budget has maxUnavailable: 1.
func (w *world) countBudget(a *workload) {
	if !a.hasBudget {
		return
	}
	healthy := count(a.pods, (*pod).serves)
	if a.budget != nil && healthy == a.healthy && a.replicas == a.counted {
		return
	}
	a.healthy, a.counted = healthy, a.replicas
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.name, Name: a.name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": a.name}}},
		Status: policyv1.PodDisruptionBudgetStatus{
			CurrentHealthy: int32(healthy), DesiredHealthy: int32(a.replicas - 1), DisruptionsAllowed: int32(max(0, healthy-a.replicas+1)),
		},
	}
	if a.letsUnreadyGo {
		pdb.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	}
	a.budget = []*cluster.Budget{cluster.NewBudget(pdb)}
}

func (w *world) budgets(namespace string) []*cluster.Budget {
	if a := w.byNamespace[namespace]; a != nil {
		return a.budget
	}
	return nil
}

// evict is the eviction API. It lets a pod in the phase Pending go, whatever its budget says.
func (w *world) evict(p *pod) (accepted bool) {
	if a := p.workload; a.hasBudget && p.hasRun && a.healthy < a.replicas {
		if p.ready || !a.letsUnreadyGo && a.healthy < a.replicas-1 {
			return false
		}
	}
	if p.member != nil {
		p.member.evicted = true
	}
	w.deletePod(p, "EvictionByEvictionAPI")
	return true
}
