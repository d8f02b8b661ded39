package server

import (
	"context"
	"io"
	"net"
	"sync"

	"github.com/nats-io/nats.go"
)

// forward joins each connection to the server that the bus itself uses, so that
// a port-forward to its pod still reaches the bus. TLS and the login pass through.
func forward(ctx context.Context, listener net.Listener, own *nats.Conn, running *sync.WaitGroup) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		running.Go(func() {
			defer func() { _ = client.Close() }()
			server, err := (&net.Dialer{Timeout: ownDialTimeout}).DialContext(ctx, "tcp", own.ConnectedAddr())
			if err != nil {
				return
			}
			hangUp := func() { _, _ = client.Close(), server.Close() }
			defer context.AfterFunc(ctx, hangUp)()
			pipe := func(to, from net.Conn) {
				defer hangUp()
				_, _ = io.Copy(to, from)
			}
			running.Go(func() { pipe(server, client) })
			pipe(client, server)
		})
	}
}
