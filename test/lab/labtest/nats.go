package labtest

import (
	"testing"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/natscluster"
)

// NewNATS starts three nats-server processes. Call it before the lab starts, so that they end after it.
func NewNATS(t testing.TB) *natscluster.Cluster {
	t.Helper()
	servers, err := natscluster.Start(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() {
		servers.Stop()
		if t.Failed() {
			t.Log(servers.Logs(20))
		}
	})
	return servers
}

// MoveBusTo replaces the bus with two replicas on the cluster.
func (l *Lab) MoveBusTo(servers *natscluster.Cluster) {
	l.t.Helper()
	first := l.Service(lab.Bus).Restart(servers.BusFlags()...)
	second := l.Service(lab.Bus).Start(append(servers.BusFlags(), "--listen=127.0.0.1:0")...)
	l.Wait("both replicas of the bus to be ready", func() bool { return first.Ready() && second.Ready() })
}

// LeaderOf waits until a running server leads the stream.
func (l *Lab) LeaderOf(servers *natscluster.Cluster, stream string) (leader *natscluster.Server) {
	l.t.Helper()
	l.Wait("stream "+stream+" to have a leader", func() bool {
		leader = servers.Leader(stream)
		return leader != nil
	})
	return leader
}
