package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestABorrowerNeedsNoAgentAndNoPolicy(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{NoAgent: true})})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}, MaxUnavailable: "1"})
	l.Borrow("bios", "n1", "expectedDuration: 1s")
	if ready := l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained); ready.Status != metav1.ConditionTrue || !l.Node("n1").Spec.Unschedulable {
		t.Fatalf("the request is %+v", ready)
	}
	for _, pod := range l.Pods("web") {
		if pod.Spec.NodeName == "n1" {
			t.Errorf("pod %s is still on the borrowed node", pod.Name)
		}
	}
	l.Borrow("disk", "n2", "")
	l.Borrow("typo", "n9", "")
	l.WaitForRequest("disk", v1.RequestReady, v1.ReasonWaitingForSlot)
	l.WaitForRequest("typo", v1.RequestReady, v1.ReasonNodeNotFound)

	expectIn(t, l.WaitForRequest("bios", v1.RequestOverdue, v1.ReasonMaintenanceOverdue).Message, `"firmware"`, "kubectl delete maintenancerequest bios")
	l.WaitForNode("n1", v1.PhaseMaintenance, v1.ReasonMaintenanceOverdue)
	l.Wait("the metric of the alert", func() bool {
		return l.Service(lab.Scheduler).Metric("refit_maintenance_requests", `state="Overdue"`) == 1
	})

	// Neither a lost ledger nor a restart takes the node away from its borrower.
	l.Service(lab.Scheduler).Kill()
	l.DeleteLedger()
	l.Service(lab.Scheduler).Start()
	l.Wait("the grant to be recovered", func() bool { return l.Grant("n1").Step == v1.StepReboot })
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	if l.Grant("n2").ID != "" || !l.Node("n1").Spec.Unschedulable {
		t.Fatal("the borrowed node no longer counts")
	}

	l.GiveBack("bios")
	l.WaitForRequest("disk", v1.RequestReady, v1.ReasonDrained)
	l.WaitUntilInService("n1")
	l.GiveBack("disk")
	l.WaitUntilInService("n2")
	l.Wait("the history to have it", func() bool {
		h := l.Status("n2").History
		return len(h) == 1 && h[0].Request == "disk" && h[0].Reason == v1.ReasonReturned
	})
}

func TestPoliciesAndBorrowersShareOneBudgetAndOneZone(t *testing.T) {
	t.Parallel()
	var nodes []lab.NodeSpec
	for i := range 6 {
		nodes = append(nodes, lab.NodeSpec{Name: fmt.Sprint("n", i+1), Labels: map[string]string{"pool": fmt.Sprint("p", i%3), "zone": fmt.Sprint("z", i%2)}})
	}
	l := labtest.New(t, lab.Options{Nodes: nodes, RebootTime: 300 * time.Millisecond})
	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: all}, spec: {maxUnavailable: 2, topologyKey: zone}}`)
	l.Borrow("bios", "n2", "")
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	for pool := range 3 {
		l.ApplyPolicy(fmt.Sprint("p", pool), fmt.Sprintf("nodeSelector: {matchLabels: {pool: p%d}}\nbudget: {maxUnavailable: 2}", pool))
	}

	// The borrowed node keeps the other zone waiting.
	l.WaitUntilUpdated("n4", "n6")
	for _, node := range []string{"n1", "n3", "n5"} {
		expectIn(t, l.WaitForNode(node, v1.PhaseWaiting, v1.ReasonOtherDomain).Message, "UpdateBudget all", "zone=z1")
	}
	l.Wait("the budget's status", func() bool {
		return strings.Join(strings.Fields(l.Kubectl("get", "updatebudget", "all", "--no-headers"))[:4], " ") == "all 6 1 2"
	})
	l.GiveBack("bios")
	// The observer checks the budget at every change of a Node.
	l.WaitUntilUpdated()
}

func TestProductionTakesOnlyWhatStagingHasRun(t *testing.T) {
	t.Parallel()
	in := func(name, stage string) lab.NodeSpec {
		return lab.NodeSpec{Name: name, Labels: map[string]string{"stage": stage}}
	}
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{in("s1", "staging"), in("s2", "staging"), in("p1", "prod"), in("r1", "remote")}})
	l.ApplyPolicy("prod", "nodeSelector: {matchLabels: {stage: prod}}\nversion: {after: {policy: staging, for: 3s}}")
	l.ApplyPolicy("remote", "nodeSelector: {matchLabels: {stage: remote}}\nversion: {after: {record: eu, for: 1h}}")
	waitForMessage(l, "p1", "there is no policy staging")
	waitForMessage(l, "r1", "there is no PromotionRecord eu")
	l.ApplyPolicy("staging", "nodeSelector: {matchLabels: {stage: staging}}")
	l.WaitUntilUpdated("s1", "s2", "p1")
	l.Wait("the histories", func() bool {
		return len(l.Status("p1").History)+len(l.Status("s1").History)+len(l.Status("s2").History) == 3
	})
	for _, node := range []string{"s1", "s2"} {
		if waited := l.Status("p1").History[0].Started.Sub(l.Status(node).History[0].Finished.Time); waited < 3*time.Second {
			t.Errorf("production began %s after %s was updated", waited, node)
		}
	}

	staging, err := l.Refit.RefitV1().UpdatePolicies().Get(l.Context(), "staging", metav1.GetOptions{})
	l.Must(err)
	record := func(age time.Duration, more string) {
		l.Apply(fmt.Sprintf(`{apiVersion: refit.dev/v1, kind: PromotionRecord, metadata: {name: eu}, spec: {policy: staging, exported: %q, versions: [{group: %q, version: %q, seconds: 7200, %s}]}}`,
			time.Now().Add(-age).Format(time.RFC3339), staging.Status.VersionsRun[0].Group, lab.NewVersion, more))
	}
	record(25*time.Hour, "")
	waitForMessage(l, "r1", "PromotionRecord eu expired")
	record(0, "withheld: Barred")
	expectIn(t, l.WaitForNode("r1", v1.PhaseBlocked, v1.ReasonNotPromoted).Message, "has barred "+lab.NewVersion)
	record(0, "")
	l.WaitUntilUpdated("r1")
}
