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
	// granted counts the nodes with a grant.
	granted int
	// down names the nodes that are out of service without one.
	down []string
	// waiting is the message of each node that waits for room.
	waiting string
}

func (pol *policyState) maxUnavailable() int { return pol.rules.MaxUnavailable.Of(len(pol.nodes)) }

func (pol *policyState) countBudget() {
	pol.granted = slices.DeleteFunc(pol.granted, func(n *node) bool { return n.grant == nil })
	pol.budget = budget{halt: pol.halt(), limit: pol.maxUnavailable(), granted: len(pol.granted)}
	pol.budget.waiting = "Waiting its turn; the budget allows up to " + text.Count(pol.budget.limit, "node") + " at a time"
	for _, n := range pol.nodesDownWithoutGrant() {
		pol.budget.down = append(pol.budget.down, n.Name)
	}
}

func (b *budget) room() int { return b.limit - b.granted - len(b.down) }

func (b *budget) spentByOthers() bool { return len(b.down) >= b.limit }

func budgetSpent(f *fleet, n *node) *status {
	switch pol := n.policy(); {
	case pol.budget.spentByOthers():
		return statusOf(v1.PhaseWaiting, v1.ReasonBudgetSpent, "Nodes that are not Ready, or that others cordoned, use up the budget of %s; policy %s names them",
			text.Count(pol.budget.limit, "node"), pol.Name)
	case pol.budget.room() <= 0, f.ledgerInDoubt:
		return waitingForSlot(pol)
	default:
		return nil
	}
}

// waitingForSlot names no node, or every waiting node's status would be rewritten at each step.
func waitingForSlot(pol *policyState) *status {
	return &status{v1.PhaseWaiting, v1.Cause{Reason: v1.ReasonWaitingForSlot, Message: pol.budget.waiting}}
}

// otherDomain updates one zone at a time, or whatever else budget.topologyKey names.
func otherDomain(_ *fleet, n *node) *status {
	pol := n.policy()
	key := pol.Spec.Budget.TopologyKey
	if key == "" {
		return nil
	}
	for _, other := range pol.granted {
		domain := other.domain
		if other.policy() != pol {
			domain = other.Labels[key]
		}
		if other.grant != nil && domain != n.domain {
			return statusOf(v1.PhaseWaiting, v1.ReasonOtherDomain, "Nodes with %s=%s are being updated", key, domain)
		}
	}
	return nil
}

func ledgerFull(f *fleet, _ *node) *status {
	if f.size.full() {
		return statusOf(v1.PhaseWaiting, v1.ReasonLedgerFull, "As many nodes are updating as one cluster's ledger can record")
	}
	return nil
}
