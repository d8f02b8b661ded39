package simulation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file has the UpdateBudgets, and their checks.

func (w *world) addUpdateBudgets() {
	if w.putUpdateBudget("cluster", nil); w.chance(40) {
		w.putUpdateBudget("pool", pool("a"))
	}
}

func (w *world) putUpdateBudget(name string, selector *metav1.LabelSelector) {
	next := &v1.UpdateBudget{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(w.newID("ub"))}}
	if old := w.api.updateBudgets.get(name); old != nil {
		next = old.DeepCopy()
	}
	next.Spec = v1.UpdateBudgetSpec{NodeSelector: selector, MaxUnavailable: w.anyBudget(), TopologyKey: pick(&w.clock, "", corev1.LabelTopologyZone)}
	next.Generation++
	w.logf("UpdateBudget %s: %s", name, asJSON{next.Spec})
	w.api.updateBudgets.put(w, next)
}

func (w *world) changeUpdateBudget() {
	if name := pick(&w.clock, "cluster", "pool"); w.chance(30) {
		w.api.updateBudgets.remove(name)
	} else {
		w.putUpdateBudget(name, pick(&w.clock, nil, pool("a"), pool("b")))
	}
}

// checkSharedBudgets judges a new grant by the ledger as it is, and by the Nodes and the UpdateBudgets in the scheduler's caches.
func (w *world) checkSharedBudgets(d decided, g *v1.Grant) {
	own := d.nodeOf(g)
	for _, budget := range d.in.UpdateBudgets {
		if !selects(budget.Spec.NodeSelector, own) {
			continue
		}
		nodes, key, out := filter(d.in.Nodes, func(n *corev1.Node) bool { return selects(budget.Spec.NodeSelector, n) }), budget.Spec.TopologyKey, 0
		for _, n := range nodes {
			other := findGrant(d.Ledger.Grants, func(other *v1.Grant) bool { return other.NodeUID == n.UID && other.Settled == nil })
			if other != nil || n.Spec.Unschedulable || !nodeReady(n) {
				out++
			}
			if other != nil && key != "" && n.Labels[key] != own.Labels[key] {
				w.fail("UpdateBudget %s: %s starts while %s, of another zone, has a grant", budget.Name, g.Node, n.Name)
			}
			w.reachIf(budgetSharedByPolicies, other != nil && other.Policy != g.Policy)
		}
		if limit := limitAmong(budget.Spec.MaxUnavailable, len(nodes)); out > limit {
			w.fail("promise 1: with %s, %d nodes are out of service, and UpdateBudget %s allows %d", g.Node, out, budget.Name, limit)
		}
	}
}

// wrongBudgetStatus is for a cluster whose nodes are all in service.
func (w *world) wrongBudgetStatus() string {
	for _, budget := range w.api.updateBudgets.objects {
		nodes := len(filter(w.api.nodes.objects, func(n *corev1.Node) bool { return selects(budget.Spec.NodeSelector, n) }))
		if s := budget.Status; int(s.Nodes) != nodes || s.Unavailable != 0 || s.ObservedGeneration != budget.Generation {
			return fmt.Sprintf("UpdateBudget %s, with %d nodes, shows %+v", budget.Name, nodes, s)
		}
	}
	return ""
}
