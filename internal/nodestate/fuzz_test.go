package nodestate

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func FuzzNoAnnotationMakesRefitRemoveWhatIsNotItsOwn(f *testing.F) {
	f.Add(`{"labels":["pool"],"annotations":["note"]}`, `{"id":"g","nodeUID":"u"}`)
	f.Add(`{"leftBalancers":"2026-01-01T00:00:00Z","annotations":["`+KarpenterShield+`"]}`, `{"id":"g","nodeUID":"other"}`)
	f.Add(`null`, `[`)
	f.Fuzz(func(t *testing.T, record, grant string) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			UID: "u", Labels: map[string]string{"pool": on},
			Annotations: map[string]string{"note": on, v1.MarksAnnotation: record, v1.GrantAnnotation: grant},
		}}
		drained := OutOfBalancers(Cordoned(node, &v1.Grant{ID: "g", NodeUID: "u"}), time.Now())
		for _, got := range []*corev1.Node{Clean(node), Clean(drained)} {
			if got.Spec.Unschedulable || !maps.Equal(got.Labels, node.Labels) || !maps.Equal(got.Annotations, map[string]string{"note": on}) {
				t.Errorf("%q and %q left %v, %v, %+v", record, grant, got.Labels, got.Annotations, got.Spec)
			}
		}
	})
}
