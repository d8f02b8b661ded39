package drainer

import (
	"context"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/marks"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// drain makes one pass. While there is only waiting to do, it makes no request.
func (d *drainer) drain(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	cached := d.nodes.Get(ref.Name)
	if cached != nil && cached.Spec.Unschedulable && cluster.MarkedFor(cached, task.Grant) {
		if now := d.look(cluster.GrantOn(cached)); len(now.due()) == 0 {
			return now.result(), nil
		}
	}

	// The Node is read before the ledger. A restore follows its ledger write
	// and always writes the Node, so a cordon that comes too late conflicts.
	node, err := d.liveNode(ctx, ref)
	if err != nil {
		return bus.Result{}, err
	}
	grant, err := d.liveGrant(ctx, ref, task.Grant, v1.StepDrain)
	if err != nil {
		return bus.Result{}, err
	}
	switch marked := cluster.MarkedFor(node, grant.ID); {
	case marked && !node.Spec.Unschedulable:
		return worker.Failed(v1.ReasonUncordoned, "Something else uncordoned the node during its drain"), nil
	case !marked && node.Spec.Unschedulable:
		return worker.Failed(v1.ReasonCordoned, "Someone else cordoned the node first"), nil
	case !marked:
		if err := d.patchNode(ctx, node, marks.Cordoned(node, grant)); err != nil {
			return bus.Result{}, err
		}
		message := "Cordoned the node"
		if staying := d.look(grant).staying(); len(staying) > 0 {
			message += "; these pods stay: " + words.List(cluster.Keys(staying))
		}
		d.announce(ref, task, "Cordoned", message)
	}

	now := d.look(grant)
	due := now.due()
	d.evictAll(ctx, ref, task, due)
	d.evictions.noteChased(grant, slices.DeleteFunc(due, func(pod *cluster.Pod) bool { return !now.Late(pod) }))
	return d.look(grant).result(), nil
}

func (d *drainer) look(grant *v1.Grant) drainState {
	pods := d.pods.OnNode(grant.Node)
	return drainState{
		Drain: cluster.Drain{OwnNamespace: d.env.Namespace, Began: grant.Started.Time}, now: time.Now(),
		pods: pods, budgets: d.budgets.Budgets, tried: d.evictions.of(pods), chased: d.evictions.chasedIn(grant),
	}
}
