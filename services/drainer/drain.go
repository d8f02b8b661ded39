package drainer

import (
	"context"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/words"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// drain makes one pass. While there is only waiting to do, it makes no request.
func (d *drainer) drain(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	cached := d.nodes.Get(ref.Name)
	held := cached != nil && cached.Spec.Unschedulable && cluster.MarkedFor(cached, task.Grant)
	if now := d.look(ref); held && len(now.due()) == 0 {
		return now.result(), nil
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
		if err := d.patchNode(ctx, node, cordoned(node, grant)); err != nil {
			return bus.Result{}, err
		}
		message := "Cordoned the node"
		if staying := d.look(ref).staying(); len(staying) > 0 {
			message += "; these pods stay: " + words.List(cluster.Keys(staying))
		}
		d.announce(ref, task, "Cordoned", message)
	}

	d.evictAll(ctx, ref, task, d.look(ref).due())
	return d.look(ref).result(), nil
}

func (d *drainer) look(node bus.Node) drainState {
	pods := d.pods.OnNode(node.Name)
	return drainState{
		now: time.Now(), ownNamespace: d.env.Namespace,
		pods: pods, budgets: d.budgets.Budgets, tried: d.evictions.of(pods),
	}
}
