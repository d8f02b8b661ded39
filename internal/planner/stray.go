package planner

import (
	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
)

// abandonStrays disarms a host whose agent was away when a retry ended its
// grant. Its next restart would otherwise install what nobody verifies.
func (p *pass) abandonStrays() {
	for _, n := range p.nodes {
		if n.grant != nil || n.mark != nil || n.policy() == nil || n.agent == nil || n.agent.Reboot.Answer != bus.RebootAccepted {
			continue
		}
		// This scheduler may only be behind. The mark came before the acceptance, so only a restore explains its absence.
		grant := n.agent.Reboot.Grant
		p.out.LiveChecks = append(p.out.LiveChecks, LiveCheck{Node: n.ref(), Policy: n.policy().Name, Leisurely: true})
		if live := p.Live[n.UID]; live.Node != nil && !cluster.MarkedFor(live.Node, grant) {
			p.command(n, bus.Command{Action: bus.ActionAbandon, Grant: grant})
		}
	}
}
