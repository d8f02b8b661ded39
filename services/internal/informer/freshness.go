package informer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// ordinaryLag is how far any cache may be behind. A cache that has had data from the API server within
// that time is as good as an uncached read.
const ordinaryLag = 2 * time.Second

const concurrentReads = 16

// freshness records when a cache was last known to be current.
type freshness struct {
	store cache.Store

	mu sync.Mutex
	// confirmed is the last sign of a working watch. heard is the last that came with data.
	confirmed, heard time.Time
	// pending is the version of a list that has yet to reach the store, which
	// until then is as old as pendingSince.
	pending      string
	pendingSince time.Time
	cause        error
	// These are the first and last of the consecutive comparisons in which the store differed from the API server.
	firstDiffered, lastDiffered time.Time
}

func older(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}

func (f *freshness) confirm(withData bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.confirmed, f.cause = time.Now(), nil
	if withData {
		f.heard = f.confirmed
	}
}

func (f *freshness) listed(version string) {
	f.mu.Lock()
	if f.settled() {
		f.pendingSince = f.confirmed
	}
	f.pending = version
	f.mu.Unlock()
	f.confirm(true)
	f.compared(true)
}

func (f *freshness) compared(same bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if same {
		f.firstDiffered, f.lastDiffered = time.Time{}, time.Time{}
	} else if f.lastDiffered = time.Now(); f.firstDiffered.IsZero() {
		f.firstDiffered = f.lastDiffered
	}
}

func (f *freshness) differsFor() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lastDiffered.Sub(f.firstDiffered)
}

func (f *freshness) settled() bool {
	if f.pending != "" && !older(f.store.LastStoreSyncResourceVersion(), f.pending) {
		f.pending = ""
	}
	return f.pending == ""
}

func (f *freshness) failed(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cause = cause
}

// unconfirmedFor is the time since the watch last worked. staleness also counts a list that has yet to
// reach the store.
func (f *freshness) unconfirmedFor() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.confirmed)
}

func (f *freshness) staleness() (_ time.Duration, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.settled() {
		return time.Since(f.pendingSince), nil
	}
	return time.Since(f.confirmed), f.cause
}

// StaleError says that a cache must not be acted on.
type StaleError struct {
	Resource string
	// Cause is nil if the API server is merely silent.
	Cause error
}

func (e *StaleError) Error() string {
	if e.Cause == nil {
		return fmt.Sprintf("the cache of %s is stale", e.Resource)
	}
	return fmt.Sprintf("the cache of %s is stale: %v", e.Resource, e.Cause)
}

// Stale returns the first cache that has lost touch with the API server, or nil.
func (s *Set) Stale() *StaleError {
	for _, c := range s.caches {
		if stale := c.stale(); stale != nil {
			return stale
		}
	}
	return nil
}

// Stale is nil unless this cache has lost touch with the API server.
func (c Cache[T]) Stale() *StaleError { return c.watchdog.stale() }

// Unusable is Stale for an optional cache, which may never have been filled.
func (c Cache[T]) Unusable() *StaleError {
	if !c.informer.HasSynced() {
		_, cause := c.watchdog.staleness()
		return &StaleError{c.watchdog.resource, cause}
	}
	return c.Stale()
}

func (d *watchdog) stale() *StaleError {
	if age, cause := d.staleness(); age > d.limits.stale {
		return &StaleError{d.resource, cause}
	}
	return nil
}

// Lively reports whether the cache has had data from the API server just now.
func (c Cache[T]) Lively() bool {
	c.watchdog.mu.Lock()
	defer c.watchdog.mu.Unlock()
	return c.watchdog.settled() && time.Since(c.watchdog.heard) < ordinaryLag
}

// Verify compares a quiet cache with a full list, since a watch that has just stopped delivering looks
// like a quiet one. For a busy cache it makes no request. A cache that keeps differing is refilled.
func (c Cache[T]) Verify(ctx context.Context) error {
	if c.Lively() {
		return nil
	}
	behind, count := &StaleError{Resource: c.watchdog.resource}, 0
	err := pager.New(c.watchdog.list).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		live, err := meta.Accessor(item)
		if err != nil {
			return err
		}
		count++
		cached, found, _ := c.Store().GetByKey(cache.MetaObjectToName(live).String())
		if !found || cached.(T).GetResourceVersion() != live.GetResourceVersion() {
			return behind
		}
		return nil
	})
	if err == nil && count != len(c.Store().ListKeys()) {
		err = behind
	}
	if err == nil || errors.Is(err, behind) {
		c.watchdog.compared(err == nil)
	}
	return err
}

// VerifyUnlessEmpty is Verify for a kind that most clusters have none of, and which must cost those nothing.
func (c Cache[T]) VerifyUnlessEmpty(ctx context.Context) error {
	if len(c.Store().ListKeys()) == 0 {
		return nil
	}
	return c.Verify(ctx)
}

// VerifyNamed is Verify for a decision that rests on a few objects of many.
func (c Cache[T]) VerifyNamed(ctx context.Context, get func(context.Context, string, metav1.GetOptions) (T, error), names []string) error {
	if c.Lively() {
		return nil
	}
	behind := &StaleError{Resource: c.watchdog.resource}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for _, name := range names {
		group.Go(func() error {
			live, err := get(ctx, name, metav1.GetOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			cached, found, _ := c.Store().GetByKey(name)
			if found != (err == nil) || found && cached.(T).GetResourceVersion() != live.GetResourceVersion() {
				return behind
			}
			return nil
		})
	}
	err := group.Wait()
	if err == nil || errors.Is(err, behind) {
		c.watchdog.compared(err == nil)
	}
	return err
}
