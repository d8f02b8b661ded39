package statuswriter

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (w *writer) writeNode(ctx context.Context, node bus.Node, view bus.View[v1.NodeUpdateStatus]) error {
	if !view.Deleted.IsZero() {
		if w.history != nil {
			w.history.nodeDeleted(node, view)
		}
		return nil
	}
	// Writes that cannot succeed would take up every worker, and no policy could say what is wrong.
	if stale := w.nodeUpdates.stale(); stale != nil {
		return stale
	}
	client := w.env.Refit.RefitV1().NodeUpdates()
	return w.write(ctx, "a NodeUpdate", func(ctx context.Context, fresh bool) (err error) {
		stored := w.nodeUpdates.get(node.Name)
		if fresh {
			if stored, err = client.Get(ctx, node.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				stored = nil
			} else if err != nil {
				return err
			}
		}
		if stored != nil && !stored.IsFor(types.UID(node.UID)) {
			if !stampOf(view).After(stored.Status.Stamp) {
				return nil
			}
			// A Node that was re-created under its name inherits nothing.
			if err := client.Delete(ctx, node.Name, *metav1.NewPreconditionDeleteOptions(string(stored.UID))); err != nil {
				return err
			}
			stored = nil
		}
		if stored == nil {
			if stored, err = client.Create(ctx, newNodeUpdate(node), metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: strict}); err != nil {
				return err
			}
		}

		status, changed := nextNodeStatus(stored, view, time.Now())
		if !changed {
			return nil
		}
		return statusWrite[v1.NodeUpdateStatus]{
			resource: "nodeupdates", generation: stored.Generation, stored: stored.Status, next: status,
			conditions: func(s *v1.NodeUpdateStatus) *[]metav1.Condition { return &s.Conditions },
			update: func(status v1.NodeUpdateStatus, options metav1.UpdateOptions) error {
				next, err := client.UpdateStatus(ctx, &v1.NodeUpdate{ObjectMeta: *stored.ObjectMeta.DeepCopy(), Status: status}, options)
				if err == nil {
					w.nodeUpdates.Mutation(next)
				}
				return err
			},
		}.run(w)
	})
}

func newNodeUpdate(node bus.Node) *v1.NodeUpdate {
	return &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{
		Name:            node.Name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: types.UID(node.UID)}},
	}}
}

// cacheWillDo reports whether a status can be written over the cached policy. A status that seems to
// change nothing may be meant for a policy that has been deleted and created again since.
func cacheWillDo(cached *v1.UpdatePolicy, view bus.View[v1.UpdatePolicyStatus]) bool {
	if cached == nil {
		return false
	}
	_, changed := nextPolicyStatus(cached, view, time.Now())
	return changed
}

func (w *writer) writePolicy(ctx context.Context, name string, view bus.View[v1.UpdatePolicyStatus]) error {
	client := w.env.Refit.RefitV1().UpdatePolicies()
	return w.write(ctx, "a policy's status", func(ctx context.Context, fresh bool) (err error) {
		stored := w.policies.get(name)
		if fresh || !cacheWillDo(stored, view) {
			if stored, err = client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				return nil
			} else if err != nil {
				return err
			}
		}
		status, changed := nextPolicyStatus(stored, view, time.Now())
		if !changed {
			return nil
		}
		return statusWrite[v1.UpdatePolicyStatus]{
			resource: "updatepolicies", generation: stored.Generation, stored: stored.Status, next: status,
			conditions: func(s *v1.UpdatePolicyStatus) *[]metav1.Condition { return &s.Conditions },
			update: func(status v1.UpdatePolicyStatus, options metav1.UpdateOptions) error {
				// The spec stays out of the request: a field of it that this program
				// does not know, or that its CRD lacks, must not matter here.
				next, err := client.UpdateStatus(ctx, &v1.UpdatePolicy{ObjectMeta: *stored.ObjectMeta.DeepCopy(), Status: status}, options)
				if err == nil {
					w.policies.Mutation(next)
				}
				return err
			},
		}.run(w)
	})
}
