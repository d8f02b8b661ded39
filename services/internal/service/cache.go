package service

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Cache is an informer that holds objects of type T, all of them read-only.
type Cache[T metav1.Object] struct {
	informer cache.SharedIndexInformer
}

type runnableCache interface {
	RunWithContext(context.Context)
	HasSynced() bool
}

// NewCache registers an informer, whose objects of type Whole are reduced to T
// before they are stored. Env.WithCaches runs it.
func NewCache[Whole, T metav1.Object](env *Env, informer cache.SharedIndexInformer, reduce func(Whole) T) Cache[T] {
	must(informer.SetTransform(func(object any) (any, error) {
		if whole, ok := object.(Whole); ok {
			return reduce(whole), nil
		}
		return object, nil
	}))
	env.caches = append(env.caches, informer)
	return Cache[T]{informer}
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

// index adds an index, and returns the function that searches it.
func (c Cache[T]) index(name string, key func(T) string) func(string) []T {
	must(c.informer.AddIndexers(cache.Indexers{name: func(object any) ([]string, error) {
		return []string{key(object.(T))}, nil
	}}))
	return func(value string) []T {
		objects, _ := c.informer.GetIndexer().ByIndex(name, value)
		return typed[T](objects)
	}
}

func typed[T metav1.Object](objects []any) []T {
	list := make([]T, len(objects))
	for i, object := range objects {
		list[i] = object.(T)
	}
	return list
}

// WithCaches runs the registered caches, and once they are filled runs loops.
func (e *Env) WithCaches(ctx context.Context, loops ...func(context.Context) error) error {
	var (
		all    []func(context.Context) error
		synced []cache.InformerSynced
	)
	for _, c := range e.caches {
		synced = append(synced, c.HasSynced)
		all = append(all, func(ctx context.Context) error { c.RunWithContext(ctx); return nil })
	}
	return All(ctx, append(all, func(ctx context.Context) error {
		if !cache.WaitForCacheSync(ctx.Done(), synced...) {
			return ctx.Err()
		}
		e.MarkStarted()
		return All(ctx, loops...)
	})...)
}
