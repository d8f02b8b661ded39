package bottlerocket

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAHostUnderLockdownSaysSo(t *testing.T) {
	// Such a host still describes itself, and fails at all that needs its settings.
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/os" {
			_, _ = io.WriteString(w, `{"version_id":"1.46.0"}`)
			return
		}
		http.Error(w, "Data store integrity violation at /var/lib/bottlerocket/datastore/current/live: Live datastore missing", http.StatusInternalServerError)
	}))
	defer host.Close()
	d, err := New(Config{StateDir: t.TempDir(), Dial: func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", host.Listener.Addr().String())
	}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "apiclient lockdown") {
		t.Errorf("got %v", err)
	}
}
