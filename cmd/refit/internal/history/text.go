package history

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/words"
)

// Text is the answer, and then what it rests on.
func (n Node) Text(s term.Screen) string {
	text := s.Paint(term.Bold, term.Text(n.Answer)) + "\n"
	if len(n.Acts) > 0 {
		rows := [][]term.Cell{term.Row("TIME", "WHAT", "MESSAGE")}
		for _, act := range n.Acts {
			row := term.Row(words.Time(act.Time), act.Reason, act.Message)
			if act.Warning {
				row[1].Colour = term.Yellow
			}
			rows = append(rows, row)
		}
		text += "\n" + s.Table(rows...)
	}
	if len(n.Updates) > 0 {
		text += "\n" + updateTable(s, n.Updates)
	}
	return text
}

// Text is a table of rollouts and one of updates.
func (f Fleet) Text(s term.Screen, now time.Time) string {
	text := "No policy has had a rollout in this period.\n"
	if len(f.Rollouts) > 0 {
		rows := [][]term.Cell{term.Row("POLICY", "ROLLOUT", "HOSTS", "FROM", "TARGET", "STARTED", "TOOK", "UPDATED", "STATE")}
		for _, r := range f.Rollouts {
			rows = append(rows, term.Row(r.Policy, strconv.Itoa(r.Number), r.Group, orDash(r.From), orDash(r.Target),
				words.Time(r.Started.Time), words.Duration(r.Took(now)), fmt.Sprint(r.Updated), r.State()))
		}
		text = s.Table(rows...)
	}
	if len(f.Updates) == 0 {
		return text + "\nRefit has cordoned, drained or rebooted none of the cluster's nodes in this period.\n"
	}
	text += "\n" + updateTable(s, f.Updates)
	if f.Omitted > 0 {
		text += fmt.Sprintf("\nNot shown: %s. --limit 0 shows all.\n", words.Count(f.Omitted, "earlier update"))
	}
	return text
}

func updateTable(s term.Screen, updates []Update) string {
	rows := [][]term.Cell{term.Row("STARTED", "NODE", "POLICY", "FROM", "TARGET", "DRAIN", "REBOOT", "TOTAL", "OUTCOME")}
	seconds := func(n int32) string { return words.Duration(time.Duration(n) * time.Second) }
	for _, u := range updates {
		reboot, outcome := "-", term.Cell{Text: u.Outcome()}
		if u.Rebooted || u.Open() && u.Seconds.Reboot > 0 {
			reboot = seconds(u.Seconds.Reboot)
		}
		if u.Troubled() {
			outcome = term.Cell{Text: u.Outcome() + ": " + u.Message, Colour: term.Yellow}
		}
		rows = append(rows, append(term.Row(words.Time(u.Started), u.Node, orDash(u.Policy), orDash(u.From), orDash(u.Target),
			seconds(u.Seconds.Drain), reboot, words.Duration(u.Took())), outcome))
	}
	return s.Table(rows...)
}

func orDash(text string) string { return cmp.Or(text, "-") }
