package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// ErrDisconnected is the cause when a message cannot be sent because there is no connection.
var ErrDisconnected = errors.New("the bus is not connected")

const (
	commandBacklog = 64
	// logInterval is how long a repeat of a problem stays out of the log.
	logInterval = 10 * time.Minute
)

// Options say how to reach the bus, and as whom.
type Options struct {
	// Dir holds the files of the bus's ConfigMap.
	Dir string
	// TokenFile holds a ServiceAccount token for Audience.
	TokenFile string
	Role      Role
	Log       *slog.Logger
	// OnChange is called after each connect and disconnect, possibly before
	// Connect has returned. It must not block.
	OnChange func()
	// OnDrop is called for each malformed or oversized message that is dropped.
	OnDrop func(Kind)
}

// Session describes the client's connection.
type Session struct {
	Connected bool
	// Serial rises with every connect, including the one that follows each
	// expiry of a token.
	Serial uint64
	// Since is when the client connected after its last outage. Unlike Serial, it stays the same across a
	// gap of a few seconds in which the bus kept its streams.
	Since time.Time
	// StreamsCreated is when the bus last started with empty streams, on the
	// local clock. It is known to services only, and zero until they connect.
	StreamsCreated time.Time
}

// Client is a connection to the bus that reconnects by itself. It is safe for concurrent use.
type Client struct {
	options  Options
	ctx      context.Context
	cancel   context.CancelFunc
	stopped  chan struct{}
	commands chan *nats.Msg

	mu       sync.Mutex
	node     Node
	session  Session
	link     *link         // nil while disconnected
	changed  chan struct{} // closed and replaced when link changes
	warnedAt map[string]time.Time
}

// Connect returns at once, and keeps a connection to the bus until ctx ends or
// Close is called. It fails only if the options cannot work.
func Connect(ctx context.Context, options Options) (*Client, error) {
	if !slices.Contains(Roles, options.Role) {
		return nil, fmt.Errorf("cannot connect to the bus: %q is not a role", options.Role)
	}
	_, who, err := readToken(options.TokenFile, options.Role)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(options.Dir); err != nil {
		return nil, fmt.Errorf("cannot read the bus directory: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("cannot read the bus directory: %s is not a directory", options.Dir)
	}
	if options.Log == nil {
		options.Log = slog.Default()
	}
	c := &Client{
		options:  options,
		stopped:  make(chan struct{}),
		commands: make(chan *nats.Msg, commandBacklog),
		node:     who.node,
		changed:  make(chan struct{}),
		warnedAt: map[string]time.Time{},
	}
	c.ctx, c.cancel = context.WithCancel(ctx)
	go c.stayConnected()
	return c, nil
}

// Close sends what is buffered and disconnects. Receiving methods then return nil.
func (c *Client) Close() {
	c.cancel()
	<-c.stopped
}

// Node returns the node that an agent's current token names.
func (c *Client) Node() Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.node
}

// Session returns the present state of the connection.
func (c *Client) Session() Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

func (c *Client) currentLink() (*link, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link, c.changed
}

func (c *Client) setLink(l *link, session Session) {
	c.mu.Lock()
	c.link, c.session = l, session
	close(c.changed)
	c.changed = make(chan struct{})
	c.mu.Unlock()
	if c.options.OnChange != nil {
		c.options.OnChange()
	}
}

// warn logs a problem, unless the same message was logged lately.
func (c *Client) warn(message string, attributes ...any) {
	c.mu.Lock()
	last, seen := c.warnedAt[message]
	due := !seen || time.Since(last) >= logInterval
	if due {
		c.warnedAt[message] = time.Now()
	}
	c.mu.Unlock()
	if due {
		c.options.Log.Warn(message, attributes...)
	}
}

func (c *Client) drop(kind Kind, subject string, cause error) {
	c.warn("Dropped a malformed "+string(kind)+" message",
		"subject", CleanText(subject, maxMessage), "error", CleanText(cause.Error(), maxMessage))
	if c.options.OnDrop != nil {
		c.options.OnDrop(kind)
	}
}
