package audit

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Text is the Report for a terminal. It has a line for every node.
func (r Report) Text(out term.Screen) string {
	if r.CVE != "" {
		return out.Paragraph("", r.CVE+": "+summary(r.CVECounts())) + "\n" + r.exposureTable(out)
	}
	parts := []string{r.header(out), r.nodeTable(out)}
	if len(r.DeletedNodes) > 0 {
		parts = append(parts, out.Paragraph("", fmt.Sprintf("%s deleted since %s, as last known:", text.Count(len(r.DeletedNodes), "node"), minute(r.DeletedSince))), r.deletedTable(out))
	}
	return strings.Join(parts, "\n")
}

func (r Report) header(out term.Screen) string {
	rows := [][]term.Cell{term.Row("Nodes:", summary(r.Counts()))}
	for _, p := range r.Policies {
		if rows = append(rows, term.Row("Deadline:", "policy "+p.Name+": "+p.Deadlines())); p.AtRisk != "" {
			rows = append(rows, []term.Cell{{Text: "At risk:"}, {Text: p.AtRisk, Colour: term.Yellow}})
		}
	}
	return out.Folded(rows...)
}

func summary(counts []Count) string {
	var parts []string
	for _, count := range counts {
		if count.Nodes > 0 {
			parts = append(parts, fmt.Sprint(count.Nodes, " ", count.State))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no node matches")
}

var colours = map[string]term.Colour{
	string(v1.Overdue): term.Red, string(v1.ComplianceUnknown): term.Yellow, string(v1.Compliant): term.Green,
	string(compliance.Affected): term.Red, string(compliance.Fixed): term.Green,
}

func stateCell[State ~string](state State) term.Cell {
	return term.Cell{Text: string(state), Colour: colours[string(state)]}
}

// minute is in UTC, and a dash for the zero time.
func minute(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02T15:04Z")
}

func cells(texts ...string) []term.Cell {
	for i := range texts {
		texts[i] = cmp.Or(texts[i], "-")
	}
	return term.Row(texts...)
}

// Details says what the node lacks, or else why that is not known.
func (n Row) Details() string {
	var parts []string
	if n.Lacks != "" {
		parts = append(parts, n.Lacks)
	}
	if n.Severity != "" && n.Severity != compliance.Security.String() {
		parts = append(parts, "the worst is "+n.Severity)
	}
	if n.Excluded != "" {
		parts = append(parts, "the policy excludes the security updates of "+n.Excluded)
	}
	if n.State == v1.ComplianceUnknown || n.State == v1.Compliant && n.Message != "" {
		parts = append(parts, n.Message)
	}
	return strings.Join(parts, "; ")
}

func (r Report) nodeTable(out term.Screen) string {
	rows := [][]term.Cell{term.Header("node", "state", "os", "kernel", "last patch", "since", "due", "reason", "lacks")}
	for _, n := range r.Nodes {
		rows = append(rows, append([]term.Cell{{Text: n.Node}, stateCell(n.State)}, cells(n.OS, n.Kernel, minute(n.LastPatched), minute(n.Since), minute(n.Due), string(n.Reason), n.Details())...))
	}
	return out.Table(rows...)
}

func (r Report) exposureTable(out term.Screen) string {
	rows := [][]term.Cell{term.Header("node", "cve", "since", "state", "os", "evidence")}
	for _, n := range r.Nodes {
		rows = append(rows, append([]term.Cell{{Text: n.Node}, stateCell(n.CVE.State), {Text: minute(n.CVE.Since)}, stateCell(n.State)}, cells(n.OS, n.CVE.Evidence)...))
	}
	return out.Table(rows...)
}

func (r Report) deletedTable(out term.Screen) string {
	rows := [][]term.Cell{term.Header("node", "deleted", "last state", "os", "kernel", "last patch", "lacked")}
	for _, n := range r.DeletedNodes {
		rows = append(rows, cells(n.Node, minute(n.Deleted), string(n.State), n.OS, n.Kernel, minute(n.LastPatched), n.Details()))
	}
	return out.Table(rows...)
}
