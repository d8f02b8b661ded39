package informer

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/refit-operator/refit/services/internal/service"
)

// stream is the run of watches that follows one list.
type stream struct {
	*watchdog
	events  chan<- watch.Event
	version string
}

func (s *stream) send(ctx context.Context, event watch.Event) {
	select {
	case s.events <- event:
	case <-ctx.Done():
	}
}

// fill streams the list, which takes far less memory than to fetch it whole.
func (s *stream) fill(ctx context.Context, options metav1.ListOptions) error {
	options.ResourceVersion = ""
	filled := false
	err := s.relay(ctx, options, 0, func(kind watch.EventType, object metav1.Object) bool {
		if filled = kind == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"; filled {
			s.version = object.GetResourceVersion()
			s.listed(s.version)
		}
		return !filled
	})
	if err == nil && !filled {
		return errBroken
	}
	return err
}

// follow renews the watch until a new list is needed, and returns why.
func (s *stream) follow(ctx context.Context) error {
	var (
		backoff = newBackoff()
		sampled = time.Now()
		broken  bool
	)
	for ctx.Err() == nil {
		var (
			from      = s.version
			changeDue bool
			err       error
		)
		if broken || time.Since(sampled) > s.limits.sample {
			changeDue, err = s.sample(ctx)
			sampled = time.Now()
		}
		if err == nil {
			err = s.watchOneTerm(ctx)
		}
		if s.version != from {
			sampled = time.Now()
		} else if changeDue && err == nil {
			err = fmt.Errorf("%w: a watch left out a change", errDiverged)
		}
		if s.differsFor() >= s.limits.stale {
			err = fmt.Errorf("%w: it keeps differing from a full list", errDiverged)
		}
		switch {
		case errors.Is(err, errSilent), errors.Is(err, errDiverged), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			return err
		case s.unconfirmedFor() >= s.limits.stale:
			return errors.Join(fmt.Errorf("no working watch for %s", s.limits.stale), err)
		case err == nil:
			s.confirm(false)
			backoff, broken = newBackoff(), false
		default:
			if broken {
				s.reportFailure(ctx, err)
			} else {
				// One broken watch is routine, and must not shorten the time that the next one has.
				s.confirm(false)
			}
			broken = true
			service.Sleep(ctx, min(backoff.Step(), s.limits.stale-s.unconfirmedFor()))
		}
	}
	return ctx.Err()
}

// sample reads a few objects, and reports whether one has changed, which the next watch must then
// deliver. It also detects an API server, or a restored etcd, that is behind the cache: that would
// answer a watch with silence.
func (s *stream) sample(ctx context.Context) (changeDue bool, _ error) {
	page, list, err := s.page(ctx, metav1.ListOptions{Limit: samplePage})
	if err != nil {
		return false, err
	}
	if older(list.GetResourceVersion(), s.version) {
		return false, fmt.Errorf("%w: it went back from version %s to %s", errDiverged, s.version, list.GetResourceVersion())
	}
	err = meta.EachListItem(page, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		changeDue = changeDue || err == nil && older(s.version, object.GetResourceVersion())
		return err
	})
	return changeDue, err
}

func (s *stream) watchOneTerm(ctx context.Context) error {
	began, term := time.Now(), wait.Jitter(s.limits.term, 1.0/3).Truncate(time.Second)
	options := metav1.ListOptions{ResourceVersion: s.version, AllowWatchBookmarks: true, TimeoutSeconds: ptr.To(int64(term.Seconds()))}
	err := s.relay(ctx, options, term, func(_ watch.EventType, object metav1.Object) bool {
		// The first event of a backlog says nothing of the present.
		if s.unconfirmedFor() > s.limits.stale {
			return false
		}
		s.version = object.GetResourceVersion()
		s.confirm(true)
		return true
	})
	if err == nil && time.Since(began) < term-clockSlack {
		return errBroken
	}
	return err
}

// relay passes on the events of one watch until that ends, or seen returns
// false. It gives up on a watch that is silent past its term.
func (s *stream) relay(ctx context.Context, options metav1.ListOptions, term time.Duration, seen func(watch.EventType, metav1.Object) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ends := time.Now().Add(term)
	silence := time.AfterFunc(term+s.limits.grace, func() { cancel(errSilent) })
	defer silence.Stop()
	failure := func(err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}

	watcher, err := s.watch(ctx, options)
	if err != nil {
		return failure(err)
	}
	defer watcher.Stop()
	for {
		select {
		case <-ctx.Done():
			return failure(nil)
		case event, open := <-watcher.ResultChan():
			if !open {
				return failure(nil)
			}
			if event.Type == watch.Error {
				return failure(apierrors.FromObject(event.Object))
			}
			object, err := meta.Accessor(event.Object)
			if err != nil {
				return err
			}
			more := seen(event.Type, object)
			// If ctx has ended, the event may be lost, and no other may follow it.
			if s.send(ctx, event); !more || ctx.Err() != nil {
				return failure(nil)
			}
			silence.Reset(max(time.Until(ends), 0) + s.limits.grace)
		}
	}
}
