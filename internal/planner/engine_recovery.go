package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// adoptOrphans finds Nodes that carry a grant which the ledger lacks, as after
// the ledger was deleted or restored from a backup.
func (p *pass) adoptOrphans() {
	for _, n := range p.nodes {
		seen := n.mark
		if seen == nil || n.grant != nil && n.grant.ID == seen.ID {
			continue
		}
		live, ok := p.Live[n.UID]
		if !ok {
			p.unconfirmed = true
			p.out.LiveChecks = append(p.out.LiveChecks, LiveCheck{Node: n.ref(), Policy: seen.Policy, Occasion: seen.ID})
		} else if live.Node != nil && cluster.MarkedFor(live.Node, seen.ID) {
			// A kubelet can write the annotation, and must not choose its Node's labels by it.
			adopted := seen.DeepCopy()
			adopted.Labels, adopted.Settled = nil, nil
			p.attach(n, adopted)
			p.assumeCommitted(n, n.grant)
		}
	}
}

// agentAccepted reports whether the agent has said that it will reboot for the grant.
func agentAccepted(g *v1.Grant, boots []Agent) bool {
	return slices.ContainsFunc(boots, func(a Agent) bool {
		return a.BootID == g.BootID && a.Reboot.Grant == g.ID && a.Reboot.Answer == bus.RebootAccepted
	})
}

// rebootedInDrain asks for proof of a node that has come up on its target. The
// commit may have been lost, along with all that the agent said of it.
func (p *pass) rebootedInDrain(n *node, g *v1.Grant) *status {
	if g.Target != "" && n.markedFor(g) {
		if p.reconnecting(n) {
			return held(v1.PhaseDraining, v1.ReasonAwaitingAgent, "The node has rebooted, but its agent has not reported since")
		}
		if n.agent != nil && n.agent.Host.Version == g.Target {
			p.enter(g, v1.StepVerify)
			return nil
		}
	}
	return p.undo(g, because(v1.ReasonUnplannedReboot, "The node restarted during its drain, not at Refit's request"))
}

// assumeCommitted asks the agent to cancel a grant whose true step the ledger
// has lost. The node then either reboots and is verified, or is restored on the
// agent's refusal.
func (p *pass) assumeCommitted(n *node, g *v1.Grant) {
	g.Step, g.Since, g.Failure = v1.StepReboot, p.stamp(), nil
	g.Undo = because(v1.ReasonLedgerLost, "The ledger had lost this node's grant")
	p.warnGrant(g, *g.Undo)
	for _, pol := range p.policies {
		if pol.Name == g.Policy || pol == n.policy() {
			p.haltPolicy(pol, because(v1.ReasonLedgerLost,
				"The ledger was deleted or replaced while node %s was updating, so earlier failures may be forgotten. To go on, set spec.resume to any new text", n.Name))
		}
	}
}
