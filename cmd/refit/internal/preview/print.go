package preview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The most rows of a table. A ticket has more room than a terminal.
const (
	textRows     = 20
	markdownRows = 100
)

// section is a table, with its header as the first row.
type section struct {
	title  string
	colour term.Colour
	rows   [][]string
	// whole is set if a ticket must have every row.
	whole bool
}

// Text is for a terminal.
func (r Report) Text(s term.Screen) string {
	text := textOf(s, r.summary(), r.sections()) + "\n" + s.Paint(term.Bold, "Assumptions") + "\n"
	for _, note := range r.Assumptions {
		text += s.Paragraph("- ", note)
	}
	return text
}

func textOf(s term.Screen, summary []string, sections []section) string {
	var text strings.Builder
	for _, line := range summary {
		text.WriteString(s.Paragraph("", line))
	}
	for _, section := range sections {
		rows, more := capped(section.rows, textRows)
		cells := [][]term.Cell{term.Header(rows[0]...)}
		for _, row := range rows[1:] {
			cells = append(cells, term.Row(row...))
		}
		text.WriteString("\n" + s.Paint(section.colour, term.Text(section.title)) + "\n" + s.Folded(cells...) + more)
	}
	return text.String()
}

// Markdown is for a change ticket.
func (r Report) Markdown() string {
	text := markdownOf("Rollout plan for policy "+r.Policy, r.summary(), r.sections()) + "\n## Assumptions\n\n"
	for _, note := range r.Assumptions {
		text += "- " + escape(note) + "\n"
	}
	return text
}

func markdownOf(title string, summary []string, sections []section) string {
	var text strings.Builder
	text.WriteString("# " + escape(title) + "\n\n")
	for _, line := range summary {
		text.WriteString("- " + escape(line) + "\n")
	}
	for _, section := range sections {
		rows, more := capped(section.rows, markdownRows)
		if section.whole {
			rows, more = section.rows, ""
		}
		text.WriteString("\n## " + escape(section.title) + "\n\n")
		for i, row := range rows {
			for _, cell := range row {
				text.WriteString("| " + escape(cell) + " ")
			}
			text.WriteString("|\n")
			if i == 0 {
				text.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
			}
		}
		if more != "" {
			text.WriteString("\n" + more)
		}
	}
	return text.String()
}

// escape also breaks up what a tracker would turn into a link or a mention.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range term.Text(text) {
		if strings.ContainsRune("\\`*_[]<>|~&#!$@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return strings.NewReplacer("://", `\://`, "www.", `www\.`).Replace(escaped.String())
}

func capped(rows [][]string, most int) (shown [][]string, more string) {
	if hidden := len(rows) - 1 - most; hidden > 0 {
		return rows[:most+1], fmt.Sprintf("And %d more, which -o json lists.\n", hidden)
	}
	return rows, ""
}

func when(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("Mon 2006-01-02 15:04 UTC")
}

func (r Report) summary() []string {
	if r.Nodes.Selected == 0 && len(r.Waves) == 0 {
		return []string{fmt.Sprintf("Policy %s selects no node.", r.Policy)}
	}
	lines := []string{fmt.Sprintf("Policy %s selects %s: %d to update, %d up to date, %d left out.",
		r.Policy, text.Count(r.Nodes.Selected, "node"), r.Nodes.ToUpdate, r.Nodes.UpToDate, r.Nodes.NotUpdated)}
	if len(r.Targets) > 0 {
		lines = append(lines, "It installs "+text.List(r.Targets)+".")
	}
	lines = append(lines, r.patchSummary()...)
	if len(r.Waves) == 0 {
		return lines
	}
	lines = append(lines, fmt.Sprintf("It needs %s, with a budget of %s at a time.", text.Count(len(r.Waves), "wave"), text.Count(r.MaxUnavailable, "node")))
	for _, b := range r.UpdateBudgets {
		lines = append(lines, b.sentence())
	}
	windows := ""
	if len(r.Windows) > 0 {
		windows = " in " + text.Count(len(r.Windows), "window")
	}
	return append(lines, fmt.Sprintf("It takes about %s%s, from %s to %s.", length(r.Seconds), windows, when(r.Waves[0].Start), when(*r.Finish)))
}

func (r Report) patchSummary() (lines []string) {
	say := func(sentence string) {
		if sentence != "" {
			lines = append(lines, sentence+".")
		}
	}
	if slices.ContainsFunc(r.NotUpdated, func(n NotUpdated) bool { return n.Reason == v1.ReasonAwaitingPatchSet }) {
		say("Some nodes may need updates that are in no patch set yet, so this preview leaves those out")
	}
	for _, set := range r.PatchSets {
		say(fmt.Sprintf("Patch set %s for %s hosts has %s", set.Version, set.Group, set.Summary))
		say(set.AdvisoriesNote())
		say(set.NoWayBackNote())
	}
	if len(r.NoWayBack) > 0 {
		say("The update cannot be rolled back on " + text.Count(len(r.NoWayBack), "node"))
	}
	switch without := r.Nodes.WithoutDrain; {
	case without > 0 && without == r.Nodes.ToUpdate:
		say("No node is drained or rebooted")
	case without > 0:
		say(fmt.Sprintf("It updates %s with no drain and no reboot, and drains the others", text.Count(without, "node")))
	case len(r.PatchSets) > 0:
		say("Each node that it updates is drained and rebooted")
	}
	return lines
}

// length rounds up to minutes, and to hours from two days on.
func length(seconds int64) string {
	d := time.Duration(seconds) * time.Second
	if hours := int(math.Ceil(d.Hours())); hours >= 48 {
		return fmt.Sprintf("%dd%dh", hours/24, hours%24)
	}
	return text.Duration(time.Duration(math.Ceil(d.Minutes())) * time.Minute)
}

func (r Report) sections() []section {
	waves := section{title: "Waves", colour: term.Bold, rows: [][]string{{"Wave", "Starts", "Zone", "Nodes", "Notes"}}}
	for _, w := range r.Waves {
		waves.rows = append(waves.rows, []string{strconv.Itoa(w.Number), when(w.Start), w.Domain, cmp.Or(text.List(w.Nodes), "-"), w.notes()})
	}
	if !slices.ContainsFunc(r.Waves, func(w Wave) bool { return w.Domain != "" }) {
		for i, row := range waves.rows {
			waves.rows[i] = slices.Delete(row, 2, 3)
		}
	}
	windows := section{title: "Windows", colour: term.Bold, rows: [][]string{{"Opens", "Closes"}}}
	for _, w := range r.Windows {
		windows.rows = append(windows.rows, []string{when(w.Start), when(w.End)})
	}
	left := section{title: "Nodes that will not be updated", colour: term.Red, rows: [][]string{{"Node", "Reason", "Message"}}}
	for _, n := range r.NotUpdated {
		left.rows = append(left.rows, []string{n.Node, string(n.Reason), n.Message})
	}
	unschedulable := section{title: "Pods that fit on no other node, and are down until their node returns", colour: term.Yellow, rows: [][]string{{"Pod", "Node", "Why"}}}
	for _, p := range r.Unschedulable {
		unschedulable.rows = append(unschedulable.rows, []string{p.Pod, p.Node, p.Message})
	}
	single := section{title: "Single replicas that will be interrupted", colour: term.Yellow, rows: [][]string{{"Workload", "Node"}}}
	for _, s := range r.SingleReplicas {
		single.rows = append(single.rows, []string{s.Workload, s.Node})
	}
	notes := section{title: "Notes on drains", colour: term.Yellow, rows: [][]string{{"Node", "Note"}}}
	for _, n := range r.DrainNotes {
		notes.rows = append(notes.rows, []string{n.Node, n.Message})
	}
	noWayBack := section{title: "Nodes on which the update cannot be rolled back", colour: term.Yellow, rows: [][]string{{"Node", "Why"}}}
	for _, n := range r.NoWayBack {
		noWayBack.rows = append(noWayBack.rows, []string{n.Node, n.Message})
	}
	borrowed := section{title: "Borrowed nodes that count against the same budgets", colour: term.Yellow, rows: [][]string{{"Node", "Request", "From", "Until"}}}
	for _, loan := range r.Maintenance {
		until := when(loan.End)
		if loan.End.IsZero() {
			until = "unknown, since it is overdue"
		} else if loan.Blocked != "" {
			until += ", when its drain times out. " + loan.Blocked
		}
		borrowed.rows = append(borrowed.rows, []string{loan.Node, loan.Request, when(loan.Start), until})
	}
	sections := []section{waves, windows, borrowed, left, noWayBack, unschedulable, single, notes}
	for _, set := range r.PatchSets {
		for _, table := range set.Tables(false) {
			sections = append(sections, section{title: table.Title, colour: term.Bold, rows: table.Rows, whole: true})
		}
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.rows) == 1 })
}

func (w Wave) notes() string {
	var notes []string
	if w.Stage != "" {
		notes = append(notes, string(w.Stage))
	}
	if w.Witness != "" {
		notes = append(notes, w.Witness+" drains first, so that its pods test the release")
	} else if w.Soak {
		notes = append(notes, "after the soak")
	}
	if n := len(w.WithoutDrain); n > 0 && n == len(w.Nodes) {
		notes = append(notes, "no drain")
	} else if n > 0 {
		notes = append(notes, "no drain on "+text.List(w.WithoutDrain))
	}
	if len(w.GivenUp) > 0 {
		notes = append(notes, "the drain times out on "+text.List(w.GivenUp))
	}
	if w.Extrapolated {
		notes = append(notes, "extrapolated")
	}
	return strings.Join(notes, "; ")
}
