package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	firstRetry   = 20 * time.Millisecond
	longestRetry = 15 * time.Second
)

// leader is one term of leadership.
type leader struct {
	*Scheduler
	Dependencies
	ledger   *ledgerStore
	uncached *uncachedReader
	statuses *statusPublisher
	outbox   *outbox

	term string
	memo planner.Memo
	// planTook is how long the last decision took.
	planTook time.Duration
	// began is when the term began.
	began time.Time
	// outage is one that the ledger does not record yet.
	outage planner.Outage
	// verified is when the caches last matched the API server, and verifiedNodes whose NodeUpdates did.
	verified      time.Time
	verifiedNodes map[string]bool
	// staleReported is when the policies' status last said that a cache is stale.
	staleReported time.Time
	// deleteFailed is when an override could last not be deleted.
	deleteFailed time.Time
	sets         patchSetWriter
	catalogs     catalogStore
	// views are the nodes of the last decision.
	views []planner.NodeView
	// openTasks are those of the last decision.
	openTasks []planner.Task
	// These start anew with each connection to the bus.
	session uint64
	epoch   string
}

// Lead reconciles whenever something has changed or a timer is due, until ctx
// ends. No scheduler has led since vacant, so that time counts toward no timeout.
func (s *Scheduler) Lead(ctx context.Context, vacant time.Time) {
	deps, clock := s.deps, s.deps.Runtime
	deps.Log.Info("leading")
	s.metrics.leading.Set(1)
	defer s.metrics.stepDown()

	l := &leader{
		Scheduler: s, Dependencies: deps,
		ledger:   &ledgerStore{client: deps.Ledgers, cache: deps.Caches.Ledgers, now: clock.Now},
		uncached: &uncachedReader{log: deps.Log, runtime: clock, api: deps.API, batchSize: largestBatch},
		statuses: newStatusPublisher(deps),
		term:     clock.NewID(),
		began:    clock.Now(),
		outage:   planner.Outage{Began: vacant},
	}
	for retry := firstRetry; ctx.Err() == nil; {
		began := l.now()
		wake, err := l.reconcile(ctx)
		if errors.Is(err, errDecideAgain) {
			continue
		}
		if err != nil {
			// A cache that is behind once is ordinary lag.
			_, behind := errors.AsType[*StaleError](err)
			if !apierrors.IsConflict(err) && (!behind || retry >= time.Second) && ctx.Err() == nil {
				l.Log.Warn("cannot finish a reconcile", "error", err)
				l.outage.Interrupt(began)
			}
			clock.Sleep(ctx, clock.Jitter(retry))
			retry = min(2*retry, longestRetry)
			continue
		}
		retry = firstRetry
		s.metrics.reconcileSeconds.Observe(l.since(began).Seconds())
		clock.Sleep(ctx, l.ledger.nextWrite().Sub(l.now()))
		// This keeps planning to half a core, even in a cluster whose pods change all the time.
		clock.Sleep(ctx, l.planTook)
		l.await(ctx, wake)
	}
}

func (l *leader) now() time.Time                  { return l.Runtime.Now() }
func (l *leader) since(t time.Time) time.Duration { return l.now().Sub(t) }

// await returns when something has changed, a cache has gone stale, or wake has come. A zero wake never comes.
func (l *leader) await(ctx context.Context, wake time.Time) {
	// This puts the deadline on the monotonic clock, which a change of the system's time does not move.
	now := l.now()
	deadline, setsUsable := now.Add(wake.Sub(now)), l.sets.usable
	for {
		if left := deadline.Sub(l.now()); !wake.IsZero() && left <= staleRecheck {
			l.Runtime.Await(ctx, left)
			return
		}
		// No event says that a cache has gone stale, so the leader has to look.
		if l.Runtime.Await(ctx, staleRecheck) || l.Caches.Stale() != nil || (l.Caches.PatchSetsUnusable() == nil) != setsUsable {
			return
		}
	}
}

// reconcile gathers, decides, stores and publishes, in that order. It returns when to look again.
func (l *leader) reconcile(ctx context.Context) (time.Time, error) {
	session := l.Bus.Session()
	if !session.Connected {
		l.outage.Interrupt(l.now())
		return time.Time{}, nil
	}
	if session.Serial != l.session {
		l.session, l.epoch = session.Serial, l.Runtime.NewID()
		l.outbox = newOutbox(l.Bus, l.Log)
		l.statuses.forgetSent()
	}
	if stale := l.Caches.Stale(); stale != nil {
		return l.reportStale(session, stale), nil
	}
	ctx, cancel := l.Runtime.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()

	ledger, err := l.ledger.load(ctx)
	if err != nil {
		return time.Time{}, err
	}
	l.readCatalogs(ctx)
	cachesAllow := l.allowedByCaches()
	in := l.input(session, ledger)
	// Time without the API server, here or in a worker, counts against no deadline.
	if workerIsStale(l.openTasks, in.Results) {
		l.outage.Interrupt(in.Now)
	} else {
		l.outage.End(in.Now)
	}
	in.Outage = l.outage
	decision := l.Plan(in)
	l.planTook = l.since(in.Now)
	risky := riskyChangesOf(ledger, decision.Ledger)
	// This comes before the uncached reads, which would otherwise be made twice.
	if !cachesAllow(risky) {
		return time.Time{}, cmp.Or(l.verifyCaches(ctx, risky), errDecideAgain)
	}
	readsBegan := l.now()
	live, readAgain, unanswered := l.uncached.answer(ctx, decision.LiveChecks)
	if len(live) > 0 {
		in.Live, in.Now = live, l.now()
		decision = l.Plan(in)
		if risky = riskyChangesOf(ledger, decision.Ledger); !cachesAllow(risky) {
			l.uncached.forget()
			return time.Time{}, cmp.Or(l.verifyCaches(ctx, risky), errDecideAgain)
		}
	}

	if err := l.store(ctx, in, decision, risky); err != nil {
		l.uncached.forget()
		return time.Time{}, err
	}
	if decision.OutageSettled {
		l.outage = planner.Outage{}
	}
	if unanswered {
		l.outage.Interrupt(readsBegan)
	}
	publishAgain := l.publish(decision)
	if ledger != nil {
		l.statuses.publishDeleted(ledger.Grants, l.now())
	}
	return earliest(decision.Wake, readAgain, publishAgain, l.deleteSpent(ctx, decision.SpentOverrides),
		l.writePatchSets(ctx, in.PatchSets, decision), l.writeCatalogs(ctx, decision.Catalogs)), nil
}

func (l *leader) input(session bus.Session, ledger *v1.UpdateLedgerSpec) planner.Input {
	caches := l.Caches
	in := planner.Input{
		Now: l.now(), Listening: cmp.Or(session.StreamsCreated, slices.MaxFunc([]time.Time{session.Since, l.began}, time.Time.Compare)),
		Epoch: l.epoch, Term: l.term, NewID: l.Runtime.NewID, Namespace: l.Namespace, Memo: &l.memo, Ledger: ledger,
		Policies: caches.Policies.List(), Nodes: caches.Nodes.List(), NodeUpdates: caches.NodeUpdates.List(), Pods: caches.Pods, Budgets: caches.BudgetsIn,
		Volumes: caches.Volumes, Overrides: caches.Overrides.List(),
		UpdateBudgets: caches.UpdateBudgets.List(), Requests: caches.Requests.List(), Records: caches.Records.List(),
		PatchSets: caches.PatchSets.List(), PatchSetRefused: l.sets.refused, Lists: l.Inbox.knownLists(),
		Catalogs: l.catalogs.current, Previous: l.views,
	}
	unusable := caches.PatchSetsUnusable()
	if l.sets.usable = unusable == nil; unusable != nil {
		in.PatchSetsUnavailable = whyUnusable(unusable)
	}
	if l.started.After(in.Listening) {
		// The stored states take a moment to arrive.
		in.Listening = l.started
	}
	in.Agents, in.Results = l.Inbox.snapshot(in.Now, ledger)
	return in
}

// store writes a decision's ledger. If the API server refuses it for good, the statuses say why.
func (l *leader) store(ctx context.Context, in planner.Input, decision planner.Decision, risky riskyChanges) (err error) {
	if risky.newGrants {
		err = l.ledger.checkSchema(ctx)
	}
	if err == nil {
		err = l.ledger.compareAndSwap(ctx, decision.Ledger)
	}
	if in.Frozen = refusalOf(err); in.Frozen != "" {
		frozen := l.Plan(in)
		l.statuses.publish(frozen, l.now())
		l.metrics.fleet.last.Store(&frozen)
	}
	return err
}

// publish acts on a decision whose ledger is stored, and says when something is next due to be sent.
func (l *leader) publish(decision planner.Decision) (again time.Time) {
	l.openTasks, l.views = decision.Tasks, decision.Nodes
	l.busy.Store(decision.Busy)
	pages, askAgain := l.Inbox.listCommands(decision.WantedLists)
	decision.Commands = append(decision.Commands, pages...)
	again = earliest(askAgain, l.outbox.send(decision, l.now()))
	for _, event := range decision.Events {
		l.Bus.Announce(event.About, event.Event)
	}
	l.metrics.observe(decision)
	return earliest(again, l.statuses.publish(decision, l.now()))
}

// refusalOf explains a failed write that trying again will not fix. It is empty for any other error.
func refusalOf(err error) string {
	var status *apierrors.StatusError
	switch {
	case !errors.As(err, &status):
		return ""
	case apierrors.IsBadRequest(err), apierrors.IsInvalid(err):
		return "The API server refuses the ledger; apply the CRDs of this release of Refit. It says: " + status.Error()
	case apierrors.IsNotFound(err) && status.Status().Details != nil && status.Status().Details.Name == "":
		return "The API server does not know the ledger; apply the CRDs of this release of Refit. It says: " + status.Error()
	case apierrors.IsForbidden(err):
		return "The scheduler may not write the ledger; apply the manifests of this release of Refit. The API server says: " + status.Error()
	default:
		return ""
	}
}

// earliest ignores zero times.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
