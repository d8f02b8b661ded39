//go:build faults

package faults

import (
	"testing"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestRolloutOutlastsFaultsOfOwnNATS(t *testing.T) {
	t.Parallel()
	servers := labtest.NewNATS(t)
	s := labtest.NewStepper(t, lab.Nodes(1, lab.NodeSpec{})...)
	waitForAllServers := func() { s.Must(servers.WaitUntilWhole(s.Context())) }

	s.Case("MovedThereMidRollout", func(*testing.T) {
		s.Reach(labtest.Draining)
		s.MoveBusTo(servers)
	})
	s.Case("TaskLeaderKilledAndBusRestarted", func(*testing.T) {
		s.Reach(labtest.Down)
		leader := s.LeaderOf(servers, bus.KindTask.Stream())
		leader.Kill()
		s.MoveBusTo(servers)
		s.Complete()
		s.Must(leader.Start())
		waitForAllServers()
	})
	s.Case("ResultLeaderFrozen", func(*testing.T) {
		s.Reach(labtest.Draining)
		leader := s.LeaderOf(servers, bus.KindResult.Stream())
		leader.Freeze()
		s.Complete()
		leader.Thaw()
		waitForAllServers()
	})
	s.Case("OneBusFrozen", func(*testing.T) {
		s.Reach(labtest.Draining)
		frozen := s.Service(lab.Bus).Replicas()[0]
		frozen.Freeze()
		s.Complete()
		frozen.Thaw()
	})
	restartAll := func(wipe bool) func(*testing.T) {
		return func(*testing.T) {
			s.Reach(labtest.Verifying)
			for _, server := range servers.Servers {
				server.Kill()
			}
			for _, server := range servers.Servers {
				if wipe {
					s.Must(server.Wipe())
				}
				s.Must(server.Start())
			}
		}
	}
	s.Case("EveryServerKilled", restartAll(false))
	s.Case("EveryServerKilledAndWiped", restartAll(true))
	s.Case("MovedBackMidRollout", func(*testing.T) {
		s.Reach(labtest.Draining)
		s.Service(lab.Bus).Restart()
		for _, server := range servers.Servers {
			server.Kill()
		}
	})
}
