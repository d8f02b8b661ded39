package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// staleRecheck is how often a leader looks whether its caches are stale. It costs no request.
	staleRecheck = time.Second
	// verifiedFor covers the reconcile that follows a comparison of the caches with the API server.
	verifiedFor = 2 * time.Second
	// stalePlanShare keeps planning to a twentieth of the time while nothing can be decided.
	stalePlanShare = 20
)

// errDecideAgain ends a reconcile whose caches have since been shown to be current.
var errDecideAgain = errors.New("the caches were verified after the decision")

// reportStale decides nothing, and says so on each policy. Nodes keep their
// status, as a write for each would only add to the API server's trouble.
func (l *leader) reportStale(session bus.Session, stale *StaleError) (again time.Time) {
	l.outage.Interrupt(l.now())
	if l.since(l.staleReported) < stalePlanShare*l.planTook {
		return l.now().Add(staleRecheck)
	}
	var ledger *v1.UpdateLedgerSpec
	if cached := l.Caches.Ledgers.Get(v1.LedgerName); cached != nil {
		ledger = &cached.Spec
	}
	in := l.input(session, ledger)
	in.FrozenReason = v1.ReasonCacheStale
	in.Frozen = fmt.Sprintf("The scheduler cannot watch %s, and decides nothing until it can. Check the API server, and that Refit's CRDs are installed; the scheduler's log has the cause", stale.Resource)
	l.statuses.publishPolicies(l.Plan(in).Policies, in.Now)
	l.staleReported, l.planTook = in.Now, l.since(in.Now)
	return in.Now.Add(staleRecheck)
}

// riskyChanges are the parts of a decision that would be wrong if the caches were behind.
type riskyChanges struct {
	newGrants bool
	// nodes are those whose update it starts, aborts or fails.
	nodes []string
}

func riskyChangesOf(before *v1.UpdateLedgerSpec, after v1.UpdateLedgerSpec) (risky riskyChanges) {
	known := map[string]*v1.Grant{}
	if before != nil {
		for i := range before.Grants {
			known[before.Grants[i].ID] = &before.Grants[i]
		}
	}
	for _, g := range after.Grants {
		if was := known[g.ID]; was == nil {
			risky.newGrants, risky.nodes = true, append(risky.nodes, g.Node)
		} else if g.Failure != nil && was.Failure == nil || g.Undo != nil && was.Undo == nil {
			risky.nodes = append(risky.nodes, g.Node)
		}
	}
	return risky
}

// allowedByCaches returns a test of whether the caches, as they are now, are
// known to be current enough for a decision's risky changes.
func (l *leader) allowedByCaches() func(riskyChanges) bool {
	verified, updatesLively := l.since(l.verified) < verifiedFor, l.Caches.NodeUpdates.Lively()
	fleet := verified || l.Caches.Nodes.Lively() && l.Caches.Policies.Lively() && l.Caches.Overrides.Lively() &&
		livelyOrEmpty(l.Caches.UpdateBudgets) && livelyOrEmpty(l.Caches.Requests) && livelyOrEmpty(l.Caches.Records)
	return func(risky riskyChanges) bool {
		unverified := func(name string) bool { return !verified || !l.verifiedNodes[name] }
		return len(risky.nodes) == 0 || fleet && (updatesLively || !slices.ContainsFunc(risky.nodes, unverified))
	}
}

func livelyOrEmpty[T any](cache Cache[T]) bool { return cache.Lively() || len(cache.List()) == 0 }

// verifyCaches covers the half minute that the watchdog needs to notice a silent
// watch. Any Node can spend a budget, but a NodeUpdate holds back only its own node.
func (l *leader) verifyCaches(ctx context.Context, risky riskyChanges) error {
	if err := l.Caches.Verify(ctx, risky.nodes); err != nil {
		return err
	}
	l.verified, l.verifiedNodes = l.now(), map[string]bool{}
	for _, name := range risky.nodes {
		l.verifiedNodes[name] = true
	}
	return nil
}

// workerIsStale reports whether an open task waits for a worker's cache.
func workerIsStale(open []planner.Task, results map[bus.Ticket]bus.Result) bool {
	return slices.ContainsFunc(open, func(t planner.Task) bool { return results[t.Ticket].Reason == string(v1.ReasonCacheStale) })
}
