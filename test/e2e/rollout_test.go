package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestEveryNodeIsUpdatedWithOneReboot(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{})})
	l.Run(
		lab.Workload{Name: "web", On: []string{"n1", "n2", "n3"}, MaxUnavailable: "1"},
		lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n2"}},
		lab.Workload{Kind: lab.DaemonSet, Name: "logs"},
	)
	l.CollectEvents()

	l.ApplyPolicy("all", "budget: {maxUnavailable: 1}")
	l.WaitUntilUpdated()
	l.WaitForPolicy("all", refitv1.PolicyProgressing, metav1.ConditionFalse, "")

	for _, host := range l.Hosts() {
		if host.Version() != lab.NewVersion {
			t.Errorf("%s runs %s, want %s", host.Name, host.Version(), lab.NewVersion)
		}
		l.Wait("the bus to tell of "+host.Name, func() bool {
			return slices.ContainsFunc(l.Events(), func(e lab.Event) bool {
				return e.Node.Name == host.Name && e.Reason == string(refitv1.ReasonUpdated)
			})
		})
	}
	report := l.Report()
	if diff := cmp.Diff(map[string]int{"n1": 1, "n2": 1, "n3": 1}, report.Reboots); diff != "" {
		t.Errorf("reboots (-want +got):\n%s", diff)
	}
	if report.Evictions["default/db-0"] == 0 {
		t.Errorf("db-0 was not evicted: %v", report.Evictions)
	}
	if ledger := l.Kubectl("get", "updateledgers", "-o=yaml", "--show-managed-fields"); strings.Contains(ledger, "managedFields") {
		t.Errorf("the API server tracks the ledger's fields, which slows each write:\n%s", ledger)
	}
	if table := l.Kubectl("get", "nodeupdates", "n1"); !strings.Contains(table, "UpToDate") || !strings.Contains(table, lab.NewVersion) {
		t.Errorf("kubectl does not show the update:\n%s", table)
	}
}

func TestHostsThatAskForARebootGetOne(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{Driver: lab.Sentinel, UnnoticedReboots: true})})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}})

	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()

	if diff := cmp.Diff(map[string]int{"n1": 1, "n2": 1}, l.Report().Reboots); diff != "" {
		t.Errorf("reboots (-want +got):\n%s", diff)
	}
}
