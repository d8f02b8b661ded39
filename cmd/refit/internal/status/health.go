package status

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

// connectionHealth records whether the last request for each resource failed, and when the API server
// last sent anything. Informers retry a refused connection silently, so only the transport can see it.
type connectionHealth struct {
	mu     sync.Mutex
	faults map[string]error
	heard  time.Time
}

// refusal is a fault for which the API server did answer.
type refusal string

func (r refusal) Error() string { return string(r) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (h *connectionHealth) observe(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		fault := err
		// 410 Gone is no failure. It only tells the informer to list again.
		if err == nil && response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusGone {
			fault = refusal(response.Status)
		}
		if fault == nil {
			response.Body = heardBody{response.Body, h}
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		put(h.faults, request.URL.Path, fault, fault == nil)
		return response, err
	})
}

// heardBody notes each read, so that a long list over a slow link is not taken for silence.
type heardBody struct {
	io.ReadCloser
	health *connectionHealth
}

func (b heardBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.health.mu.Lock()
		defer b.health.mu.Unlock()
		b.health.heard = time.Now()
	}
	return n, err
}

func (h *connectionHealth) lastHeard() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard
}

func (h *connectionHealth) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.faults)
}

// fault returns the error of a failing watch, or nil if all work.
func (h *connectionHealth) fault() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.faults) == 0 {
		return nil
	}
	return h.faults[slices.Min(slices.Collect(maps.Keys(h.faults)))]
}
