package preview

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Loan is the time for which a MaintenanceRequest has a node out of service.
type Loan struct {
	Request string    `json:"request"`
	Node    string    `json:"node"`
	Start   time.Time `json:"start"`
	// End is missing for a request that is overdue, since nobody knows when that ends.
	End time.Time `json:"end,omitzero"`
	// Blocked says why the drain times out, if it does.
	Blocked string `json:"blocked,omitempty"`
}

// startLoans notes when each request that has got its turn will give its node back.
func (m *model) startLoans() {
	for _, g := range m.grants() {
		i := slices.IndexFunc(m.in.Requests, func(r *v1.MaintenanceRequest) bool { return g.Request != nil && r.UID == g.Request.UID })
		if i < 0 || m.loanOf(m.in.Requests[i]) != nil {
			continue
		}
		drain := m.drains[g.ID]
		loan := &Loan{Request: g.Request.Name, Node: g.Node, Start: g.Started.UTC(), End: m.in.Now.Add(drain.delay)}
		switch {
		case drain.blocked != nil:
			loan.Blocked = drain.blocked.Message
		case g.Step != v1.StepReboot:
			continue
		default:
			if due := g.Since.Add(drain.delay + policy.ExpectedDuration(m.in.Requests[i].Spec)); due.After(loan.End) {
				loan.End = due.UTC()
			}
		}
		m.loans = append(m.loans, loan)
	}
}

func (m *model) loanOf(request *v1.MaintenanceRequest) *Loan {
	if i := slices.IndexFunc(m.loans, func(l *Loan) bool { return l.Request == request.Name }); i >= 0 {
		return m.loans[i]
	}
	return nil
}

// nextReturn is zero if no borrowed node is expected back.
func (m *model) nextReturn() (next time.Time) {
	for _, request := range m.in.Requests {
		if loan := m.loanOf(request); loan != nil {
			next = earliest(next, loan.End)
		}
	}
	return next
}

// endLoans deletes the requests whose time is over.
func (m *model) endLoans() {
	m.in.Requests = slices.DeleteFunc(m.in.Requests, func(request *v1.MaintenanceRequest) bool {
		loan := m.loanOf(request)
		return loan != nil && !loan.End.IsZero() && !loan.End.After(m.in.Now)
	})
}

// ownLoans lists the loans that count against the policy's budget, or against an UpdateBudget of its nodes.
func (r *run) ownLoans() (loans []Loan) {
	for _, loan := range r.loans {
		if other := r.named[loan.Node].run; other == r || r.sharesABudgetWith(other) {
			loans = append(loans, *loan)
		}
	}
	return loans
}
