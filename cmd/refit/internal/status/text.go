package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxInFlightShown = 10
	maxVersionsShown = 5
	noPolicy         = "The cluster has no UpdatePolicy, so Refit starts no update."
	writeAPolicy     = `"kubectl explain updatepolicy.spec" shows how to write one, and "refit plan" previews it`
)

// Text formats the summary for a terminal. Long lists are cut short.
func (s Summary) Text(out term.Screen) string {
	var parts []string
	if len(s.Stale) > 0 {
		parts = append(parts, staleText(out, s.Stale))
	}
	for _, problem := range s.Problems {
		parts = append(parts, out.Folded([]term.Cell{{Text: "ATTENTION:", Colour: term.Red}, {Text: problem.Message}}, term.Row("", problem.Fix)))
	}
	if len(s.Policies) == 0 {
		parts = append(parts, noPolicy+"\n"+writeAPolicy+".\n")
	}
	for _, p := range s.Policies {
		parts = append(parts, p.text(out, s.Time)+p.Nodes.text(out, s.Time))
	}
	if len(s.UpdateBudgets) > 0 {
		parts = append(parts, out.Folded(BudgetTable(s.UpdateBudgets)...))
	}
	if len(s.MaintenanceRequests) > 0 {
		parts = append(parts, requestsText(out, s.MaintenanceRequests, s.Time))
	}
	if bars := s.BarsNotShownByAHalt(); len(bars) > 0 {
		parts = append(parts, barsText(out, bars))
	}
	if len(s.OverridesWithoutPolicy) > 0 {
		parts = append(parts, withoutPolicyText(out, s.OverridesWithoutPolicy))
	}
	if others := s.Others.text(out, s.Time); others != "" {
		parts = append(parts, out.Paint(term.Bold, "Nodes that no policy selects, or more than one")+"\n"+others)
	}
	return strings.Join(parts, "\n")
}

func staleText(out term.Screen, causes []string) string {
	text := out.Paint(term.Yellow, `WARNING: this may be out of date. "refit doctor" says more.`) + "\n"
	for _, cause := range causes {
		text += out.Paragraph("  - ", cause)
	}
	return text
}

// Field is a labelled line of a policy or a node. One without a label continues the one before.
type Field struct {
	Label string
	term.Cell
}

// form is a table of labels and values, which leaves out the empty ones.
type form []Field

func (f form) text(out term.Screen) string {
	rows := make([][]term.Cell, len(f))
	for i, field := range f {
		rows[i] = []term.Cell{{Text: field.Label}, field.Cell}
	}
	return out.Folded(rows...)
}

func (f *form) add(label, value string, colour term.Colour) {
	if value != "" {
		*f = append(*f, Field{label, term.Cell{Text: value, Colour: colour}})
	}
}

func (p Policy) text(out term.Screen, now time.Time) string {
	var f form
	f.add("Policy:", p.Name, term.Bold)
	f = append(append(f, Field{"State:", p.State()}), p.Fields(now)...)
	return f.text(out) + actionsText(out, p.Actions) + overridesText(out, p.Overrides, now)
}

// State says in one line what the policy is doing.
func (p Policy) State() term.Cell {
	if p.suspect() && p.Reason == v1.ReasonReleaseSuspect {
		// The next line says the same, and more.
		p.Message = "No node starts until the cause of a failure is known"
	}
	return term.Cell{Text: p.stateText(), Colour: p.colour()}
}

// Fields are the lines that follow the policy's state.
func (p Policy) Fields(now time.Time) []Field {
	var f form
	if !p.Halted || p.Suspicion.Message != p.Message {
		f.add("Suspect:", causeText(p.Suspicion), term.Yellow)
	}
	for _, notice := range p.Notices {
		f.add("Notice:", causeText(notice), term.Yellow)
	}
	f.add("Progress:", progressText(p.Counts), term.Plain)
	f.add("Target:", p.Target, term.Plain)
	f.add("Versions:", versionsText(p.Versions), term.Plain)
	f.addCompliance(p.Compliance, now)
	f.addPackages(p.Packages, now)
	f.addSelfUpdates(p.SelfUpdates)
	f.add("Window:", p.Window.text(now), term.Plain)
	f.add("Finish:", p.Finish.text(now), term.Plain)
	return f
}

func (p Policy) stateText() string {
	switch {
	case p.Halted:
		return "HALTED by " + causeText(p.Cause)
	case p.Paused && p.Reason != v1.ReasonPaused:
		return strings.TrimSuffix("Paused; "+causeText(p.Cause), "; ")
	}
	return cmp.Or(causeText(p.Cause), "No status yet")
}

func (p Policy) colour() term.Colour {
	switch {
	case p.Halted:
		return term.Red
	case p.suspect():
		return term.Yellow
	case p.Reason == v1.ReasonUpToDate:
		return term.Green
	case p.Reason == v1.ReasonRollingOut && !p.Paused:
		return term.Cyan
	}
	return term.Yellow
}

func causeText(cause v1.Cause) string {
	if cause.Message == "" {
		return string(cause.Reason)
	}
	return string(cause.Reason) + ": " + cause.Message
}

func actionsText(out term.Screen, actions []advice.Action) string {
	if len(actions) == 0 {
		return ""
	}
	text := "\nWhat you can do:\n"
	for _, action := range actions {
		if action.Command == "" {
			text += out.Paragraph("  ", action.Text+".")
		} else {
			text += out.Paragraph("  ", action.Text+":") + "    " + out.Paint(term.Cyan, term.Text(action.Command)) + "\n"
		}
	}
	return text
}

// Count is the number of nodes in one state, as Node.State names it.
type Count struct {
	State string `json:"state"`
	Nodes int    `json:"nodes"`
}

// Progress counts the policy's nodes in each state.
func (p Policy) Progress() (counts []Count) {
	for s, count := range tallyOf(p.Counts) {
		counts = append(counts, Count{styles[s].name, count})
	}
	return counts
}

func progressText(counts v1.NodeCounts) string {
	text := fmt.Sprintf("%d/%d up to date", counts.UpToDate, counts.Total)
	for s, count := range tallyOf(counts) {
		if count > 0 && state(s) != upToDate {
			text += fmt.Sprintf(", %d %s", count, styles[s].name)
		}
	}
	return text
}

func versionsText(versions []Version) string {
	var parts []string
	for _, v := range versions[:min(len(versions), maxVersionsShown)] {
		parts = append(parts, fmt.Sprintf("%s on %s", v.Version, text.Count(v.Nodes, "node")))
	}
	if more := len(versions) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

func (w *Window) text(now time.Time) string {
	switch {
	case w == nil:
		return ""
	case w.RunningToEnd && w.End.IsZero():
		return "open until no node is waiting"
	case w.RunningToEnd:
		return "open until no node is waiting, or " + soon(w.End, now)
	case w.Open:
		return "open until " + soon(w.End, now)
	case w.Start.IsZero():
		return "closed, and never opens again"
	}
	return "opens " + soon(w.Start, now)
}

func (f *Finish) text(now time.Time) string {
	switch {
	case f == nil:
		return ""
	case f.Unknown != "":
		return "unknown, since " + f.Unknown
	case f.LeftOut > 0:
		return fmt.Sprintf("about %s, leaving out %s", soon(f.Time, now), text.Count(f.LeftOut, "node"))
	}
	return "about " + soon(f.Time, now)
}

func (n Nodes) text(out term.Screen, now time.Time) (text string) {
	if len(n.InFlight) > 0 {
		rows := [][]term.Cell{term.Row("IN FLIGHT", "PHASE", "REASON", "FOR", "MESSAGE")}
		for _, node := range n.InFlight[:min(len(n.InFlight), maxInFlightShown)] {
			rows = append(rows, []term.Cell{{Text: node.Name}, node.phaseCell(), {Text: string(node.Reason)}, {Text: age(node.Since, now)}, {Text: node.Message}})
		}
		text += "\n" + out.Folded(rows...)
		if more := len(n.InFlight) - maxInFlightShown; more > 0 {
			text += fmt.Sprintf("and %d more, which -o yaml lists\n", more)
		}
	}
	if len(n.Groups) > 0 {
		text += "\n"
	}
	for _, group := range n.Groups {
		text += group.text(out, now)
	}
	return text
}

func (n Node) phaseCell() term.Cell {
	return term.Cell{Text: string(n.Phase), Colour: styles[n.state()].colour}
}

func (g Group) names() string {
	names := make([]string, len(g.Nodes))
	for i, node := range g.Nodes {
		names[i] = node.Name
	}
	return text.List(names)
}

// Describe returns the group's phase and reason, how many nodes have had them for how long, and their message.
func (g Group) Describe(now time.Time) (title, extent, message string) {
	oldest := slices.MinFunc(g.Nodes, func(a, b Node) int { return a.Since.Compare(b.Since) })
	howLong, message := "for ", oldest.Message
	if len(g.Nodes) > 1 {
		howLong = "for up to "
	}
	if slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Message != message }) {
		message = oldest.Name + ": " + message
	}
	title = strings.TrimSuffix(fmt.Sprintf("%s, %s", g.Phase, g.Reason), ", ")
	return title, text.Count(len(g.Nodes), "node") + ", " + howLong + age(oldest.Since, now), cmp.Or(message, "No status yet")
}

func (g Group) text(out term.Screen, now time.Time) string {
	title, extent, message := g.Describe(now)
	head := out.Paragraph("", fmt.Sprintf("%s (%s): %s", title, extent, g.names()))
	return strings.Replace(head, title, out.Paint(styles[g.state()].colour, title), 1) + out.Paragraph("  ", message)
}

// Clock writes a time in the zone of now.
func Clock(t, now time.Time) string { return t.In(now.Location()).Format("Mon 2006-01-02 15:04 MST") }

func soon(t, now time.Time) string {
	return fmt.Sprintf("%s (in %s)", Clock(t, now), duration.HumanDuration(max(0, t.Sub(now))))
}

func age(since, now time.Time) string {
	if since.IsZero() {
		return "?"
	}
	return duration.HumanDuration(max(0, now.Sub(since)))
}
