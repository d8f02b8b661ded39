package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"golang.org/x/time/rate"

	"github.com/refit-operator/refit/bus"
)

const (
	maxStreamReplicas = 5
	ownDialTimeout    = 3 * time.Second
	// ownPingInterval is short, because this replica's share of the agents' messages is lost while its
	// server does not answer.
	ownPingInterval  = 2 * time.Second
	streamCheckEvery = 5 * time.Second
)

// External describes a NATS cluster whose servers include deploy/nats/refit.conf.
type External struct {
	// Addresses are IP:port pairs.
	Addresses []string
	// ServerName is in every server's certificate. It is never looked up.
	ServerName string
	// SecretDir holds the cluster's CA and the bus's keys.
	SecretDir      string
	StreamReplicas int
}

// external is one replica of the bus on such a cluster.
type external struct {
	Config
	addresses []netip.AddrPort
	keys      externalKeys
	syncer    *syncer
	fail      func(error)

	services, agents, viewers, callout *nats.Conn
	js                                 jetstream.JetStream
}

func newExternal(config Config, fail func(error)) (e *external, err error) {
	e = &external{Config: config, syncer: newSyncer(config), fail: fail}
	if e.addresses, err = bus.ParseAddresses(strings.Join(config.External.Addresses, ",")); err != nil {
		return nil, fmt.Errorf("cannot use the NATS cluster: %w", err)
	}
	if n := config.External.StreamReplicas; n < 1 || n > maxStreamReplicas {
		return nil, fmt.Errorf("cannot keep %d replicas of a stream: use 1 to %d", n, maxStreamReplicas)
	}
	if _, _, err := readExternalCA(config.External.SecretDir); err != nil {
		return nil, err
	}
	e.keys, err = readExternalKeys(config.External.SecretDir)
	return e, err
}

func runExternal(ctx context.Context, config Config, fail func(error)) error {
	e, err := newExternal(config, fail)
	if err != nil {
		return err
	}
	listen, err := parseListen(config.Listen)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", listen.String())
	if err != nil {
		return fmt.Errorf("cannot run the bus: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer func() {
		cancel()
		_ = listener.Close()
		running.Wait()
		for _, conn := range []*nats.Conn{e.callout, e.agents, e.viewers, e.services} {
			conn.Close()
		}
	}()
	// Fetch the signing keys first, or the first logins would all wait for them.
	e.syncer.fetchKeys(ctx)
	metrics := newMetrics()
	if err := e.start(ctx, metrics, &running); err != nil {
		return err
	}
	unregister, err := register(config.Metrics, metrics)
	if err != nil {
		return err
	}
	defer unregister()
	if err := e.syncer.retry(ctx, e.syncConfigMap); err != nil {
		return err
	}

	config.Log.Info("The bus is ready", "external", fmt.Sprint(e.addresses), "listen", listener.Addr().String())
	if config.OnReady != nil {
		config.OnReady()
	}
	running.Go(func() { forward(ctx, listener, e.services, &running) })
	running.Go(func() { e.keepStreams(ctx) })
	e.syncer.run(ctx, e.sync)
	return nil
}

func (e *external) start(ctx context.Context, metrics *metrics, running *sync.WaitGroup) (err error) {
	for _, own := range []struct {
		conn **nats.Conn
		name string
		key  nkeys.KeyPair
	}{
		{&e.services, "services", e.keys.services}, {&e.agents, "agents", e.keys.agents},
		{&e.viewers, "viewers", e.keys.viewers}, {&e.callout, "callout", e.keys.callout},
	} {
		if err := e.syncer.retry(ctx, func(context.Context) (err error) {
			*own.conn, err = e.connect(own.name, own.key)
			return err
		}); err != nil {
			return err
		}
	}
	if e.js, err = jetstream.New(e.services); err != nil {
		return fmt.Errorf("cannot use JetStream: %w", err)
	}
	metrics.js = e.js
	if err := e.syncer.retry(ctx, e.createStreams); err != nil {
		return err
	}
	kicker, err := startKicker(e.agents, e.callout)
	if err != nil {
		return err
	}
	// The servers do not report closed connections, so those count toward the limit until newer ones replace them.
	connectionLimit := newConnectionLimit(func(connection) bool { return false }, kicker.kick)
	logins := &callout{keys: e.keys, tokenCheck: newTokenCheck(e.syncer.verifier, metrics, e.Log), connectionLimit: connectionLimit, log: e.Log}
	return errors.Join(
		startRelay(e.agents, e.services, kicker.disconnect, metrics),
		viewerFilter{e.viewers, e.js, metrics}.start(ctx),
		logins.start(ctx, e.callout, running))
}

// connect opens a connection that moves between the listed servers for ever.
func (e *external) connect(name string, key nkeys.KeyPair) (*nats.Conn, error) {
	public, err := key.PublicKey()
	if err != nil {
		return nil, err
	}
	var urls []string
	for _, address := range e.addresses {
		urls = append(urls, "tls://"+address.String())
	}
	log, logged := e.Log.With("connection", name), &rate.Sometimes{Interval: time.Minute}
	logProblem := func(_ *nats.Conn, err error) {
		if err != nil {
			logged.Do(func() { log.Warn("The connection to the NATS cluster has a problem", "error", err) })
		}
	}
	conn, err := nats.Connect(strings.Join(urls, ","),
		nats.Name("refit-bus-"+name), nats.Nkey(public, key.Sign), nats.CustomInboxPrefix(ownInboxPrefix),
		nats.Secure(&tls.Config{ServerName: e.External.ServerName, MinVersion: tls.VersionTLS13}),
		nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) {
			_, roots, err := readExternalCA(e.External.SecretDir)
			return roots, err
		}),
		// The servers may advertise names, which would need DNS.
		nats.IgnoreDiscoveredServers(),
		nats.Timeout(ownDialTimeout), nats.PingInterval(ownPingInterval), nats.MaxPingsOutstanding(3),
		nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// Buffer nothing while disconnected: an old state would be stored as fresh.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(logProblem), nats.ReconnectErrHandler(logProblem),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { logProblem(conn, err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			log.Info("Connected to the NATS cluster again", "address", conn.ConnectedAddr())
		}),
		nats.NoCallbacksAfterClientClose(),
		nats.ClosedHandler(func(conn *nats.Conn) {
			e.fail(fmt.Errorf("the NATS cluster has closed the connection of %s.nk for good: %w", name, conn.LastError()))
		}))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the NATS cluster with %s.nk: %w", name, err)
	}
	return conn, nil
}

func (e *external) createStreams(ctx context.Context) error {
	return createStreams(ctx, e.js, storage{replicas: e.External.StreamReplicas})
}

// keepStreams creates what was deleted, or lost with the servers' stores.
func (e *external) keepStreams(ctx context.Context) {
	logged := rate.Sometimes{Interval: time.Minute}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(streamCheckEvery):
		}
		attempt, cancel := context.WithTimeout(ctx, apiTimeout)
		if anyMissing(attempt, e.js) {
			if err := e.createStreams(attempt); err == nil {
				e.Log.Warn("A stream or a consumer was missing, and has been created again")
			} else if ctx.Err() == nil {
				logged.Do(func() { e.Log.Warn("Cannot create a missing stream or consumer, and will try again", "error", err) })
			}
		}
		cancel()
	}
}

// syncConfigMap reads the CA each time, so that clients follow a change of the Secret.
func (e *external) syncConfigMap(ctx context.Context) error {
	bundle, _, err := readExternalCA(e.External.SecretDir)
	if err != nil {
		return err
	}
	data := configMapData(bundle, e.addresses)
	data[bus.ServerNameFile] = e.External.ServerName
	return e.syncer.trust.writeConfigMap(ctx, data)
}

func (e *external) sync(ctx context.Context, full bool, _ time.Time) (err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if full {
		err = e.syncer.verifier.Refresh(ctx)
	}
	return errors.Join(err, e.syncConfigMap(ctx))
}
