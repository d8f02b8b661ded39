package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// Listen refuses any address but loopback, since the page has no login.
func Listen(address string) (net.Listener, error) {
	address, err := loopbackAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard: %w: choose another port with --listen, where 127.0.0.1:0 picks a free one", err)
	}
	return listener, nil
}

func loopbackAddress(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil || port == "":
		return "", fmt.Errorf("--listen is %q: give a host and a port, such as 127.0.0.1:8080", address)
	case !isLoopback(host):
		return "", fmt.Errorf(`--listen is %q, which is not a loopback address, and the dashboard has no login: use 127.0.0.1:%s. `+
			`To see it from another machine, open an SSH tunnel there with "ssh -L 8080:127.0.0.1:%[2]s THIS_HOST"`, address, port)
	case strings.EqualFold(host, "localhost"):
		// A resolver could give the name any address.
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Serve returns nil when ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("cannot serve the dashboard: %w", err)
	}
	return nil
}
