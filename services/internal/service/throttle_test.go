package service

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestFailingRequestsArePacedTogetherAndRecoverGradually(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var code, calls atomic.Int32
		code.Store(http.StatusTooManyRequests)
		transport := new(throttles).wrap(roundTripper(func(*http.Request) (*http.Response, error) {
			calls.Add(1)
			time.Sleep(100 * time.Millisecond)
			return &http.Response{StatusCode: int(code.Load()), Body: http.NoBody}, nil
		}))
		send := func(method, path string) {
			if response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), method, path, nil)); err == nil {
				_ = response.Body.Close()
			}
		}
		for i := range 50 {
			go func() {
				for t.Context().Err() == nil {
					send(http.MethodPut, fmt.Sprintf("/apis/refit.dev/v1/nodeupdates/n%d/status", i))
				}
			}()
		}
		during := func(d time.Duration) int32 {
			before := calls.Load()
			time.Sleep(d)
			return calls.Load() - before
		}

		during(30 * time.Second)
		if n := during(time.Minute); n < 7 || n > 12 {
			t.Errorf("%d requests in a minute of 429", n)
		}
		began := time.Now()
		for range 20 {
			send(http.MethodPost, "/api/v1/namespaces/default/pods/web/eviction")
		}
		if took := time.Since(began); took > 2*time.Second {
			t.Errorf("evictions that a budget refused were held back for %s", took)
		}
		code.Store(http.StatusOK)
		for during(10*time.Millisecond) == 0 {
		}
		if first := during(time.Second); first > 20 {
			t.Errorf("%d requests in the first second of the recovery", first)
		}
		if during(10 * time.Second); during(time.Second) < 490 {
			t.Error("still held back 10 s into the recovery")
		}
		// The senders' last requests must end before the test does.
		t.Cleanup(func() { time.Sleep(time.Second) })
	})
}
