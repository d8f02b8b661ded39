package informer

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/internal/cluster"
)

func TestIndexIsNeverOlderThanItsStore(t *testing.T) {
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	index := newIndex(store, "node", func(p *cluster.Pod) string { return p.Node })
	pod := func(name, version, node string) *cluster.Pod {
		return &cluster.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}, Node: node}
	}
	for _, step := range []struct {
		what   string
		change func() error
		onA    string
	}{
		{"nothing", func() error { return nil }, ""},
		{"a first pod", func() error { return store.Add(pod("x", "1", "a")) }, "x1"},
		{"a second pod", func() error { return store.Add(pod("y", "2", "a")) }, "x1 y2"},
		{"a pod elsewhere", func() error { return store.Add(pod("z", "3", "")) }, "x1 y2"},
		{"its binding", func() error { return store.Update(pod("z", "4", "a")) }, "x1 y2 z4"},
		{"an update", func() error { return store.Update(pod("y", "5", "a")) }, "x1 y5 z4"},
		{"a successor elsewhere", func() error { return store.Update(pod("y", "6", "b")) }, "x1 z4"},
		{"a deletion", func() error { return store.Delete(pod("z", "7", "a")) }, "x1"},
		{"a list with more", func() error { return store.Replace([]any{pod("x", "1", "a"), pod("w", "8", "a")}, "8") }, "w8 x1"},
		{"a list with none", func() error { return store.Replace([]any{pod("x", "9", "b"), pod("w", "10", "b")}, "10") }, ""},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		// The second answer is the kept one.
		for range 2 {
			var got []string
			for _, p := range index.search("a") {
				got = append(got, p.Name+p.ResourceVersion)
			}
			if slices.Sort(got); strings.Join(got, " ") != step.onA {
				t.Fatalf("after %s, node a has %v, want %s", step.what, got, step.onA)
			}
		}
	}
}
