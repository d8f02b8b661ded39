package server

import (
	"slices"
	"sync"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"k8s.io/utils/lru"

	"github.com/refit-operator/refit/bus"
)

const (
	// connectionsPerNode leaves room for an agent's previous pod, and for connections that died unnoticed.
	connectionsPerNode = 4
	// trackedNodes is well above the size of any cluster.
	trackedNodes = 20_000
)

// connection is a client of one server. The embedded server needs no ID.
type connection struct {
	serverID string
	id       uint64
}

// connectionLimit limits the connections of each node's agent. The newest win, so that
// dead ones never lock an agent out.
type connectionLimit struct {
	isClosed func(connection) bool
	close    func(connection)

	mu     sync.Mutex
	byNode *lru.Cache
}

func newConnectionLimit(isClosed func(connection) bool, hangUp func(connection)) *connectionLimit {
	return &connectionLimit{isClosed: isClosed, close: hangUp, byNode: lru.New(trackedNodes)}
}

func embeddedConnectionLimit(server *natsserver.Server) *connectionLimit {
	return newConnectionLimit(
		func(c connection) bool { return server.GetClient(c.id) == nil },
		// It fails only for a connection that has just closed.
		func(c connection) { _ = server.DisconnectClientByID(c.id) })
}

func (l *connectionLimit) add(node bus.Node, c connection) { l.keep(connectionsPerNode, node, c) }

func (l *connectionLimit) disconnect(node bus.Node) { l.keep(0, node) }

// keep closes all but a node's newest connections.
func (l *connectionLimit) keep(count int, node bus.Node, added ...connection) {
	l.mu.Lock()
	known, _ := l.byNode.Get(node)
	open, _ := known.([]connection)
	open = slices.DeleteFunc(slices.Concat(open, added), l.isClosed)
	surplus := max(0, len(open)-count)
	l.byNode.Add(node, open[surplus:])
	l.mu.Unlock()
	for _, c := range open[:surplus] {
		l.close(c)
	}
}
