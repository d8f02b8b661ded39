package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// sharedBudget is an UpdateBudget with the nodes that it covers, whichever policy they have.
type sharedBudget struct {
	*v1.UpdateBudget
	rules policy.Budget
	// invalid says what is wrong with the spec. Such a budget lets no node start.
	invalid error
	// nodes leaves out those that no policy can cover. They count only while they have a grant.
	nodes []*node
	limit int
	// granted may have nodes whose grant has ended, until count is called. down has those that are out of service without one.
	granted, down []*node
	// domain is the zone of the last node that started.
	domain string
	// keptForRequest is set while a MaintenanceRequest lacks only the verifier's first answer about its gates.
	keptForRequest bool
	// waiting is the message of each node that waits for room.
	waiting string
}

func (f *fleet) readSharedBudgets() {
	for _, object := range f.UpdateBudgets {
		b := &sharedBudget{UpdateBudget: object}
		b.rules, b.invalid = policy.ReadBudget(object.Spec)
		f.sharedBudgets = append(f.sharedBudgets, b)
	}
	slices.SortFunc(f.sharedBudgets, func(a, b *sharedBudget) int { return cmp.Compare(a.Name, b.Name) })
	for _, b := range f.sharedBudgets {
		for _, n := range f.nodes {
			if !b.rules.Selector.Matches(labels.Set(n.Labels)) {
				continue
			}
			if n.sharedBudgets = append(n.sharedBudgets, b); !n.excluded {
				b.nodes = append(b.nodes, n)
			}
		}
		b.limit = b.rules.MaxUnavailable.Of(len(b.nodes))
		b.waiting = fmt.Sprintf("Waiting its turn; UpdateBudget %s allows up to %s at a time", b.Name, text.Count(b.limit, "node"))
	}
}

func (f *fleet) countSharedBudgets() {
	for _, b := range f.sharedBudgets {
		b.granted, b.down = slices.DeleteFunc(b.granted, (*node).backInService), nil
		for _, n := range b.nodes {
			if n.downWithoutGrant() {
				b.down = append(b.down, n)
			}
		}
	}
}

// backInService is true while a grant waits only for budget.gap, which is its own policy's matter.
func (n *node) backInService() bool {
	return n.grant == nil || n.grant.Settled != nil && n.ready && !n.Spec.Unschedulable
}

func (b *sharedBudget) domainOf(n *node) string {
	if b.rules.TopologyKey == "" {
		return ""
	}
	return n.Labels[b.rules.TopologyKey]
}

// sharedBudgetSpent keeps a node back while one of its UpdateBudgets has no room, or is at work in another zone.
func sharedBudgetSpent(f *fleet, n *node) *status {
	for _, b := range n.sharedBudgets {
		switch {
		case b.invalid != nil:
			return statusOf(v1.PhaseBlocked, v1.ReasonInvalidBudget, "UpdateBudget %s is invalid, and lets no node start: %v", b.Name, b.invalid)
		case len(b.down) >= b.limit:
			return statusOf(v1.PhaseWaiting, v1.ReasonBudgetSpent, "Nodes that are not Ready, or that others cordoned, use up UpdateBudget %s, which names them", b.Name)
		case len(b.granted)+len(b.down) >= b.limit, f.ledgerInDoubt, b.keptForRequest:
			return &status{v1.PhaseWaiting, v1.Cause{Reason: v1.ReasonWaitingForSlot, Message: b.waiting}}
		}
		domain := b.domainOf(n)
		if i := slices.IndexFunc(b.granted, func(other *node) bool { return b.domainOf(other) != domain }); i >= 0 {
			return b.atWorkIn(b.granted[i])
		}
	}
	return nil
}

// withinSharedBudgets is withinBudget for the node's UpdateBudgets.
func withinSharedBudgets(f *nodeFacts) outcome {
	for _, b := range f.node.sharedBudgets {
		down := slices.DeleteFunc(slices.Clone(b.down), func(n *node) bool { return nodeLeaving(f.fleet, n) != nil })
		granted := slices.DeleteFunc(slices.Clone(b.granted), (*node).backInService)
		// Nodes of two zones have started if the budget was missing for a while.
		ahead := slices.IndexFunc(granted, func(other *node) bool {
			return b.domainOf(other) != b.domainOf(f.node) && goesFirst(other.grant, f.grant)
		})
		switch {
		case b.invalid != nil:
		case countOut(f.grant, down, granted) > b.limit:
			return abort(because(v1.ReasonBudgetSpent, "More nodes are now out of service than the %d that UpdateBudget %s allows", b.limit, b.Name))
		case ahead >= 0:
			return abort(&b.atWorkIn(granted[ahead]).Cause)
		}
	}
	return done()
}

// goesFirst reports whether a grant that is still draining must give way to another.
func goesFirst(other, own *v1.Grant) bool {
	if other.Step != v1.StepDrain {
		return other.Undo == nil || other.Step == v1.StepReboot
	}
	return cmp.Or(other.Started.Compare(own.Started.Time), cmp.Compare(other.Node, own.Node)) < 0
}

func (b *sharedBudget) atWorkIn(n *node) *status {
	return statusOf(v1.PhaseWaiting, v1.ReasonOtherDomain, "UpdateBudget %s has nodes with %s=%s out of service", b.Name, b.rules.TopologyKey, b.domainOf(n))
}

// outsideSharedZone reports whether one of the node's UpdateBudgets has begun another zone.
func (n *node) outsideSharedZone() bool {
	return slices.ContainsFunc(n.sharedBudgets, func(b *sharedBudget) bool { return b.domain != "" && b.domainOf(n) != b.domain })
}

func budgetRecords(f *fleet) (records []v1.BudgetRecord) {
	for _, b := range f.sharedBudgets {
		if b.domain != "" {
			records = append(records, v1.BudgetRecord{Name: b.Name, Domain: b.domain})
		}
	}
	return records
}

func budgetStatus(b *sharedBudget) v1.UpdateBudgetStatus {
	return v1.UpdateBudgetStatus{
		Nodes: int32(len(b.nodes)), Unavailable: int32(len(b.granted) + len(b.down)), MaxUnavailable: int32(b.limit),
		ReportedConditions: v1.ReportedConditions{ObservedGeneration: b.Generation, ObservedUID: b.UID, Conditions: []metav1.Condition{budgetCondition(b)}},
	}
}

func budgetCondition(b *sharedBudget) metav1.Condition {
	inForce := func(reason v1.Reason, format string, args ...any) metav1.Condition {
		return condition(v1.BudgetReady, true, because(reason, format, args...))
	}
	switch key := b.rules.TopologyKey; {
	case b.invalid != nil:
		return condition(v1.BudgetReady, false, because(v1.ReasonInvalidBudget, "No node of this budget starts: %v", b.invalid))
	case len(b.nodes) == 0:
		return inForce(v1.ReasonNoNodes, "The budget selects no node")
	case len(b.down) >= b.limit:
		return inForce(v1.ReasonBudgetSpent, "Nodes that are not Ready, or that others cordoned, use up the budget: %s. Bring them back, or label them %s=true", text.List(namesOf(b.down)), v1.IgnoreLabel)
	case key != "" && !slices.ContainsFunc(b.nodes, func(n *node) bool { return b.domainOf(n) != "" }):
		return inForce(v1.ReasonTopologyKeyMissing, "The budget is in force, but none of its nodes has the label %s, so they all count as one zone. Check the spelling of spec.topologyKey", key)
	case len(b.granted)+len(b.down) > 0:
		return inForce(v1.ReasonValid, "Out of service: %s", text.List(namesOf(slices.Concat(b.granted, b.down))))
	default:
		return inForce(v1.ReasonValid, "Every node is in service")
	}
}

func namesOf(nodes []*node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return names
}
