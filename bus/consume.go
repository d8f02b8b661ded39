package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const maxRedeliveryDelay = 15 * time.Second

// malformedError marks a message that no retry could make readable.
type malformedError struct{ error }

// ConsumeTasks hands over the tasks of the client's role, one at a time, until
// ctx ends. Replicas share them. A task whose handler fails comes again later.
func (c *Client) ConsumeTasks(ctx context.Context, handle func(context.Context, Node, Task) error) error {
	if len(c.options.Role.Steps()) == 0 {
		return fmt.Errorf("cannot receive tasks as the %s: it has no steps", c.options.Role)
	}
	consume(ctx, c, KindTask, 1, func(subject Subject, task Task) error { return handle(ctx, subject.Node, task) })
	return nil
}

// OverhearResults hands over the results that any replica of the client's role publishes from now on,
// including its own, until ctx ends. Some may be missed.
func (c *Client) OverhearResults(ctx context.Context, handle func(Node, Result)) {
	c.onEveryLink(ctx, KindResult, func(ctx context.Context, l *link) error {
		for _, step := range c.options.Role.Steps() {
			subscription, err := l.conn.Subscribe(KindResult.StepWildcard(step), func(msg *nats.Msg) {
				// The scheduler counts those that are malformed.
				if subject, result, err := decode[Result](KindResult, msg.Subject, msg.Data); err == nil {
					handle(subject.Node, result)
				}
			})
			if err != nil {
				return err
			}
			defer func() { _ = subscription.Unsubscribe() }()
		}
		<-ctx.Done()
		return nil
	})
}

// ConsumeViews is ConsumeAllViews for the views of nodes and policies. It drops all others.
func ConsumeViews[N, P any](ctx context.Context, c *Client, workers int,
	node func(context.Context, Node, View[N]) error, policy func(context.Context, string, View[P]) error,
) error {
	return c.ConsumeAllViews(ctx, workers, ViewHandlers{Node: HandleView(node), Policy: HandleView(policy)})
}

// ViewHandler takes the views of one kind of object, which Key identifies. Make one with HandleView.
type ViewHandler[Key any] func(context.Context, Key, View[json.RawMessage]) error

// HandleView gives a handler its views with their status read.
func HandleView[Key, Status any](handle func(context.Context, Key, View[Status]) error) ViewHandler[Key] {
	return func(ctx context.Context, key Key, raw View[json.RawMessage]) error {
		view, err := typedView[Status](raw)
		if err != nil {
			return malformedError{err}
		}
		return handle(ctx, key, view)
	}
}

func (h ViewHandler[Key]) unlessNil(ctx context.Context, key Key, raw View[json.RawMessage]) error {
	if h == nil {
		return nil
	}
	return h(ctx, key, raw)
}

// ViewHandlers has a handler for each field of Topic. Views that have none are dropped.
type ViewHandlers struct {
	Node                    ViewHandler[Node]
	Policy, Budget, Request ViewHandler[string]
}

// ConsumeAllViews hands over views on up to workers goroutines, until ctx ends.
// Replicas share them, and two views of one object may arrive in any order or
// at once. A view whose handler fails comes again, unless a newer replaced it.
func (c *Client) ConsumeAllViews(ctx context.Context, workers int, handlers ViewHandlers) error {
	if err := c.require(RoleStatusWriter, KindView); err != nil {
		return err
	}
	consume(ctx, c, KindView, workers, func(subject Subject, raw View[json.RawMessage]) error {
		switch {
		case subject.Policy != "":
			return handlers.Policy.unlessNil(ctx, subject.Policy, raw)
		case subject.Budget != "":
			return handlers.Budget.unlessNil(ctx, subject.Budget, raw)
		case subject.Request != "":
			return handlers.Request.unlessNil(ctx, subject.Request, raw)
		default:
			return handlers.Node.unlessNil(ctx, subject.Node, raw)
		}
	})
	return nil
}

// ConsumeEvents hands over events on up to workers goroutines, until ctx ends.
// Replicas share them. An event whose handler fails comes again later.
func (c *Client) ConsumeEvents(ctx context.Context, workers int, handle func(context.Context, Topic, Event) error) error {
	if err := c.require(RoleStatusWriter, KindEvent); err != nil {
		return err
	}
	consume(ctx, c, KindEvent, workers, func(subject Subject, event Event) error { return handle(ctx, subject.Topic, event) })
	return nil
}

// ConsumeEventsOnce hands over events in order until ctx ends, independently of
// ConsumeEvents. Replicas share them. Each is acknowledged first, so a crash
// can lose one but not repeat it.
func (c *Client) ConsumeEventsOnce(ctx context.Context, handle func(Topic, Event)) error {
	if err := c.require(RoleStatusWriter, KindEvent); err != nil {
		return err
	}
	c.onEveryLink(ctx, KindEvent, func(ctx context.Context, l *link) error {
		consumer, err := l.js.Consumer(ctx, KindEvent.Stream(), NoticesDurable)
		if err != nil {
			return err
		}
		return pullSingly(ctx, consumer, func(msg jetstream.Msg) {
			// A shutdown must not fall between the acknowledgement and its answer.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
			defer cancel()
			if msg.DoubleAck(ctx) != nil {
				return
			}
			// ConsumeEvents counts those that are malformed.
			if subject, event, err := decode[Event](KindEvent, msg.Subject(), msg.Data()); err == nil {
				handle(subject.Topic, event)
			}
		})
	})
	return nil
}

// consume reads the role's shared durable. It asks for a message only when a
// worker is free, so that a busy replica holds none back from the others.
func consume[T payload[T]](ctx context.Context, c *Client, kind Kind, workers int, handle func(Subject, T) error) {
	var running sync.WaitGroup
	defer running.Wait()
	busy := make(chan struct{}, max(workers, 1))
	awaitWorker := func() {
		busy <- struct{}{}
		<-busy
	}
	c.onEveryLink(ctx, kind, func(ctx context.Context, l *link) error {
		consumer, err := l.js.Consumer(ctx, kind.Stream(), c.options.Role.Durable())
		if err != nil {
			return err
		}
		return pullSingly(ctx, consumer, func(msg jetstream.Msg) {
			busy <- struct{}{}
			running.Go(func() {
				defer func() { <-busy }()
				subject, message, err := decode[T](kind, msg.Subject(), msg.Data())
				if err != nil {
					c.acknowledge(kind, msg, malformedError{err})
					return
				}
				c.acknowledge(kind, msg, handle(subject, message))
			})
			awaitWorker()
		})
	})
}

// pullSingly feeds handle until ctx ends or the consumer fails. The library's own
// loop will not do: if a message comes before its request is marked as sent, it
// asks for no other, and stands still until it misses a heartbeat.
func pullSingly(ctx context.Context, consumer jetstream.Consumer, handle func(jetstream.Msg)) error {
	for ctx.Err() == nil {
		request, cancel := context.WithTimeout(ctx, pullExpiry)
		msg, err := consumer.Next(jetstream.FetchContext(request), jetstream.FetchHeartbeat(pullHeartbeat))
		cancel()
		if err == nil {
			handle(msg)
		} else if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return ctx.Err()
}

// acknowledge tells the bus whether to deliver a message again. If that is lost, the message comes
// again, which is harmless.
func (c *Client) acknowledge(kind Kind, msg jetstream.Msg, outcome error) {
	switch {
	case outcome == nil:
		_ = msg.Ack()
	case errors.As(outcome, &malformedError{}):
		c.drop(kind, msg.Subject(), outcome)
		_ = msg.Term()
	default:
		attempt := 1
		if metadata, err := msg.Metadata(); err == nil {
			attempt = int(metadata.NumDelivered)
		}
		_ = msg.NakWithDelay(backoff(attempt, maxRedeliveryDelay))
	}
}
