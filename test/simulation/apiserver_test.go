package simulation

import (
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var (
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "object")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "object", errors.New("it has changed"))
	errTimeout  = errors.New("the request timed out")
)

// store is the API server.
type store struct {
	version  int
	nodes    table[*corev1.Node]
	pods     table[*cluster.Pod]
	budgets  table[*cluster.Budget]
	policies table[*v1.UpdatePolicy]
	updates  table[*v1.NodeUpdate]
	ledgers  table[*v1.UpdateLedger]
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
	t.replace(w, next)
}

func (t *table[T]) remove(w *world, name string) {
	if i := t.index(name); i >= 0 {
		t.replace(w, slices.Delete(slices.Clone(t.objects), i, i+1))
	}
}

func (t *table[T]) replace(w *world, next objects[T]) {
	t.objects, t.version = next, t.version+1
	for _, c := range t.caches {
		c.follow(w, t)
	}
}

// cache is an informer: it shows what once was, and only moves forward.
type cache[T metav1.Object] struct {
	objects[T]
	owner   *process
	changed func(before objects[T])
	behind  bool
}

func (t *table[T]) watch(owner *process, changed func(before objects[T])) *cache[T] {
	c := &cache[T]{objects: t.objects, owner: owner, changed: changed}
	t.caches = append(t.caches, c)
	return c
}

func (c *cache[T]) follow(w *world, t *table[T]) {
	if c.behind || c.owner.dead {
		return
	}
	c.behind = true
	next, version, lag := t.objects, t.version, w.between(time.Millisecond, 50*time.Millisecond)
	if w.suffers(laggingCaches, 10) {
		lag = w.between(time.Second, pick(&w.clock, 10*time.Second, 90*time.Second))
	}
	w.after(lag, func() {
		before := c.objects
		if c.objects, c.behind = next, false; !c.owner.dead {
			c.changed(before)
		}
		if version != t.version {
			c.follow(w, t)
		}
	})
}

// request makes one call of the running thread. It takes effect even if the
// caller dies while it is on its way, and an error does not prove that it did not.
func (w *world) request(serve func() error) (err error) {
	there, back := w.latency(), w.latency()
	lost, unanswered := w.suffers(failingRequests, 4), w.suffers(failingRequests, 4)
	if !lost {
		w.after(there, func() { err = serve() })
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
	w.strikeSoon(50)
	return w.between(time.Second, pick(&w.clock, 20*time.Second, 5*time.Minute))
}

// read is a request for one object.
func read[O any, T interface {
	*O
	metav1.Object
}](w *world, t *table[T], name string) (object T, err error) {
	if err := w.request(func() error {
		if object = t.get(name); object == nil {
			return errNotFound
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return object, nil
}

// podIndex is cluster.Pods. Its lists come in an order that the seed picks.
type podIndex struct {
	*cache[*cluster.Pod]
	w *world
}

func (p podIndex) OnNode(name string) []*cluster.Pod {
	return p.where(func(pod *cluster.Pod) bool { return pod.Node == name })
}

func (p podIndex) OfWorkload(name string) []*cluster.Pod {
	return p.where(func(pod *cluster.Pod) bool { return pod.Workload == name })
}

func (p podIndex) where(matches func(*cluster.Pod) bool) []*cluster.Pod {
	pods := filter(p.objects, matches)
	if p.w.weather.reversed {
		slices.Reverse(pods)
	}
	return pods
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
