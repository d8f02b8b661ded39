package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	watchBatch     = 256
	pullExpiry     = 30 * time.Second
	pullHeartbeat  = 5 * time.Second
	maxResumeDelay = time.Second
)

func (c *Client) require(role Role, kind Kind) error {
	if c.options.Role != role {
		return fmt.Errorf("cannot receive %s messages as the %s: they are for the %s", kind, c.options.Role, role)
	}
	return nil
}

// ReceiveCommands hands an agent its commands, one at a time, until ctx ends.
// Commands that came before the call are kept for it.
func (c *Client) ReceiveCommands(ctx context.Context, handle func(Command)) error {
	if err := c.require(RoleAgent, KindCommand); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.ctx.Done():
			return nil
		case msg := <-c.commands:
			subject, command, err := decode[Command](KindCommand, msg.Subject, msg.Data)
			if err != nil {
				c.drop(KindCommand, msg.Subject, err)
			} else if subject.Node == c.Node() {
				handle(command)
			}
		}
	}
}

// WatchStates hands over the last state of every agent and then each new one,
// until ctx ends. It starts over on each connection, so states repeat. The
// time is when the bus stored the state, on the local clock.
func (c *Client) WatchStates(ctx context.Context, handle func(Node, State, time.Time)) error {
	return watch(ctx, c, KindState, handle)
}

// WatchResults hands over the stored results, oldest first, and then each new
// one, until ctx ends. It starts over on each connection, so results repeat.
func (c *Client) WatchResults(ctx context.Context, handle func(Node, Result)) error {
	return watch(ctx, c, KindResult, func(node Node, result Result, _ time.Time) { handle(node, result) })
}

// watch reads a whole stream through a consumer of its own.
func watch[T payload[T]](ctx context.Context, c *Client, kind Kind, handle func(Node, T, time.Time)) error {
	if err := c.require(RoleScheduler, kind); err != nil {
		return err
	}
	c.onEveryLink(ctx, kind, func(ctx context.Context, l *link) error {
		consumer, err := l.js.CreateConsumer(ctx, kind.Stream(), jetstream.ConsumerConfig{
			// The bus keeps viewers away from consumers that bear a role's name.
			Name:              RoleScheduler.Durable() + "-" + rand.Text(),
			AckPolicy:         jetstream.AckNonePolicy,
			InactiveThreshold: pullExpiry,
		})
		if err != nil {
			return err
		}
		return pull(ctx, consumer, func(msg jetstream.Msg) {
			subject, message, err := decode[T](kind, msg.Subject(), msg.Data())
			if err != nil {
				c.drop(kind, msg.Subject(), err)
				return
			}
			stored := time.Now()
			if metadata, err := msg.Metadata(); err == nil {
				stored = l.onLocalClock(metadata.Timestamp)
			}
			handle(subject.Node, message, stored)
		})
	})
	return nil
}

// pull feeds handle until ctx ends or the consumer fails.
func pull(ctx context.Context, consumer jetstream.Consumer, handle func(jetstream.Msg)) error {
	messages, err := consumer.Messages(
		jetstream.PullMaxMessages(watchBatch), jetstream.PullExpiry(pullExpiry), jetstream.PullHeartbeat(pullHeartbeat))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for ctx.Err() == nil {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		handle(msg)
	}
	return ctx.Err()
}

// onEveryLink keeps read running on whichever link is up, until ctx ends or
// the client closes.
func (c *Client) onEveryLink(ctx context.Context, kind Kind, read func(context.Context, *link) error) {
	for ctx.Err() == nil && c.ctx.Err() == nil {
		l, changed := c.currentLink()
		if l != nil {
			c.readOn(ctx, l, kind, read)
		}
		select {
		case <-ctx.Done():
		case <-c.ctx.Done():
		case <-changed:
		}
	}
}

func (c *Client) readOn(ctx context.Context, l *link, kind Kind, read func(context.Context, *link) error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	for attempt := 0; ctx.Err() == nil; attempt++ {
		err := read(ctx, l)
		sleep(ctx, backoff(attempt, maxResumeDelay))
		// By now a closing connection, which is no fault of the stream, has ended ctx.
		if ctx.Err() == nil {
			c.warn("Cannot read stream "+kind.Stream()+", and will keep trying", "error", err)
		}
	}
}
