package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Packages sums up the nodes that Refit patches with a package manager.
type Packages struct {
	// Kernels has the commonest first.
	Kernels []Version `json:"kernels,omitempty"`
	// Missing counts all updates, whether or not the policy takes them. Security counts those that fix a vulnerability.
	Missing  Backlog `json:"missing,omitzero"`
	Security Backlog `json:"security,omitzero"`
	// NoWayBack names the nodes whose last update cannot be rolled back.
	NoWayBack []string `json:"noWayBack,omitempty"`
}

// Backlog is the updates that some nodes lack.
type Backlog struct {
	Nodes []string `json:"nodes"`
	// Most is the highest count on one node.
	Most int32 `json:"most"`
	// Since is when the update that has waited longest was first seen.
	Since time.Time `json:"since,omitzero"`
}

func (b *Backlog) add(node string, count int32, since v1.Timestamp) {
	if count <= 0 {
		return
	}
	b.Nodes, b.Most = append(b.Nodes, node), max(b.Most, count)
	if t := timeOf(since); !t.IsZero() && (b.Since.IsZero() || t.Before(b.Since)) {
		b.Since = t
	}
}

// timeOf is zero for a missing timestamp.
func timeOf(stamp v1.Timestamp) time.Time {
	t, _ := time.Parse(time.RFC3339, string(stamp))
	return t.UTC()
}

func plainPackages(p v1.PackageFacts) v1.PackageFacts {
	p.Group, p.Kernel, p.Previous, p.NoWayBack = term.Text(p.Group), term.Text(p.Kernel), shortText(p.Previous), term.Text(p.NoWayBack)
	return p
}

func packagesOf(nodes []Node) (p Packages) {
	kernels := map[string]int{}
	for _, node := range nodes {
		facts := node.Packages
		if facts.Kernel != "" {
			kernels[facts.Kernel]++
		}
		p.Missing.add(node.Name, facts.Missing, facts.MissingSince)
		p.Security.add(node.Name, facts.Security, facts.SecuritySince)
		if facts.NoWayBack != "" {
			p.NoWayBack = append(p.NoWayBack, node.Name)
		}
	}
	p.Kernels = commonestFirst(kernels)
	return p
}

func (f *form) addPackages(p Packages, now time.Time) {
	f.add("Kernels:", versionsText(p.Kernels), term.Plain)
	f.add("Missing:", p.Missing.text("update", now), term.Plain)
	f.add("Security:", p.Security.text("security update", now), term.Yellow)
	if len(p.NoWayBack) > 0 {
		f.add("No way back:", fmt.Sprintf("The last update of %s cannot be rolled back: %s", text.Count(len(p.NoWayBack), "node"), text.List(p.NoWayBack)), term.Yellow)
	}
}

func (b Backlog) text(noun string, now time.Time) string {
	switch {
	case len(b.Nodes) == 0:
		return ""
	case len(b.Nodes) > 1 && b.Most == 1:
		return fmt.Sprintf("1 %s on each of %d nodes%s", noun, len(b.Nodes), waitingText(true, b.Since, now))
	case len(b.Nodes) == 1:
		return fmt.Sprintf("%s on %s%s", text.Count(b.Most, noun), b.Nodes[0], waitingText(b.Most > 1, b.Since, now))
	default:
		return fmt.Sprintf("up to %s on each of %d nodes%s", text.Count(b.Most, noun), len(b.Nodes), waitingText(true, b.Since, now))
	}
}

func waitingText(several bool, since, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	lead := " since"
	if several {
		lead = ", the oldest since"
	}
	return fmt.Sprintf("%s %s (%s ago)", lead, Clock(since, now), age(since, now))
}

// addPackagesOf shows one node's kernel, its missing updates and its way back.
func (f *form) addPackagesOf(n Node, now time.Time) {
	p := n.Packages
	if p == (v1.PackageFacts{}) {
		return
	}
	f.add("Kernel:", p.Kernel, term.Plain)
	missing := text.Count(p.Missing, "update") + waitingText(p.Missing > 1, timeOf(p.MissingSince), now)
	switch {
	case p.Missing > 0 && n.Phase == v1.PhaseUnknown:
		missing += ", as of the last check that succeeded"
	case p.Missing > 0:
	case n.Phase == v1.PhaseUpToDate:
		missing = "No updates"
	default:
		// The count is also 0 if no check has succeeded.
		missing = ""
	}
	f.add("Missing:", missing, term.Plain)
	if p.Security > 0 {
		f.add("Security:", text.Count(p.Security, "security update")+waitingText(p.Security > 1, timeOf(p.SecuritySince), now), term.Yellow)
	}
	if p.NoWayBack != "" {
		f.add("No way back:", p.NoWayBack, term.Yellow)
	} else if p.Previous != "" {
		f.add("Way back:", "A rollback can take it to "+p.Previous, term.Plain)
	}
}

// SelfUpdate is the nodes that patch or reboot themselves with the same programs.
type SelfUpdate struct {
	v1.SelfUpdateFacts
	Nodes []string `json:"nodes"`
}

// selfUpdatesOf keeps different commands apart, so that no host can suggest a command for another.
func selfUpdatesOf(nodes []Node) (groups []SelfUpdate) {
	names := map[v1.SelfUpdateFacts][]string{}
	for _, node := range nodes {
		if node.SelfUpdate.Programs != "" {
			names[node.SelfUpdate] = append(names[node.SelfUpdate], node.Name)
		}
	}
	for facts, members := range names {
		groups = append(groups, SelfUpdate{facts, members})
	}
	slices.SortFunc(groups, func(a, b SelfUpdate) int {
		return cmp.Or(len(b.Nodes)-len(a.Nodes), strings.Compare(a.Nodes[0], b.Nodes[0]))
	})
	return groups
}

const maxSelfUpdatesShown = 3

func (f *form) addSelfUpdates(groups []SelfUpdate) {
	for _, g := range groups[:min(len(groups), maxSelfUpdatesShown)] {
		line := fmt.Sprintf("%s on %s: %s", g.Programs, text.Count(len(g.Nodes), "node"), text.List(g.Nodes))
		f.add("Self-update:", line, term.Yellow)
		if g.DisableCommand != "" {
			f.add("", "To turn that off, run as root on each host: "+g.DisableCommand, term.Plain)
		}
	}
	if more := len(groups) - maxSelfUpdatesShown; more > 0 {
		f.add("", fmt.Sprintf("and %d more, which -o yaml lists", more), term.Plain)
	}
}
