// Package apiproxy is a loopback proxy between a service and the API server, so that a test can
// refuse, delay or change any request. It makes no request of its own.
package apiproxy

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// Fault handles a request. It calls next to pass the request on.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Proxy shows the API server's own certificate, and passes on each caller's token.
type Proxy struct {
	server    *httptest.Server
	transport *http.Transport

	mu     sync.Mutex
	faults []*Fault
}

// Start listens on a loopback port.
func Start(apiServer, certFile, keyFile string) (*Proxy, error) {
	target, err := url.Parse(apiServer)
	if err != nil {
		return nil, fmt.Errorf("cannot start a proxy: %w", err)
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot start a proxy: %w", err)
	}
	bundle, err := os.ReadFile(certFile)
	if err != nil {
		return nil, fmt.Errorf("cannot start a proxy: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)

	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: p.transport, FlushInterval: -1, ErrorLog: quiet,
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.around(forward).ServeHTTP(w, r)
	}))
	p.server.Config.ErrorLog, p.server.EnableHTTP2 = quiet, true
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	p.server.StartTLS()
	return p, nil
}

func (p *Proxy) around(handler http.Handler) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fault := range slices.Backward(p.faults) {
		next := handler
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*fault)(w, r, next) })
	}
	return handler
}

// URL is what clients use in place of the API server's.
func (p *Proxy) URL() string { return p.server.URL }

// Add applies a fault to each new request until it is removed. Earlier faults see a request first.
func (p *Proxy) Add(fault Fault) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, &fault)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = slices.DeleteFunc(p.faults, func(f *Fault) bool { return f == &fault })
	}
}

// DropConnections ends every open request, as a restarting load balancer does.
func (p *Proxy) DropConnections() { p.server.CloseClientConnections() }

// Close waits for the faults, so one that holds a request must let go when the request's context ends.
func (p *Proxy) Close() {
	_ = p.server.Listener.Close()
	p.DropConnections()
	p.server.Close()
	p.transport.CloseIdleConnections()
}

// Caller names the service that made a request, such as "drainer".
func Caller(r *http.Request) string {
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	return strings.TrimPrefix(program, "refit-")
}

// IsWatch reports whether a request opens a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }
