package drainer

import (
	"context"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// restore undoes what one grant did to a Node.
func (d *drainer) restore(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	node, err := d.liveNode(ctx, ref)
	if err != nil {
		return bus.Result{}, err
	}
	grant, err := d.liveGrant(ctx, ref, task.Grant, v1.StepRestore)
	if err != nil {
		return bus.Result{}, err
	}

	switch other := cluster.GrantOn(node); {
	case other == nil:
		err = d.fence(ctx, node)
	case other.ID == grant.ID:
		next := restored(node)
		if err = d.patchNode(ctx, node, next); err == nil && node.Spec.Unschedulable && !next.Spec.Unschedulable {
			d.announce(ref, task, "Uncordoned", "Returned the node to service")
		}
	default:
		// Another grant's cordon has replaced the Node that a late cordon could have read.
	}
	return worker.Done("", "Refit's marks are gone"), err
}
