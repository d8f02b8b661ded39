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
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	// staleRecheck is how often a leader looks whether its caches are stale. It costs no request.
	staleRecheck = time.Second
	// verifiedFor covers the pass that follows a comparison of the caches with the API server.
	verifiedFor = 2 * time.Second
	// standStillRest keeps planning to a twentieth of the time while nothing can be decided.
	standStillRest = 20
)

// errDecideAgain ends a pass whose caches have since been shown to be current.
var errDecideAgain = errors.New("the caches were verified after the decision")

// standStill decides nothing, and says so on each policy. Nodes keep their
// status, as a write for each would only add to the API server's trouble.
func (l *leader) standStill(session bus.Session, stale *informer.StaleError) (again time.Time) {
	l.outage.Interrupt(time.Now())
	if time.Since(l.explained) < standStillRest*l.planning {
		return time.Now().Add(staleRecheck)
	}
	var ledger *v1.UpdateLedgerSpec
	if cached := l.ledgers.Get(v1.LedgerName); cached != nil {
		ledger = &cached.Spec
	}
	in := l.input(session, ledger)
	in.FrozenReason = v1.ReasonCacheStale
	in.Frozen = fmt.Sprintf("The scheduler cannot watch %s, and decides nothing until it can. Check the API server, and that Refit's CRDs are installed; the scheduler's log has the cause", stale.Resource)
	l.views.publishPolicies(planner.Plan(in).Policies, in.Now)
	l.explained, l.planning = in.Now, time.Since(in.Now)
	return in.Now.Add(staleRecheck)
}

// turn is what a decision does that would be wrong on an old view.
type turn struct {
	grants bool
	// nodes are those that it grants, undoes or fails.
	nodes []string
}

func turnOf(before *v1.UpdateLedgerSpec, after v1.UpdateLedgerSpec) (t turn) {
	known := map[string]*v1.Grant{}
	if before != nil {
		for i := range before.Grants {
			known[before.Grants[i].ID] = &before.Grants[i]
		}
	}
	for _, g := range after.Grants {
		if was := known[g.ID]; was == nil {
			t.grants, t.nodes = true, append(t.nodes, g.Node)
		} else if g.Failure != nil && was.Failure == nil || g.Undo != nil && was.Undo == nil {
			t.nodes = append(t.nodes, g.Node)
		}
	}
	return t
}

// trust says which turns may rest on the caches as they are now: those that
// decide who goes, and who has come back, must be known to be current.
func (l *leader) trust() func(turn) bool {
	verified, updatesLively := time.Since(l.verified) < verifiedFor, l.nodeUpdates.Lively()
	fleet := verified || l.nodes.Lively() && l.policies.Lively()
	return func(t turn) bool {
		unverified := func(name string) bool { return !verified || !l.verifiedNodes[name] }
		return len(t.nodes) == 0 || fleet && (updatesLively || !slices.ContainsFunc(t.nodes, unverified))
	}
}

// verifyCaches covers the half minute that the watchdog needs to notice a silent
// watch. Any Node can spend a budget, but a NodeUpdate holds back only its own node.
func (l *leader) verifyCaches(ctx context.Context, t turn) error {
	updates := func(ctx context.Context) error {
		return l.nodeUpdates.VerifyNamed(ctx, l.env.Refit.RefitV1().NodeUpdates().Get, t.nodes)
	}
	if err := service.All(ctx, l.nodes.Verify, l.policies.Verify, updates); err != nil {
		return err
	}
	l.verified, l.verifiedNodes = time.Now(), map[string]bool{}
	for _, name := range t.nodes {
		l.verifiedNodes[name] = true
	}
	return nil
}

// workerIsStale reports whether an open task waits for a worker's cache.
func workerIsStale(open []planner.Task, results map[bus.Ticket]bus.Result) bool {
	return slices.ContainsFunc(open, func(t planner.Task) bool { return results[t.Ticket].Reason == string(v1.ReasonCacheStale) })
}
