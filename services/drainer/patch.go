package drainer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// patchNode writes the difference between two Nodes, provided that the first
// is still what the API server has. It leaves the new resourceVersion in next.
func (d *drainer) patchNode(ctx context.Context, read, next *corev1.Node) error {
	// With the version on one side only, it goes into the patch as a precondition.
	base := read.DeepCopy()
	base.ResourceVersion = ""
	before, errBefore := json.Marshal(base)
	after, errAfter := json.Marshal(next)
	patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, corev1.Node{})
	if err := errors.Join(errBefore, errAfter, err); err != nil {
		return fmt.Errorf("cannot build a patch: %w", err)
	}
	written, err := d.env.Kube.CoreV1().Nodes().Patch(ctx, read.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if err != nil {
		return fmt.Errorf("cannot patch the Node: %w", err)
	}
	next.ResourceVersion = written.ResourceVersion
	return nil
}

// fence changes an unmarked Node's resourceVersion, so that a cordon still on
// its way conflicts. A write that changes nothing would not, so it sets the
// annotation to something that is no grant, and removes it again.
func (d *drainer) fence(ctx context.Context, node *corev1.Node) error {
	touched := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&touched.ObjectMeta, v1.GrantAnnotation, "restoring "+node.ResourceVersion)
	if err := d.patchNode(ctx, node, touched); err != nil {
		return err
	}
	clean := touched.DeepCopy()
	delete(clean.Annotations, v1.GrantAnnotation)
	return d.patchNode(ctx, touched, clean)
}
