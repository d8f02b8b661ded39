package informer

import (
	"context"
	"errors"
	"log/slog"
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

// watchLimits are the watchdog's timeouts.
type watchLimits struct {
	// The API server is asked to end each watch after term, or up to a third more.
	term time.Duration
	// grace is how long a watch may stay silent past its term.
	grace time.Duration
	// stale exceeds the two together, so that a quiet resource never reaches it.
	stale time.Duration
	// sample is how long watches may end on time without any event before a few objects are read as a check.
	sample time.Duration
}

var defaultWatchLimits = watchLimits{term: 16 * time.Second, grace: 7 * time.Second, stale: 30 * time.Second, sample: 5 * time.Minute}

var longWatchLimits = watchLimits{term: 2 * time.Minute, grace: 7 * time.Second, stale: 3 * time.Minute, sample: 30 * time.Minute}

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
	// errDiverged is a failure that only a new list can fix.
	errDiverged = errors.New("the cache does not match the API server")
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

// newBackoff is shorter than an informer's own, which would sleep for up to a minute.
func newBackoff() *wait.Backoff {
	return &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 10 * time.Second}
}

func (d *watchdog) reportFailure(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	// The other watches tell of an outage already.
	if d.failed(err); d.limits != longWatchLimits || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		d.log.Warn("cannot watch "+d.resource, "error", err)
	}
}

// listLatest names no version, so the answer is neither old nor "Too large resource version".
func (d *watchdog) listLatest(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", listPage
	page, list, err := d.retryPage(ctx, options)
	if err == nil && list.GetContinue() == "" {
		d.listed(list.GetResourceVersion())
	}
	return page, err
}

// retryPage asks for a page until it comes, or can never come.
func (d *watchdog) retryPage(ctx context.Context, options metav1.ListOptions) (runtime.Object, metav1.ListInterface, error) {
	began := time.Now()
	for backoff := newBackoff(); ctx.Err() == nil; service.Sleep(ctx, backoff.Step()) {
		page, list, err := d.page(ctx, options)
		if err == nil {
			return page, list, nil
		}
		d.reportFailure(ctx, err)
		// A later page names the version of the first, which the API server may have lost.
		if options.Continue != "" && (apierrors.IsResourceExpired(err) || time.Since(began) > d.limits.stale) {
			return nil, nil, errListLost
		}
	}
	return nil, nil, ctx.Err()
}

func (d *watchdog) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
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
		// Wait out an outage here. Once it has its watch, the informer would log every 10 s.
		if _, _, err := d.retryPage(ctx, metav1.ListOptions{Limit: 1}); err != nil {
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
