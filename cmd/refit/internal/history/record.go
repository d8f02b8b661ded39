package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/nodehistory"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	typedv1 "github.com/refit-operator/refit/pkg/generated/clientset/versioned/typed/refit/v1"
)

// DeletedNode is what the NodeHistory keeps of a Node that has gone.
type DeletedNode struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Joined is zero if the node never had a status.
	Joined  time.Time `json:"joined,omitzero"`
	Deleted time.Time `json:"deleted"`
	// LastSeen is set if Refit was not running at the deletion. That was between LastSeen and Deleted, and Last is from LastSeen.
	LastSeen time.Time    `json:"lastSeen,omitzero"`
	Last     v1.NodeFacts `json:"last"`
}

// When says when the node was deleted, as exactly as that is known.
func (n DeletedNode) When() string {
	if !n.LastSeen.IsZero() {
		return "between " + text.Time(n.LastSeen) + " and " + text.Time(n.Deleted)
	}
	return text.Time(n.Deleted)
}

// LastStatus is the node's last phase and reason.
func (n DeletedNode) LastStatus() string {
	if n.Last.Reason == "" || string(n.Last.Reason) == string(n.Last.Phase) {
		return string(n.Last.Phase)
	}
	return fmt.Sprintf("%s (%s)", n.Last.Phase, n.Last.Reason)
}

// DeletedNodes lists the nodes that were deleted at or after since, in that order. If the list may not be
// complete, missing says why. It reads only the parts of the NodeHistory that reach into that period.
func DeletedNodes(ctx context.Context, client *kubeclient.Client, since time.Time) (nodes []DeletedNode, missing []string) {
	r := readRecord(ctx, client.Refit.RefitV1().NodeHistories(), "", since)
	return r.deleted(since), r.lacks(since, time.Now())
}

// record is the part of the NodeHistory that was read.
type record struct {
	nodes nodehistory.Records
	// index is zero if nothing could be read.
	index  v1.HistoryIndex
	unread []string
}

const recordMissing = "Deleted nodes, and attempts before each node's last 5, are missing"

// readRecord reads what happened since then to the nodes of that name, or to all if name is empty. Call it after
// the statuses are read, so that a node which is deleted in between is not left out of both.
func readRecord(ctx context.Context, histories typedv1.NodeHistoryInterface, name string, since time.Time) record {
	r := record{nodes: nodehistory.Records{}}
	current, err := histories.Get(ctx, v1.CurrentHistoryName, metav1.GetOptions{})
	switch {
	case kubeclient.NotInstalled(err):
		return record{unread: []string{recordMissing + ", since the cluster has no CRD for NodeHistory. Apply the manifests of this release of Refit."}}
	case apierrors.IsNotFound(err):
		return record{unread: []string{recordMissing + ", since the cluster has no NodeHistory. " + nodehistory.WhyNotWritten}}
	case err != nil:
		return record{unread: []string{fmt.Sprintf("%s: %v", recordMissing, kubeclient.Explain(err))}}
	}
	r.index = current.Spec.Index
	var unread []string
	var until time.Time
	var cause error
	for _, part := range append(slices.Clone(r.index.Parts), v1.HistoryPart{Name: current.Name, Until: r.index.Written}) {
		object, err := current, error(nil)
		if part.Name != current.Name {
			if part.Until.Time.Before(since) {
				continue
			}
			object, err = histories.Get(ctx, part.Name, metav1.GetOptions{})
		}
		if err == nil {
			err = nodehistory.Decode(object.Spec.Records, name, r.nodes.Add)
		}
		if err != nil {
			unread, until, cause = append(unread, part.Name), part.Until.Time, err
		}
	}
	if cause != nil {
		r.unread = []string{fmt.Sprintf("Some deleted nodes and attempts from before %s are missing, since NodeHistory %s cannot be read: %v",
			text.Time(until), text.List(unread), kubeclient.Explain(cause))}
	}
	return r
}

// lacks says what the record lacks of the time since from.
func (r record) lacks(from, now time.Time) []string {
	if r.index.Since.IsZero() {
		return r.unread
	}
	return slices.Concat(r.unread, nodehistory.Lacks(r.index, from, now))
}

// lacksOfAll is lacks for a question about all time. That the record has a beginning is no loss, unless it has dropped
// something, or known, the time of the oldest thing in the answer, is before that.
func (r record) lacksOfAll(since, known, now time.Time) []string {
	if since.IsZero() && r.index.DroppedFor == "" {
		since = earlier(known, r.index.Since.Time)
	}
	return r.lacks(since, now)
}

func (r record) deleted(since time.Time) (nodes []DeletedNode) {
	for _, n := range r.nodes {
		if n.Deleted != "" && !n.Deleted.Time().Before(since) {
			nodes = append(nodes, DeletedNode{Name: n.Name, UID: n.UID, Joined: n.Joined.Time(), Deleted: n.Deleted.Time(), LastSeen: n.LastSeen.Time(), Last: n.Last})
		}
	}
	slices.SortFunc(nodes, func(a, b DeletedNode) int {
		return cmp.Or(a.Deleted.Compare(b.Deleted), cmp.Compare(a.Name, b.Name), a.Joined.Compare(b.Joined))
	})
	return nodes
}

// join adds the recorded attempts to the statuses of the present nodes, and returns those of all other nodes as updates.
func (r record) join(statuses []v1.NodeUpdate) (present []v1.NodeUpdate, others []Update) {
	joined := map[types.UID]bool{}
	for _, status := range statuses {
		// A NodeUpdate outlives its Node for a moment.
		if recorded := r.nodes[status.NodeUID()]; recorded.Deleted == "" {
			status.Status.History = nodehistory.Merge(recorded, v1.NodeRecord{Attempts: status.Status.History}).Attempts
			present, joined[status.NodeUID()] = append(present, status), true
		}
	}
	for uid, n := range r.nodes {
		if !joined[uid] {
			others = append(others, updatesOfRecord(n)...)
		}
	}
	sortUpdates(others)
	return present, others
}

func updatesOfRecord(n v1.NodeRecord) []Update {
	attempts := n.Attempts
	// Without the scheduler's word, only the last status shows that the node was being updated.
	if deleted := metav1.NewTime(n.Deleted.Time()); n.Last.Phase.HoldsSlot() && n.Last.Phase != v1.PhaseMaintenance && !endsLastStatus(n) {
		attempts = slices.Insert(slices.Clone(attempts), 0, v1.Attempt{
			Policy: n.Last.Policy, Target: n.Last.Target, Started: deleted, Finished: deleted,
			Cause: v1.Cause{Reason: v1.ReasonNodeDeleted, Message: fmt.Sprintf("The Node was deleted, and its last phase was %s", n.Last.Phase)},
		})
	}
	updates := ofAttempts(n.Name, n.UID, attempts)
	for i := range updates {
		updates[i].NodeDeleted = n.Deleted.Time()
	}
	return updates
}

func endsLastStatus(n v1.NodeRecord) bool {
	return len(n.Attempts) > 0 && n.Attempts[0].Reason == v1.ReasonNodeDeleted
}
