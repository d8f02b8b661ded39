package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// viewerTimeout allows for a laptop that is far from its cluster.
const viewerTimeout = 10 * time.Second

// ViewerAccess is what a person needs to read the bus.
type ViewerAccess struct {
	// Address is IP:port.
	Address string
	// CA is the bundle of the bus's ConfigMap.
	CA string
	// ServerName is from the same ConfigMap, and empty for the embedded server.
	ServerName string
	Token      string
}

// Viewer is one read-only connection. It does not reconnect.
type Viewer struct {
	conn *nats.Conn
	js   jetstream.JetStream
	// open ends when the connection does.
	open context.Context
}

// DialViewer connects with a token of the viewer's account.
func DialViewer(access ViewerAccess) (*Viewer, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(access.CA)) {
		return nil, errors.New("cannot connect to the bus: its CA bundle holds no certificate")
	}
	open, closed := context.WithCancel(context.Background())
	conn, err := nats.Connect("tls://"+access.Address,
		nats.Name("refit-"+string(RoleViewer)), nats.NoReconnect(), nats.Token(access.Token),
		nats.Secure(&tls.Config{RootCAs: roots, ServerName: cmp.Or(access.ServerName, ServerName), MinVersion: tls.VersionTLS13}),
		nats.Timeout(viewerTimeout), nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(2),
		nats.ClosedHandler(func(*nats.Conn) { closed() }),
		// The default handler prints. Whatever matters also fails a read.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	)
	if err != nil {
		closed()
		return nil, fmt.Errorf("cannot connect to the bus: %w", stableError(err))
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(viewerTimeout))
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot connect to the bus: %w", err)
	}
	return &Viewer{conn: conn, js: js, open: open}, nil
}

// Close disconnects.
func (v *Viewer) Close() { v.conn.Close() }

// Done is closed once the connection has ended, as it does when its token expires.
func (v *Viewer) Done() <-chan struct{} { return v.open.Done() }

// EventLog describes the events that the bus keeps. Its times are on the bus's clock.
type EventLog struct {
	// Created tells this log from that of a bus which lost its store.
	Created time.Time
	Now     time.Time
	// Since is the time from which it has every event, up to PerTopic of each node and policy.
	Since    time.Time
	PerTopic int
	// LastSequence is that of the newest event.
	LastSequence uint64
}

// EventLog asks the bus what it keeps.
func (v *Viewer) EventLog(ctx context.Context) (EventLog, error) {
	stream, err := v.js.Stream(ctx, KindEvent.Stream())
	if err != nil {
		return EventLog{}, fmt.Errorf("cannot look up the bus's events: %w", err)
	}
	info := stream.CachedInfo()
	log := EventLog{
		Created: info.Created, Now: info.TimeStamp, Since: info.Created,
		PerTopic: int(info.Config.MaxMsgsPerSubject), LastSequence: info.State.LastSeq,
	}
	if info.State.FirstSeq > 1 && info.State.Msgs > 0 {
		log.Since = info.State.FirstTime
	}
	if oldest := log.Now.Add(-info.Config.MaxAge); oldest.After(log.Since) {
		log.Since = oldest
	}
	return log, nil
}

// StoredEvent is an event as the bus keeps it.
type StoredEvent struct {
	About Topic
	Event
	Sequence uint64
	// Stored is on the bus's clock. The event's own time is on its sender's.
	Stored time.Time
}

// EventQuery chooses events. The zero value asks for all that the bus has now.
type EventQuery struct {
	// Node limits the query to the events of every Node that has had this name.
	Node string
	// After is the sequence to go on from. Since counts only without it.
	After uint64
	Since time.Time
	// Follow waits for further events.
	Follow bool
}

func (q EventQuery) consumer() (jetstream.ConsumerConfig, error) {
	config := jetstream.ConsumerConfig{
		Name: string(RoleViewer) + "-" + rand.Text(), AckPolicy: jetstream.AckNonePolicy,
		InactiveThreshold: pullExpiry, MemoryStorage: true,
	}
	if q.After > 0 {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, q.After+1
	} else if q.Since.After(time.Unix(0, 0)) {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &q.Since
	}
	if q.Node == "" {
		return config, nil
	}
	config.FilterSubjects = []string{Subject{Kind: KindEvent, Topic: Topic{Node: Node{UID: "*", Name: q.Node}}}.String()}
	return config, validateName(q.Node)
}

var errCaughtUp = errors.New("no event is left")

// ReadEvents hands over events in the order in which the bus stored them, and
// leaves out malformed ones. It returns the first error of handle as it is.
func (v *Viewer) ReadEvents(ctx context.Context, query EventQuery, handle func(StoredEvent) error) error {
	config, err := query.consumer()
	if err != nil {
		return err
	}
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(v.open, func() { stop(ErrDisconnected) })()
	consumer, err := v.js.CreateConsumer(reading, KindEvent.Stream(), config)
	if err != nil {
		return fmt.Errorf("cannot read the bus's events: %w", err)
	}
	defer v.deleteConsumer(ctx, config.Name)
	if !query.Follow && consumer.CachedInfo().NumPending == 0 {
		return nil
	}
	var delivered uint64
	err = pull(reading, consumer, func(msg jetstream.Msg) {
		metadata, err := msg.Metadata()
		if delivered++; err != nil || metadata.Sequence.Consumer != delivered {
			stop(errors.New("an event was lost on its way from the bus"))
			return
		}
		// The filter for a node also matches a policy of its name.
		subject, event, err := decode[Event](KindEvent, msg.Subject(), msg.Data())
		if err == nil && (query.Node == "" || subject.Policy == "") {
			if err := handle(StoredEvent{About: subject.Topic, Event: event, Sequence: metadata.Sequence.Stream, Stored: metadata.Timestamp}); err != nil {
				stop(err)
			}
		}
		if !query.Follow && metadata.NumPending == 0 {
			stop(errCaughtUp)
		}
	})
	switch cause := context.Cause(reading); {
	case errors.Is(cause, errCaughtUp):
		return nil
	case cause != nil:
		return cause
	default:
		return fmt.Errorf("cannot read the bus's events: %w", err)
	}
}

// deleteConsumer frees one of the few that viewers share. If it fails, the bus does so later.
func (v *Viewer) deleteConsumer(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = v.js.DeleteConsumer(ctx, KindEvent.Stream(), name)
}
