package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// dialTimeout is how long one address may stay silent before the next is tried.
	dialTimeout  = 3 * time.Second
	writeTimeout = 5 * time.Second
	pingInterval = 10 * time.Second
	tokenPoll    = 2 * time.Second

	firstRetry = 100 * time.Millisecond
	// There are many agents, so they spread their reconnects over a longer time.
	maxAgentRetry   = 10 * time.Second
	maxServiceRetry = 2 * time.Second
	// briefGap is the longest absence that does not count as losing the bus,
	// and the shortest connection that resets the back-off.
	briefGap = 3 * time.Second
)

// link is one connection. The library's own reconnecting is off: each link
// starts from freshly read files, and each consumer starts anew on it.
type link struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	address netip.AddrPort
	who     identity
	// ctx ends when the connection does.
	ctx context.Context
	// busTime and localTime are the same instant on the two clocks.
	busTime, localTime time.Time
	// streamsCreated is on the bus's clock.
	streamsCreated time.Time
}

// onLocalClock converts a past time of the bus's clock.
func (l *link) onLocalClock(t time.Time) time.Time {
	local := l.localTime.Add(t.Sub(l.busTime))
	if now := time.Now(); local.After(now) {
		return now
	}
	return local
}

// backoff doubles with each attempt up to limit, and is jittered by half.
func backoff(attempt int, limit time.Duration) time.Duration {
	delay := min(firstRetry<<min(attempt, 16), limit)
	return delay/2 + rand.N(delay/2)
}

func (c *Client) stayConnected() {
	defer close(c.stopped)
	limit := maxServiceRetry
	if c.options.Role == RoleAgent {
		limit = maxAgentRetry
	}
	var (
		previous = &link{}
		lostAt   time.Time
		session  Session
		logged   = map[string]bool{} // the failures of this outage
	)
	for attempt := 0; c.ctx.Err() == nil; attempt++ {
		l, err := c.dial(previous.address)
		if err == nil {
			connectedAt := time.Now()
			sameStreams := l.streamsCreated.Equal(previous.streamsCreated)
			if !sameStreams {
				session.StreamsCreated = l.onLocalClock(l.streamsCreated)
			}
			if !sameStreams || connectedAt.Sub(lostAt) > briefGap {
				session.Since = connectedAt
			}
			if session.Since.Equal(connectedAt) || len(logged) > 0 {
				c.options.Log.Info("Connected to the bus", "address", l.address)
			}
			clear(logged)
			session.Serial++
			session.Connected = true
			c.setLink(l, session)
			c.waitWhileUsable(l)
			session.Connected = false
			c.setLink(nil, session)
			previous, lostAt = l, time.Now()
			if lostAt.Sub(connectedAt) > briefGap {
				attempt = 0
			}
		} else if c.ctx.Err() == nil && !logged[err.Error()] {
			logged[err.Error()] = true
			c.options.Log.Warn("Cannot reach the bus, and will keep trying", "error", err)
		}
		sleep(c.ctx, backoff(attempt, limit))
	}
}

// waitWhileUsable closes the link and returns once it breaks, or once the token names another identity.
func (c *Client) waitWhileUsable(l *link) {
	defer l.conn.Close()
	poll := time.NewTicker(tokenPoll)
	defer poll.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-poll.C:
			// An unreadable file is no reason to give up a working connection.
			if _, who, err := readToken(c.options.TokenFile, c.options.Role); err == nil && who != l.who {
				c.options.Log.Info("The token names a new identity", "account", who.account, "node", who.node.Name, "uid", who.node.UID)
				return
			}
		}
	}
}

// dial tries each address once, starting with the one that worked last.
func (c *Client) dial(preferred netip.AddrPort) (*link, error) {
	token, who, err := readToken(c.options.TokenFile, c.options.Role)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	c.node = who.node
	c.mu.Unlock()
	roots, err := readRoots(c.options.Dir)
	if err != nil {
		return nil, err
	}
	addresses, err := readAddresses(c.options.Dir)
	if err != nil {
		return nil, err
	}
	externalName, err := readServerName(c.options.Dir)
	if err != nil {
		return nil, err
	}
	if externalName != "" {
		// The servers of a cluster are equals, and share the clients.
		rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })
	}
	if i := slices.Index(addresses, preferred); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
	trust := &tls.Config{RootCAs: roots, ServerName: cmp.Or(externalName, ServerName), MinVersion: tls.VersionTLS13}
	var failures []string
	for _, address := range addresses {
		l := &link{address: address, who: who}
		if err = c.open(l, token, trust); err == nil {
			return l, nil
		}
		failures = append(failures, fmt.Sprintf("%s: %v", address, stableError(err)))
	}
	slices.Sort(failures) // A repeat must read the same.
	return nil, errors.New(strings.Join(failures, "; "))
}

// stableError strips the local port and the time from an error, so that a
// repeat of the failure reads the same.
func stableError(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("its certificate is not valid at the time on this host's clock")
	}
	return err
}

// dialed hands nats.go a socket that is already open.
type dialed struct{ socket net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.socket, nil }

func (c *Client) open(l *link, token string, trust *tls.Config) error {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(c.ctx, "tcp", l.address.String())
	if err != nil {
		return err
	}
	// Close must not wait for a silent address.
	defer context.AfterFunc(c.ctx, func() { _ = socket.Close() })()

	ctx, cancel := context.WithCancel(c.ctx)
	l.ctx = ctx
	l.conn, err = nats.Connect("tls://"+l.address.String(),
		nats.Name("refit-"+string(c.options.Role)),
		nats.SetCustomDialer(dialed{socket}), nats.SkipHostLookup(), nats.NoReconnect(),
		nats.Secure(trust), nats.Token(token),
		nats.CustomInboxPrefix(c.options.Role.InboxPrefix()),
		nats.Timeout(dialTimeout), nats.FlusherTimeout(writeTimeout),
		nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(2),
		nats.ClosedHandler(func(*nats.Conn) { cancel() }),
		nats.ErrorHandler(c.onAsyncError),
	)
	if err == nil {
		if err = c.prepare(l); err != nil {
			l.conn.Close()
		}
	}
	if err != nil {
		cancel()
		_ = socket.Close()
	}
	return err
}

func (c *Client) onAsyncError(_ *nats.Conn, _ *nats.Subscription, err error) {
	switch {
	case errors.Is(err, nats.ErrAuthExpired):
		// Routine: the next dial reads the renewed token.
	case errors.Is(err, nats.ErrPermissionViolation):
		c.warn("The bus refused a request; is the token that of this role?", "role", c.options.Role, "error", err)
	default:
		c.warn("The connection to the bus has a problem", "error", err)
	}
}

// prepare does what must be done before anyone learns of the link.
func (c *Client) prepare(l *link) (err error) {
	switch c.options.Role {
	case RoleViewer:
		return nil
	case RoleAgent:
		// The server handles a connection in order, so this subscription is in
		// place before any state that a command could answer.
		_, err = l.conn.ChanSubscribe(Subject{Kind: KindCommand, Topic: Topic{Node: l.who.node}}.String(), c.commands)
		return err
	}
	if l.js, err = jetstream.New(l.conn); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(l.ctx, dialTimeout)
	defer cancel()
	stream, err := l.js.Stream(ctx, KindState.Stream())
	if err != nil {
		return fmt.Errorf("cannot look up stream %s as the %s: %w", KindState.Stream(), c.options.Role, err)
	}
	info := stream.CachedInfo()
	l.localTime, l.busTime, l.streamsCreated = time.Now(), info.TimeStamp, info.Created
	return nil
}

// sleep returns after d, or as soon as ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
