package status

import (
	"strings"
	"testing"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestWhySaysWhatANodeLacks(t *testing.T) {
	since := v1.OfferedSince{Critical: "2027-02-26T12:00:00Z", Other: "2027-02-24T12:00:00Z"}
	for want, c := range map[string]v1.Compliance{
		"Lacks: 1.21.0, since Wed 2027-02-24 12:00 UTC (5d ago) Due: Thu 2027-03-04 12:00 UTC (in 3d)": {Lacks: "1.21.0\x1b[2J", Since: since, Due: "2027-03-04T12:00:00Z"},
		"Due: Sun 2027-02-28 12:00 UTC (overdue by 24h)":                                               {State: v1.Overdue, Due: "2027-02-28T12:00:00Z"},
		"Lacks: 1.21.0, as of the last check that succeeded":                                           {State: v1.ComplianceUnknown, Lacks: "1.21.0"},
	} {
		update := &v1.NodeUpdate{Status: v1.NodeUpdateStatus{NodeFacts: v1.NodeFacts{Compliance: c}}}
		if got := explain(update, &v1.UpdatePolicy{}, Services{}, noon).Text(term.Screen{}, noon); !strings.Contains(words(got), want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestStatusShowsAMissedDeadlineAndKeepsItsExitCode(t *testing.T) {
	s := newSnapshot()
	newPool(s, "workers", 1).done(1).queued(2).Status.Compliance = v1.ComplianceCounts{Compliant: 1, Pending: 1, Overdue: 1, NextDue: "2027-02-28T12:00:00Z"}
	summary := s.Summarize("", noon)
	const want = "Compliance: 1 overdue, 1 pending, 1 compliant First due: Sun 2027-02-28 12:00 UTC (overdue by 24h)"
	if got := summary.Text(term.Screen{}); !strings.Contains(words(got), want) || summary.NeedsAttention() {
		t.Errorf("want %q, and no need of attention:\n%s", want, got)
	}
}
