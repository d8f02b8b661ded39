package informer

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// index adds an index, and returns the function that searches it. The lists
// that it returns are read-only.
func (c Cache[T]) index(name string, key func(T) string) func(string) []T {
	return newIndex(c.informer.GetIndexer(), name, key).search
}

// memoizedIndex keeps each answer until one of its objects changes. The store's own
// index looks up every object by its key, which is too slow for the planner.
type memoizedIndex[T metav1.Object] struct {
	store cache.Indexer
	name  string

	mu      sync.Mutex
	answers map[string]*answer[T]
}

type answer[T metav1.Object] struct {
	once     sync.Once
	objects  []T
	firstKey string
}

func newIndex[T metav1.Object](store cache.Indexer, name string, key func(T) string) *memoizedIndex[T] {
	x := &memoizedIndex[T]{store: store, name: name, answers: map[string]*answer[T]{}}
	// The store calls this under its write lock, for an object before and after
	// each change. So no answer is older than the store.
	must(store.AddIndexers(cache.Indexers{name: func(object any) ([]string, error) {
		value := key(object.(T))
		x.forget(value)
		return []string{value}, nil
	}}))
	return x
}

func (x *memoizedIndex[T]) forget(value string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.answers, value)
}

func (x *memoizedIndex[T]) search(value string) []T {
	x.mu.Lock()
	a := x.answers[value]
	if a == nil {
		a = &answer[T]{}
		x.answers[value] = a
	}
	x.mu.Unlock()
	a.once.Do(func() {
		if a.objects = x.read(value); len(a.objects) > 0 {
			a.firstKey = cache.MetaObjectToName(a.objects[0]).String()
		}
	})
	// A new list replaces every object, and tells the index nothing of those that are gone.
	if first, found, _ := x.store.GetByKey(a.firstKey); found && first == any(a.objects[0]) {
		return a.objects
	}
	x.forget(value)
	return x.read(value)
}

func (x *memoizedIndex[T]) read(value string) []T {
	objects, _ := x.store.ByIndex(x.name, value)
	return slices.Clip(typed[T](objects))
}
