package nodestate

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

type patchRecorder struct {
	typedcorev1.NodeInterface
	sent string
}

func (r *patchRecorder) Patch(_ context.Context, _ string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Node, error) {
	r.sent = string(patch)
	return &corev1.Node{}, nil
}

func TestAPatchNamesTheVersionThatWasRead(t *testing.T) {
	read, nodes := newNode(nil, nil), &patchRecorder{}
	read.ResourceVersion = "7"
	if err := Patch(t.Context(), nodes, read, draining(read, "g")); err != nil || !strings.Contains(nodes.sent, `"resourceVersion":"7"`) {
		t.Errorf("sent %s, with error %v; want version 7 as its precondition", nodes.sent, err)
	}
}
