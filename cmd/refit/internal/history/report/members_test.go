package report

import (
	"strings"
	"testing"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestEachNodeOfAPastRolloutHasOneFate(t *testing.T) {
	const none = fate(-1)
	old, current := v1.NodeFacts{Policy: "workers", Version: "1.20.0"}, v1.NodeFacts{Policy: "workers", Version: "1.21.0", Phase: v1.PhaseUpToDate}
	patchedLater := current
	patchedLater.Compliance.LastPatched = v1.TimestampOf(after(150).Time)
	for name, c := range map[string]struct {
		// The rollout runs from 0 to 100. A node that is deleted at 0 still exists.
		joined, lastSeen, deleted int
		last                      v1.NodeFacts
		attempts                  []v1.Reason
		want                      fate
	}{
		"updated at the second try":          {-9, 0, 0, current, []v1.Reason{v1.ReasonDrainTimeout, v1.ReasonUpdated}, updated},
		"updated, and in another policy":     {-9, 0, 0, v1.NodeFacts{Policy: "gpu"}, []v1.Reason{v1.ReasonUpdated}, updated},
		"deleted long after its update":      {-9, 0, 900, current, []v1.Reason{v1.ReasonUpdated}, deletedAfter},
		"deleted while it drained":           {-9, 0, 50, old, []v1.Reason{v1.ReasonNodeDeleted}, deletedDuring},
		"deleted before its turn":            {-9, 0, 50, old, nil, deletedBefore},
		"deleted between two tries":          {-9, 0, 50, old, []v1.Reason{v1.ReasonDrainTimeout}, deletedBefore},
		"deleted unseen, noticed later":      {-9, 50, 900, old, nil, deletedBefore},
		"joined and left meanwhile":          {10, 0, 50, old, nil, deletedBefore},
		"joined on the target":               {10, 0, 50, current, nil, neededNothing},
		"joined on the old version":          {10, 0, 0, old, nil, notUpdated},
		"updated only by the next rollout":   {10, 0, 0, patchedLater, nil, notUpdated},
		"left out, and deleted afterwards":   {-9, 0, 900, old, nil, notUpdated},
		"deleted before the rollout began":   {-9, 0, -1, old, nil, none},
		"joined after the rollout ended":     {101, 0, 0, current, nil, none},
		"under another policy":               {-9, 0, 50, v1.NodeFacts{Policy: "gpu"}, nil, none},
		"of the policy, with another driver": {-9, 0, 50, v1.NodeFacts{Policy: "workers", Driver: "apt"}, nil, none},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(0, 1)
			f.policy.Status.Rollouts[0].Finished, f.now = new(after(100)), after(1000).Time
			policy, rollout, nodes, now := f.read()
			node := history.DeletedNode{Name: "n", UID: "u", Joined: after(c.joined).Time, Last: c.last}
			if c.lastSeen != 0 {
				node.LastSeen = after(c.lastSeen).Time
			}
			if c.deleted != 0 {
				node.Deleted = after(c.deleted).Time
			}
			nodes.Deleted = []history.DeletedNode{node}
			// An earlier node of the same name was updated.
			nodes.Updates = []history.Update{{Node: "n", NodeUID: "earlier", Policy: "workers", Target: "1.21.0", Started: after(1).Time, Finished: after(2).Time, Reason: v1.ReasonUpdated}}
			for _, reason := range c.attempts {
				u := nodes.Updates[0]
				u.NodeUID, u.Reason = "u", reason
				nodes.Updates = append(nodes.Updates, u)
			}
			got := newPage(policy, rollout, nodes, now).Members
			if c.want == none && len(got) != 0 || c.want != none && (len(got) != 1 || got[0].Fate != c.want || got[0].Late != (c.joined > 0)) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestADeletedNodesFactsStayText(t *testing.T) {
	const marked = "\x1b[31m<script>"
	policy, rollout, nodes, now := newFleet(1, 1).read()
	nodes.Deleted = []history.DeletedNode{{Name: marked, Deleted: after(5).Time, Last: v1.NodeFacts{Policy: "workers", Version: marked, Reason: marked}}}
	var page strings.Builder
	if err := Write(&page, policy, rollout, nodes, now); err != nil || broken.MatchString(page.String()) || strings.Count(page.String(), "&lt;script&gt;") != 3 {
		t.Errorf("%v:\n%s", err, &page)
	}
}
