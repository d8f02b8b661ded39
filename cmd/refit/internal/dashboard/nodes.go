package dashboard

import (
	"cmp"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/audit"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// row is what the page's map, table and filter know of a node. It has no ages, so that it changes only when the node does.
type row struct {
	Name    string    `json:"name"`
	Zone    string    `json:"zone"`
	Pool    string    `json:"pool"`
	Policy  string    `json:"policy,omitempty"`
	State   string    `json:"state"`
	Phase   v1.Phase  `json:"phase"`
	Reason  v1.Reason `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Version string    `json:"version,omitempty"`
	Target  string    `json:"target,omitempty"`
	OS      string    `json:"os,omitempty"`
	Kernel  string    `json:"kernel,omitempty"`

	Compliance v1.ComplianceState `json:"compliance"`
	Lacks      string             `json:"lacks,omitempty"`
	Severity   string             `json:"severity,omitempty"`
	Due        time.Time          `json:"due,omitzero"`
}

// unreported stands in for the status of a Node that has none, so that the page counts it as refit compliance does.
var unreported = status.Node{NodeFacts: v1.NodeFacts{Phase: v1.PhaseUnknown, Message: "Refit has not reported on this node yet"}}

func rowsOf(s *status.Snapshot, now time.Time) map[string]row {
	rows, stale := make(map[string]row, len(s.Nodes)), s.Services.Outdated(now)
	add := func(name string, n status.Node) {
		c := audit.RowOf(name, n.NodeFacts, stale, now)
		rows[name] = row{
			Name: name, Zone: cmp.Or(s.Zones[name], "(no zone)"), Pool: cmp.Or(s.Pools[name], n.Policy, "(no policy)"), Policy: n.Policy,
			State: n.State(), Phase: n.Phase, Reason: n.Reason, Message: n.Message, Since: n.Since, Version: n.Version, Target: n.Target,
			OS: c.OS, Kernel: c.Kernel, Compliance: c.State, Lacks: c.Lacks, Severity: c.Severity, Due: c.Due,
		}
	}
	for name, n := range s.Nodes {
		add(name, n)
	}
	// Zones has every Node.
	for name := range s.Zones {
		if s.Unreported(name) {
			add(name, unreported)
		}
	}
	return rows
}

// explanation is what refit why says. It is empty for a node that does not exist.
type explanation struct {
	Fields  []field  `json:"fields,omitempty"`
	Actions []action `json:"actions,omitempty"`
}

func (c Cluster) explain(s *status.Snapshot, node string, now time.Time) explanation {
	if s.Unreported(node) {
		return explanation{
			Fields:  []field{{"Message", plain(unreported.Message)}},
			Actions: c.actions([]advice.Action{{Text: "If that lasts, check Refit's services", Command: "refit doctor"}}),
		}
	}
	why, found := s.Why(node, now)
	if !found {
		return explanation{}
	}
	e := explanation{Fields: fieldsOf(why.Fields(now)), Actions: c.actions(why.Actions)}
	if patched := why.Compliance.LastPatched.Time(); !patched.IsZero() {
		e.Fields = append(e.Fields, field{"Last patched", plain(status.Clock(patched, now))})
	}
	return e
}
