package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestImageThatDoesNotBootCostsOneNode(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{
		Nodes:        lab.Nodes(20, lab.NodeSpec{Prepare: (*lab.Host).StayOff}),
		ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}},
	})
	l.ApplyPolicy("all", "reboot: {timeout: 2s}")
	halt := l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodeFailed)
	down := l.Ledger().Grants[0].Node
	l.Observer.ExpectFailed(down)
	expectMentions(t, halt.Message, down, string(v1.ReasonDidNotReturn))
	l.Wait("an Event about the halt", func() bool {
		return strings.Contains(l.Kubectl("events", "--for", "updatepolicy/all", "--types=Warning"), "RolloutHalted")
	})

	l.Service(lab.Scheduler).Restart()
	l.Wait("the new scheduler to report the halt", func() bool {
		return l.Service(lab.Scheduler).Metric("refit_policy_halted", `policy="all"`) == 1
	})
	l.WaitForNode(down, v1.PhaseFailed, v1.ReasonDidNotReturn)
	expectReboots(t, l, down)
	if grants := l.Ledger().Grants; len(grants) != 1 {
		t.Errorf("open grants: %v", grants)
	}
}

func TestHostThatIgnoresItsRebootFailsAfterBoundedTries(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{AgentFlags: []string{"--reboot-retry-interval=300ms"}})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	l.CollectEvents()
	host := l.Host("n1").Bottlerocket
	host.IgnoreReboots(true)

	applyN1First(l, "reboot: {timeout: 4s}")
	l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonDidNotReboot)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)
	l.Wait("the agent's last try", func() bool { return host.RebootRequests() >= 3 })
	drains := 0
	for _, event := range l.Events() {
		switch event.Reason {
		case "DrainStarted":
			drains++
		case string(v1.ReasonUpdated):
			t.Errorf("a success was announced: %+v", event)
		}
	}
	if drains != 1 || host.RebootRequests() != 3 {
		t.Errorf("%d drains and %d reboot requests, want 1 and 3", drains, host.RebootRequests())
	}

	l.ApplyPolicy("all", "paused: true")
	retry(l, "n1", "1")
	waitUntilInService(l, "n1")
	if host.Armed() {
		t.Error("the node is back in service with the update still activated")
	}
}

func TestHostThatAlwaysAsksForARebootIsParked(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{Driver: lab.Sentinel, Prepare: func(h *lab.Host) { h.Sentinel.KeepAsking(true) }})
	l.ApplyPolicy("all", "")
	l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonNotConverging)
	expectReboots(t, l, "n1", "n1", "n1")
}

func TestNodeThatFallsBackHaltsAndGoesAgainOnlyOnRetry(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Host("n1").Bottlerocket.FallBack(lab.NewVersion)
	l.Observer.ExpectFailed("n1")
	applyN1First(l, "")
	expectMentions(t, l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonWrongVersion).Message, lab.OldVersion, lab.NewVersion)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)
	expectReboots(t, l, "n1")

	first := grantOf(l, "n1").ID
	retry(l, "n1", "1")
	l.Wait("a second attempt to fail", func() bool { g := grantOf(l, "n1"); return g.ID != first && g.Failure != nil })
	if reboots := l.Host("n1").Reboots(); reboots != 2 {
		t.Errorf("n1 rebooted %d times, want 2", reboots)
	}
}

func TestNodeWhoseDaemonSetRecoversLateReturnsByItself(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "cni"})
	heal := l.SetFate(lab.Match{App: "cni", OSVersion: lab.NewVersion}, kubelet.Crashes)
	applyN1First(l, "verify: {timeout: 3s}")
	l.Wait("n1 to fail on its DaemonSet", func() bool {
		status := l.Status("n1")
		return status.Phase == v1.PhaseFailed && strings.Contains(status.Message, "default/cni")
	})
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)

	l.ApplyPolicy("all", "")
	heal()
	l.WaitUntilUpdated()
	expectReboots(t, l, "n1", "n2")
}
