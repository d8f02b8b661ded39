package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func TestDeletedNodeFreesItsSlotInEveryPhase(t *testing.T) {
	for phase, holdOpen := range map[v1.Phase]func(*labtest.Lab) (release func()){
		v1.PhaseDraining:  func(l *labtest.Lab) func() { return l.HoldStop(lab.Match{Node: "n1"}) },
		v1.PhaseRebooting: func(l *labtest.Lab) func() { l.Host("n1").StayOff(); return func() {} },
		v1.PhaseVerifying: func(l *labtest.Lab) func() {
			return l.SetFate(lab.Match{App: "logs", Node: "n1", OSVersion: lab.NewVersion}, kubelet.NeverReady)
		},
		v1.PhaseSettling: func(l *labtest.Lab) func() { return l.SetFate(lab.Match{App: "web", Node: "n2"}, kubelet.NeverReady) },
		v1.PhaseRestoring: func(l *labtest.Lab) func() {
			l.Service(lab.Drainer).Kill()
			return func() { l.Service(lab.Drainer).Start() }
		},
	} {
		t.Run(string(phase), func(t *testing.T) {
			l := start(t, 2, lab.NodeSpec{})
			l.Run(lab.Workload{Name: "web", On: []string{"n1"}}, lab.Workload{Kind: lab.DaemonSet, Name: "logs"})
			l.CollectEvents()
			release, spec := holdOpen(l), ""
			if phase == v1.PhaseRestoring {
				spec = "drain: {timeout: 1s}"
			}
			applyN1First(l, spec)
			l.WaitForNode("n1", phase, "")

			l.ApplyPolicy("all", "")
			// An agent that starts just now gets a token without a node, and rightly exits.
			l.Observer.Allow(observer.Exit, "agent/n1")
			l.Host("n1").DeleteNode()
			waitForEvent(l, "n1", v1.ReasonNodeDeleted)
			release()
			l.WaitUntilUpdated("n2")
		})
	}
}

func TestRecreatedNodeInheritsNothing(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "web", On: []string{"n1"}})
	l.HoldStop(lab.Match{Node: "n1"})
	applyN1First(l, "")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
	old := grantOf(l, "n1")

	l.Host("n1").DeleteNode()
	l.Host("n1").RegisterNode()

	l.Wait("the old grant to close", func() bool { return grantOf(l, "n1").ID != old.ID })
	l.Wait("the NodeUpdate to belong to the new Node", func() bool {
		update, err := l.Refit.RefitV1().NodeUpdates().Get(l.Context(), "n1", metav1.GetOptions{})
		return err == nil && update.OwnerReferences[0].UID == l.Node("n1").UID && update.Status.Driver != "" && len(update.Status.History) == 0
	})
	if l.Node("n1").Annotations[v1.GrantAnnotation] != "" && grantOf(l, "n1").NodeUID == old.NodeUID {
		t.Error("the new Node carries the old grant")
	}
	l.ApplyPolicy("all", "nodeSelector: {matchLabels: {kubernetes.io/hostname: n2}}")
	l.WaitUntilUpdated("n2")
	waitUntilInService(l, "n1")
}

func TestRepeatedLossesAfterRebootHaltTheRollout(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{Prepare: (*lab.Host).StayOff})
	l.ApplyPolicy("all", "")
	for range 2 {
		var down *lab.Host
		l.Wait("a host to go down", func() bool {
			for _, host := range l.Hosts() {
				if host.Off() && l.Node(host.Name) != nil {
					down = host
				}
			}
			return down != nil
		})
		down.DeleteNode()
		l.Wait("its Node to go", func() bool { return l.Node(down.Name) == nil })
	}
	halt := l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionTrue, v1.ReasonNodesLost)
	expectMentions(t, halt.Message, "refit resume")
	if grants := l.Ledger().Grants; len(grants) > 0 {
		t.Errorf("a third node started: %v", grants)
	}
}

func TestAdminsCordonStaysAndCountsAgainstTheBudget(t *testing.T) {
	l := start(t, 4, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "db", On: []string{"n4"}, MaxUnavailable: "0"})
	l.Cordon("n2")
	l.WaitForNode("n2", v1.PhaseUnmanaged, "")

	l.ApplyPolicy("all", "{budget: {maxUnavailable: 2}, drain: {timeout: 5s}}")
	l.WaitUntilUpdated("n1", "n3")
	l.WaitForNode("n4", v1.PhaseBlocked, v1.ReasonDrainTimeout)
	l.WaitForNode("n2", v1.PhaseBlocked, v1.ReasonCordoned)

	expectReboots(t, l, "n1", "n3")
	if most := l.Report().MostCordoned; !l.Node("n2").Spec.Unschedulable || most != 1 {
		t.Errorf("n2 cordoned: %v; Refit cordoned %d at once, want 1", l.Node("n2").Spec.Unschedulable, most)
	}
}

func TestCordonThatAnAdminPutsInPlaceOfOursStays(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	l.ApplyPolicy("all", "")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)

	l.Service(lab.Drainer).Freeze()
	l.Uncordon("n1")
	l.Cordon("n1")
	l.ApplyPolicy("all", "paused: true")
	l.Service(lab.Drainer).Thaw()

	l.Wait("the grant to close", func() bool { return grantOf(l, "n1").ID == "" })
	if !l.Node("n1").Spec.Unschedulable {
		t.Error("the admin's cordon was removed")
	}
}

func TestGivingUpMidDrainLeavesNothingBehind(t *testing.T) {
	for name, giveUp := range map[string]func(*labtest.Lab){
		"PolicyDeleted":   func(l *labtest.Lab) { l.Kubectl("delete", "updatepolicy", "all") },
		"LeftTheSelector": func(l *labtest.Lab) { l.PatchNode("n1", `{"metadata":{"labels":{"pool":"other"}}}`) },
		"Timeout": func(l *labtest.Lab) {
			l.ApplyPolicy("all", "drain: {timeout: 1s}")
			l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout)
			// Deleting the budget would otherwise end the back-off, and rightly start a new drain.
			l.Kubectl("patch", "nodeupdate", "n1", "--type=merge", "-p", `{"spec":{"hold":true}}`)
			l.WaitForNode("n1", v1.PhaseWaiting, v1.ReasonHeld)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := start(t, 1, lab.NodeSpec{Labels: map[string]string{"pool": "workers"}})
			l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"}, lab.Workload{Name: "web", On: []string{"n1"}})
			l.ApplyPolicy("all", "nodeSelector: {matchLabels: {pool: workers}}")
			status := l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)
			expectMentions(t, status.Message, l.Pods("db")[0].Name, "PodDisruptionBudget default/db")

			giveUp(l)
			waitUntilInService(l, "n1")

			// The drainer may still hold its task. A budget that opens now must not revive it.
			l.Kubectl("delete", "pdb", "db")
			l.Wait("the drainer to drop its task", func() bool { return l.Service(lab.Drainer).Metric("refit_task_nodes") == 0 })
			expectReboots(t, l)
			if evictions := l.Report().Evictions; len(evictions) > 0 {
				t.Errorf("evicted %v", evictions)
			}
		})
	}
}

func TestBudgetHoldsWhenFiftyNodesArriveAndTheLeaderChanges(t *testing.T) {
	t.Parallel()
	nodes := lab.Nodes(50, lab.NodeSpec{Driver: lab.Sentinel, AgentFlags: []string{"--check-interval=5s"}})
	for i := 47; i < 50; i++ {
		nodes[i].Labels = map[string]string{"shared": "yes"}
	}
	l := labtest.New(t, lab.Options{Nodes: nodes, ServiceFlags: map[lab.ServiceName][]string{lab.Scheduler: {"--lease-duration=3s"}}})
	l.ApplyPolicy("all", "{nodeSelector: {matchLabels: {pool: workers}}, budget: {maxUnavailable: 2}}")
	l.ApplyPolicy("rival", "nodeSelector: {matchLabels: {shared: 'yes', pool: workers}}")
	l.WaitForPolicy("rival", v1.PolicyReady, metav1.ConditionTrue, "")
	updated := func(n int32) func() bool {
		return func() bool { return l.Policy("all").Status.Nodes.UpToDate >= n }
	}

	l.Kubectl("label", "nodes", "--all", "pool=workers")
	l.Wait("the first nodes", updated(4))
	// A frozen leader wakes with stale caches, and believes for a moment that it still leads.
	first := l.Service(lab.Scheduler).Replicas()[0]
	l.Service(lab.Scheduler).Start()
	first.Freeze()
	l.Wait("the second leader to get on", updated(l.Policy("all").Status.Nodes.UpToDate+8))
	first.Thaw()

	var want []string
	for i := 1; i <= 47; i++ {
		want = append(want, fmt.Sprintf("n%d", i))
	}
	l.Wait("most nodes", updated(30))
	l.WaitUntilUpdated(want...)
	expectReboots(t, l, want...)
	l.WaitForNode("n50", v1.PhaseBlocked, v1.ReasonPolicyConflict)
	for policy, other := range map[string]string{"all": "rival", "rival": "all"} {
		expectMentions(t, l.WaitForPolicy(policy, v1.PolicyReady, metav1.ConditionFalse, v1.ReasonPolicyConflict).Message, other, "n48")
	}
	if most := l.Report().MostCordoned; most != 2 {
		t.Errorf("%d nodes were cordoned at once, want 2", most)
	}
}
