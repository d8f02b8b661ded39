package scheduler

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
)

const (
	firstRetry   = 20 * time.Millisecond
	longestRetry = 15 * time.Second
)

// leader is one term of leadership.
type leader struct {
	*scheduler
	ledger *ledgerStore
	live   *liveChecker
	views  *viewPublisher
	outbox *Outbox

	term string
	memo planner.Memo
	// planning is how long the last decision took.
	planning time.Duration
	// began is when the term did.
	began time.Time
	// outage is one that the ledger does not have yet.
	outage planner.Outage
	// verified is when the caches last matched the API server, and verifiedNodes whose NodeUpdates did.
	verified      time.Time
	verifiedNodes map[string]bool
	// explained is when the policies last said that a cache is stale.
	explained time.Time
	// open has the tasks of the last decision.
	open []planner.Task
	// These start anew with each connection to the bus.
	session uint64
	epoch   string
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// lead makes a pass whenever something has changed or a timer is due. No scheduler has led since vacant.
func (s *scheduler) lead(ctx context.Context, vacant time.Time) {
	s.env.Log.Info("leading")
	s.metrics.leading.Set(1)
	defer s.metrics.stepDown()

	l := &leader{
		scheduler: s,
		term:      newID(),
		ledger:    &ledgerStore{client: s.env.Refit.RefitV1().UpdateLedgers(), cache: s.ledgers},
		views:     newViewPublisher(s),
		began:     time.Now(),
		outage:    planner.Outage{Began: vacant},
	}
	l.live = newLiveChecker(s.env)
	for retry := firstRetry; ctx.Err() == nil; {
		began := time.Now()
		wake, err := l.pass(ctx)
		if errors.Is(err, errDecideAgain) {
			continue
		}
		if err != nil {
			// A cache that is behind once is ordinary lag.
			_, behind := errors.AsType[*informer.StaleError](err)
			if !apierrors.IsConflict(err) && (!behind || retry >= time.Second) && ctx.Err() == nil {
				s.env.Log.Warn("cannot finish a pass", "error", err)
				l.outage.Interrupt(began)
			}
			service.Sleep(ctx, wait.Jitter(retry, 0.5))
			retry = min(2*retry, longestRetry)
			continue
		}
		retry = firstRetry
		s.metrics.passSeconds.Observe(time.Since(began).Seconds())
		service.Sleep(ctx, time.Until(l.ledger.restUntil()))
		// In a cluster whose pods never rest, planning takes at most half a core.
		service.Sleep(ctx, l.planning)
		l.await(ctx, wake)
	}
}

func (l *leader) await(ctx context.Context, wake time.Time) {
	var due <-chan time.Time
	if !wake.IsZero() {
		due = time.After(time.Until(wake))
	}
	for {
		select {
		case <-ctx.Done():
		case <-l.changed:
		case <-l.env.BusChanged:
		case <-due:
		case <-time.After(staleRecheck):
			// A cache goes stale precisely when nothing happens.
			if l.caches.Stale() == nil {
				continue
			}
		}
		return
	}
}

// pass gathers, decides, stores and acts, in that order. It returns when to look again.
func (l *leader) pass(ctx context.Context) (time.Time, error) {
	session := l.env.Bus.Session()
	if !session.Connected {
		l.outage.Interrupt(time.Now())
		return time.Time{}, nil
	}
	if session.Serial != l.session {
		l.session, l.epoch = session.Serial, newID()
		l.outbox = NewOutbox(l.env.Bus, l.env.Log)
		l.views.forgetSent()
	}
	if stale := l.caches.Stale(); stale != nil {
		return l.standStill(session, stale), nil
	}
	ctx, cancel := context.WithTimeout(ctx, service.RequestTimeout)
	defer cancel()

	ledger, err := l.ledger.load(ctx)
	if err != nil {
		return time.Time{}, err
	}
	trusts := l.trust()
	in := l.input(session, ledger)
	// Time without the API server, here or in a worker, counts against no deadline.
	if workerIsStale(l.open, in.Results) {
		l.outage.Interrupt(in.Now)
	} else {
		l.outage.End(in.Now)
	}
	in.Outage = l.outage
	decision := planner.Plan(in)
	l.planning = time.Since(in.Now)
	turn := turnOf(ledger, decision.Ledger)
	// This comes before the live checks, which would otherwise be made twice.
	if !trusts(turn) {
		return time.Time{}, cmp.Or(l.verifyCaches(ctx, turn), errDecideAgain)
	}
	checked := time.Now()
	live, liveAgain, unanswered := l.live.answer(ctx, decision.LiveChecks)
	if len(live) > 0 {
		in.Live, in.Now = live, time.Now()
		decision = planner.Plan(in)
		if turn = turnOf(ledger, decision.Ledger); !trusts(turn) {
			l.live.forget()
			return time.Time{}, cmp.Or(l.verifyCaches(ctx, turn), errDecideAgain)
		}
	}

	if turn.grants {
		err = l.ledger.checkSchema(ctx)
	}
	if err == nil {
		err = l.ledger.swap(ctx, decision.Ledger)
	}
	if err != nil {
		l.live.forget()
		if refusal := refusalOf(err); refusal != "" {
			in.Frozen = refusal
			frozen := planner.Plan(in)
			l.views.publish(frozen, time.Now())
			l.metrics.fleet.last.Store(&frozen)
		}
		return time.Time{}, err
	}
	if decision.OutageSettled {
		l.outage = planner.Outage{}
	}
	if unanswered {
		l.outage.Interrupt(checked)
	}
	l.open = decision.Tasks
	l.busy.Store(decision.Busy)
	sendAgain := l.outbox.Send(decision, time.Now())
	for _, event := range decision.Events {
		l.env.Announce(event.About, event.Event)
	}
	l.metrics.observe(decision)
	return earliest(decision.Wake, liveAgain, sendAgain, l.views.publish(decision, time.Now())), nil
}

func (l *leader) input(session bus.Session, ledger *v1.UpdateLedgerSpec) planner.Input {
	in := planner.Input{
		Now: time.Now(), Listening: cmp.Or(session.StreamsCreated, slices.MaxFunc([]time.Time{session.Since, l.began}, time.Time.Compare)),
		Epoch: l.epoch, Term: l.term, NewID: newID, Namespace: l.env.Namespace, Memo: &l.memo,
		Ledger: ledger, Policies: l.policies.List(), Nodes: l.nodes.List(), NodeUpdates: l.nodeUpdates.List(), Pods: l.pods, Budgets: l.budgets.Budgets,
	}
	if l.started.After(in.Listening) {
		// The stored states take a moment to arrive.
		in.Listening = l.started
	}
	in.Agents, in.Results = l.inbox.Snapshot(in.Now, ledger)
	return in
}

// refusalOf explains a write that trying again will not mend.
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

// earliest disregards zero times.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
