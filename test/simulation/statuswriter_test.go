package simulation

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The status writer is a model. It stores each status that is newer than the stored one.

func (w *world) writeNodeStatus(node bus.Node, view bus.View[v1.NodeUpdateStatus]) {
	old, stamp := w.api.updates.get(node.Name), v1.Stamp{Term: view.Term, Sequence: view.Sequence}
	if old == nil || !old.IsFor(types.UID(node.UID)) || !stamp.After(old.Status.Stamp) {
		return
	}
	w.logf("status of %s: %+v", node.Name, view.Status.NodeFacts)
	unrecorded := filter(view.Status.History, func(a v1.Attempt) bool {
		return !slices.ContainsFunc(old.Status.History, func(stored v1.Attempt) bool { return stored.Grant == a.Grant })
	})
	next := *old
	next.Status = v1.NodeUpdateStatus{NodeFacts: view.Status.NodeFacts, History: slices.Concat(unrecorded, old.Status.History), Stamp: stamp}
	w.api.updates.put(w, &next)
}

func (w *world) writePolicyStatus(name string, view bus.View[v1.UpdatePolicyStatus]) {
	old, stamp := w.api.policies.get(name), v1.Stamp{Term: view.Term, Sequence: view.Sequence}
	if old == nil || !stamp.After(old.Status.Stamp) || view.Status.ObservedGeneration > old.Generation {
		return
	}
	next := *old
	next.Status = view.Status
	next.Status.Stamp = stamp
	w.api.policies.put(w, &next)
}

func (w *world) writeBudgetStatus(name string, view bus.View[v1.UpdateBudgetStatus]) {
	old, stamp := w.api.updateBudgets.get(name), v1.Stamp{Term: view.Term, Sequence: view.Sequence}
	if old == nil || old.UID != view.Status.ObservedUID || !stamp.After(old.Status.Stamp) {
		return
	}
	next := *old
	next.Status = view.Status
	next.Status.Stamp = stamp
	w.api.updateBudgets.put(w, &next)
}

func (w *world) writeRequestStatus(name string, view bus.View[v1.MaintenanceRequestStatus]) {
	old, stamp := w.api.requests.get(name), v1.Stamp{Term: view.Term, Sequence: view.Sequence}
	if old == nil || old.UID != view.Status.ObservedUID || !stamp.After(old.Status.Stamp) {
		return
	}
	next := *old
	next.Status = view.Status
	next.Status.Stamp = stamp
	w.logf("status of MaintenanceRequest %s: %s", name, asJSON{next.Status})
	w.checkReady(&next)
	w.api.requests.put(w, &next)
}
