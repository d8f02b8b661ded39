package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	"github.com/refit-operator/refit/cmd/refit/internal/status/advice"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxWindowsShown = 3

// policy is one card of the page.
type policy struct {
	Name     string         `json:"name"`
	State    cell           `json:"state"`
	Message  string         `json:"message,omitempty"`
	Halted   bool           `json:"halted,omitempty"`
	Progress []status.Count `json:"progress"`
	Fields   []field        `json:"fields,omitempty"`
	Groups   []group        `json:"groups,omitempty"`
	Evidence []suspect      `json:"evidence,omitempty"`
	// Actions are those that the policy needs, and Steering those that are merely possible.
	Actions   []action `json:"actions,omitempty"`
	Steering  []action `json:"steering,omitempty"`
	Overrides []action `json:"overrides,omitempty"`
}

// group is the nodes that have one phase and reason, and are not in flight.
type group struct {
	State   string    `json:"state"`
	Reason  v1.Reason `json:"reason"`
	Title   string    `json:"title"`
	Extent  string    `json:"extent"`
	Message string    `json:"message"`
}

func (c Cluster) policyOf(p status.Policy, s *status.Snapshot, now time.Time) policy {
	facts := s.Policies[p.Name].Status.PolicyFacts
	card := policy{
		Name: p.Name, State: cellOf(p.State()), Halted: p.Halted, Progress: p.Progress(), Evidence: evidenceOf(s.Ledger, p.Name, now),
		Fields:  slices.Concat(fieldsOf(p.Fields(now)), windowFields(facts.NextWindows, now), rolloutFields(facts.Rollouts, now)),
		Actions: c.actions(p.Actions), Overrides: c.actions(status.EndActions(p.Overrides, now)),
	}
	card.State.Text, card.Message, _ = strings.Cut(card.State.Text, ": ")
	if p.Finish != nil && len(p.Actions) == 0 && !p.Paused {
		rollingBack := slices.ContainsFunc(p.Overrides, func(o status.Override) bool { return o.Action == v1.ActionRollback })
		card.Steering = c.actions(advice.ForRollout(p.Name, rollingBack))
	}
	for _, g := range p.Groups {
		title, extent, message := g.Describe(now)
		card.Groups = append(card.Groups, group{g.Nodes[0].State(), g.Reason, title, extent, message})
	}
	return card
}

// labelled puts the label on the first of some lines.
func labelled(label string, lines []string) (fields []field) {
	for _, line := range lines {
		fields, label = append(fields, field{label, plain(line)}), ""
	}
	return fields
}

// windowFields leaves out the present window, which the line Window has.
func windowFields(windows []v1.Opening, now time.Time) []field {
	var lines []string
	for _, w := range windows {
		switch {
		case !w.Start.After(now) || len(lines) == maxWindowsShown:
		case w.End.IsZero():
			lines = append(lines, "from "+status.Clock(w.Start.Time, now))
		default:
			lines = append(lines, status.Clock(w.Start.Time, now)+", for "+text.Duration(w.End.Sub(w.Start.Time)))
		}
	}
	return labelled("Next windows", lines)
}

// rolloutFields lists the open rollouts, of which a policy has one for each kind of host.
func rolloutFields(rollouts []v1.RolloutSummary, now time.Time) []field {
	open := slices.DeleteFunc(slices.Clone(rollouts), func(r v1.RolloutSummary) bool { return r.Finished != nil })
	if len(open) == 1 {
		return []field{{"Started", plain(status.Clock(open[0].Started.Time, now))}}
	}
	var lines []string
	for _, r := range open {
		lines = append(lines, fmt.Sprintf("%s: %s updated since %s",
			strings.TrimSuffix(r.Group+" to "+r.Target, " to "), text.Count(r.Updated, "node"), status.Clock(r.Started.Time, now)))
	}
	return labelled("Rollouts", lines)
}

// suspect is a failure on an updated node, with what Refit has found out about it.
type suspect struct {
	Title  cell    `json:"title"`
	Fields []field `json:"fields"`
}

var stages = map[v1.SuspectStage]term.Cell{
	v1.SuspectWatching:  {Text: "Refit is waiting to see whether the failure lasts", Colour: term.Yellow},
	v1.SuspectControl:   {Text: "Refit is trying the same pod on a node that is not updated", Colour: term.Yellow},
	v1.SuspectRetrial:   {Text: "The pod ran well without the update, so Refit is trying it on an updated node again", Colour: term.Yellow},
	v1.SuspectNoControl: {Text: "The failure lasts, and cannot be tried on another node", Colour: term.Yellow},
	v1.SuspectConfirmed: {Text: "The release is the cause", Colour: term.Red},
}

// evidenceOf lists the suspects that are not cleared. Once one is confirmed, the others decide nothing.
func evidenceOf(ledger v1.UpdateLedgerSpec, policy string, now time.Time) (evidence []suspect) {
	for _, record := range ledger.Policies {
		for _, rollout := range record.Rollouts {
			decided := slices.ContainsFunc(rollout.Suspects, isConfirmed)
			for _, s := range rollout.Suspects {
				if record.Name == policy && s.Stage != v1.SuspectCleared && decided == isConfirmed(s) {
					evidence = append(evidence, suspectOf(s, now))
				}
			}
		}
	}
	return evidence
}

func isConfirmed(s v1.Suspect) bool { return s.Stage == v1.SuspectConfirmed }

// trials names each node once, and counts the trials on them.
func trials(nodes []string) string {
	list := text.List(slices.Compact(slices.Sorted(slices.Values(nodes))))
	if len(nodes) > 1 {
		list += " (" + text.Count(len(nodes), "time") + ")"
	}
	return list
}

func suspectOf(s v1.Suspect, now time.Time) suspect {
	stage := cellOf(cmp.Or(stages[s.Stage], term.Cell{Text: string(s.Stage)}))
	fields := []field{
		{"Finding", stage},
		{"Detail", plain(s.Detail)},
		{"First seen", plain(status.Clock(s.Since.Time, now))},
		{"Failed on", plain(cmp.Or(trials(s.FailedOn), s.Node))},
		{"Ran well on", plain(trials(s.RanOn))},
	}
	if s.FailedElsewhere > 0 {
		fields = append(fields, field{"Without the update", plain("It also failed " + text.Count(s.FailedElsewhere, "time"))})
	}
	return suspect{
		Title:  cell{term.Text(s.Name + ": " + string(s.Symptom)), stage.Tone},
		Fields: slices.DeleteFunc(fields, func(f field) bool { return f.Text == "" }),
	}
}
