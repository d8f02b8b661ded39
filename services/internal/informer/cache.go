package informer

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Cache is an informer that holds objects of type T, all of them read-only.
type Cache[T metav1.Object] struct {
	informer cache.SharedIndexInformer
	watchdog *watchdog
}

type runnableCache struct {
	cache.SharedIndexInformer
	*watchdog
}

// source is the part of a typed client that feeds a cache.
type source[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

type object interface {
	metav1.Object
	runtime.Object
}

// newCache registers an informer, whose objects of type Whole are reduced to T
// before they are stored. Set.Run runs it.
func newCache[List runtime.Object, Whole object, T metav1.Object](s *Set, resource string, client source[List], reduce func(Whole) T) Cache[T] {
	watchdog := &watchdog{
		freshness: freshness{confirmed: time.Now()},
		resource:  resource, limits: defaultWatchLimits, log: s.env.Log, watch: client.Watch,
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
	}
	var example Whole
	reducer := &reducer[Whole, T]{reduce: reduce}
	feed := &cache.ListWatch{ListWithContextFunc: reducer.eachPage(watchdog.listLatest), WatchFuncWithContext: watchdog.watchForEver}
	informer := cache.NewSharedIndexInformer(feed, example, 0, cache.Indexers{})
	watchdog.store, reducer.store = informer.GetStore(), informer.GetStore()
	promauto.With(s.env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name:        "refit_cache_staleness_seconds",
		Help:        "Time since a cache was last known to match the API server. For most resources up to 21 is normal, and above 30 the cache is not acted on.",
		ConstLabels: prometheus.Labels{"resource": resource},
	}, func() float64 {
		age, _ := watchdog.staleness()
		return age.Seconds()
	})
	must(informer.SetTransform(reducer.transform))
	s.caches = append(s.caches, runnableCache{informer, watchdog})
	return Cache[T]{informer, watchdog}
}

// must is for calls that fail only on an informer that has already started.
func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("cache set up after it started: %v", err))
	}
}

// OnChange calls changed with the object before and after. One of the two is
// nil for an object that was added or deleted.
func (c Cache[T]) OnChange(changed func(before, after T)) {
	var none T
	_, err := c.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(none, object.(T)) },
		UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			if before, ok := object.(T); ok {
				changed(before, none)
			}
		},
	})
	must(err)
}

// Get returns the object with this key, or nil.
func (c Cache[T]) Get(key string) T {
	object, _, _ := c.informer.GetStore().GetByKey(key)
	typed, _ := object.(T)
	return typed
}

// List returns all objects, in no particular order.
func (c Cache[T]) List() []T { return typed[T](c.informer.GetStore().List()) }

// Store is the informer's own store.
func (c Cache[T]) Store() cache.Store { return c.informer.GetStore() }

func typed[T metav1.Object](objects []any) []T {
	list := make([]T, len(objects))
	for i, object := range objects {
		list[i] = object.(T)
	}
	return list
}
