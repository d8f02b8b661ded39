package planner

import (
	"fmt"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file repairs what the ledger and the cluster disagree on. A cache may only
// be behind, so each case is first confirmed by an uncached read.

// deletionsThatHalt is how many nodes in a row may be deleted after their commit.
// One may be chance. More suggests that something replaces nodes which do not boot.
const deletionsThatHalt = 2

// adoptOrphanedGrants finds Nodes that carry a grant which the ledger lacks, as after
// the ledger was deleted or restored from a backup.
func adoptOrphanedGrants(f *fleet, out *output) {
	for _, n := range f.nodes {
		orphan := n.annotated
		if orphan == nil || n.grant != nil && n.grant.ID == orphan.ID {
			continue
		}
		live, ok := f.Live[n.UID]
		if !ok {
			f.ledgerInDoubt = true
			out.LiveChecks = append(out.LiveChecks, LiveCheck{Node: n.ref(), Policy: orphan.Policy, Key: orphan.ID})
		} else if live.Node != nil && cluster.HasGrant(live.Node, orphan.ID) {
			// A kubelet can write the annotation, and must not choose its Node's labels by it.
			adopted := orphan.DeepCopy()
			adopted.Labels, adopted.Settled, adopted.Hooks = nil, nil, hooksOfAdopted(n.policy(), orphan)
			adopted.SpareRoom, adopted.Surge = v1.EvictionWait{}, v1.EvictionWait{}
			f.attachGrant(n, adopted)
			assumeCommitted(engineFor(f, out, n))
		}
	}
}

// assumeCommitted asks the agent to cancel a grant whose true step the ledger
// has lost. The node then either reboots and is verified, or is restored on the
// agent's refusal.
func assumeCommitted(e *engine) {
	g := e.grant
	g.Step, g.Failure, g.Undo = v1.StepReboot, nil, because(v1.ReasonLedgerLost, "The ledger had lost this node's grant")
	restartTimer(e)
	e.out.grantWarning(g, *g.Undo)
	if e.node.requestOf(g) != nil && g.Purpose == v1.PurposeMaintenance {
		// The request's status tells whether it has the node already.
		g.Step, g.Undo = v1.StepDrain, nil
		discardResults(e)
	}
	for _, pol := range e.policies {
		if pol == e.policy || pol == e.node.policy() {
			haltPolicy(e.out, pol, because(v1.ReasonLedgerLost,
				"The ledger was deleted or replaced while node %s was updating, so earlier failures may be forgotten", e.node.Name), resumeAdvice(pol))
		}
	}
}

// endGrantOfDeletedNode frees the place of a Node that the cache lacks, or keeps the grant until that is confirmed.
func endGrantOfDeletedNode(f *fleet, out *output, g *v1.Grant) {
	if live, ok := f.Live[g.NodeUID]; !ok || live.Node != nil && live.Node.UID == g.NodeUID {
		out.LiveChecks = append(out.LiveChecks, LiveCheck{Node: grantTopic(g).Node, Policy: g.Policy, Key: "missing"})
		f.ledgerInDoubt, out.Ledger.Grants = true, append(out.Ledger.Grants, *g)
		return
	}

	message := fmt.Sprintf("Node %s was deleted in step %s, and no longer counts against the budget", g.Node, g.Step)
	out.grantWarning(g, v1.Cause{Reason: v1.ReasonNodeDeleted, Message: message})
	leaveHooksBehind(f, g, true)
	pol := f.index.policies[g.Policy]
	if pol == nil {
		return
	}
	out.policyWarning(pol, string(v1.ReasonNodeDeleted), message)
	if g.Step != v1.StepReboot && g.Step != v1.StepVerify || g.Purpose == v1.PurposeMaintenance {
		return
	}
	if pol.record.Lost = append(pol.record.Lost, g.Node); len(pol.record.Lost) >= deletionsThatHalt {
		haltPolicy(out, pol, because(v1.ReasonNodesLost,
			"Nodes %s were deleted after their reboot began, so the update may not boot", text.List(pol.record.Lost)), resumeAdvice(pol))
	}
}

// cancelLeftoverReboots disarms a host whose agent was away when a retry ended its
// grant. Its next restart would otherwise install an update that nobody verifies.
func cancelLeftoverReboots(f *fleet, out *output) {
	for _, n := range f.nodes {
		if n.grant != nil || n.annotated != nil || n.policy() == nil || n.agent == nil || n.agent.Reboot.Answer != bus.RebootAccepted {
			continue
		}
		// The Node was annotated before the agent accepted, so only a restore explains that the annotation is gone.
		grant := n.agent.Reboot.Grant
		out.LiveChecks = append(out.LiveChecks, LiveCheck{Node: n.ref(), Policy: n.policy().Name, KeepAlive: true})
		if live := f.Live[n.UID]; live.Node != nil && !cluster.HasGrant(live.Node, grantOfReboot(grant)) {
			out.command(n, bus.Command{Action: bus.ActionAbandon, Grant: grant})
		}
	}
}
