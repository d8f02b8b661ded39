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

// seats limits the connections of each node's agent. The newest win, so that
// dead ones never lock an agent out.
type seats struct {
	server *natsserver.Server

	mu     sync.Mutex
	byNode *lru.Cache
}

func newSeats(server *natsserver.Server) *seats {
	return &seats{server: server, byNode: lru.New(trackedNodes)}
}

func (s *seats) take(node bus.Node, connection uint64) { s.keep(seatsPerNode, node, connection) }

func (s *seats) disconnect(node bus.Node) { s.keep(0, node) }

// keep closes all but a node's newest connections.
func (s *seats) keep(count int, node bus.Node, added ...uint64) {
	s.mu.Lock()
	known, _ := s.byNode.Get(node)
	open, _ := known.([]uint64)
	open = slices.DeleteFunc(slices.Concat(open, added), func(id uint64) bool { return s.server.GetClient(id) == nil })
	surplus := max(0, len(open)-count)
	s.byNode.Add(node, open[surplus:])
	s.mu.Unlock()
	for _, id := range open[:surplus] {
		// It fails only for a connection that has just closed.
		_ = s.server.DisconnectClientByID(id)
	}
}
