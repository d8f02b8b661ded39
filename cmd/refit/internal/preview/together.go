package preview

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

// Together is the preview of several policies, on one timeline.
type Together struct {
	From time.Time `json:"from"`
	// Finish is nil if no policy has a wave.
	Finish   *time.Time `json:"finish,omitempty"`
	Policies []Report   `json:"policies"`
	// Invalid says what is wrong with each policy that has no preview.
	Invalid []string `json:"invalid,omitempty"`
}

// MakeTogether is Make for several policies. A target does not apply to those that pin a version.
func MakeTogether(c *Cluster, policies []*v1.UpdatePolicy, o Options) Together {
	return makeTogetherWithin(c, policies, o, maxWork)
}

func makeTogetherWithin(c *Cluster, policies []*v1.UpdatePolicy, o Options, work int) Together {
	o.From = o.From.UTC().Truncate(time.Second)
	m, all := newModel(c, policies, o), Together{From: o.From, Policies: []Report{}}
	m.playAll(o, work)
	for _, r := range m.runs[:len(policies)] {
		if r.invalid != nil {
			all.Invalid = append(all.Invalid, r.invalid.Error())
			continue
		}
		report := r.fullReport(o)
		if all.Policies = append(all.Policies, report); report.Finish != nil && (all.Finish == nil || report.Finish.After(*all.Finish)) {
			all.Finish = report.Finish
		}
	}
	return all
}

// Complete reports whether every node that needs an update gets it.
func (t Together) Complete() bool {
	return len(t.Invalid) == 0 && !slices.ContainsFunc(t.Policies, func(r Report) bool { return !r.Complete() })
}

// Complete reports whether every node that needs an update gets it.
func (r Report) Complete() bool { return len(r.NotUpdated) == 0 }

// Text is for a terminal.
func (t Together) Text(s term.Screen) string {
	parts := []string{textOf(s, t.summary(), t.timeline())}
	for _, r := range t.Policies {
		parts = append(parts, r.Text(s))
	}
	return strings.Join(parts, "\n")
}

// Markdown is for a change ticket.
func (t Together) Markdown() string {
	parts := []string{markdownOf("Rollout plan for "+t.count(), t.summary(), t.timeline())}
	for _, r := range t.Policies {
		parts = append(parts, r.Markdown())
	}
	return strings.Join(parts, "\n")
}

func (t Together) count() string { return fmt.Sprintf("%d policies", len(t.Policies)+len(t.Invalid)) }

func (t Together) summary() []string {
	var toUpdate, leftOut int
	for _, r := range t.Policies {
		toUpdate, leftOut = toUpdate+r.Nodes.ToUpdate, leftOut+r.Nodes.NotUpdated
	}
	lines := []string{fmt.Sprintf("Together, %s update %s and leave out %d.", t.count(), text.Count(toUpdate, "node"), leftOut)}
	if t.Finish != nil {
		lines = append(lines, "The last wave ends at about "+when(*t.Finish)+".")
	}
	for _, invalid := range t.Invalid {
		lines = append(lines, "No preview, since "+invalid+".")
	}
	return lines
}

// timeline has the waves of all policies, and the borrowed nodes, in the order of their start.
func (t Together) timeline() []section {
	type entry struct {
		start time.Time
		row   []string
	}
	var entries []entry
	var loans []Loan
	for _, r := range t.Policies {
		for _, w := range r.Waves {
			entries = append(entries, entry{w.Start, []string{when(w.Start), when(w.End), fmt.Sprintf("%s, wave %d", r.Policy, w.Number), cmp.Or(w.Domain, "-"), text.List(slices.Concat(w.Nodes, w.GivenUp))}})
		}
		for _, loan := range r.Maintenance {
			if !slices.Contains(loans, loan) {
				loans, entries = append(loans, loan), append(entries, entry{loan.Start, []string{when(loan.Start), when(loan.End), "MaintenanceRequest " + loan.Request, "-", loan.Node}})
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.start.Compare(b.start) })
	all := section{title: "Timeline", colour: term.Bold, rows: [][]string{{"Starts", "Ends", "For", "Zone", "Nodes"}}}
	for _, e := range entries {
		all.rows = append(all.rows, e.row)
	}
	return []section{all}
}
