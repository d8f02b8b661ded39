package world

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/verifier"
)

// work plays the drainer and the verifier on each task that has no final result.
func (w *world) work() {
	results := w.refit.input.Results
	for _, t := range w.refit.last.Tasks {
		n, before := w.byName[t.Node.Name], results[t.Ticket]
		if n == nil || before.Outcome == bus.OutcomeDone || before.Outcome == bus.OutcomeFailed {
			continue
		}
		result := w.perform(n, t.Node, t.Task)
		if result.Ticket = t.Ticket; result.Outcome != "" && result != before {
			results[t.Ticket] = result
			w.planSoon()
		}
	}
}

func (w *world) perform(n *node, ref bus.Node, task bus.Task) bus.Result {
	// A decision may still have the task of a step that it ends. The drainer goes by the ledger.
	switch grant := w.grant(task.Grant); task.Step {
	case bus.StepDrain:
		if grant != nil && grant.Step == v1.StepDrain {
			return w.drain(n, grant, task.Drain)
		}
	case bus.StepRestore:
		if grant == nil || grant.Step != v1.StepRestore {
			break
		}
		if cluster.GrantOn(n.object) != nil {
			w.say("drainer", "uncordons %s", n)
			w.writeNode(n, restored(n.object, released.Add(w.now)))
		}
		return bus.Result{Outcome: bus.OutcomeDone}
	case bus.StepMark:
		if next := marked(n.object, task.Mark); !slices.Equal(next.Spec.Taints, n.object.Spec.Taints) || len(next.Annotations) != len(n.object.Annotations) {
			w.say("taint", "%s %+v", n, *task.Mark)
			w.writeNode(n, next)
		}
	case bus.StepVerify, bus.StepSettle:
		// The world's functions return no error, and the node is there.
		result, _ := judge(w.verifier(), ref, task)
		return result
	default:
		for _, p := range where(n.pods, func(p *pod) bool { return evicts(task, w.refit.input.Ledger, p.shown) }) {
			if w.evictFor(p, "the verdict") {
				w.record.Evictions++
			}
		}
	}
	return bus.Result{}
}

func (w *world) drain(n *node, grant *v1.Grant, task *bus.DrainTask) bus.Result {
	if !n.object.Spec.Unschedulable {
		w.say("drainer", "cordons %s, quarantine: %t", n, task.Quarantine)
		w.writeNode(n, cordoned(n.object, grant))
	}
	due := dueToLeave(w.index.OnNode(n.name), w.budgets, grant.Started.Time, released.Add(w.now), task)
	if len(due) == 0 {
		return bus.Result{Outcome: bus.OutcomeDone, Reason: string(v1.ReasonDrained), Message: "The pods have left"}
	}
	result := bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonEvicting), Message: "Waiting for evicted pods to stop"}
	for _, p := range where(n.pods, func(p *pod) bool { return slices.Contains(due, p.shown) }) {
		if !p.terminating && !w.evictFor(p, "a drain") {
			result.Reason, result.Message = string(v1.ReasonDisruptionBudget), "A PodDisruptionBudget protects "+p.name
		}
	}
	return result
}

// evictFor reports whether this call evicted the pod.
func (w *world) evictFor(p *pod, purpose string) bool {
	if p.terminating || !w.evict(p) {
		return false
	}
	w.say("evict", "%s from %s for %s, ready: %t", p.name, p.node, purpose, p.ready)
	return true
}

func (w *world) verifier() verifier.Judge {
	return verifier.Judge{
		Node:   func(name string) *corev1.Node { return w.byName[name].trimmed },
		Pods:   w.index,
		Wanted: func(context.Context, string, *corev1.Node) (bool, error) { return true, nil },
		Desired: func(_ context.Context, key string) (int32, error) {
			if a := w.byKey[key]; a != nil && a.controller != operator {
				return int32(a.replicas), nil
			}
			return scaleUnknown, nil
		},
	}
}
