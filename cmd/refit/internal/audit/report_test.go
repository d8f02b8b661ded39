package audit

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var now = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

// add returns the new node's status, which is compliant under policy web.
func (c *Cluster) add(name string) *v1.NodeFacts {
	c.Nodes = append(c.Nodes, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{"pool": "web"}}})
	c.Updates = append(c.Updates, v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: "Node", UID: types.UID(name)}}}})
	facts := &c.Updates[len(c.Updates)-1].Status.NodeFacts
	*facts = v1.NodeFacts{Phase: v1.PhaseUpToDate, Policy: "web", OS: "Bottlerocket OS 1.22.0", Version: "1.22.0", Compliance: v1.Compliance{State: v1.Compliant}}
	return facts
}

func pending(due time.Duration) v1.Compliance {
	return v1.Compliance{State: v1.CompliancePending, Lacks: "version 1.23.0", Due: v1.TimestampOf(now.Add(due))}
}

func TestEveryNodeIsAccountedFor(t *testing.T) {
	for name, tc := range map[string]struct {
		given     func(*Cluster, *Query)
		want      string
		attention bool
	}{
		"AllWell":                 {func(c *Cluster, _ *Query) { c.add("b").Compliance = pending(time.Second) }, "b=Pending a=Compliant", false},
		"DueBeforeItsStatusIs":    {func(c *Cluster, _ *Query) { c.add("b").Compliance = pending(0) }, "b=Overdue a=Compliant", true},
		"ANodeWithNoStatus":       {func(c *Cluster, q *Query) { c.add("b"); c.Updates, q.Policy = c.Updates[:1], "web" }, "b=Unknown a=Compliant", true},
		"ANodeThatWasRecreated":   {func(c *Cluster, _ *Query) { c.Nodes[0].UID = "new" }, "a=Unknown", true},
		"AStatusWithNoNode":       {func(c *Cluster, _ *Query) { c.add("b"); c.Nodes = c.Nodes[:1] }, "a=Compliant", false},
		"AStateOfALaterRelease":   {func(c *Cluster, _ *Query) { c.add("b").Compliance.State = "Waived" }, "b=Unknown a=Compliant", true},
		"RefitIsDown":             {func(c *Cluster, _ *Query) { c.add("b").Compliance, c.Stale = pending(0), "down" }, "b=Overdue a=Unknown", true},
		"AnIgnoredNode":           {func(c *Cluster, _ *Query) { *c.add("b") = v1.NodeFacts{Phase: v1.PhaseUnmanaged} }, "b=Unknown a=Compliant", true},
		"ButNotUnderAPolicy":      {func(c *Cluster, q *Query) { *c.add("b"), q.Policy = v1.NodeFacts{Phase: v1.PhaseUnmanaged}, "web" }, "a=Compliant", false},
		"NorOutsideTheSelector":   {func(c *Cluster, q *Query) { q.Selector = labels.SelectorFromSet(labels.Set{"pool": "db"}) }, "error", false},
		"ACVEWithoutData":         {func(_ *Cluster, q *Query) { q.Vulnerability.ID = "CVE-2027-0001" }, "a=Compliant/Unknown", true},
		"ACVEThatIsFixed":         {func(_ *Cluster, q *Query) { q.Vulnerability = fixedIn("1.22.0") }, "a=Compliant/Fixed", false},
		"ACVEWhileRefitIsDown":    {func(c *Cluster, q *Query) { q.Vulnerability, c.Stale = fixedIn("1.22.0"), "down" }, "a=Unknown/Unknown", true},
		"ACVEThatOneNodeStillHas": {func(c *Cluster, q *Query) { q.Vulnerability, c.add("b").Version = fixedIn("1.22.0"), "1.21.0" }, "b=Compliant/Affected a=Compliant/Fixed", true},
		"AVersionOfAnotherSystem": {func(c *Cluster, q *Query) { q.Vulnerability, c.add("b").OS = fixedIn("1.22.0"), "Flatcar" }, "error", false},
		"APackageOfAnotherDistribution": {func(c *Cluster, q *Query) {
			c.add("b").Packages.Group = "apt/debian-12/amd64"
			c.add("c").Packages.Group = "apt/ubuntu-24.04/amd64"
			q.Vulnerability = compliance.Vulnerability{ID: "CVE-2027-0001", FixedIn: []v1.PackageVersion{{Name: "ssl", Version: "2"}}}
		}, "error", false},
		"DeletedNodesAsTheyLastWere": {func(c *Cluster, _ *Query) {
			c.Deleted = []history.DeletedNode{
				{Name: "late", Deleted: now.Add(-time.Hour), Last: v1.NodeFacts{Compliance: pending(-2 * time.Hour)}},
				{Name: "early", Deleted: now.Add(-3 * time.Hour), Last: v1.NodeFacts{Compliance: pending(-2 * time.Hour)}},
			}
		}, "a=Compliant late=Overdue early=Pending", false},
	} {
		t.Run(name, func(t *testing.T) {
			web := &metav1.LabelSelector{MatchLabels: map[string]string{"pool": "web"}}
			c, q := &Cluster{Policies: []v1.UpdatePolicy{{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1.UpdatePolicySpec{NodeSelector: web}}}}, &Query{Selector: labels.Everything()}
			c.add("a")
			tc.given(c, q)
			report, err := c.Report(*q, now)
			var got []string
			for _, n := range append(report.Nodes, report.DeletedNodes...) {
				if got = append(got, n.Node+"="+string(n.State)); n.CVE != nil {
					got[len(got)-1] += "/" + string(n.CVE.State)
				}
			}
			if err != nil {
				got = []string{"error"}
			}
			if strings.Join(got, " ") != tc.want || report.NeedsAttention() != tc.attention {
				t.Errorf("got %q, and needs attention: %v", got, report.NeedsAttention())
			}
		})
	}
}

func fixedIn(version string) compliance.Vulnerability {
	return compliance.Vulnerability{ID: "CVE-2027-0001", FixedInOS: version}
}

func TestDeletedNodesAreListedSinceTheRolloutBegan(t *testing.T) {
	rollout := func(daysAgo int, finished bool) (r v1.RolloutSummary) {
		if r.Started = metav1.NewTime(now.AddDate(0, 0, -daysAgo)); finished {
			r.Finished = &r.Started
		}
		return r
	}
	for daysAgo, rollouts := range map[int][]v1.RolloutSummary{1: nil, 5: {rollout(5, true), rollout(30, true)}, 9: {rollout(2, false), rollout(9, false), rollout(30, true)}} {
		policies := []v1.UpdatePolicy{{Status: v1.UpdatePolicyStatus{PolicyFacts: v1.PolicyFacts{Rollouts: rollouts}}}}
		if got := (Query{}).deletedSince(policies, now); !got.Equal(now.AddDate(0, 0, -daysAgo)) {
			t.Errorf("got %v, want %d days ago", got, daysAgo)
		}
	}
}

func TestTextFromHostsStaysText(t *testing.T) {
	for text, inCSV := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-2+3": "'-2+3", "@SUM(1)": "'@SUM(1)", "\t=1": "'=1", "＝1": "'＝1", "Linux;=1+1": "Linux;'=1+1", `"=1`: `'"=1`,
		`a", =1`: `a", =1`, "6.1.0-28-amd64": "6.1.0-28-amd64", "<script>alert(1)</script>\x1b[2J": "<script>alert(1)</script>",
	} {
		c := &Cluster{}
		facts := c.add("a")
		facts.OS, facts.Kernel, facts.Message, facts.Compliance = text, text, text, v1.Compliance{State: v1.ComplianceUnknown, Lacks: text, Excluded: text}
		c.Deleted = []history.DeletedNode{{Name: "b", Deleted: now, Last: *facts}}
		report, err := c.Report(Query{Selector: labels.Everything(), Vulnerability: fixedIn("1.0.0")}, now)
		var table, page bytes.Buffer
		if err != nil || report.WriteCSV(&table) != nil || report.WriteHTML(&page) != nil {
			t.Fatalf("cannot write the report: %v", err)
		}
		records, err := csv.NewReader(&table).ReadAll()
		if err != nil || len(records) != 3 || !strings.HasPrefix(records[1][3], inCSV) || records[2][5] != records[1][3] {
			t.Errorf("%q is in the CSV as %q, with error %v", text, records, err)
		}
		if all := fmt.Sprint(records, report.Text(term.Screen{}), &page); strings.Contains(page.String(), "<script") || strings.Contains(all, "\x1b") {
			t.Errorf("%q acts as more than text:\n%s", text, all)
		}
	}
}
