// Package server runs Refit's bus: an embedded nats-server with JetStream or, on the user's own NATS
// cluster, the streams, the logins and the checks of what agents and viewers send.
//
// It reads the cluster's signing keys and its own Service. It alone writes
// Secret refit-bus-ca and ConfigMap refit-bus. It publishes nothing of its own.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/bus"
)

const (
	startTimeout     = 30 * time.Second
	handshakeSeconds = 10
	// maxControlLine leaves room for a token in the CONNECT line.
	maxControlLine   = 16 << 10
	maxSubscriptions = 256
	ownInboxPrefix   = "_REFIT_INBOX.bus"
	// replicasQueue gives each message to one replica of the bus.
	replicasQueue = "refit-bus"
)

// Config says where the bus runs.
type Config struct {
	Kube      kubernetes.Interface
	Namespace string
	// Listen is a port with an optional IP address. The default is ":4222",
	// and port 0 picks a free one.
	Listen string
	// StoreDir holds the events. The default is a temporary directory, which
	// Run removes when it ends.
	StoreDir string
	// Advertise replaces the discovered addresses. Each entry is one or more
	// IP:port pairs separated by commas. Port 0 stands for the port bound.
	Advertise []string
	// AdvertiseAlso adds addresses after the others, such as that of a host port.
	AdvertiseAlso []string
	// External takes the place of the embedded server, if it has addresses.
	// Listen then forwards to that cluster, and the store and advertising do not apply.
	External External
	Log      *slog.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// OnReady is called once clients are accepted and the ConfigMap is written.
	OnReady func()
}

// Run serves until ctx ends, and then returns nil. It waits for an API server
// that is away, and keeps serving without one.
func Run(ctx context.Context, config Config) error {
	config.Log = cmp.Or(config.Log, slog.Default())
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := runEmbedded
	if len(config.External.Addresses) > 0 {
		run = runExternal
	}
	err := run(running, config, fail)
	if ctx.Err() != nil {
		return nil
	}
	return cmp.Or(context.Cause(running), err)
}

func runEmbedded(ctx context.Context, config Config, fail func(error)) error {
	listen, err := parseListen(config.Listen)
	if err != nil {
		return err
	}
	fixed, err := fixedAddresses(listen, config.Advertise)
	if err != nil {
		return err
	}
	also, err := dialable(config.AdvertiseAlso)
	if err != nil {
		return err
	}
	store, removeStore, err := openStore(config.StoreDir, config.Log)
	if err != nil {
		return err
	}
	defer removeStore()
	s := newSyncer(config)
	s.fixed, s.also = fixed, also
	if err := s.retry(ctx, func(ctx context.Context) error { return s.trust.syncSecret(ctx, time.Now()) }); err != nil {
		return err
	}

	metrics := newMetrics()
	auth := newAuthenticator(ctx, newTokenCheck(s.verifier, metrics, config.Log))
	server, err := natsserver.NewServer(serverOptions(listen, store.dir, s.trust, auth))
	if err != nil {
		return fmt.Errorf("cannot configure the bus: %w", err)
	}
	metrics.server = server
	server.SetLogger(newLogger(config.Log, metrics, fail), false, false)
	broker := &broker{server: server, auth: auth, metrics: metrics, store: store}
	defer broker.stop()
	if err := broker.start(ctx); err != nil {
		fail(err) // Releases clients that wait to be authenticated.
		return err
	}
	unregister, err := register(config.Metrics, metrics, store.metric())
	if err != nil {
		return err
	}
	defer unregister()

	s.port = server.Addr().(*net.TCPAddr).AddrPort().Port()
	if err := s.retry(ctx, func(ctx context.Context) error {
		if err := s.refreshAddresses(ctx); err != nil {
			return err
		}
		return s.trust.syncConfigMap(ctx, s.addresses)
	}); err != nil {
		return err
	}
	s.fetchKeys(ctx)

	config.Log.Info("The bus is ready", "listen", server.Addr().String(), "advertise", fmt.Sprint(s.addresses))
	if config.OnReady != nil {
		config.OnReady()
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { store.watch(ctx, server, broker.js) })
	s.run(ctx, s.sync)
	return nil
}

func serverOptions(listen netip.AddrPort, storeDir string, trust *trust, auth *authenticator) *natsserver.Options {
	return &natsserver.Options{
		ServerName:                 bus.ServerName,
		Host:                       listen.Addr().String(),
		Port:                       cmp.Or(int(listen.Port()), natsserver.RANDOM_PORT),
		NoSigs:                     true,
		JetStream:                  true,
		DisableJetStreamBanner:     true,
		StoreDir:                   storeDir,
		JetStreamMaxMemory:         storeLimit,
		JetStreamMaxStore:          storeLimit,
		TLSConfig:                  trust.tlsConfig(),
		TLSTimeout:                 handshakeSeconds,
		AuthTimeout:                handshakeSeconds,
		CustomClientAuthentication: auth,
		MaxPayload:                 bus.MaxPayload,
		MaxControlLine:             maxControlLine,
		MaxSubs:                    maxSubscriptions,
		// An early ping would break the handshake of a client whose token is under review.
		DisableShortFirstPing: true,
	}
}

// broker is the embedded server and the bus's own connections to it.
type broker struct {
	server  *natsserver.Server
	auth    *authenticator
	metrics *metrics
	store   *store
	js      jetstream.JetStream
	conns   []*nats.Conn
}

func (b *broker) start(ctx context.Context) (err error) {
	// Start returns once it listens, or has reported a fatal error, which ends ctx.
	b.server.Start()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !b.server.ReadyForConnections(startTimeout) {
		return errors.New("cannot run the bus: the embedded server did not start")
	}
	if b.auth.accounts, err = createAccounts(b.server); err != nil {
		return err
	}
	for _, role := range [ownConnections]bus.Role{bus.RoleScheduler, bus.RoleAgent, bus.RoleViewer} {
		conn, err := b.auth.connectInProcess(b.server, role)
		if err != nil {
			return err
		}
		b.conns = append(b.conns, conn)
	}
	services, agents, viewers := b.conns[0], b.conns[1], b.conns[2]
	js, err := jetstream.New(services, jetstream.WithDefaultTimeout(startTimeout))
	if err != nil {
		return fmt.Errorf("cannot use JetStream: %w", err)
	}
	b.js, b.metrics.js = js, js
	if err := createStreams(ctx, js, storage{noDisk: b.store.failed.Load()}); err != nil {
		return err
	}
	b.auth.connectionLimit = embeddedConnectionLimit(b.server)
	if err := errors.Join(startRelay(agents, services, b.auth.connectionLimit.disconnect, b.metrics), viewerFilter{viewers, js, b.metrics}.start(ctx)); err != nil {
		return err
	}
	close(b.auth.ready)
	return nil
}

func (b *broker) stop() {
	for _, conn := range b.conns {
		conn.Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
