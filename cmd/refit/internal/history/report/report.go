// Package report renders one rollout, or those of all policies, as a self-contained HTML page. It writes only to the io.Writer
// that it is given.
package report

import (
	"cmp"
	_ "embed" // For the page.
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/look"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

//go:embed page.html
var pageSource string

// Choose finds the rollout of that number, or the newest to that target, or else the first.
func Choose(policy *v1.UpdatePolicy, number int, target string) (history.Rollout, error) {
	rollouts := history.Rollouts(policy)
	if len(rollouts) == 0 {
		return history.Rollout{}, fmt.Errorf(`policy %s has had no rollout: "refit status" says what it waits for`, policy.Name)
	}
	for _, r := range rollouts {
		if (number == 0 || number == r.Number) && (target == "" || target == r.Target) {
			return r, nil
		}
	}
	wanted := fmt.Sprint(number)
	if target != "" {
		wanted = fmt.Sprintf("to %q", target)
	}
	return history.Rollout{}, fmt.Errorf(`policy %s has no rollout %s: "refit history" lists those that it keeps`, policy.Name, wanted)
}

// page is the template's data. The template removes control characters from its text.
type page struct {
	history.Rollout
	Now    time.Time
	Groups []string
	Halt   string
	// Forgotten counts updated nodes whose attempt is no longer kept.
	Forgotten  int
	MostAtOnce int
	Steps      []stepTimes
	Problems   []problem
	Troubled   int
	Waiting    []problem
	Overrides  []v1.OverrideRecord
	// Tallies account for every node of the rollout.
	Tallies  []tally
	Members  []member
	Overview *chart
	Charts   []chart
	Missing  []string
	// Borrowed has the attempts for MaintenanceRequests. They are on the timeline, and count as no updates.
	Borrowed []history.Update
	// Parts is set on the page of all policies, and has the page of each rollout.
	Parts []page

	updates  []history.Update
	statuses []v1.NodeUpdate
}

// Write renders the page.
func Write(w io.Writer, policy *v1.UpdatePolicy, rollout history.Rollout, nodes history.Nodes, now time.Time) error {
	return newPage(policy, rollout, nodes, now).write(w)
}

func (p page) write(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"text": term.Text, "duration": text.Duration, "count": text.Count[int], "describe": steering.Describe, "fate": history.Fate,
		"time": func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"look": func() template.CSS { return look.CSS },
	}).Parse(pageSource)
	if err == nil {
		err = layout.Execute(w, p)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

func newPage(policy *v1.UpdatePolicy, rollout history.Rollout, nodes history.Nodes, now time.Time) page {
	p := page{Rollout: rollout, Now: now, Groups: []string{rollout.Group}, Missing: nodes.Missing}
	// An attempt does not name its group, so groups that went to one target together share a page.
	for _, other := range history.Rollouts(policy) {
		switch {
		case !sideBySide(rollout, other, now):
		case other.Target == rollout.Target:
			p.include(other)
		default:
			p.Missing = append(slices.Clip(p.Missing), fmt.Sprintf(`The policy's %s hosts had a rollout of their own meanwhile, which this page leaves out. "refit report %s --rollout %d" shows it.`,
				other.Group, policy.Name, other.Number))
		}
	}
	updates := slices.DeleteFunc(slices.Clone(nodes.Updates), func(u history.Update) bool { return u.Maintenance || !p.covers(u) })
	p.Forgotten = int(p.Updated)
	for i, u := range updates {
		if u.Reason == v1.ReasonRolledBack && u.Target == p.Target {
			// In the rollout that goes back, a node's rollback is its update.
			updates[i].Reason = v1.ReasonUpdated
		}
		if !u.Open() && updates[i].Reason == v1.ReasonUpdated {
			p.Forgotten--
		}
	}
	if p.Finished == nil {
		p.statuses = slices.DeleteFunc(slices.Clone(nodes.Statuses), func(n v1.NodeUpdate) bool { return n.Status.Policy != policy.Name })
		if meta.IsStatusConditionTrue(policy.Status.Conditions, v1.PolicyHalted) {
			p.Halt = meta.FindStatusCondition(policy.Status.Conditions, v1.PolicyHalted).Message
		}
	}
	p.Overrides = slices.DeleteFunc(history.Overrides(p.Started.Time, *policy), func(o v1.OverrideRecord) bool { return o.Started.After(p.End(now)) })
	p.updates, p.Borrowed = updates, slices.DeleteFunc(p.borrowedMeanwhile(nodes), func(u history.Update) bool { return u.Policy != policy.Name })
	p.Members = p.membersOf(nodes, updates)
	p.summarize()
	return p
}

// sideBySide reports whether two rollouts were of different hosts, at the same time.
func sideBySide(a, b history.Rollout, now time.Time) bool {
	return a.Group != b.Group && !b.Started.After(a.End(now)) && !a.Started.After(b.End(now))
}

func (p *page) borrowedMeanwhile(nodes history.Nodes) []history.Update {
	return slices.DeleteFunc(slices.Clone(nodes.Updates), func(u history.Update) bool {
		return !u.Maintenance || u.Started.After(p.End(p.Now)) || !u.Open() && u.Finished.Before(p.Started.Time)
	})
}

// summarize fills in all that follows from the page's attempts and statuses.
func (p *page) summarize() {
	p.Problems, p.Waiting, p.Troubled = problems(p.updates, p.statuses)
	p.Tallies = tallies(p.Members)
	p.MostAtOnce, p.Steps = mostAtOnce(p.updates), timesOfSteps(p.updates)
	attempts := slices.Concat(p.updates, p.Borrowed)
	slices.SortStableFunc(attempts, func(a, b history.Update) int { return a.Started.Compare(b.Started) })
	p.Charts, p.Overview = timeline(attempts)
}

func (p *page) include(other history.Rollout) {
	if !slices.Contains(p.Groups, other.Group) {
		p.Groups = append(p.Groups, other.Group)
	}
	p.Updated += other.Updated
	if other.Started.Before(&p.Started) {
		p.Started = other.Started
	}
	if other.Finished == nil || p.Finished.Before(other.Finished) {
		p.Finished = other.Finished
	}
}

func (p *page) covers(u history.Update) bool {
	if u.Rollback && u.Target == p.Target && (u.Open() || !u.Finished.Before(p.Started.Time)) && u.Started.Before(p.Started.Time) {
		// It began with the node's cordon for the bad release.
		u.Started = p.Started.Time
	}
	return u.Policy == p.Policy && (u.Target == p.Target || (u.Rollback || u.Quarantine) && u.From == p.Target) &&
		!u.Started.Before(p.Started.Time) && (p.Finished == nil || !u.Started.After(p.Finished.Time))
}

// mostAtOnce returns the most nodes that were being updated at one time. An update that ends in the
// second in which another starts does not overlap it.
func mostAtOnce(updates []history.Update) (most int) {
	type change struct {
		at time.Time
		by int
	}
	var changes []change
	for _, u := range updates {
		changes = append(changes, change{u.Started, 1})
		if !u.Open() {
			changes = append(changes, change{u.Finished, -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), a.by-b.by) })
	held := 0
	for _, c := range changes {
		held += c.by
		most = max(most, held, 1)
	}
	return most
}

type stepTimes struct {
	Step            v1.Step
	Median, Longest time.Duration
	Slowest         string
}

func timesOfSteps(updates []history.Update) (steps []stepTimes) {
	done := slices.DeleteFunc(slices.Clone(updates), func(u history.Update) bool { return u.Open() || u.Unsuccessful() })
	if len(done) == 0 {
		return nil
	}
	for _, step := range v1.Steps {
		slices.SortStableFunc(done, func(a, b history.Update) int { return cmp.Compare(spent(a, step), spent(b, step)) })
		slowest := done[len(done)-1]
		steps = append(steps, stepTimes{Step: step, Median: spent(done[len(done)/2], step), Longest: spent(slowest, step), Slowest: slowest.Node})
	}
	return steps
}

func spent(u history.Update, step v1.Step) time.Duration {
	return time.Duration(*u.Seconds.Of(step)) * time.Second
}
