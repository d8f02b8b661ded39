package e2e

import (
	"testing"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestRolloutOnOwnNATSGoesOnWithoutTheStreamLeaderAndOneBus(t *testing.T) {
	t.Parallel()
	servers := labtest.NewNATS(t)
	s := labtest.NewStepper(t, lab.Nodes(2, lab.NodeSpec{})...)
	s.MoveBusTo(servers)

	s.Publish()
	s.Reach(labtest.Draining)
	s.LeaderOf(servers, bus.KindState.Stream()).Kill()
	s.Service(lab.Bus).Replicas()[0].Kill()
	s.Complete()
}
