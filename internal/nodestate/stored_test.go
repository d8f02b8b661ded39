package nodestate

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/stored"
)

func TestReleasedMarksAreReadWhole(t *testing.T) {
	stored.Check(t, "marks.yaml", func(data []byte) (record, error) {
		node := &corev1.Node{}
		node.Annotations = map[string]string{v1.MarksAnnotation: string(data)}
		return recordOn(node), nil
	})
}
