package informer

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// reducer turns objects of type Whole into what a cache keeps of them.
type reducer[Whole object, T metav1.Object] struct {
	reduce func(Whole) T
	store  cache.Store
}

// transform returns the stored object if that is the same, or a second list would double the cache.
func (r *reducer[Whole, T]) transform(object any) (any, error) {
	switch object := object.(type) {
	case reducedItem:
		return object.Object, nil
	case Whole:
		next := r.reduce(object)
		stored, _, _ := r.store.GetByKey(cache.MetaObjectToName(next).String())
		if stored, ok := stored.(T); ok && stored.GetResourceVersion() == next.GetResourceVersion() && reflect.DeepEqual(stored, next) {
			return stored, nil
		}
		return next, nil
	default:
		return object, nil
	}
}

// eachPage reduces a list as it arrives. Where the API server streams no lists,
// an informer would hold all objects whole until it has the last page.
func (r *reducer[Whole, T]) eachPage(list cache.ListWithContextFunc) cache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := list(ctx, options)
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		reduced := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
		return reduced, meta.EachListItemWithAlloc(page, func(whole runtime.Object) error {
			item, err := r.transform(whole)
			reduced.Items = append(reduced.Items, reducedItem{item.(T)})
			return err
		})
	}
}

// reducedItem carries a read-only object through a list.
type reducedItem struct{ metav1.Object }

func (reducedItem) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (i reducedItem) DeepCopyObject() runtime.Object { return i }
