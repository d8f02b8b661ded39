package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/refit-operator/refit/bus"
)

const (
	jetStreamPrefix = "$JS."
	// vettedPrefix replaces jetStreamPrefix on requests that passed the filter.
	vettedPrefix = "_VETTED."
	// maxViewerConsumers leaves room under a stream's limit for the scheduler's.
	maxViewerConsumers = 100
	maxViewerIdle      = 5 * time.Minute
)

// viewerFilter checks those parts of a viewer's JetStream request that permissions on
// subjects cannot: where answers go, and whose consumer it touches.
type viewerFilter struct {
	viewers *nats.Conn
	js      jetstream.JetStream
	metrics *metrics
}

func (f viewerFilter) start(ctx context.Context) error {
	if _, err := f.viewers.QueueSubscribe(jetStreamPrefix+">", replicasQueue, func(msg *nats.Msg) { f.handle(ctx, msg) }); err != nil {
		return fmt.Errorf("cannot serve viewers: %w", err)
	}
	return f.viewers.Flush()
}

func isViewerInbox(subject string) bool {
	return strings.HasPrefix(subject, bus.RoleViewer.InboxPrefix()+".") && natsserver.IsValidLiteralSubject(subject)
}

// handle ignores failures to send: the viewer's request then times out.
func (f viewerFilter) handle(ctx context.Context, msg *nats.Msg) {
	if msg.Reply != "" && !isViewerInbox(msg.Reply) {
		f.metrics.rejected.WithLabelValues(rejectedViewer).Inc()
		return
	}
	request := strings.TrimPrefix(msg.Subject, jetStreamPrefix)
	body, err := f.checkRequest(ctx, request, msg.Data)
	if err == nil {
		_ = f.viewers.PublishRequest(vettedPrefix+request, msg.Reply, body)
		return
	}
	f.metrics.rejected.WithLabelValues(rejectedViewer).Inc()
	answer, _ := json.Marshal(natsserver.ApiResponse{
		Type:  natsserver.JSApiConsumerCreateResponseType,
		Error: &natsserver.ApiError{Code: http.StatusForbidden, Description: "a viewer may not do this: " + err.Error()},
	})
	_ = msg.Respond(answer)
}

// checkRequest returns the body to pass on, or why the request is refused.
func (f viewerFilter) checkRequest(ctx context.Context, request string, body []byte) ([]byte, error) {
	for _, verb := range []string{"API.CONSUMER.MSG.NEXT.", "API.CONSUMER.DELETE.", "ACK.", "FC."} {
		if target, ok := strings.CutPrefix(request, verb); ok {
			_, consumer, _ := strings.Cut(target, ".")
			return body, notReserved(consumer)
		}
	}
	target, ok := strings.CutPrefix(request, "API.CONSUMER.CREATE.")
	if !ok {
		return body, nil
	}
	stream, consumer, _ := strings.Cut(target, ".")
	var create natsserver.CreateConsumerRequest
	if err := json.Unmarshal(body, &create); err != nil {
		return nil, err
	}
	config := &create.Config
	if err := notReserved(consumer, config.Name, config.Durable); err != nil {
		return nil, err
	}
	if config.DeliverSubject != "" && !isViewerInbox(config.DeliverSubject) {
		return nil, errors.New("a consumer must deliver to an inbox")
	}
	if config.Direct || config.Sourcing {
		return nil, errors.New("that kind of consumer is for servers")
	}
	existing, err := f.js.Stream(ctx, stream)
	if err != nil {
		return nil, err
	}
	if existing.CachedInfo().State.Consumers >= maxViewerConsumers {
		return nil, fmt.Errorf("stream %s already has %d consumers", stream, maxViewerConsumers)
	}
	if config.Durable != "" || config.InactiveThreshold > maxViewerIdle {
		config.InactiveThreshold = maxViewerIdle
	}
	return json.Marshal(create)
}

// notReserved refuses the names of the services' consumers.
func notReserved(consumers ...string) error {
	for _, consumer := range consumers {
		if slices.ContainsFunc(bus.Roles, func(role bus.Role) bool {
			return role != bus.RoleViewer && role != bus.RoleAgent && strings.HasPrefix(consumer, role.Durable())
		}) {
			return errors.New("that consumer belongs to one of Refit's services")
		}
	}
	return nil
}
