package plan

import (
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
			p.adopt(n, seen.DeepCopy())
		}
	}
}

// adopt cannot know whether the grant was committed, so it assumes so and asks
// the agent to cancel. The node then either reboots and is verified, or is
// restored on the agent's refusal.
func (p *pass) adopt(n *node, g *v1.Grant) {
	g.Step, g.Since, g.Failure = v1.StepReboot, p.stamp(), nil
	g.Undo = because(v1.ReasonLedgerLost, "The ledger had lost this node's grant")
	p.attach(n, g)
	p.warnGrant(g, *g.Undo)
	for _, pol := range p.policies {
		if pol.Name == g.Policy || pol == n.policy() {
			p.haltPolicy(pol, because(v1.ReasonLedgerLost,
				"The ledger was deleted or replaced while node %s was updating, so earlier failures may be forgotten. To go on, set spec.resume to any new text", n.Name))
		}
	}
}
