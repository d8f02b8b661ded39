package service

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	shortestPause = 10 * time.Millisecond
	longestPause  = 7 * time.Second
	// After a success the pause falls to recoveryPause, and then fades with each further one.
	recoveryPause = 100 * time.Millisecond
	recoveryFade  = 0.97
)

// throttles slow down all of a process's requests of one kind while the API server fails them. A
// back-off for each node would still let the load grow with the fleet, and would miss the retries
// within client-go.
type throttles struct{ byKind sync.Map }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (p *throttles) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		found, _ := p.byKind.LoadOrStore(r.Method+" "+resourceOf(r.URL.Path), &throttle{})
		limiter := found.(*throttle)
		for delay := limiter.admit(time.Now()); delay > 0; delay = limiter.admit(time.Now()) {
			// A success may end the pause early.
			if Sleep(r.Context(), min(delay, recoveryPause)); r.Context().Err() != nil {
				if r.Body != nil {
					_ = r.Body.Close()
				}
				return nil, errors.Join(errors.New("not sent, because the API server keeps failing requests of this kind"), r.Context().Err())
			}
		}
		began := time.Now()
		response, err := next.RoundTrip(r)
		switch {
		case errors.Is(r.Context().Err(), context.Canceled):
		case err != nil || isOutage(r, response):
			limiter.failed(began, time.Now())
		default:
			limiter.succeeded(time.Now())
		}
		return response, err
	})
}

// resourceOf strips the namespace and the name from a request's path.
func resourceOf(path string) string {
	parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
	root := 2
	if parts[0] == "apis" {
		root = 3
	}
	if len(parts) <= root {
		return path
	}
	rest := parts[root:]
	if len(rest) > 2 && rest[0] == "namespaces" {
		rest = rest[2:]
	}
	return parts[1] + "/" + rest[0]
}

// isOutage reports whether a failure would hit any request of this kind, not only one for this object.
func isOutage(r *http.Request, response *http.Response) bool {
	switch code := response.StatusCode; {
	case strings.HasSuffix(r.URL.Path, "/eviction"):
		// A PodDisruptionBudget refuses an eviction with these same codes.
		return false
	case code == http.StatusNotFound:
		crdGone := r.Method == http.MethodPost || !strings.Contains(response.Header.Get("Content-Type"), "json")
		return crdGone && strings.HasPrefix(r.URL.Path, "/apis/"+v1.SchemeGroupVersion.Group+"/")
	case code == http.StatusForbidden:
		return r.Method != http.MethodGet
	default:
		return code == http.StatusUnauthorized || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
}

type throttle struct {
	mu           sync.Mutex
	pause        time.Duration
	next, raised time.Time
}

// admit returns zero to let a request go, or else how long it should wait.
func (p *throttle) admit(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pause > 0 && now.Before(p.next) {
		return p.next.Sub(now)
	}
	p.next = now.Add(wait.Jitter(p.pause, 0.5))
	return 0
}

func (p *throttle) failed(began, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Requests that were under way together count as one failure.
	if !began.Before(p.raised) {
		p.pause, p.raised = min(max(2*p.pause, shortestPause), longestPause), now
		p.next = now.Add(wait.Jitter(p.pause, 0.5))
	}
}

func (p *throttle) succeeded(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pause = time.Duration(float64(min(p.pause, recoveryPause)) * recoveryFade); p.pause < shortestPause {
		p.pause = 0
	}
	if soon := now.Add(p.pause); soon.Before(p.next) {
		p.next = soon
	}
}
