package server

import (
	"slices"

	natsserver "github.com/nats-io/nats-server/v2/server"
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

// ownConnections is how many connections the bus makes to itself.
const ownConnections = 3

var (
	connectionsDesc = prometheus.NewDesc("refit_bus_connections", "Clients connected to the bus.", nil, nil)
	messagesDesc    = prometheus.NewDesc("refit_bus_stream_messages", "Messages that a stream holds.", []string{"stream"}, nil)
	bytesDesc       = prometheus.NewDesc("refit_bus_stream_bytes", "Bytes that a stream holds.", []string{"stream"}, nil)
	backlogDesc     = prometheus.NewDesc("refit_bus_consumer_backlog", "Messages that a service has yet to acknowledge.", []string{"stream", "consumer"}, nil)
)

// metrics is a prometheus.Collector, once server is set.
type metrics struct {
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
	gauge(connectionsDesc, uint64(max(m.server.NumClients()-ownConnections, 0)))
	info, err := m.server.Jsz(&natsserver.JSzOptions{Accounts: true, Streams: true, Consumer: true})
	if err != nil {
		out <- prometheus.NewInvalidMetric(messagesDesc, err)
		return
	}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			gauge(messagesDesc, stream.State.Msgs, stream.Name)
			gauge(bytesDesc, stream.State.Bytes, stream.Name)
			for _, consumer := range stream.Consumer {
				if slices.Contains(bus.Roles, bus.Role(consumer.Name)) {
					gauge(backlogDesc, consumer.NumPending+uint64(consumer.NumAckPending), stream.Name, consumer.Name)
				}
			}
		}
	}
}
