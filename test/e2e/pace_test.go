package e2e

import (
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
)

func TestNodesWithTheOnlyTwoDNSReplicasNeverGoTogether(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "coredns", On: []string{"n1", "n2"}})
	first, second := l.PodOn("coredns", "n1").Name, l.PodOn("coredns", "n2").Name
	slow := l.SetFate(lab.Match{App: "coredns"}, kubelet.NeverReady)
	l.SetFate(lab.Match{Pod: first}, kubelet.Runs)
	l.SetFate(lab.Match{Pod: second}, kubelet.Runs)
	l.Kubelets.Resync()
	waitUntilReady(l, "coredns", 2)

	applyN1First(l, "budget: {maxUnavailable: 2}")
	l.WaitForNode("n1", v1.PhaseSettling, v1.ReasonWorkloadNotReady)
	expectMentions(t, l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonWorkloadAtRisk).Message, "Deployment default/coredns")
	expectReboots(t, l, "n1")

	slow()
	l.WaitUntilUpdated()
}

func TestDegradedControlPlaneIsLeftAloneAndThenGoesSingly(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{Labels: map[string]string{"node-role.kubernetes.io/control-plane": ""}})
	l.Host("n3").SetReady(false)
	l.ApplyPolicy("all", "paused: true")
	l.Wait("n3 to be NotReady", func() bool { return len(l.Node("n3").Spec.Taints) > 0 })

	l.ApplyPolicy("all", "budget: {maxUnavailable: 3}")
	for _, name := range []string{"n1", "n2"} {
		expectMentions(t, l.WaitForNode(name, v1.PhaseWaiting, v1.ReasonControlPlaneBusy).Message, "n3")
	}
	expectReboots(t, l)

	l.Host("n3").SetReady(true)
	l.WaitUntilUpdated()
	if most := l.Report().MostCordoned; most != 1 {
		t.Errorf("%d went together", most)
	}
}
