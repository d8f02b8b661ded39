package informer

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/internal/cluster"
)

func TestSecondListKeepsOnlyTheObjectsThatAreTheSame(t *testing.T) {
	pod := func(version, node string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", ResourceVersion: version}, Spec: corev1.PodSpec{NodeName: node}}
	}
	for name, c := range map[string]struct {
		listed corev1.Pod
		kept   bool
	}{
		"the same":    {pod("7", "a"), true},
		"a later one": {pod("8", "a"), false},
		"another with the same version, as after etcd was restored": {pod("7", "b"), false},
	} {
		t.Run(name, func(t *testing.T) {
			r := &reducer[*corev1.Pod, *cluster.Pod]{reduce: cluster.NewPod, store: cache.NewStore(cache.MetaNamespaceKeyFunc)}
			stored := cluster.NewPod(new(pod("7", "a")))
			if err := r.store.Add(stored); err != nil {
				t.Fatal(err)
			}
			page, err := r.eachPage(func(context.Context, metav1.ListOptions) (runtime.Object, error) {
				return &corev1.PodList{Items: []corev1.Pod{c.listed}}, nil
			})(t.Context(), metav1.ListOptions{})
			if err != nil {
				t.Fatal(err)
			}
			items, _ := meta.ExtractList(page)
			got := items[0].(reducedItem).Object.(*cluster.Pod)
			if got == stored != c.kept || got.Node != c.listed.Spec.NodeName || got.ResourceVersion != c.listed.ResourceVersion {
				t.Errorf("got version %s on %s, kept: %v", got.ResourceVersion, got.Node, got == stored)
			}
		})
	}
}
