package simulation

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var (
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "object")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "object", errors.New("it has changed"))
	errExists   = apierrors.NewAlreadyExists(schema.GroupResource{}, "object")
	errTimeout  = errors.New("the request timed out")
)

// apiServer holds the cluster's objects.
type apiServer struct {
	version       int
	nodes         table[*corev1.Node]
	pods          table[*cluster.Pod]
	budgets       table[*cluster.Budget]
	attachments   table[*cluster.Attachment]
	policies      table[*v1.UpdatePolicy]
	updates       table[*v1.NodeUpdate]
	overrides     table[*v1.UpdateOverride]
	sets          table[*v1.PatchSet]
	catalogs      table[*v1.UpdateCatalog]
	updateBudgets table[*v1.UpdateBudget]
	requests      table[*v1.MaintenanceRequest]
	records       table[*v1.PromotionRecord]
	ledgers       table[*v1.UpdateLedger]
	jobs          table[*batchv1.Job]
	// places is the integrator's ConfigMap.
	places corev1.ConfigMap
	// documents has each policy as the server stores it, but for its status.
	documents map[string]*unstructured.Unstructured
	// backups are all ledgers ever stored.
	backups []*v1.UpdateLedger
	// newest is the last release in the hosts' repository.
	newest string
}

// objects is one kind at one moment. Neither the list nor its items ever change.
type objects[T metav1.Object] []T

func (list objects[T]) index(name string) int {
	return slices.IndexFunc(list, func(o T) bool { return o.GetName() == name })
}

func (list objects[T]) get(name string) (object T) {
	if i := list.index(name); i >= 0 {
		return list[i]
	}
	return object
}

type table[T metav1.Object] struct {
	objects[T]
	version int
	caches  []*cache[T]
}

func (t *table[T]) put(w *world, object T) {
	w.api.version++
	object.SetResourceVersion(strconv.Itoa(w.api.version))
	next := slices.Clone(t.objects)
	if i := next.index(object.GetName()); i >= 0 {
		next[i] = object
	} else {
		next = append(next, object)
	}
	t.replace(next)
}

func (t *table[T]) remove(name string) {
	if i := t.index(name); i >= 0 {
		t.replace(slices.Delete(slices.Clone(t.objects), i, i+1))
	}
}

func (t *table[T]) replace(next objects[T]) {
	t.objects, t.version = next, t.version+1
	for _, c := range t.caches {
		c.follow()
	}
}

type deadlineKey struct{}

// withTimeout is context.WithTimeout on the simulated clock. Only request heeds it.
func (w *world) withTimeout(ctx context.Context, d time.Duration) context.Context {
	if earlier, ok := ctx.Value(deadlineKey{}).(time.Time); ok && earlier.Before(w.now.Add(d)) {
		return ctx
	}
	return context.WithValue(ctx, deadlineKey{}, w.now.Add(d))
}

// request makes one call of the running thread. It takes effect even if the
// caller dies while it is on its way, and an error does not prove that it did not.
func (w *world) request(ctx context.Context, serve func() error) error {
	deadline, limited := ctx.Value(deadlineKey{}).(time.Time)
	if limited && !w.now.Before(deadline) {
		return errTimeout
	}
	var err error
	there, back := w.latency(), w.latency()
	lost, unanswered := w.suffers(failingRequests, 4), w.suffers(failingRequests, 4)
	if there+back > time.Second || lost || unanswered {
		w.disturb(there + back)
	}
	if !lost {
		w.after(there, func() { err = serve() })
	}
	// A caller gives up on a slow server. One that was itself stopped can wake to a late answer.
	if left := deadline.Sub(w.now); limited && there+back > left && w.chance(50) {
		w.sleep(left)
		return errTimeout
	}
	if w.sleep(there + back); lost || unanswered {
		return errTimeout
	}
	return err
}

// latency includes the time for which a process is stopped.
func (w *world) latency() time.Duration {
	if !w.suffers(freezes, 3) {
		return w.between(time.Millisecond, 10*time.Millisecond)
	}
	// A freeze matters only if the world moves on during it.
	w.injectSoon(50)
	return w.between(time.Second, pick(&w.clock, 20*time.Second, 5*time.Minute))
}

// read is a request for one object.
func read[O any, T interface {
	*O
	metav1.Object
}](ctx context.Context, w *world, t *table[T], name string) (T, error) {
	var object T
	if err := w.request(ctx, func() error {
		if object = t.get(name); object == nil {
			return errNotFound
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return object, nil
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
