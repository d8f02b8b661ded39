package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/policy/steering"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// timelineWithin leaves package history its time to give up on the bus.
const timelineWithin = time.Minute

// History reads what Refit did to a node.
type History func(ctx context.Context, node string) (history.Node, error)

// HistoryFrom connects anew for each node, so that it finds renewed credentials.
func HistoryFrom(connect func() (*kubeclient.Client, error)) History {
	return func(ctx context.Context, node string) (history.Node, error) {
		ctx, cancel := context.WithTimeout(ctx, timelineWithin)
		defer cancel()
		client, err := connect()
		if err != nil {
			return history.Node{}, err
		}
		return history.OfNode(ctx, client, node, time.Time{}, time.Now())
	}
}

// timeline is what refit history says of a node, as one list with the newest entry first.
type timeline struct {
	Answer  string   `json:"answer"`
	Entries []entry  `json:"entries,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

type entry struct {
	Time    time.Time `json:"time"`
	Title   cell      `json:"title"`
	Message string    `json:"message,omitempty"`
	// Steps is set for an update.
	Steps []step `json:"steps,omitempty"`
}

type step struct {
	Name    string `json:"name"`
	Seconds int32  `json:"seconds"`
	Took    string `json:"took"`
}

func timelineOf(n history.Node) timeline {
	t := timeline{Answer: term.Text(n.Answer)}
	for _, missing := range n.Missing {
		t.Missing = append(t.Missing, term.Text(missing))
	}
	for _, u := range n.Updates {
		t.Entries = append(t.Entries, entryOf(u))
	}
	for _, u := range n.EarlierUpdates {
		e := entryOf(u)
		e.Title.Text = "An earlier node of this name: " + e.Title.Text
		t.Entries = append(t.Entries, e)
	}
	for _, earlier := range n.Earlier {
		t.Entries = append(t.Entries, deletion("An earlier node of this name", earlier))
	}
	for _, o := range n.Overrides {
		t.Entries = append(t.Entries, entry{Time: o.Started.Time, Title: plain(steering.Describe(o)), Message: term.Text(history.Fate(o))})
	}
	for _, act := range n.Acts {
		e := entry{Time: act.Time, Title: plain(act.Reason), Message: term.Text(act.Message)}
		if act.Warning {
			e.Title.Tone = warn
		}
		t.Entries = append(t.Entries, e)
	}
	if n.Deleted != nil {
		t.Entries = append(t.Entries, deletion("The node", *n.Deleted))
	}
	slices.SortStableFunc(t.Entries, func(a, b entry) int { return a.Time.Compare(b.Time) })
	slices.Reverse(t.Entries)
	return t
}

func deletion(subject string, n history.DeletedNode) entry {
	e := entry{Time: n.Deleted, Title: plain(subject + " was deleted")}
	if !n.LastSeen.IsZero() {
		e.Message = "Refit was not running. The deletion was " + n.When()
	}
	return e
}

func entryOf(u history.Update) entry {
	e := entry{Time: u.Started, Title: plain(u.Outcome()), Message: term.Text(u.Message)}
	if u.Target != "" {
		e.Title = plain(fmt.Sprintf("%s to %s: %s", cmp.Or(u.From, "Update"), u.Target, u.Outcome()))
	}
	if u.Unsuccessful() {
		e.Title.Tone = bad
	}
	for _, name := range v1.Steps {
		if seconds := *u.Seconds.Of(name); seconds > 0 {
			s := step{string(name), seconds, text.Duration(time.Duration(seconds) * time.Second)}
			if u.Maintenance && name == v1.StepReboot {
				s.Name = "Borrowed"
			}
			e.Steps = append(e.Steps, s)
		}
	}
	return e
}
