package apiproxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Answer replies with a status in the API server's place, to the requests that match.
func Answer(status metav1.Status, matches func(*http.Request) bool) Fault {
	status.Kind, status.APIVersion = "Status", "v1"
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !matches(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	}
}

// Muffler makes watches stay open but deliver nothing. It affects those that were opened after its Fault was added.
type Muffler struct {
	matches atomic.Pointer[func(*http.Request) bool]
}

// Mute silences the watches that match, whether open or new, for as long as each lasts.
func (m *Muffler) Mute(matches func(*http.Request) bool) { m.matches.Store(&matches) }

// Unmute ends Mute. A watch that has already lost an event stays silent.
func (m *Muffler) Unmute() { m.matches.Store(nil) }

// Fault is for Proxy.Add.
func (m *Muffler) Fault(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if !IsWatch(r) {
		next.ServeHTTP(w, r)
		return
	}
	hang := func() {
		if matches := m.matches.Load(); matches != nil && (*matches)(r) {
			<-r.Context().Done()
		}
	}
	next.ServeHTTP(hangingWriter{w, hang}, r)
	hang()
}

type hangingWriter struct {
	http.ResponseWriter
	hang func()
}

func (w hangingWriter) Write(data []byte) (int, error) {
	w.hang()
	return w.ResponseWriter.Write(data)
}

func (w hangingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Call is one request that a Tally saw.
type Call struct {
	Time                 time.Time
	Caller, Method, Path string
	Watch                bool
}

// Routine is true of watches and of leader election.
func (c Call) Routine() bool { return c.Watch || strings.Contains(c.Path, "/leases") }

// Tally records requests.
type Tally struct {
	mu    sync.Mutex
	calls []Call
}

// Fault is for Proxy.Add. It changes nothing.
func (t *Tally) Fault(w http.ResponseWriter, r *http.Request, next http.Handler) {
	t.mu.Lock()
	t.calls = append(t.calls, Call{time.Now(), Caller(r), r.Method, r.URL.Path, IsWatch(r)})
	t.mu.Unlock()
	next.ServeHTTP(w, r)
}

// Since lists the requests that came after a time, oldest first.
func (t *Tally) Since(start time.Time) []Call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.calls), func(c Call) bool { return c.Time.Before(start) })
}
