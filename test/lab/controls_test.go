package lab_test

import (
	"slices"
	"testing"
	"time"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestServicesThatFollowTheirPodsDieWithTheNode(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{}), ServicesFollowPods: true})
	l.Host("n1").PowerOff()
	for _, name := range lab.ServiceNames {
		if running := len(l.Service(name).Replicas()); running > 0 {
			t.Errorf("%d of %s outlived the node", running, name)
		}
	}
	if l.Host("n1").Agent().Running() {
		t.Error("the agent outlived the node")
	}
	l.Host("n1").PowerOn()
	l.Wait("everything to run again", func() bool {
		return l.Host("n1").Agent().Running() &&
			!slices.ContainsFunc(lab.ServiceNames, func(name lab.ServiceName) bool { return !l.Service(name).Ready() })
	})
}

func TestTheBusAndTheAPIServerReturnOnTheirAddresses(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Stopped: lab.ServiceNames[1:]})
	l.Service(lab.Bus).Kill()
	l.KillAPIServer()
	l.Must(l.StartAPIServer(l.Context()))

	replica := l.Service(lab.Bus).Start()
	l.Wait("the bus to be ready", replica.Ready)
	conn, err := l.DialBus(l.BusToken(lab.ViewerAccount))
	l.Must(err)
	defer conn.Close()
	if conn.ConnectedAddr() != l.BusAddress() {
		t.Errorf("the bus is on %s, want %s", conn.ConnectedAddr(), l.BusAddress())
	}
	if goroutines, err := replica.Metric("go_goroutines"); err != nil || goroutines == 0 {
		t.Errorf("go_goroutines is %v: %v", goroutines, err)
	}
	conn.Close()
	l.Must(replica.Terminate(30 * time.Second))
}
