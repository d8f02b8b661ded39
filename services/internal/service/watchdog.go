package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// watchLimits are the watchdog's times.
type watchLimits struct {
	// The API server is asked to end each watch after term, or up to a third more.
	term time.Duration
	// grace is how long a watch may stay silent past its term.
	grace time.Duration
	// stale exceeds the two together, so that a quiet resource never reaches it.
	stale time.Duration
	// sample is how long watches may end on time, but empty, before they are doubted.
	sample time.Duration
}

var defaultWatchLimits = watchLimits{term: 15 * time.Second, grace: 7 * time.Second, stale: 30 * time.Second, sample: 5 * time.Minute}

const (
	listPage   = 500
	samplePage = 20
	// clockSlack lets a watch end a little early by this machine's clock.
	clockSlack = time.Second
)

var (
	errSilent = errors.New("a watch stayed open and silent")
	errBroken = errors.New("a watch ended early")
	// errListLost hides the API server's "expired", at which the informer would
	// ask for everything at once, and take the one page that it gets for that.
	errListLost = errors.New("a list broke off between two pages")
	// errDiverged is the kind of failure that no further watch can mend.
	errDiverged = errors.New("the cache does not follow the API server")
)

// watchdog stands between an informer and the API server. The informer sees one
// endless watch, which fails only when it must list again.
//
// Bookmarks are no heartbeat: the API server sends none while a resource is
// quiet. So watches are short, and one that ends on time is the sign of life.
type watchdog struct {
	freshness
	resource string
	limits   watchLimits
	log      *slog.Logger
	list     func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch    func(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func (d *watchdog) listWatch() *cache.ListWatch {
	return &cache.ListWatch{ListWithContextFunc: d.listLatest, WatchFuncWithContext: d.watchForEver}
}

// newBackoff is shorter than an informer's own, which would sleep for up to a minute.
func newBackoff() *wait.Backoff {
	return &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 10 * time.Second}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (d *watchdog) complain(ctx context.Context, err error) {
	if ctx.Err() == nil {
		d.failed(err)
		d.log.Warn("cannot follow "+d.resource, "error", err)
	}
}

// listLatest names no version, so the answer is neither old nor "Too large resource version".
func (d *watchdog) listLatest(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", listPage
	page, list, err := d.insist(ctx, options)
	if err == nil && list.GetContinue() == "" {
		d.listed(list.GetResourceVersion())
	}
	return page, err
}

// insist asks for a page until it comes, or can never come.
func (d *watchdog) insist(ctx context.Context, options metav1.ListOptions) (runtime.Object, metav1.ListInterface, error) {
	began := time.Now()
	for backoff := newBackoff(); ctx.Err() == nil; sleep(ctx, backoff.Step()) {
		page, list, err := d.page(ctx, options)
		if err == nil {
			return page, list, nil
		}
		d.complain(ctx, err)
		// A later page names the version of the first, which the API server may have lost.
		if options.Continue != "" && (apierrors.IsResourceExpired(err) || time.Since(began) > d.limits.stale) {
			return nil, nil, errListLost
		}
	}
	return nil, nil, ctx.Err()
}

func (d *watchdog) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	page, err := d.list(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	list, err := meta.ListAccessor(page)
	return page, list, err
}

func (d *watchdog) watchForEver(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	streamsList := ptr.Deref(options.SendInitialEvents, false)
	if streamsList {
		// An outage is sat out here. Once it has its watch, the informer would log every 10 s.
		if _, _, err := d.insist(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return nil, err
		}
	}
	events := make(chan watch.Event)
	watcher := watch.NewProxyWatcher(events)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-watcher.StopChan():
		}
	}()
	go func() {
		defer cancel()
		s := &stream{watchdog: d, events: events, version: options.ResourceVersion}
		if streamsList {
			if err := s.fill(ctx, options); err != nil {
				// After an error of this kind the informer tries a plain list.
				s.send(ctx, watch.Event{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus})
				return
			}
		}
		err := s.follow(ctx)
		if ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
			d.log.Warn("listing "+d.resource+" again", "cause", err)
		}
		s.send(ctx, watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired(err.Error()).ErrStatus})
	}()
	return watcher, nil
}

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

// follow renews the watch, and returns why only a new list will do.
func (s *stream) follow(ctx context.Context) error {
	var (
		backoff = newBackoff()
		sampled = time.Now()
		broken  bool
	)
	for ctx.Err() == nil {
		var (
			from = s.version
			owed bool
			err  error
		)
		if broken || time.Since(sampled) > s.limits.sample {
			owed, err = s.sample(ctx)
			sampled = time.Now()
		}
		if err == nil {
			err = s.watchOneTerm(ctx)
		}
		if s.version != from {
			sampled = time.Now()
		} else if owed && err == nil {
			err = fmt.Errorf("%w: a watch left out a change", errDiverged)
		}
		if s.differsFor() >= s.limits.stale {
			err = fmt.Errorf("%w: it keeps differing from a full list", errDiverged)
		}
		switch {
		case errors.Is(err, errSilent), errors.Is(err, errDiverged), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			return err
		case s.unconfirmedFor() >= s.limits.stale:
			return errors.Join(fmt.Errorf("no news for %s", s.limits.stale), err)
		case err == nil:
			s.confirm(false)
			backoff, broken = newBackoff(), false
		default:
			if broken {
				s.complain(ctx, err)
			} else {
				// One cut is routine, and must leave the next watch its whole term.
				s.confirm(false)
			}
			broken = true
			sleep(ctx, min(backoff.Step(), s.limits.stale-s.unconfirmedFor()))
		}
	}
	return ctx.Err()
}

// sample reads a few objects, and reports whether the next watch owes news of one.
// Another API server, or a restored etcd, may be behind the cache, and would
// answer a watch from that future with silence.
func (s *stream) sample(ctx context.Context) (owed bool, _ error) {
	page, list, err := s.page(ctx, metav1.ListOptions{Limit: samplePage})
	if err != nil {
		return false, err
	}
	if older(list.GetResourceVersion(), s.version) {
		return false, fmt.Errorf("%w: it went back from version %s to %s", errDiverged, s.version, list.GetResourceVersion())
	}
	err = meta.EachListItem(page, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		owed = owed || err == nil && older(s.version, object.GetResourceVersion())
		return err
	})
	return owed, err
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
