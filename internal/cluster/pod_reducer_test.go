package cluster

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodsThatShareLabelsEachKeepTheirOwn(t *testing.T) {
	var reducer PodReducer
	reduce := func(namespace string, labels map[string]string) *Pod {
		return reducer.Reduce(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: maps.Clone(labels)}})
	}
	first := reduce("shop", map[string]string{"app": "web", "tier": "front"})
	for _, c := range []struct {
		namespace string
		labels    map[string]string
		alike     bool
	}{
		{"shop", map[string]string{"app": "web", "tier": "front"}, true},
		{"other", map[string]string{"app": "web", "tier": "front"}, false},
		{"shop", map[string]string{"app": "front", "tier": "web"}, false},
		{"shop", map[string]string{"app": "web"}, false},
		{"shop", nil, false},
	} {
		if pod := reduce(c.namespace, c.labels); !maps.Equal(pod.Labels, c.labels) || pod.LabelledLike(first) != c.alike {
			t.Errorf("%s %v: got labels %v, alike: %v", c.namespace, c.labels, pod.Labels, pod.LabelledLike(first))
		}
	}
}
