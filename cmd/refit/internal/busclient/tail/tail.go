// Package tail follows the bus's events, and reconnects when a token expires or the bus restarts. It only reads.
package tail

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/busclient"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
)

// Options select the events to show.
type Options struct {
	Node, Policy string
	// Since returns the time to replay from, given the bus's current time. If it is nil, Follow starts
	// with the next event, and without Follow all events are replayed.
	Since    func(now time.Time) time.Time
	Follow   bool
	Progress term.Screen
}

// Run shows events until there are no more or, if it follows, until ctx ends.
func Run(ctx context.Context, client *kubeclient.Client, opts Options, show func(Event) error) error {
	busClient := busclient.New(client, busclient.ShortestToken)
	defer busClient.Close()
	conn, err := connect(ctx, client, busClient, opts)
	if err != nil {
		return err
	}
	defer func() { conn.Close() }()
	r := reader{Options: opts, show: show, policies: policies{}}
	if opts.Policy != "" {
		updates, err := client.Refit.RefitV1().NodeUpdates().List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("cannot list the nodes of policy %s: %w", opts.Policy, err)
		}
		for _, update := range updates.Items {
			r.policies[update.Name] = update.Status.Policy
		}
	}
	for {
		err := r.read(ctx, conn.Viewer)
		if err == nil || opts.Follow && ctx.Err() != nil {
			return nil
		}
		if r.outputFailed || !r.position.started() || ctx.Err() != nil {
			return err
		}
		conn.Close()
		opts.Progress.Line("Reconnecting: %v", err)
		next, err := busClient.Reconnect(ctx, func(err error) { opts.Progress.Line("Still trying: %v", err) })
		if err != nil && opts.Follow {
			return nil
		} else if err != nil {
			return err
		}
		conn = next
	}
}

var errFound = errors.New("the bus has such an event")

// connect opens a connection. It fails if the chosen node or policy is neither in the cluster nor in
// any stored event.
func connect(ctx context.Context, client *kubeclient.Client, busClient *busclient.Client, opts Options) (*busclient.Connection, error) {
	var unknown error
	if opts.Node != "" {
		_, unknown = client.NodeUpdate(ctx, opts.Node)
	}
	if opts.Policy != "" && unknown == nil {
		_, unknown = client.Policy(ctx, opts.Policy)
	}
	conn, err := busClient.Connect(ctx)
	if unknown == nil {
		return conn, err
	}
	if err != nil {
		return nil, unknown
	}
	err = conn.ReadEvents(ctx, bus.EventQuery{Node: opts.Node}, func(e bus.StoredEvent) error {
		if opts.Policy == "" || opts.Policy == e.Policy || opts.Policy == e.About.Policy {
			return errFound
		}
		return nil
	})
	if !errors.Is(err, errFound) {
		conn.Close()
		return nil, unknown
	}
	return conn, nil
}

type reader struct {
	Options
	show         func(Event) error
	policies     policies
	position     position
	outputFailed bool
}

// read goes on from where the last connection ended.
func (r *reader) read(ctx context.Context, viewer *bus.Viewer) error {
	log, err := viewer.EventLog(ctx)
	if err != nil {
		return err
	}
	var notice string
	if r.position, notice = r.position.resume(log, r.Options); notice != "" {
		r.Progress.Line("%s", notice)
	}
	query := bus.EventQuery{Node: r.Node, After: r.position.after, Since: r.position.since, Follow: r.Follow}
	return viewer.ReadEvents(ctx, query, func(stored bus.StoredEvent) error {
		r.position.after, r.position.since = stored.Sequence, stored.Stored.Add(time.Nanosecond)
		event := r.policies.describe(stored)
		if r.Policy != "" && event.Policy != r.Policy || stored.Stored.Before(r.position.notBefore) {
			return nil
		}
		err := r.show(event)
		r.outputFailed = err != nil
		return err
	})
}
