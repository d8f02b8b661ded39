package bus

import (
	"context"
	"fmt"
	"time"
)

// publish buffers a message and waits for no answer. Every message is sent
// again for as long as it matters, so a lost one needs no other care.
func publish[T payload[T]](c *Client, subject Subject, message T) error {
	data, err := encode(subject, message)
	if err == nil {
		err = c.send(subject, data)
	}
	if err != nil {
		return fmt.Errorf("cannot publish the %s: %w", subject.Kind, err)
	}
	return nil
}

func (c *Client) send(subject Subject, data []byte) error {
	l, _ := c.currentLink()
	if l == nil {
		return ErrDisconnected
	}
	if err := l.conn.Publish(subject.String(), data); err != nil {
		// A failed write leaves TLS unusable, so start again at once.
		l.conn.Close()
		return fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	return nil
}

// PublishState reports the state of an agent's own node. Long text is cut.
func (c *Client) PublishState(state State) error {
	return publish(c, Subject{Kind: KindState, Topic: Topic{Node: c.Node()}}, state)
}

// PublishCommand sends a command to the node's agent, if that is connected.
func (c *Client) PublishCommand(node Node, command Command) error {
	return publish(c, Subject{Kind: KindCommand, Topic: Topic{Node: node}}, command)
}

// PublishTask queues a task, in place of any that waits for the same node and step.
func (c *Client) PublishTask(node Node, task Task) error {
	return publish(c, Subject{Kind: KindTask, Step: task.Step, Topic: Topic{Node: node}}, task)
}

// PublishResult reports on a task.
func (c *Client) PublishResult(node Node, result Result) error {
	return publish(c, Subject{Kind: KindResult, Step: result.Step, Topic: Topic{Node: node}}, result)
}

// PublishEvent records an event. Time defaults to now, and Source to the role.
func (c *Client) PublishEvent(about Topic, event Event) error {
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	event.Time = event.Time.UTC()
	if event.Source == "" {
		event.Source = string(c.options.Role)
	}
	return publish(c, Subject{Kind: KindEvent, Topic: about}, event)
}

// PublishView replaces the view of one object.
func PublishView[S any](c *Client, about Topic, view View[S]) error {
	return publish(c, Subject{Kind: KindView, Topic: about}, view)
}

// Flush waits a few seconds at most for the bus to have read all that was published.
func (c *Client) Flush(ctx context.Context) error {
	l, _ := c.currentLink()
	if l == nil {
		return ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := l.conn.FlushWithContext(ctx); err != nil {
		return fmt.Errorf("cannot flush messages to the bus: %w", err)
	}
	return nil
}
