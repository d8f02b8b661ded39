// Package audit says which nodes have the updates that they should, for refit compliance and refit dashboard.
// It only reads.
package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Row is one node's compliance. Its text has no control characters.
type Row struct {
	Node   string             `json:"node"`
	Policy string             `json:"policy,omitempty"`
	State  v1.ComplianceState `json:"state"`
	OS     string             `json:"os,omitempty"`
	// Version is that of the operating system, or the host's patch set.
	Version     string    `json:"version,omitempty"`
	Kernel      string    `json:"kernel,omitempty"`
	LastPatched time.Time `json:"lastPatched,omitzero"`
	Lacks       string    `json:"lacks,omitempty"`
	// Severity is that of the most urgent security update that it lacks.
	Severity string    `json:"severity,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Due      time.Time `json:"due,omitzero"`
	// Excluded names the packages whose security updates the policy excludes.
	Excluded string `json:"excluded,omitempty"`
	// Reason and Message say why a node that is not compliant is where it is, or how little Compliant means for it.
	Reason  v1.Reason `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	// Joined is when the Node was created. Deleted is set for one that is gone, and the rest is then what was last known of it.
	Joined  time.Time `json:"joined,omitzero"`
	Deleted time.Time `json:"deleted,omitzero"`
	// CVE is set if one was asked about.
	CVE *compliance.Finding `json:"cve,omitempty"`
}

// RowOf reads a node's status. If that is not being kept current, stale says why. Only a missed deadline is certain then.
func RowOf(name string, facts v1.NodeFacts, stale string, now time.Time) Row {
	c := facts.Compliance
	since := compliance.SinceOf(c.Since)
	row := Row{
		Node: term.Text(name), Policy: term.Text(facts.Policy), State: c.State,
		OS: term.Text(facts.OS), Version: term.Text(facts.Version), Kernel: term.Text(cmp.Or(facts.Kernel, facts.Packages.Kernel)),
		LastPatched: c.LastPatched.Time(), Lacks: term.Text(c.Lacks), Since: since.Oldest(), Due: c.Due.Time(), Excluded: term.Text(c.Excluded),
	}
	if worst := since.Worst(); worst != compliance.Other {
		row.Severity = worst.String()
	}
	if row.State != v1.Compliant {
		row.Reason, row.Message = v1.Reason(term.Text(string(facts.Reason))), term.Text(facts.Message)
	}
	switch {
	case row.State == v1.ComplianceUnknown && facts.Phase == v1.PhaseUnmanaged:
		row.Message = "No agent has a current check of this node. " + row.Message
	case row.State == v1.Compliant && facts.Packages.Group == "" && (facts.Driver == "sentinel" || facts.Phase == v1.PhaseUpToDate && facts.Target == ""):
		row.Message = "The host asks for no reboot. Its driver does not show Refit which updates it has"
	}
	switch {
	case !row.Due.IsZero() && !now.Before(row.Due):
		row.State = v1.Overdue
	case stale != "":
		row.State, row.Reason, row.Message = v1.ComplianceUnknown, "", "The node's status may be out of date: "+stale
	case !slices.Contains(v1.ComplianceStates, c.State):
		row.State, row.Reason, row.Message = v1.ComplianceUnknown, "", `Refit has not reported on this node's compliance. If that lasts, run "refit doctor"`
	}
	return row
}
