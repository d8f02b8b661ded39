// Package statuswriter stores the statuses that the scheduler publishes (views, on the bus), and turns
// the events of all parts into Kubernetes Events and notifications. It also keeps the NodeHistory.
//
// It is the only service that writes NodeUpdates, the statuses of Refit's other objects, and Events. If it
// lags or dies, what kubectl shows is stale and no MaintenanceRequest turns Ready, but rollouts go on.
package statuswriter

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/nodehistory"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/statuswriter/notify"
)

const (
	viewWorkers  = 16
	eventWorkers = 4
	fieldManager = "refit-status-writer"
	// Strict validation makes a CRD that is older than this program an error, not a silent loss.
	strict = metav1.FieldValidationStrict
)

// Options are the status writer's own settings.
type Options struct {
	Notices notify.Options
	// HistoryDays is how long the NodeHistory keeps deleted nodes and attempts. With 0, it is not written.
	HistoryDays uint16
}

type writer struct {
	env         *service.Env
	nodeUpdates recentCache[*v1.NodeUpdate]
	policies    recentCache[*v1.UpdatePolicy]
	eventRate   *eventLimiter
	refusals    *rate.Limiter
	// history is nil if that is turned off.
	history *recorder
}

// Run is the status writer service.
func Run(ctx context.Context, env *service.Env, opts Options) error {
	caches := informer.NewSet(env)
	nodeUpdates := caches.WatchNodeUpdates()
	w := &writer{
		env:         env,
		nodeUpdates: newRecentCache(nodeUpdates),
		policies:    newRecentCache(caches.WatchPolicies()),
		eventRate:   newEventLimiter(),
		refusals:    rate.NewLimiter(refusalsPerSecond, refusalBurst),
	}
	views := func(ctx context.Context) error {
		return env.Bus.ConsumeAllViews(ctx, viewWorkers, bus.ViewHandlers{
			Node: bus.HandleView(w.writeNode), Policy: bus.HandleView(w.writePolicy), Budget: bus.HandleView(w.writeBudget), Request: bus.HandleView(w.writeRequest),
		})
	}
	events := func(ctx context.Context) error { return env.Bus.ConsumeEvents(ctx, eventWorkers, w.writeEvent) }
	loops := []func(context.Context) error{views, events}
	if opts.HistoryDays > 0 {
		w.history = newRecorder(env.Log, &historyStore{
			histories: env.Refit.RefitV1().NodeHistories(), nodes: env.Kube.CoreV1().Nodes(), nodeUpdates: nodeUpdates,
			limits: nodehistory.DefaultLimits(time.Duration(opts.HistoryDays) * 24 * time.Hour), now: time.Now, began: time.Now(),
		})
		nodeUpdates.OnChange(w.history.nodeUpdateChanged)
		loops = append(loops, w.history.run)
	}
	return service.All(ctx,
		func(ctx context.Context) error { return caches.Run(ctx, loops...) },
		// Notices need no API server, so they do not wait for the caches.
		func(ctx context.Context) error { return notify.Run(ctx, env.Bus, env.Log, env.Metrics, opts.Notices) },
	)
}

// write tries with the cached object, and again with a fresh one if the cache was behind.
func (w *writer) write(ctx context.Context, what string, attempt func(ctx context.Context, fresh bool) error) error {
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()
	err := attempt(ctx, false)
	if raced(err) {
		err = attempt(ctx, true)
	}
	if err != nil && !raced(err) {
		w.env.Log.Warn("cannot write "+what, "error", err)
	}
	return err
}

func raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// recentCache adds the writer's own latest writes to an informer, which saves
// a conflict when a node moves faster than the watch.
type recentCache[T metav1.Object] struct {
	cache.MutationCache
	stale func() *informer.StaleError
}

func newRecentCache[T metav1.Object](c informer.Cache[T]) recentCache[T] {
	return recentCache[T]{cache.NewIntegerResourceVersionMutationCache(klog.Background(), c.Store(), nil, 5*time.Second, true), c.Stale}
}

func (c recentCache[T]) get(name string) T {
	object, _, _ := c.GetByKey(name)
	typed, _ := object.(T)
	return typed
}
