package history

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Text formats the summary sentence, and then the events and updates behind it.
func (n Node) Text(s term.Screen) string {
	out := s.Paint(term.Bold, term.Text(n.Answer)) + "\n"
	if len(n.Acts) > 0 {
		rows := [][]term.Cell{term.Row("TIME", "WHAT", "MESSAGE")}
		for _, act := range n.Acts {
			row := term.Row(text.Time(act.Time), act.Reason, act.Message)
			if act.Warning {
				row[1].Colour = term.Yellow
			}
			rows = append(rows, row)
		}
		out += "\n" + s.Table(rows...)
	}
	if len(n.Updates) > 0 {
		out += "\n" + updateTable(s, n.Updates)
	}
	if n.Deleted != nil {
		out += "\n" + deletedTable(s, []DeletedNode{*n.Deleted})
	}
	out += overrideTable(s, n.Overrides)
	if len(n.Earlier) > 0 {
		out += "\nEarlier nodes of this name:\n\n" + deletedTable(s, n.Earlier)
	}
	if len(n.EarlierUpdates) > 0 {
		out += "\n" + updateTable(s, n.EarlierUpdates)
	}
	return out
}

// Text is a table each of rollouts, overrides, updates and deleted nodes.
func (f Fleet) Text(s term.Screen, now time.Time) string {
	out := "No policy has had a rollout in this period.\n"
	if len(f.Rollouts) > 0 {
		rows := [][]term.Cell{term.Row("POLICY", "ROLLOUT", "HOSTS", "FROM", "TARGET", "STARTED", "TOOK", "UPDATED", "STATE")}
		for _, r := range f.Rollouts {
			rows = append(rows, term.Row(r.Policy, strconv.Itoa(r.Number), r.Group, orDash(r.From), orDash(r.Target),
				text.Time(r.Started.Time), text.Duration(r.Took(now)), fmt.Sprint(r.Updated), r.State()))
		}
		out = s.Table(rows...)
	}
	out += overrideTable(s, f.Overrides)
	if len(f.Updates) == 0 {
		out += "\nRefit has cordoned, drained or rebooted none of the cluster's nodes in this period.\n"
	} else {
		out += "\n" + updateTable(s, f.Updates) + notShown(f.Omitted, "earlier update")
	}
	if len(f.Deleted) > 0 {
		out += "\n" + deletedTable(s, f.Deleted) + notShown(f.OmittedDeleted, "earlier deletion")
	}
	return out
}

func notShown(count int, noun string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("\nNot shown: %s. --limit 0 shows all.\n", text.Count(count, noun))
}

func deletedTable(s term.Screen, nodes []DeletedNode) string {
	rows := [][]term.Cell{term.Row("DELETED", "NODE", "POLICY", "JOINED", "VERSION", "TARGET", "LAST STATUS")}
	for _, n := range nodes {
		joined := "-"
		if !n.Joined.IsZero() {
			joined = text.Time(n.Joined)
		}
		rows = append(rows, term.Row(n.When(), n.Name, orDash(n.Last.Policy), joined, orDash(n.Last.Version), orDash(n.Last.Target), orDash(n.LastStatus())))
	}
	return s.Table(rows...)
}

func overrideTable(s term.Screen, overrides []v1.OverrideRecord) string {
	if len(overrides) == 0 {
		return ""
	}
	rows := [][]term.Cell{term.Row("STEERED", "POLICY", "NODE", "WHAT", "STATE")}
	for _, o := range overrides {
		rows = append(rows, term.Row(text.Time(o.Started.Time), orDash(o.Policy), orDash(o.Node), steering.Describe(o), Fate(o)))
	}
	return "\n" + s.Table(rows...)
}

func updateTable(s term.Screen, updates []Update) string {
	rows := [][]term.Cell{term.Row("STARTED", "NODE", "POLICY", "FROM", "TARGET", "DRAIN", "REBOOT", "TOTAL", "OUTCOME")}
	seconds := func(n int32) string { return text.Duration(time.Duration(n) * time.Second) }
	for _, u := range updates {
		reboot, outcome := "-", term.Cell{Text: u.Outcome()}
		if u.Rebooted || u.Open() && !u.Maintenance && u.Seconds.Reboot > 0 {
			reboot = seconds(u.Seconds.Reboot)
		}
		if u.Unsuccessful() {
			outcome = term.Cell{Text: u.Outcome() + ": " + u.Message, Colour: term.Yellow}
		}
		rows = append(rows, append(term.Row(text.Time(u.Started), u.NodeName(), orDash(u.Policy), orDash(u.From), orDash(u.Target),
			seconds(u.Seconds.Drain), reboot, text.Duration(u.Took())), outcome))
	}
	return s.Table(rows...)
}

func orDash(text string) string { return cmp.Or(text, "-") }
