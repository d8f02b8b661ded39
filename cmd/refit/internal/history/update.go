// Package history lists what Refit did to nodes, from the statuses, the NodeHistory, the ledger,
// Kubernetes Events and the bus's events. It only reads.
package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Update is one attempt to update a node or to lend it, finished or under way.
type Update struct {
	Node string `json:"node"`
	// NodeUID tells a node from an earlier one of its name. NodeDeleted is when the Node was deleted, if it was.
	NodeUID     types.UID `json:"nodeUID,omitempty"`
	NodeDeleted time.Time `json:"nodeDeleted,omitzero"`
	Grant       string    `json:"grant,omitempty"`
	Policy      string    `json:"policy,omitempty"`
	From        string    `json:"from,omitempty"`
	Target      string    `json:"target,omitempty"`
	Started     time.Time `json:"started"`
	// Finished is zero while the update is under way.
	Finished time.Time      `json:"finished,omitzero"`
	Seconds  v1.StepSeconds `json:"seconds"`
	// Rebooted is set if Refit restarted the host, and not if something else did.
	Rebooted bool `json:"rebooted"`
	Rollback bool `json:"rollback,omitempty"`
	// Quarantine is set if the node was cordoned because From is a bad release.
	Quarantine bool `json:"quarantine,omitempty"`
	// Maintenance is set if the node was drained for a MaintenanceRequest, and not for an update. Request names that, if it is known.
	Maintenance bool   `json:"maintenance,omitempty"`
	Request     string `json:"request,omitempty"`
	// Phase is set only while the update is under way.
	Phase   v1.Phase  `json:"phase,omitempty"`
	Reason  v1.Reason `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
}

// Open reports whether the update is still under way.
func (u Update) Open() bool { return u.Finished.IsZero() }

// NodeName is the node's name, with a mark if the Node has been deleted.
func (u Update) NodeName() string {
	if u.NodeDeleted.IsZero() {
		return u.Node
	}
	return u.Node + " (deleted)"
}

// Took is how long the update took, or has taken so far.
func (u Update) Took() time.Duration { return time.Duration(u.Seconds.Total()) * time.Second }

// Unsuccessful reports whether the update has failed, or ended without the update or the requested reboot.
func (u Update) Unsuccessful() bool {
	return u.Phase == v1.PhaseFailed || !u.Open() && !slices.Contains(goodEndings, u.Reason)
}

var goodEndings = []v1.Reason{v1.ReasonUpdated, v1.ReasonPlainReboot, v1.ReasonReturned, v1.ReasonRequestWithdrawn}

// Outcome says in a word or two how it ended, or where it is.
func (u Update) Outcome() string {
	outcome := cmp.Or(string(u.Phase), string(u.Reason))
	switch {
	case u.Phase == v1.PhaseMaintenance:
		outcome = string(cmp.Or(u.Reason, v1.ReasonBorrowed))
	case u.Open() && u.Reason != "":
		outcome += " (" + string(u.Reason) + ")"
	}
	if u.Maintenance {
		return strings.TrimSpace("Maintenance "+u.Request) + ": " + outcome
	}
	return outcome
}

var phaseOfStep = map[v1.Step]v1.Phase{
	v1.StepDrain: v1.PhaseDraining, v1.StepReboot: v1.PhaseRebooting, v1.StepVerify: v1.PhaseVerifying,
	v1.StepRestore: v1.PhaseRestoring, v1.StepSettle: v1.PhaseSettling,
}

// Updates joins the nodes' attempts and the open grants, oldest first.
func Updates(nodes []v1.NodeUpdate, grants []v1.Grant, now time.Time) []Update {
	updates := []Update{}
	byName, ended, granted := map[string]*v1.NodeUpdate{}, map[string]bool{}, map[string]bool{}
	for i, node := range nodes {
		byName[node.Name] = &nodes[i]
		for _, u := range ofAttempts(node.Name, node.NodeUID(), node.Status.History) {
			ended[u.Grant], updates = true, append(updates, u)
		}
	}
	for _, grant := range grants {
		if node, listed := byName[grant.Node]; listed && node.IsFor(grant.NodeUID) && !ended[grant.ID] {
			granted[grant.Node] = true
			updates = append(updates, ofGrant(grant, node, now))
		}
	}
	// A status may show an update that has no grant here: the ledger may be lost or unreadable, or may
	// have dropped it already.
	for _, node := range nodes {
		if s := node.Status; s.Phase.HoldsSlot() && !granted[node.Name] && s.Since != nil {
			updates = append(updates, Update{
				Node: node.Name, NodeUID: node.NodeUID(), Policy: s.Policy, Target: s.Target, Started: s.Since.UTC(), Phase: s.Phase, Reason: s.Reason, Message: s.Message,
				Maintenance: s.Phase == v1.PhaseMaintenance,
			})
		}
	}
	sortUpdates(updates)
	return updates
}

func sortUpdates(updates []Update) {
	slices.SortStableFunc(updates, func(a, b Update) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Node, b.Node)) })
}

// ofAttempts leaves out the reboots that were not Refit's, and puts the oldest first.
func ofAttempts(node string, uid types.UID, attempts []v1.Attempt) (updates []Update) {
	for _, attempt := range slices.Backward(attempts) {
		if !strings.HasPrefix(attempt.Grant, v1.UnplannedPrefix) {
			updates = append(updates, ofAttempt(node, uid, attempt))
		}
	}
	return updates
}

func ofAttempt(node string, uid types.UID, a v1.Attempt) Update {
	return Update{
		Node: node, NodeUID: uid, Grant: a.Grant, Policy: a.Policy, From: a.From, Target: a.Target, Started: a.Started.UTC(), Finished: a.Finished.UTC(),
		Seconds: a.Seconds, Rebooted: a.Rebooted && a.Reason != v1.ReasonUnplannedReboot && a.Request == "", Rollback: a.Reason == v1.ReasonRolledBack,
		Quarantine: wasQuarantine(a), Maintenance: a.Request != "", Request: a.Request, Reason: a.Reason, Message: a.Message,
	}
}

// wasQuarantine goes by how the attempt ended: with a resume, or because a pod needed the node back.
func wasQuarantine(a v1.Attempt) bool {
	return a.Request == "" && (a.Reason == v1.ReasonResumed || a.Reason == v1.ReasonPodUnschedulable)
}

func ofGrant(g v1.Grant, node *v1.NodeUpdate, now time.Time) Update {
	u := Update{
		Node: g.Node, NodeUID: node.NodeUID(), Grant: g.ID, Policy: g.Policy, From: g.From, Target: g.Target, Started: g.Started.UTC(), Seconds: g.Seconds,
		Rollback: g.Purpose == v1.PurposeRollback, Quarantine: g.Purpose == v1.PurposeQuarantine, Phase: cmp.Or(phaseOfStep[g.Step], v1.Phase(g.Step)),
	}
	if g.Request != nil {
		if u.Maintenance, u.Request = true, g.Request.Name; g.Step == v1.StepReboot {
			u.Phase = v1.PhaseMaintenance
		}
	}
	committed := g.Step != v1.StepDrain && g.Step != v1.StepReboot
	u.Rebooted = committed && !u.Quarantine && !u.Maintenance && (g.Undo == nil || g.Seconds.Verify > 0)
	if seconds := u.Seconds.Of(g.Step); seconds != nil {
		*seconds += max(0, int32(now.Sub(u.Started).Seconds())-g.Seconds.Total())
	}
	if g.Failure != nil {
		u.Phase, u.Reason, u.Message = v1.PhaseFailed, g.Failure.Reason, g.Failure.Message
	} else if status := node.Status; status.Phase == u.Phase {
		u.Reason, u.Message = status.Reason, status.Message
	}
	return u
}
