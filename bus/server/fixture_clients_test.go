package server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/refit-operator/refit/bus"
)

type testClient struct {
	*bus.Client
	drops chan bus.Kind
}

func (f *fixture) client(role bus.Role, node bus.Node) testClient {
	return f.clientWith(role, f.write(rand.Text(), f.token(f.t, role, node)+"\r\n"))
}

func (f *fixture) clientWith(role bus.Role, tokenFile string) testClient {
	drops := make(chan bus.Kind, 100)
	client, err := bus.Connect(f.t.Context(), bus.Options{
		Dir: f.dir, TokenFile: tokenFile, Role: role, Log: f.log, OnDrop: func(kind bus.Kind) { drops <- kind },
	})
	check(f.t, err)
	f.t.Cleanup(client.Close)
	eventually(f.t, "the "+string(role)+" connects", func() bool { return client.Session().Connected })
	return testClient{client, drops}
}

// collect runs a receiving method until the test ends.
func collect[T any](t *testing.T, receive func(context.Context, chan<- T) error) <-chan T {
	out, done := make(chan T, 1000), make(chan error, 1)
	go func() { done <- receive(t.Context(), out) }()
	t.Cleanup(func() { check(t, <-done) })
	return out
}

type nodeState struct {
	bus.Node
	bus.State
	stored time.Time
}

func (c testClient) states(t *testing.T) <-chan nodeState {
	return collect(t, func(ctx context.Context, out chan<- nodeState) error {
		return c.WatchStates(ctx, func(node bus.Node, state bus.State, stored time.Time) { out <- nodeState{node, state, stored} })
	})
}

func (c testClient) commands(t *testing.T) <-chan bus.Command {
	return collect(t, func(ctx context.Context, out chan<- bus.Command) error {
		return c.ReceiveCommands(ctx, func(command bus.Command) { out <- command })
	})
}

func (c testClient) results(t *testing.T) <-chan bus.Result {
	return collect(t, func(ctx context.Context, out chan<- bus.Result) error {
		return c.WatchResults(ctx, func(_ bus.Node, result bus.Result) { out <- result })
	})
}

func (c testClient) tasks(t *testing.T) <-chan bus.Task {
	return collect(t, func(ctx context.Context, out chan<- bus.Task) error {
		return c.ConsumeTasks(ctx, func(_ context.Context, _ bus.Node, task bus.Task) error { out <- task; return nil })
	})
}

func (c testClient) events(t *testing.T) <-chan bus.Event {
	return collect(t, func(ctx context.Context, out chan<- bus.Event) error {
		return c.ConsumeEvents(ctx, 1, func(_ context.Context, _ bus.Topic, event bus.Event) error { out <- event; return nil })
	})
}

// views yields "name=status" for nodes, whose status is text, and for policies,
// whose status is a list.
func (c testClient) views(t *testing.T) <-chan string {
	return collect(t, func(ctx context.Context, out chan<- string) error {
		return bus.ConsumeViews(ctx, c.Client, 1,
			func(_ context.Context, node bus.Node, view bus.View[string]) error {
				out <- node.Name + "=" + view.Status
				return nil
			},
			func(_ context.Context, policy string, view bus.View[[]string]) error {
				out <- policy + "=" + strings.Join(view.Status, ",")
				return nil
			})
	})
}

// rawClient is a stock NATS client, with the errors that the server sent it.
type rawClient struct {
	*nats.Conn
	errors chan error
}

func (f *fixture) dial(token string) (rawClient, error) {
	problems := make(chan error, 1000)
	conn, err := nats.Connect("tls://"+f.address, nats.Token(token),
		nats.Secure(&tls.Config{ServerName: f.external().ServerName}), nats.RootCAs(filepath.Join(f.dir, bus.CAFile)),
		nats.NoReconnect(), nats.Timeout(patience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { problems <- err }))
	f.t.Cleanup(conn.Close)
	return rawClient{conn, problems}, err
}

func (f *fixture) raw(role bus.Role, node bus.Node) rawClient {
	client, err := f.dial(f.token(f.t, role, node))
	check(f.t, err)
	return client
}

// tail sees everything under refit., as a viewer.
func (f *fixture) tail() <-chan *nats.Msg {
	viewer, seen := f.raw(bus.RoleViewer, bus.Node{}), make(chan *nats.Msg, 1000)
	_, err := viewer.ChanSubscribe("refit.v1.>", seen)
	check(f.t, err)
	// Every server has a part in this answer, and so has learnt of the subscription.
	_, err = viewer.Request("$JS.API.STREAM.LIST", nil, patience)
	check(f.t, err)
	return seen
}
