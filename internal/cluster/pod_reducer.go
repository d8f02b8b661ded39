package cluster

import (
	"hash/maphash"
	"maps"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// maxShared bounds what a PodReducer remembers. When it is full it starts anew.
const maxShared = 1 << 15

// PodReducer reduces many pods, and lets them share what they have in common.
// The pods that it returns are read-only. Its zero value is ready for use.
type PodReducer struct {
	mu     sync.Mutex
	texts  map[string]string
	labels map[uint64]map[string]string
}

// Reduce is NewPod.
func (r *PodReducer) Reduce(whole *corev1.Pod) *Pod {
	pod := NewPod(whole)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.texts == nil || len(r.texts)+len(r.labels) > maxShared {
		r.texts, r.labels = map[string]string{}, map[uint64]map[string]string{}
	}
	pod.Namespace, pod.Node, pod.Workload, pod.Revision = r.text(pod.Namespace), r.text(pod.Node), r.text(pod.Workload), r.text(pod.Revision)
	pod.Series = r.text(pod.Series)
	if sum := hashLabels(pod.Labels); maps.Equal(r.labels[sum], pod.Labels) {
		pod.Labels = r.labels[sum]
	} else {
		r.labels[sum] = pod.Labels
	}
	return pod
}

func (r *PodReducer) text(text string) string {
	if shared, ok := r.texts[text]; ok {
		return shared
	}
	r.texts[text] = text
	return text
}

var labelSeed = maphash.MakeSeed()

func hashLabels(labels map[string]string) (sum uint64) {
	for key, value := range labels {
		sum += maphash.Comparable(labelSeed, [2]string{key, value})
	}
	return sum
}

// LabelledLike reports whether two pods have the same namespace and labels. It
// is quick for pods from one PodReducer.
func (p *Pod) LabelledLike(other *Pod) bool {
	shared := reflect.ValueOf(p.Labels).UnsafePointer() == reflect.ValueOf(other.Labels).UnsafePointer()
	return p.Namespace == other.Namespace && (shared || maps.Equal(p.Labels, other.Labels))
}
