package server

import (
	"slices"
	"sync"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"k8s.io/utils/lru"

	"github.com/refit-operator/refit/bus"
)

const (
	// seatsPerNode leaves room for an agent's last pod, and for connections that died unnoticed.
	seatsPerNode = 4
	// trackedNodes is well above the size of any cluster.
	trackedNodes = 20_000
)

// connection is a client of one server. The embedded server needs no ID.
type connection struct {
	serverID string
	id       uint64
}

// seats limits the connections of each node's agent. The newest win, so that
// dead ones never lock an agent out.
type seats struct {
	isClosed func(connection) bool
	close    func(connection)

	mu     sync.Mutex
	byNode *lru.Cache
}

func newSeats(isClosed func(connection) bool, hangUp func(connection)) *seats {
	return &seats{isClosed: isClosed, close: hangUp, byNode: lru.New(trackedNodes)}
}

func embeddedSeats(server *natsserver.Server) *seats {
	return newSeats(
		func(c connection) bool { return server.GetClient(c.id) == nil },
		// It fails only for a connection that has just closed.
		func(c connection) { _ = server.DisconnectClientByID(c.id) })
}

func (s *seats) take(node bus.Node, c connection) { s.keep(seatsPerNode, node, c) }

func (s *seats) disconnect(node bus.Node) { s.keep(0, node) }

// keep closes all but a node's newest connections.
func (s *seats) keep(count int, node bus.Node, added ...connection) {
	s.mu.Lock()
	known, _ := s.byNode.Get(node)
	open, _ := known.([]connection)
	open = slices.DeleteFunc(slices.Concat(open, added), s.isClosed)
	surplus := max(0, len(open)-count)
	s.byNode.Add(node, open[surplus:])
	s.mu.Unlock()
	for _, c := range open[:surplus] {
		s.close(c)
	}
}
