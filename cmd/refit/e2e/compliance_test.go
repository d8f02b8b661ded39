package e2e

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/audit"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// waitForColumn waits until the CSV has these values, as in "n1=Overdue n2=Compliant", and returns the exit code.
func waitForColumn(t *testing.T, l *labtest.Lab, column, want string, args ...string) (code int) {
	t.Helper()
	var last string
	l.Wait("the column "+column+" to be "+want, func() bool {
		got := run(t, l.Kubeconfig(), "", append([]string{"compliance", "-o", "csv"}, args...)...)
		records, err := csv.NewReader(strings.NewReader(got.stdout)).ReadAll()
		if err != nil || len(records) == 0 {
			t.Fatalf("the output is no CSV: %v\n%s%s", err, got.stdout, got.stderr)
		}
		var values []string
		for _, record := range records[1:] {
			values = append(values, record[0]+"="+record[slices.Index(records[0], column)])
		}
		slices.Sort(values)
		if now := strings.Join(values, " "); now != last {
			t.Log(column, now)
			last = now
		}
		code = got.code
		return last == want
	})
	return code
}

func complianceOf(t *testing.T, l *labtest.Lab, node string) audit.Row {
	t.Helper()
	var report audit.Report
	l.Must(json.Unmarshal([]byte(run(t, l.Kubeconfig(), "", "compliance", "-o", "json").stdout), &report))
	return report.Nodes[slices.IndexFunc(report.Nodes, func(row audit.Row) bool { return row.Node == node })]
}

func TestADeadlineWarnsAndComplianceAccountsForEveryNodeOfARollout(t *testing.T) {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{})})
	const frozen = "\nschedule: {freezes: [{from: '2020-01-01T00:00:00Z', until: '2999-01-01T00:00:00Z'}]}"
	l.ApplyPolicy("all", "deadline: 30d"+frozen)
	l.WaitForPolicy("all", v1.PolicyDeadlineAtRisk, metav1.ConditionTrue, v1.ReasonTooSlowForDeadline)
	if code := waitForColumn(t, l, "state", "n1=Pending n2=Pending n3=Pending"); code != 0 {
		t.Errorf("with no node overdue, the exit code is %d", code)
	}
	since := complianceOf(t, l, "n1").Since

	l.ApplyPolicy("all", "deadline: 1s"+frozen)
	l.WaitForPolicy("all", v1.PolicyOverdue, metav1.ConditionTrue, v1.ReasonDeadlinePassed)
	l.Kubectl("wait", "nodeupdates", "--all", "--for=condition=Overdue")
	l.Wait("the metric", func() bool { return l.Service(lab.Scheduler).Metric("refit_nodes_overdue") == 3 })
	l.ExpectReboots()

	// Neither a new leader, a lost ledger nor a new node begins the deadline again.
	l.Wait("the catalog", func() bool { return strings.Contains(l.Kubectl("get", "updatecatalogs", "-o", "yaml"), lab.NewVersion) })
	l.Service(lab.Scheduler).Kill()
	l.Kubectl("delete", "updateledger", "cluster")
	l.Host("n3").DeleteNode()
	l.AddNodes(lab.NodeSpec{Name: "n4"}, lab.NodeSpec{Name: "n5", NoAgent: true}, lab.NodeSpec{Name: "n6", Version: lab.NewVersion})
	l.Service(lab.Scheduler).Start()
	if code := waitForColumn(t, l, "state", "n1=Overdue n2=Overdue n3=Deleted n4=Overdue n5=Unknown n6=Compliant"); code != 2 {
		t.Errorf("with nodes overdue, the exit code is %d", code)
	}
	if got := complianceOf(t, l, "n4").Since; !got.Equal(since) {
		t.Errorf("the new node has lacked its update since %v, and the first since %v", got, since)
	}
	waitForColumn(t, l, "reason", "n1=Frozen n2=Frozen n3=Frozen n4=Frozen n5=AgentAbsent n6=")
	carol := newOnCall(t, l)
	golden(t, "compliance", carol.refit(2, "compliance")+"\n"+carol.refit(2, "compliance", "--cve", "cve-2027-0001", "--fixed-in", lab.NewVersion))

	l.Host("n1").StayOff()
	l.ApplyPolicy("all", "deadline: 1s")
	l.Wait("n1 to go down", l.Host("n1").Off)
	l.Host("n1").DeleteNode()
	l.Host("n5").DeleteNode()
	l.WaitUntilUpdated("n2", "n4")
	l.Host("n2").DeleteNode()
	if code := waitForColumn(t, l, "state", "n1=Deleted n2=Deleted n3=Deleted n4=Compliant n5=Deleted n6=Compliant"); code != 0 {
		t.Errorf("with every node compliant, the exit code is %d", code)
	}
	waitForColumn(t, l, "last_state", "n1=Overdue n2=Compliant n3=Overdue n4= n5=Unknown n6=")
	l.WaitForPolicy("all", v1.PolicyOverdue, metav1.ConditionFalse, v1.ReasonWithinDeadline)
	if patched := complianceOf(t, l, "n4").LastPatched; patched.Before(since) {
		t.Errorf("n4 was last patched at %v", patched)
	}
	expectMentions(t, carol.refit(0, "compliance", "-o", "html"), "<td>n1</td>", "<td>n2</td>", "<td>n3</td>", "<td>n4</td>", "<td>n5</td>", "<td>n6</td>")
	// The rollout began again with the new ledger, after n3 had gone.
	expectMentions(t, carol.refit(0, "report"), "n1", "n2", "n4", "n5", "n6")
}

func TestAHostWithPackagesIsFixedOnceItRunsASetWithTheFix(t *testing.T) {
	mirror := newPatchesMirror()
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{mirror.host("n1"), mirror.host("n2")}})
	l.ApplyPolicy("all", "paused: true\ndeadline: 30d\ndeadlineBySeverity: {important: 1s}")
	waitForColumn(t, l, "state", "n1=Overdue n2=Overdue")
	waitForColumn(t, l, "cve_state", "n1=Affected n2=Affected", "--cve", "CVE-2027-0002")
	if row := complianceOf(t, l, "n1"); row.Severity != "Important" || row.Lacks != "1 security update (openssl)" {
		t.Errorf("n1 is %+v", row)
	}

	l.ApplyPolicy("all", "deadline: 30d")
	waitForColumn(t, l, "state", "n1=Compliant n2=Compliant")
	if code := waitForColumn(t, l, "cve_state", "n1=Fixed n2=Fixed", "--cve", "CVE-2027-0002"); code != 0 {
		t.Errorf("with every node fixed, the exit code is %d", code)
	}
	if code := waitForColumn(t, l, "cve_state", "n1=Unknown n2=Unknown", "--cve", "CVE-2027-9999"); code != 2 {
		t.Errorf("for a CVE that nothing names, the exit code is %d", code)
	}
}
