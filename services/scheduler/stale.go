package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/scheduler/plan"
)

const (
	// staleRecheck is how often a leader looks whether its caches are stale. It costs no request.
	staleRecheck = time.Second
	// verifiedFor covers the pass that follows a comparison of the caches with the API server.
	verifiedFor = 2 * time.Second
)

// errDecideAgain ends a pass whose caches have since been shown to be current.
var errDecideAgain = errors.New("the caches were verified after the decision")

// standStill decides nothing, and says so on each policy. Nodes keep their
// status, as a write for each would only add to the API server's trouble.
func (l *leader) standStill(session bus.Session, stale *service.StaleError) (again time.Time) {
	l.interrupted = true
	var ledger *v1.UpdateLedgerSpec
	if cached := l.ledgers.Get(v1.LedgerName); cached != nil {
		ledger = &cached.Spec
	}
	in := l.input(session, ledger)
	in.FrozenReason = v1.ReasonCacheStale
	in.Frozen = fmt.Sprintf("The scheduler cannot follow %s, and decides nothing until it can. Check the API server, and that Refit's CRDs are installed; the scheduler's log has the cause", stale.Resource)
	l.views.publishPolicies(plan.Plan(in).Policies, in.Now)
	return in.Now.Add(staleRecheck)
}

// turn is what a decision does that would be wrong on an old view.
type turn struct{ grants, givesUp bool }

func turnOf(before *v1.UpdateLedgerSpec, after v1.UpdateLedgerSpec) (t turn) {
	known := map[string]*v1.Grant{}
	if before != nil {
		for i := range before.Grants {
			known[before.Grants[i].ID] = &before.Grants[i]
		}
	}
	for _, g := range after.Grants {
		if was := known[g.ID]; was == nil {
			t.grants = true
		} else if g.Failure != nil && was.Failure == nil || g.Undo != nil && was.Undo == nil {
			t.givesUp = true
		}
	}
	return t
}

// trustsCaches is true if the caches that decide who goes, and who has come back, are known to be current.
func (l *leader) trustsCaches() bool {
	return time.Since(l.verified) < verifiedFor || l.nodes.Lively() && l.policies.Lively() && l.nodeUpdates.Lively()
}

// verifyCaches covers the half minute that the watchdog needs to notice a silent watch.
func (l *leader) verifyCaches(ctx context.Context) error {
	if err := service.All(ctx, l.nodes.Verify, l.policies.Verify, l.nodeUpdates.Verify); err != nil {
		return err
	}
	l.verified = time.Now()
	return nil
}

// workerIsStale reports whether an open task waits for a worker's cache.
func workerIsStale(open []plan.Task, results map[bus.Ticket]bus.Result) bool {
	return slices.ContainsFunc(open, func(t plan.Task) bool { return results[t.Ticket].Reason == string(v1.ReasonCacheStale) })
}
