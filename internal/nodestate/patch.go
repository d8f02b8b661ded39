package nodestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Patch writes the difference between read and next, and leaves the new resourceVersion in next. It
// fails with a conflict if the Node has changed since it was read, because taints are replaced as a
// whole.
func Patch(ctx context.Context, nodes typedcorev1.NodeInterface, read, next *corev1.Node) error {
	// With the version on one side only, it goes into the patch as a precondition.
	base := read.DeepCopy()
	base.ResourceVersion = ""
	before, errBefore := json.Marshal(base)
	after, errAfter := json.Marshal(next)
	patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, corev1.Node{})
	if err := errors.Join(errBefore, errAfter, err); err != nil {
		return fmt.Errorf("cannot build a patch: %w", err)
	}
	written, err := nodes.Patch(ctx, read.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	if err != nil {
		return fmt.Errorf("cannot patch the Node: %w", err)
	}
	next.ResourceVersion = written.ResourceVersion
	return nil
}
