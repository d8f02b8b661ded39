package informer

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/refit-operator/refit/services/internal/service"
)

// oneNode is an API server with one Node, whose watches never bring an event.
// Time is simulated, so hours of it are free.
type oneNode struct {
	mu      sync.Mutex
	version int
	// hang keeps watches open past their timeout.
	hang bool
	// early is how much sooner than asked a watch ends.
	early                 time.Duration
	watchErr, err         error
	lists, samples, calls int
}

func (s *oneNode) do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *oneNode) List(_ context.Context, options metav1.ListOptions) (*corev1.NodeList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.err != nil {
		return nil, s.err
	}
	if options.Limit == listPage {
		s.lists++
	} else {
		s.samples++
	}
	version := strconv.Itoa(s.version)
	return &corev1.NodeList{
		ListMeta: metav1.ListMeta{ResourceVersion: version},
		Items:    []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "n1", ResourceVersion: version}}},
	}, nil
}

func (s *oneNode) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.calls++; {
	case s.err != nil:
		return nil, s.err
	case options.SendInitialEvents != nil:
		return nil, apierrors.NewBadRequest("this server streams no lists")
	case s.watchErr != nil:
		return nil, s.watchErr
	}
	watcher := watch.NewFake()
	if !s.hang {
		time.AfterFunc(time.Duration(*options.TimeoutSeconds)*time.Second-s.early, watcher.Stop)
	}
	return watcher, nil
}

func withOneNode(t *testing.T, test func(*testing.T, *oneNode, *Set, Cache[*corev1.Node])) {
	synctest.Test(t, func(t *testing.T) {
		server, caches := &oneNode{version: 100}, NewSet(&service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry()})
		nodes := newCache(caches, "nodes", server, func(node *corev1.Node) *corev1.Node { return node })
		go func() { _ = caches.Run(t.Context()) }()
		time.Sleep(time.Second)
		test(t, server, caches, nodes)
	})
}

func TestQuietResourceIsListedOnceAndNeverStale(t *testing.T) {
	withOneNode(t, func(t *testing.T, server *oneNode, caches *Set, _ Cache[*corev1.Node]) {
		// No two machines' clocks run at quite the same rate.
		server.do(func() { server.early = 10 * time.Millisecond })
		for range 3600 {
			if time.Sleep(time.Second); caches.Stale() != nil {
				t.Fatal(caches.Stale())
			}
		}
		server.do(func() {
			if server.lists != 1 || server.samples > 13 {
				t.Errorf("%d lists and %d samples in an hour", server.lists, server.samples)
			}
		})
	})
}

func TestCacheCatchesUpWhileItsWatchesFail(t *testing.T) {
	tooLarge := apierrors.NewTimeoutError("Too large resource version", 1)
	for name, c := range map[string]struct {
		fault  func(*oneNode)
		within time.Duration
	}{
		"open and silent":         {func(s *oneNode) { s.hang, s.version = true, 101 }, time.Minute},
		"too large for ever":      {func(s *oneNode) { s.watchErr, s.version = tooLarge, 101 }, time.Minute},
		"went back after a break": {func(s *oneNode) { s.watchErr, s.version = syscall.ECONNRESET, 50 }, 25 * time.Second},
		"on time but empty":       {func(s *oneNode) { s.version = 101 }, 6 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			withOneNode(t, func(t *testing.T, server *oneNode, _ *Set, nodes Cache[*corev1.Node]) {
				time.Sleep(5 * time.Second)
				var want string
				server.do(func() { c.fault(server); want = strconv.Itoa(server.version) })
				if nodes.Verify(t.Context()) == nil {
					t.Error("Verify passed a cache that is behind")
				}
				time.Sleep(c.within)
				if got := nodes.Get("n1").ResourceVersion; got != want {
					t.Errorf("the cache has version %s, want %s", got, want)
				}
				if err := nodes.Verify(t.Context()); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestLongOutageShowsAsStaleBacksOffAndEndsSoon(t *testing.T) {
	withOneNode(t, func(t *testing.T, server *oneNode, caches *Set, nodes Cache[*corev1.Node]) {
		server.do(func() { server.err, server.calls = syscall.ECONNREFUSED, 0 })
		// The watch that is open runs its term.
		if time.Sleep(51 * time.Second); caches.Stale() == nil {
			t.Error("not stale after 51 s")
		}
		time.Sleep(10 * time.Minute)
		server.do(func() {
			if server.err, server.version = nil, 101; server.calls > 80 {
				t.Errorf("%d requests in 10 minutes", server.calls)
			}
		})
		if time.Sleep(16 * time.Second); caches.Stale() != nil || nodes.Get("n1").ResourceVersion != "101" {
			t.Errorf("still behind 16 s later: %v", caches.Stale())
		}
	})
}

func TestCacheThatKeepsFailingVerifyIsListedAgain(t *testing.T) {
	withOneNode(t, func(t *testing.T, server *oneNode, _ *Set, nodes Cache[*corev1.Node]) {
		time.Sleep(5 * time.Second)
		server.do(func() { server.version = 101 })
		for began := time.Now(); nodes.Verify(t.Context()) != nil; time.Sleep(5 * time.Second) {
			if time.Since(began) > time.Minute {
				t.Fatal("still behind after a minute")
			}
		}
	})
}

func TestVerifyNamedReadsOnlyThoseObjectsAndNoticesEachKindOfChange(t *testing.T) {
	withOneNode(t, func(t *testing.T, _ *oneNode, _ *Set, nodes Cache[*corev1.Node]) {
		time.Sleep(5 * time.Second)
		for _, c := range []struct {
			name, liveVersion string
			current           bool
		}{{"n1", "100", true}, {"n1", "101", false}, {"n1", "", false}, {"n2", "", true}, {"n2", "101", false}} {
			reads := 0
			err := nodes.VerifyNamed(t.Context(), func(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Node, error) {
				if reads++; c.liveVersion == "" {
					return nil, apierrors.NewNotFound(corev1.Resource("nodes"), name)
				}
				return &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: c.liveVersion}}, nil
			}, []string{c.name})
			if (err == nil) != c.current || reads != 1 {
				t.Errorf("%+v: %d reads gave %v", c, reads, err)
			}
		}
	})
}

// twoPages fails the second page of its first list, however often that is asked for.
type twoPages struct {
	oneNode
	failure error
}

func (s *twoPages) List(_ context.Context, options metav1.ListOptions) (*corev1.NodeList, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "100"}, Items: make([]corev1.Node, 1)}
	switch options.Continue {
	case "":
		if options.Limit == listPage {
			s.lists++
		}
		page.Items[0].Name, page.Continue = "n1", strconv.Itoa(s.lists)
	case "1":
		return nil, s.failure
	default:
		page.Items[0].Name = "n2"
	}
	return page, nil
}

func TestListThatCannotGoOnStartsAgainAndIsNeverTakenInPart(t *testing.T) {
	// One of these compares the simulated time with the real one, and would sleep for years.
	handlers := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = nil
	defer func() { utilruntime.ErrorHandlers = handlers }()
	for name, failure := range map[string]error{
		"expired":   apierrors.NewResourceExpired("the continue token is too old"),
		"too large": apierrors.NewTimeoutError("Too large resource version", 1),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				caches := NewSet(&service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry()})
				nodes := newCache(caches, "nodes", &twoPages{failure: failure}, func(node *corev1.Node) *corev1.Node { return node })
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				atStart := 0
				_ = caches.Run(ctx, func(context.Context) error { atStart = len(nodes.List()); return nil })
				if atStart != 2 {
					t.Errorf("the service started with %d of 2 nodes", atStart)
				}
			})
		})
	}
}

// After a stall, the watchdog's timer and the next event are both due.
func TestWatchEndsAtTheFirstEventThatTheInformerMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := watch.NewFakeWithChanSize(1, false)
		events.Action(watch.Bookmark, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}})
		s := &stream{events: make(chan watch.Event), watchdog: &watchdog{
			limits: defaultWatchLimits,
			watch:  func(context.Context, metav1.ListOptions) (watch.Interface, error) { return events, nil },
		}}
		if s.fill(t.Context(), metav1.ListOptions{}) == nil {
			t.Error("a list counts as streamed, though the informer never saw its end")
		}
	})
}
