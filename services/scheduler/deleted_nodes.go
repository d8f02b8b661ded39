package scheduler

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// keepDeletedFor is how long a deleted node's last status is sent again to a bus that may have lost it.
const keepDeletedFor = 15 * time.Minute

// deletedNode is the last status of a Node that has gone. The status writer may not have seen it, and
// the garbage collector deletes the NodeUpdate.
type deletedNode struct {
	view      bus.View[v1.NodeUpdateStatus]
	published bool
}

// noteDeleted keeps the last status of each node that the previous decision had, and this one lacks.
func (p *statusPublisher) noteDeleted(previous map[bus.Node]*nodeStatus, now time.Time) {
	for ref, node := range previous {
		if p.nodes[ref] == nil {
			status := &p.deletedNode(ref, now).view.Status
			status.NodeFacts, status.History = node.last, slices.Concat(node.unrecorded, node.history)
		}
	}
}

func (p *statusPublisher) deletedNode(ref bus.Node, now time.Time) *deletedNode {
	if p.deleted[ref] == nil {
		p.stamp.Sequence++
		// The view has no stamp of its own, so a status writer of an older release stores nothing of it.
		p.deleted[ref] = &deletedNode{view: bus.View[v1.NodeUpdateStatus]{Deleted: now.UTC(), Status: v1.NodeUpdateStatus{Stamp: p.stamp}}}
	}
	return p.deleted[ref]
}

// publishDeleted sends those statuses, with the attempts that the deletions cut short. grants are those from before the decision.
func (p *statusPublisher) publishDeleted(grants []v1.Grant, now time.Time) {
	for _, g := range grants {
		if ref := (bus.Node{Name: g.Node, UID: string(g.NodeUID)}); p.nodes[ref] == nil {
			node := p.deletedNode(ref, now)
			if history := &node.view.Status.History; !slices.ContainsFunc(*history, func(a v1.Attempt) bool { return a.Grant == g.ID }) {
				*history, node.published = slices.Insert(*history, 0, cutShort(g, now)), false
			}
		}
	}
	var due []bus.Node
	for ref, node := range p.deleted {
		if p.nodes[ref] != nil || node.published && now.Sub(node.view.Deleted) > keepDeletedFor {
			delete(p.deleted, ref)
		} else if !node.published {
			due = append(due, ref)
		}
	}
	// The simulation repeats a run from its seed, so the order must not be a map's.
	slices.SortFunc(due, func(a, b bus.Node) int { return strings.Compare(a.UID, b.UID) })
	for _, ref := range due {
		p.deleted[ref].published = p.sendNode(bus.Topic{Node: ref}, p.deleted[ref].view) == nil
	}
}

func cutShort(g v1.Grant, now time.Time) v1.Attempt {
	attempt := v1.Attempt{
		Grant: g.ID, Policy: g.Policy, From: g.From, Target: g.Target, Started: g.Started, Finished: metav1.NewTime(now), Seconds: g.Seconds,
		Rebooted: g.Step == v1.StepVerify || g.Seconds.Verify > 0,
		Cause:    v1.Cause{Reason: v1.ReasonNodeDeleted, Message: fmt.Sprintf("The Node was deleted in step %s", g.Step)},
	}
	if seconds := attempt.Seconds.Of(g.Step); seconds != nil {
		*seconds += max(0, int32(now.Sub(g.Started.Time).Seconds())-g.Seconds.Total())
	}
	if g.Failure != nil {
		attempt.Message += fmt.Sprintf(", after %s: %s", g.Failure.Reason, g.Failure.Message)
	}
	if g.Request != nil {
		attempt.Request = g.Request.Name
	}
	return attempt
}
