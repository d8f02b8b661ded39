package simulation

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/services/scheduler"
)

// These are the limits of the production informers.
const (
	livelyFor  = 2 * time.Second
	staleAfter = 30 * time.Second
)

// cacheSet is the informers of one process.
type cacheSet struct {
	w     *world
	owner *process
	// silent has the time at which each watch that is silent now fell silent, oldest first.
	silent []time.Time
}

// stale stands in for the watchdog, which notices a silent watch but not a slow one.
func (s *cacheSet) stale() *scheduler.StaleError {
	if len(s.silent) > 0 && s.w.now.Sub(s.silent[0]) > staleAfter {
		return &scheduler.StaleError{Resource: "the API server"}
	}
	return nil
}

// cache is an informer: it shows an earlier state of a table, and only moves forward.
type cache[T metav1.Object] struct {
	objects[T]
	set      *cacheSet
	table    *table[T]
	handlers []func(before, after T)
	behind   bool
	// shown is the version of the table that it has.
	shown int
	heard time.Time
}

func watch[T metav1.Object](set *cacheSet, t *table[T]) *cache[T] {
	c := &cache[T]{objects: t.objects, set: set, table: t, shown: t.version, heard: set.w.now}
	t.caches = append(t.caches, c)
	return c
}

func (c *cache[T]) Get(name string) T                      { return c.get(name) }
func (c *cache[T]) List() []T                              { return c.objects }
func (c *cache[T]) Lively() bool                           { return c.set.w.now.Sub(c.heard) < livelyFor }
func (c *cache[T]) OnChange(changed func(before, after T)) { c.handlers = append(c.handlers, changed) }

// follow catches up with the table.
// A slow watch delivers the table as it is now, but late. A silent one delivers nothing for a while, and then catches up.
func (c *cache[T]) follow() {
	if c.behind || c.set.owner.dead {
		return
	}
	c.behind = true
	w, set := c.set.w, c.set
	next, version, lag := c.table.objects, c.table.version, w.between(time.Millisecond, 50*time.Millisecond)
	began, silent := w.now, w.suffers(silentWatches, 3)
	if silent || w.suffers(laggingCaches, 10) {
		lag = w.disturb(w.between(time.Second, pick(&w.clock, 10*time.Second, 90*time.Second)))
	}
	if silent {
		set.silent = append(set.silent, began)
	}
	w.after(lag, func() {
		if silent {
			i := slices.Index(set.silent, began)
			set.silent, next, version = slices.Delete(set.silent, i, i+1), c.table.objects, c.table.version
		}
		before := c.objects
		if c.objects, c.shown, c.behind, c.heard = next, version, false, w.now; !set.owner.dead {
			c.notify(before, next)
		}
		if version != c.table.version {
			c.follow()
		}
	})
}

// holdBack makes the watch slow for the next change.
func (c *cache[T]) holdBack(length time.Duration) {
	if !c.behind {
		c.behind = true
		c.set.w.after(length, func() { c.behind = false; c.follow() })
	}
}

// notify relies on a table keeping its order, and adding only at its end.
func (c *cache[T]) notify(before, after objects[T]) {
	for len(before) > 0 || len(after) > 0 {
		var old, next T
		switch {
		case len(before) == 0:
			next, after = after[0], after[1:]
		case len(after) > 0 && any(before[0]) == any(after[0]):
			before, after = before[1:], after[1:]
			continue
		case len(after) > 0 && before[0].GetName() == after[0].GetName():
			old, next, before, after = before[0], after[0], before[1:], after[1:]
		default:
			old, before = before[0], before[1:]
		}
		for _, changed := range c.handlers {
			changed(old, next)
		}
	}
}

// verify compares the named objects with the API server, or all of them if names is nil.
func (c *cache[T]) verify(ctx context.Context, names []string) error {
	if c.Lively() {
		return nil
	}
	var stored objects[T]
	if err := c.set.w.request(ctx, func() error { stored = c.table.objects; return nil }); err != nil {
		return err
	}
	differs := slices.ContainsFunc(names, func(name string) bool { return any(stored.get(name)) != any(c.get(name)) })
	if differs || names == nil && !slices.EqualFunc(stored, c.objects, func(a, b T) bool { return any(a) == any(b) }) {
		return &scheduler.StaleError{Resource: "the API server"}
	}
	return nil
}

func (c *cache[T]) verifyUnlessEmpty(ctx context.Context) error {
	if len(c.objects) == 0 {
		return nil
	}
	return c.verify(ctx, nil)
}

// podCache is cluster.Pods. Its lists come in an order that the seed picks.
type podCache struct {
	*cache[*cluster.Pod]
	// These keep each answer until one of its pods changes.
	onNode, ofWorkload map[string][]*cluster.Pod
}

func watchPods(set *cacheSet) *podCache {
	c := &podCache{watch(set, &set.w.api.pods), map[string][]*cluster.Pod{}, map[string][]*cluster.Pod{}}
	c.OnChange(func(before, after *cluster.Pod) {
		for _, pod := range []*cluster.Pod{before, after} {
			if pod != nil {
				delete(c.onNode, pod.Node)
				delete(c.ofWorkload, pod.Workload)
			}
		}
	})
	return c
}

func (c *podCache) OnNode(name string) []*cluster.Pod {
	return c.search(c.onNode, name, func(pod *cluster.Pod) bool { return pod.Node == name })
}

func (c *podCache) OfWorkload(name string) []*cluster.Pod {
	return c.search(c.ofWorkload, name, func(pod *cluster.Pod) bool { return pod.Workload == name })
}

func (c *podCache) OfSeries(name string) []*cluster.Pod {
	return filter(c.objects, func(pod *cluster.Pod) bool { return pod.Series == name })
}

func (c *podCache) Troubled() []*cluster.Pod { return filter(c.objects, (*cluster.Pod).Troubled) }

// PeerAgentsOn finds none, since no other updater is simulated.
func (*podCache) PeerAgentsOn(string) []*cluster.Pod { return nil }

func (c *podCache) search(answers map[string][]*cluster.Pod, key string, matches func(*cluster.Pod) bool) []*cluster.Pod {
	pods, known := answers[key]
	if !known {
		if pods = slices.Clip(filter(c.objects, matches)); c.set.w.faults.reversedPods {
			slices.Reverse(pods)
		}
		answers[key] = pods
	}
	return pods
}
