package world

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// The planner runs this long after a change. Changes in between share one call.
	planDelay    = time.Second
	podPlanDelay = 2 * time.Second
	never        = time.Duration(math.MaxInt64)
)

// refit is the state of the scheduler service.
type refit struct {
	started bool
	input   input
	last    decision
	// nextPlan is when the planner runs next.
	nextPlan time.Duration
}

func (w *world) startRefit() {
	ids := 0
	w.refit = refit{started: true, nextPlan: never, input: input{
		Listening: released.Add(-warmUp), Epoch: "epoch", Term: "term", Namespace: "refit-system", Memo: &memo{},
		NewID:    func() string { ids++; return "g" + strconv.Itoa(ids) },
		Ledger:   &v1.UpdateLedgerSpec{SchemaVersion: v1.LedgerSchemaVersion},
		Policies: []*v1.UpdatePolicy{{ObjectMeta: metav1.ObjectMeta{Name: "all", UID: "uid-all", Generation: 1}}},
		Pods:     w.index, Budgets: w.budgets, Agents: map[types.UID][]agent{}, Results: map[bus.Ticket]bus.Result{},
	}}
	w.planSoon()
}

func (w *world) planSoon() { w.planAt(w.now + planDelay) }

func (w *world) podsChanged() {
	if last := &w.refit.last; last.Busy || len(last.Tasks) > 0 {
		w.planAt(w.now + podPlanDelay)
	}
}

func (w *world) planAt(at time.Duration) {
	r := &w.refit
	if !r.started || at >= r.nextPlan {
		return
	}
	r.nextPlan = at
	w.after(at-w.now, func() {
		if r.nextPlan == at {
			w.pass()
		}
	})
}

// pass lets the workers catch up with the cluster, calls the planner, and acts on its decision.
func (w *world) pass() {
	r, in := &w.refit, &w.refit.input
	w.work()
	r.nextPlan = never
	w.gather()
	r.last = plan(*in)
	if checks := r.last.LiveChecks; len(checks) > 0 {
		in.Live = map[types.UID]live{}
		for _, check := range checks {
			answer := live{Policy: in.Policies[0]}
			if n := w.byName[check.Node.Name]; n != nil {
				answer.Node, answer.Pods = n.object, slices.Clone(w.index.OnNode(n.name))
			}
			in.Live[types.UID(check.Node.UID)] = answer
		}
		r.last = plan(*in)
		for _, check := range r.last.LiveChecks {
			if _, answered := in.Live[types.UID(check.Node.UID)]; !answered {
				w.planSoon()
			}
		}
	}
	in.Ledger, in.Live = new(r.last.Ledger), nil
	maps.DeleteFunc(in.Results, func(t bus.Ticket, _ bus.Result) bool { return w.grant(t.Grant) == nil })
	w.observe()
	w.writeStatus()
	for _, c := range r.last.Commands {
		if n := w.byName[c.Node.Name]; n != nil {
			w.obey(n, c.Command)
		}
	}
	w.work()
	if wake := r.last.Wake; !wake.IsZero() {
		w.planAt(max(wake.Sub(released), w.now+planDelay/10))
	}
}

func (w *world) gather() {
	in := &w.refit.input
	in.Now, in.Nodes, in.NodeUpdates = released.Add(w.now), in.Nodes[:0], in.NodeUpdates[:0]
	clear(in.Agents)
	for _, n := range w.nodes {
		if n.up {
			n.agent[0].Heard = in.Now
		}
		in.Nodes, in.NodeUpdates, in.Agents[n.object.UID] = append(in.Nodes, n.trimmed), append(in.NodeUpdates, n.update), n.agent
	}
}

// writeStatus is the status writer.
func (w *world) writeStatus() {
	for i := range w.refit.last.Nodes {
		view := &w.refit.last.Nodes[i]
		n := w.byName[view.Node.Name]
		status := &n.update.Status
		if view.Phase != v1.PhaseWaiting && (view.Phase != status.Phase || view.Reason != status.Reason) {
			w.say("node", "%s %s/%s: %s", n, view.Phase, view.Reason, view.Message)
		}
		if status.NodeFacts = view.NodeFacts; view.Finished != nil {
			status.History = slices.Insert(status.History, 0, *view.Finished)
			status.History = status.History[:min(len(status.History), v1.KeptAttempts)]
		}
	}
	w.refit.input.Policies[0].Status = w.refit.last.Policies[0].Status
}

func (w *world) grant(id string) *v1.Grant {
	grants := w.refit.input.Ledger.Grants
	if i := slices.IndexFunc(grants, func(g v1.Grant) bool { return g.ID == id }); i >= 0 {
		return &grants[i]
	}
	return nil
}
