package planner

import (
	"slices"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// budget is a policy's room for more nodes, once those in flight have been advanced.
type budget struct {
	halt  *v1.Cause
	limit int
	// ours counts the nodes with a grant.
	ours int
	// others names the nodes that are out of service without one.
	others []string
	// atGate counts the nodes that only a gate holds.
	atGate int
	// waiting is the message of each node that waits for a slot.
	waiting string
}

func (pol *policyState) takeStock() {
	pol.budget = budget{halt: pol.halt(), limit: pol.rules.MaxUnavailable.Of(len(pol.nodes))}
	pol.budget.waiting = "Waiting its turn; the budget allows up to " + text.Count(pol.budget.limit, "node") + " at a time"
	for _, n := range pol.nodes {
		if n.grant == nil && n.unavailable() {
			pol.budget.others = append(pol.budget.others, n.Name)
		}
	}
	pol.granted = slices.DeleteFunc(pol.granted, func(n *node) bool { return n.grant == nil })
	pol.budget.ours = len(pol.granted)
}

func (b budget) room() int { return b.limit - b.ours - len(b.others) }

func (b budget) full() bool { return b.room() <= 0 }

func (b budget) spentByOthers() bool { return len(b.others) >= b.limit }

// overBudget is for a draining node, whose policy may since have lost other
// nodes or some of its budget. Nodes that joined since were never in service,
// and those that are being removed will not be missed.
func (p *pass) overBudget(n *node) *v1.Cause {
	pol := p.byName[n.grant.Policy]
	if pol.down == nil {
		pol.down = slices.DeleteFunc(slices.Clone(pol.nodes), func(n *node) bool { return n.grant != nil || !n.unavailable() || nodeLeaving(p, n) != nil })
	}
	out := 0
	for _, other := range pol.down {
		if other.CreationTimestamp.Before(&n.grant.Started) {
			out++
		}
	}
	for _, other := range pol.granted {
		if g := other.grant; g != nil && (g.Undo == nil || g.Step == v1.StepReboot) {
			out++
		}
	}
	if limit := pol.rules.MaxUnavailable.Of(len(pol.nodes)); out > limit {
		return because(v1.ReasonBudgetSpent, "More nodes are now out of service than the budget of %d allows", limit)
	}
	return nil
}

func budgetSpent(p *pass, n *node) *status {
	b := n.policy().budget
	switch {
	case b.spentByOthers():
		return held(v1.PhaseWaiting, v1.ReasonBudgetSpent, "Nodes that are not Ready, or that others cordoned, use up the budget of %s; policy %s names them",
			text.Count(b.limit, "node"), n.policy().Name)
	case b.full(), p.unconfirmed:
		return waitingForSlot(n.policy())
	}
	return nil
}

// waitingForSlot names no node, or every waiting node's status would be rewritten at each step.
func waitingForSlot(pol *policyState) *status {
	return &status{v1.PhaseWaiting, v1.Cause{Reason: v1.ReasonWaitingForSlot, Message: pol.budget.waiting}}
}
