package e2e

import (
	"testing"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestRolloutOnOwnNATSGoesOnWithoutTheStreamLeaderAndOneBus(t *testing.T) {
	t.Parallel()
	servers := labtest.NewNATS(t)
	s := labtest.NewStepper(t, lab.Nodes(2, lab.NodeSpec{})...)
	s.MoveBusTo(servers)

	s.Publish()
	// An agent's news that is lost in an election would wait for its next heartbeat.
	s.WaitForNode("n1", v1.PhaseStaging, "")
	s.WaitForNode("n2", v1.PhaseStaging, "")
	s.Reach(labtest.Draining)
	s.LeaderOf(servers, bus.KindState.Stream()).Kill()
	s.Service(lab.Bus).Replicas()[0].Kill()
	s.Complete()
}
