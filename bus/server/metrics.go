package server

import (
	"context"
	"fmt"
	"slices"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/bus/server/access"
)

// The causes for which the bus itself rejects a message.
const (
	rejectedRate   = "rate"
	rejectedSize   = "size"
	rejectedSource = "source"
	rejectedViewer = "viewer_request"
)

const (
	// ownConnections is how many connections the bus makes to the embedded server.
	ownConnections = 3
	collectWithin  = 3 * time.Second
)

var (
	connectionsDesc = prometheus.NewDesc("refit_bus_connections", "Clients connected to the bus.", nil, nil)
	messagesDesc    = prometheus.NewDesc("refit_bus_stream_messages", "Messages that a stream holds.", []string{"stream"}, nil)
	bytesDesc       = prometheus.NewDesc("refit_bus_stream_bytes", "Bytes that a stream holds.", []string{"stream"}, nil)
	backlogDesc     = prometheus.NewDesc("refit_bus_consumer_backlog", "Messages that a service has yet to acknowledge.", []string{"stream", "consumer"}, nil)
)

// metrics is a prometheus.Collector, once js is set.
type metrics struct {
	js jetstream.JetStream
	// server is nil on an external cluster.
	server   *natsserver.Server
	refusals *prometheus.CounterVec
	rejected *prometheus.CounterVec
}

func newMetrics() *metrics {
	m := &metrics{
		refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_bus_auth_refusals_total", Help: "Connections refused for their token.",
		}, []string{"cause"}),
		rejected: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "refit_bus_rejected_messages_total", Help: "Messages that the bus did not pass on.",
		}, []string{"cause"}),
	}
	for _, cause := range access.Causes {
		m.refusals.WithLabelValues(string(cause))
	}
	for _, cause := range []string{rejectedRate, rejectedSize, rejectedSource, rejectedViewer} {
		m.rejected.WithLabelValues(cause)
	}
	return m
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.refusals.Describe(out)
	m.rejected.Describe(out)
	for _, desc := range []*prometheus.Desc{connectionsDesc, messagesDesc, bytesDesc, backlogDesc} {
		out <- desc
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.refusals.Collect(out)
	m.rejected.Collect(out)
	gauge := func(desc *prometheus.Desc, value uint64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	if m.server != nil {
		gauge(connectionsDesc, uint64(max(m.server.NumClients()-ownConnections, 0)))
	}
	// A stream that does not answer in time has no series.
	ctx, cancel := context.WithTimeout(context.Background(), collectWithin)
	defer cancel()
	for _, config := range streamConfigs(storage{}) {
		if stream, err := m.js.Stream(ctx, config.Name); err == nil {
			gauge(messagesDesc, stream.CachedInfo().State.Msgs, config.Name)
			gauge(bytesDesc, stream.CachedInfo().State.Bytes, config.Name)
		}
	}
	for _, d := range durables() {
		if !slices.Contains(bus.Roles, bus.Role(d.config.Durable)) {
			continue
		}
		if consumer, err := m.js.Consumer(ctx, d.stream, d.config.Durable); err == nil {
			info := consumer.CachedInfo()
			gauge(backlogDesc, info.NumPending+uint64(info.NumAckPending), d.stream, info.Name)
		}
	}
}

// register does nothing without a registry.
func register(registry prometheus.Registerer, collectors ...prometheus.Collector) (unregister func(), err error) {
	if registry == nil {
		return func() {}, nil
	}
	for _, collector := range collectors {
		if err := registry.Register(collector); err != nil {
			return nil, fmt.Errorf("cannot register the bus's metrics: %w", err)
		}
	}
	return func() {
		for _, collector := range collectors {
			registry.Unregister(collector)
		}
	}, nil
}
