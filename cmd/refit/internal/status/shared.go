package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxRequestsShown = 10

// Budget is how much of an UpdateBudget is in use.
type Budget struct {
	Name           string `json:"name"`
	Nodes          int32  `json:"nodes"`
	Unavailable    int32  `json:"unavailable"`
	MaxUnavailable int32  `json:"maxUnavailable"`
	TopologyKey    string `json:"topologyKey,omitempty"`
	// Cause is that of the condition Ready.
	v1.Cause
}

// Request is where a MaintenanceRequest stands.
type Request struct {
	Name      string `json:"name"`
	Node      string `json:"node"`
	Requester string `json:"requester,omitempty"`
	// Purpose is the requester's spec.reason.
	Purpose string    `json:"purpose,omitempty"`
	Created time.Time `json:"created"`
	Ready   bool      `json:"ready"`
	Overdue bool      `json:"overdue"`
	// Cause is that of the condition Ready.
	v1.Cause
}

func (s *Snapshot) budgets() (budgets []Budget) {
	for _, b := range s.Budgets {
		budgets = append(budgets, Budget{
			Name: b.Name, Nodes: b.Status.Nodes, Unavailable: b.Status.Unavailable, MaxUnavailable: b.Status.MaxUnavailable,
			TopologyKey: term.Text(b.Spec.TopologyKey), Cause: causeOf(meta.FindStatusCondition(b.Status.Conditions, v1.BudgetReady)),
		})
	}
	return budgets
}

// requests lists those for the nodes of one policy, or all. They are in the order in which they get their turn.
func (s *Snapshot) requests(only string) (requests []Request) {
	for _, r := range s.Requests {
		if only != "" && s.Nodes[r.Spec.NodeName].Policy != only {
			continue
		}
		conditions := r.Status.Conditions
		requests = append(requests, Request{
			Name: r.Name, Node: term.Text(r.Spec.NodeName), Requester: term.Text(r.Spec.Requester), Purpose: term.Text(r.Spec.Reason), Created: r.CreationTimestamp.UTC(),
			Ready: meta.IsStatusConditionTrue(conditions, v1.RequestReady), Overdue: meta.IsStatusConditionTrue(conditions, v1.RequestOverdue),
			Cause: causeOf(meta.FindStatusCondition(conditions, v1.RequestReady)),
		})
	}
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Created.Compare(b.Created) })
	return requests
}

// BudgetTable has a header, and a row for each budget.
func BudgetTable(budgets []Budget) [][]term.Cell {
	rows := [][]term.Cell{term.Row("UPDATE BUDGET", "NODES", "UNAVAILABLE", "MESSAGE")}
	for _, b := range budgets {
		rows = append(rows, term.Row(b.Name, fmt.Sprint(b.Nodes), fmt.Sprintf("%d of %d", b.Unavailable, b.MaxUnavailable), cmp.Or(b.Message, "No status yet")))
	}
	return rows
}

func requestsText(out term.Screen, requests []Request, now time.Time) string {
	table := out.Folded(RequestTable(requests[:min(len(requests), maxRequestsShown)], now)...)
	if more := len(requests) - maxRequestsShown; more > 0 {
		return table + fmt.Sprintf("and %d more, which -o yaml lists\n", more)
	}
	return table
}

// RequestTable has a header, and a row for each request.
func RequestTable(requests []Request, now time.Time) [][]term.Cell {
	rows := [][]term.Cell{term.Row("MAINTENANCE REQUEST", "NODE", "STATE", "AGE", "MESSAGE")}
	for _, r := range requests {
		state, message := term.Cell{Text: "Waiting"}, cmp.Or(causeText(r.Cause), "No status yet")
		switch {
		case r.Overdue:
			state = term.Cell{Text: "Overdue", Colour: term.Red}
		case r.Ready:
			state = term.Cell{Text: "Ready", Colour: term.Cyan}
		case r.Reason == v1.ReasonUncordoned:
			state = term.Cell{Text: "Not ready", Colour: term.Red}
		}
		rows = append(rows, []term.Cell{{Text: r.Name}, {Text: r.Node}, state, {Text: age(r.Created, now)}, {Text: r.origin() + message}})
	}
	return rows
}

// origin is a sentence with the requester's own words in quotes, or empty.
func (r Request) origin() string {
	switch {
	case r.Requester != "" && r.Purpose != "":
		return fmt.Sprintf("By %q, for %.200q. ", r.Requester, r.Purpose)
	case r.Requester != "":
		return fmt.Sprintf("By %q. ", r.Requester)
	case r.Purpose != "":
		return fmt.Sprintf("For %.200q. ", r.Purpose)
	}
	return ""
}

// borrowed counts the nodes in flight that a MaintenanceRequest has. They are no part of a rollout.
func (n Nodes) borrowed() (count int) {
	for _, node := range n.InFlight {
		if node.Phase == v1.PhaseMaintenance {
			count++
		}
	}
	return count
}
