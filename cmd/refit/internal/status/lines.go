package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Event is one change, for a reader that is not a terminal.
type Event struct {
	Time time.Time `json:"time"`
	// Kind is policy, node or cluster. The cluster's reason is Stale, Current or NoPolicy.
	Kind    string `json:"kind"`
	Name    string `json:"name,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
	v1.NodeFacts
	Halted bool          `json:"halted,omitempty"`
	Counts v1.NodeCounts `json:"counts,omitzero"`
	Paused bool          `json:"paused,omitempty"`
	// InForce describes a policy's pauses, expedites and rollback. A hold shows in its node's message.
	InForce string `json:"inForce,omitempty"`
}

// The kinds of Event.
const (
	kindPolicy  = "policy"
	kindNode    = "node"
	kindCluster = "cluster"
)

// Text is one line.
func (e Event) Text() string {
	cause := cmp.Or(causeText(v1.Cause{Reason: e.Reason, Message: e.Message}), "No status yet")
	var written string
	switch {
	case e.Deleted:
		written = "deleted"
	case e.Kind == kindNode:
		written = fmt.Sprintf("%s %s %s", e.Phase, e.Version, cause)
	case e.Halted:
		written = fmt.Sprintf("%s; HALTED by %s", progressText(e.Counts), cause)
	case e.Kind == kindPolicy:
		written = fmt.Sprintf("%s; %s", progressText(e.Counts), cause)
	default:
		written = cause
	}
	if !strings.Contains(written, e.InForce) && !e.Deleted {
		written += "; in force: " + e.InForce
	}
	return term.Text(strings.Join([]string{text.Time(e.Time), e.Kind, e.Name, written}, " ")) + "\n"
}

type subject struct{ kind, name string }

type lines struct {
	only  string
	print func(Event) error
	// last is nil until the first refresh.
	last map[subject]Event
}

// InLines prints each policy and node once, and then whenever it changes.
func InLines(only string, print func(Event) error) Display { return &lines{only: only, print: print} }

func (l *lines) emit(e Event, now time.Time) error {
	about := subject{e.Kind, e.Name}
	last, emitted := l.last[about]
	if e == last || e.Deleted && !emitted {
		return nil
	}
	if l.last[about] = e; e.Deleted {
		delete(l.last, about)
	}
	e.Time = now.UTC().Truncate(time.Second)
	return l.print(e)
}

func (l *lines) policy(p Policy, deleted bool, now time.Time) error {
	if l.only != "" && p.Name != l.only {
		return nil
	}
	facts := v1.NodeFacts{Reason: p.Reason, Message: p.Message, Target: p.Target}
	return l.emit(Event{
		Kind: kindPolicy, Name: p.Name, Deleted: deleted, NodeFacts: facts, Halted: p.Halted, Counts: p.Counts,
		Paused: p.Paused, InForce: term.Text(p.steered.DescribeAll()),
	}, now)
}

// node prints a node's change. With a chosen policy, that includes the change by which a node leaves it.
func (l *lines) node(n Node, deleted bool, now time.Time) error {
	if l.only != "" && n.Policy != l.only && l.last[subject{kindNode, n.Name}].Policy != l.only {
		return nil
	}
	// Each check may change these counts, which is no event of a rollout.
	n.Packages, n.SelfUpdate = v1.PackageFacts{}, v1.SelfUpdateFacts{}
	n.Compliance, n.OS, n.Kernel = v1.Compliance{}, "", ""
	return l.emit(Event{Kind: kindNode, Name: n.Name, Deleted: deleted, NodeFacts: n.NodeFacts}, now)
}

func (l *lines) changed(c change, now time.Time) error {
	switch object := c.object.(type) {
	case *v1.UpdatePolicy:
		return l.policy(headline(object), c.deleted, now)
	case *v1.NodeUpdate:
		return l.node(nodeOf(object), c.deleted, now)
	}
	return nil
}

func clusterEvent(summary Summary) Event {
	e := Event{Kind: kindCluster, NodeFacts: v1.NodeFacts{Reason: "Current"}}
	if len(summary.Stale) > 0 {
		e.Reason, e.Message = "Stale", term.Text(strings.Join(summary.Stale, "; "))
	} else if len(summary.Policies) == 0 {
		e.Reason, e.Message = v1.ReasonNoPolicy, noPolicy+" "+writeAPolicy+"."
	}
	return e
}

func (l *lines) refresh(s *Snapshot, summary Summary) error {
	if l.last != nil {
		return l.emit(clusterEvent(summary), summary.Time)
	}
	// Current is taken as already printed, so that the first line about the cluster is a problem.
	l.last = map[subject]Event{{kind: kindCluster}: {Kind: kindCluster, NodeFacts: v1.NodeFacts{Reason: "Current"}}}
	if err := l.emit(clusterEvent(summary), summary.Time); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		if err := l.node(s.Nodes[name], false, summary.Time); err != nil {
			return err
		}
	}
	for _, p := range summary.Policies {
		if err := l.policy(p, false, summary.Time); err != nil {
			return err
		}
	}
	return nil
}

func (*lines) close(Summary) {}
