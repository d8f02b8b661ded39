package audit

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// deletedState takes the place of a deleted node's last state, so that counting the column state counts today's nodes.
const deletedState = "Deleted"

var columns = []string{
	"node", "policy", "state", "os", "version", "kernel", "last_patched", "lacks", "severity", "since", "due", "excluded", "reason", "message",
	"joined", "deleted", "last_state", "cve", "cve_state", "cve_since", "cve_evidence",
}

// formula matches where a spreadsheet would begin one: at the start of a cell, and after a semicolon, which separates cells in many locales.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-=+@＝＋－＠])`)

// WriteCSV writes a row for every node, and then one for every deleted node.
func (r Report) WriteCSV(w io.Writer) error {
	records := [][]string{columns}
	for _, n := range slices.Concat(r.Nodes, r.DeletedNodes) {
		state, lastState, cve, finding := string(n.State), "", "", compliance.Finding{}
		if !n.Deleted.IsZero() {
			state, lastState = deletedState, state
		} else if n.CVE != nil {
			cve, finding = r.CVE, *n.CVE
		}
		record := []string{
			n.Node, n.Policy, state, n.OS, n.Version, n.Kernel, second(n.LastPatched), n.Lacks, n.Severity, second(n.Since), second(n.Due), n.Excluded, string(n.Reason), n.Message,
			second(n.Joined), second(n.Deleted), lastState, cve, string(finding.State), second(finding.Since), finding.Evidence,
		}
		for i, cell := range record {
			record[i] = formula.ReplaceAllString(cell, "$1'$2")
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func second(t time.Time) string { return string(v1.TimestampOf(t)) }
