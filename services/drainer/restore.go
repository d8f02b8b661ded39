package drainer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/nodestate"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// restore undoes what one grant did to a Node.
func (d *Drainer) restore(ctx context.Context, ref bus.Node, task bus.Task) (bus.Result, error) {
	node, err := d.uncachedNode(ctx, ref)
	if err != nil {
		return bus.Result{}, err
	}
	grant, err := d.uncachedGrant(ctx, ref, task.Grant, v1.StepRestore)
	if err != nil {
		return bus.Result{}, err
	}

	switch other := cluster.GrantOn(node); {
	case other == nil:
		err = d.bumpResourceVersion(ctx, ref, task, node, grant)
	case other.ID == grant.ID:
		next := nodestate.Restored(node, d.runtime.Now())
		err = d.patchRelabelled(ctx, ref, task, node, nodestate.LabelledAfter(next, grant.Labels), nodestate.LabelsPutBack(next, grant.Labels), next)
		if err == nil && node.Spec.Unschedulable && !next.Spec.Unschedulable {
			d.announce(ref, task, "Uncordoned", "Returned the node to service")
		}
	default:
		// Another grant has cordoned the Node. That write already makes a late cordon of this grant conflict.
	}
	return worker.Done("", "Refit's cordon is gone"), err
}

// bumpResourceVersion writes a Node that has no grant annotation, so that a cordon still on its way
// gets a conflict. A write that changes nothing keeps the resourceVersion, so it sets the annotation
// to a placeholder and removes it again. It also puts the labels back, in case someone removed the
// annotation by hand.
func (d *Drainer) bumpResourceVersion(ctx context.Context, ref bus.Node, task bus.Task, node *corev1.Node, grant *v1.Grant) error {
	touched := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&touched.ObjectMeta, v1.GrantAnnotation, "restoring "+node.ResourceVersion)
	if err := d.patchNode(ctx, node, touched); err != nil {
		return err
	}
	next := nodestate.Restored(touched, d.runtime.Now())
	// A label with the same value during and after the update must stay: an earlier restore may have set it.
	temporary := slices.DeleteFunc(slices.Clone(grant.Labels), func(l v1.GrantLabel) bool { return l.After != nil && l.During != nil && *l.After == *l.During })
	return d.patchRelabelled(ctx, ref, task, touched, nodestate.LabelsPutBack(next, temporary), next)
}
