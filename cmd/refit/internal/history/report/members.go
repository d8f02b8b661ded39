package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// fate is what became of one node in a rollout.
type fate int

const (
	updated fate = iota
	deletedAfter
	deletedDuring
	deletedBefore
	neededNothing
	notUpdated
)

func (f fate) String() string {
	return [...]string{
		"Updated", "Updated, and deleted afterwards", "Deleted during its update", "Deleted before its update",
		"Needed no update", "Not updated",
	}[f]
}

// nodeID tells a node from an earlier one of its name.
type nodeID struct {
	name string
	uid  types.UID
}

func nodeOf(u history.Update) nodeID { return nodeID{u.Node, u.NodeUID} }

// member is a node that the rollout's policy had while the rollout ran. Deleted is zero if it still exists.
type member struct {
	history.DeletedNode
	Fate fate
	// Late is set if it joined during the rollout.
	Late bool
}

// tally is the members with one fate.
type tally struct {
	Fate    fate
	Members []member
	Late    int
}

// membersOf gives each node of the page's rollout one fate. updates has the oldest first.
func (p *page) membersOf(nodes history.Nodes, updates []history.Update) (members []member) {
	attempts := map[nodeID][]history.Update{}
	for _, u := range updates {
		attempts[nodeOf(u)] = append(attempts[nodeOf(u)], u)
	}
	all := slices.Clone(nodes.Deleted)
	for _, n := range nodes.Statuses {
		all = append(all, history.DeletedNode{Name: n.Name, UID: n.NodeUID(), Joined: n.Status.Joined.Time(), Last: n.Status.NodeFacts})
	}
	for _, n := range all {
		if own := attempts[nodeID{n.Name, n.UID}]; len(own) > 0 || p.mayCover(n) {
			members = append(members, member{DeletedNode: n, Fate: p.fateOf(n, own), Late: n.Joined.After(p.Started.Time)})
		}
	}
	return members
}

// mayCover goes by a node's last status, since no earlier one is kept.
func (p *page) mayCover(n history.DeletedNode) bool {
	sameDriver := slices.ContainsFunc(p.Groups, func(group string) bool { return strings.HasPrefix(group, n.Last.Driver) })
	return n.Last.Policy == p.Policy && sameDriver && !n.Joined.After(p.End(p.Now)) && (n.Deleted.IsZero() || !n.Deleted.Before(p.Started.Time))
}

func (p *page) fateOf(n history.DeletedNode, attempts []history.Update) fate {
	deleted := !n.Deleted.IsZero()
	// A deletion that Refit did not see may have been at any time since the node was last seen.
	leftMeanwhile := deleted && !cmp.Or(n.LastSeen, n.Deleted).After(p.End(p.Now))
	switch wasUpdated := slices.ContainsFunc(attempts, func(u history.Update) bool { return !u.Open() && u.Reason == v1.ReasonUpdated }); {
	case wasUpdated && deleted:
		return deletedAfter
	case wasUpdated:
		return updated
	case slices.ContainsFunc(attempts, func(u history.Update) bool { return u.Reason == v1.ReasonNodeDeleted }):
		return deletedDuring
	case len(attempts) == 0 && p.neededNothing(n, leftMeanwhile):
		return neededNothing
	case leftMeanwhile:
		return deletedBefore
	default:
		return notUpdated
	}
}

// neededNothing is true only if the node's last status says how it was during the rollout.
func (p *page) neededNothing(n history.DeletedNode, leftMeanwhile bool) bool {
	if patched := n.Last.Compliance.LastPatched.Time(); patched.After(p.Started.Time) {
		// Its update is no longer on record, or a later rollout made it.
		return false
	}
	return p.Target != "" && n.Last.Version == p.Target || n.Last.Phase == v1.PhaseUpToDate && (leftMeanwhile || p.Finished == nil)
}

func tallies(members []member) (all []tally) {
	members = slices.SortedFunc(slices.Values(members), func(a, b member) int {
		return cmp.Or(cmp.Compare(a.Fate, b.Fate), cmp.Compare(a.Name, b.Name), a.Joined.Compare(b.Joined))
	})
	for _, m := range members {
		if len(all) == 0 || all[len(all)-1].Fate != m.Fate {
			all = append(all, tally{Fate: m.Fate})
		}
		t := &all[len(all)-1]
		if t.Members = append(t.Members, m); m.Late {
			t.Late++
		}
	}
	return all
}

// Late counts the nodes that joined during the rollout.
func (p page) Late() (late int) {
	for _, t := range p.Tallies {
		late += t.Late
	}
	return late
}

// Listed leaves out the nodes that were there throughout and were updated, since the timeline has those.
func (t tally) Listed() []member {
	return slices.DeleteFunc(slices.Clone(t.Members), func(m member) bool { return m.Fate == updated && !m.Late })
}

// Start is the earliest time that a page about these rollouts covers, and so how far back the NodeHistory must be read.
func Start(policies []*v1.UpdatePolicy, number int, target string, now time.Time) time.Time {
	start := now
	for _, policy := range policies {
		chosen := latest(policy, target, now)
		if r, err := Choose(policy, number, target); err == nil {
			chosen = append(chosen, r)
		}
		for _, r := range chosen {
			if began := newPage(policy, r, history.Nodes{}, now).Started.Time; began.Before(start) {
				start = began
			}
		}
	}
	return start
}
