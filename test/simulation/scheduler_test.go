package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/scheduler"
)

const ownNamespace = "refit-system"

// schedulerProcess runs the production Scheduler, and is all of its Dependencies.
// There is no election, so it always believes that it leads.
type schedulerProcess struct {
	process
	w     *world
	name  string
	inbox *scheduler.Inbox

	caches        cacheSet
	nodes         *cache[*corev1.Node]
	pods          *podCache
	policies      *cache[*v1.UpdatePolicy]
	updates       *cache[*v1.NodeUpdate]
	overrides     *cache[*v1.UpdateOverride]
	updateBudgets *cache[*v1.UpdateBudget]
	requests      *cache[*v1.MaintenanceRequest]
	records       *cache[*v1.PromotionRecord]

	// waiting is the thread that is in Await, if any.
	waiting *thread
	timer   alarm
	woken   bool

	last        decided
	openAnswers []openAnswer
	// listed is when each node's pods were last read from the API server.
	listed map[string]time.Time
	// overridesListed is the version of the overrides that it last read from the API server.
	overridesListed int
}

func (w *world) startScheduler() {
	s := &schedulerProcess{w: w, name: w.newID("s"), listed: map[string]time.Time{}}
	s.timer = alarm{owner: &s.process, ring: s.endAwait}
	s.caches = cacheSet{w: w, owner: &s.process}
	s.nodes, s.pods = watch(&s.caches, &w.api.nodes), watchPods(&s.caches)
	s.policies, s.updates = watch(&s.caches, &w.api.policies), watch(&s.caches, &w.api.updates)
	s.overrides = watch(&s.caches, &w.api.overrides)
	s.updateBudgets, s.requests, s.records = watch(&s.caches, &w.api.updateBudgets), watch(&s.caches, &w.api.requests), watch(&s.caches, &w.api.records)
	budgets := watch(&s.caches, &w.api.budgets)

	production := scheduler.New(scheduler.Dependencies{
		Namespace: ownNamespace, Log: w.logger(s.name), Plan: s.plan, Runtime: s, API: s, Ledgers: s, Bus: s,
		Caches: scheduler.Caches{
			Nodes: s.nodes, Policies: s.policies, NodeUpdates: s.updates, Overrides: s.overrides,
			Ledgers: watch(&s.caches, &w.api.ledgers), Pods: s.pods,
			PatchSets: watch(&s.caches, &w.api.sets), PatchSetsUnusable: func() *scheduler.StaleError { return nil },
			UpdateBudgets: s.updateBudgets, Requests: s.requests, Records: s.records,
			Budgets: budgets, BudgetsIn: func(string) []*cluster.Budget { return budgets.objects },
			Stale: s.caches.stale, Verify: s.verifyCaches,
		},
	}, scheduler.Options{})
	s.inbox = production.Inbox
	for _, stored := range w.bus.states {
		s.inbox.PutState(stored.node, stored.state, stored.at)
	}
	vacant := w.leaseRenewed
	if len(w.schedulers) > 0 {
		vacant = w.now
	}
	w.schedulers = append(w.schedulers, s)
	w.spawn(&s.process, func() { production.Lead(context.Background(), vacant) })
}

func (w *world) stopScheduler(s *schedulerProcess) {
	s.dead, w.leaseRenewed = true, w.now
	w.schedulers = filter(w.schedulers, func(other *schedulerProcess) bool { return other != s })
}

func (s *schedulerProcess) plan(in planner.Input) planner.Decision {
	s.w.tally.plans++
	// A second plan, with the answers to the uncached reads, reuses what the first gathered.
	if in.Live == nil {
		s.last.gathered, s.last.openAnswers, s.last.overridesSeen = in.Now, s.openAnswers, s.overrides.shown
	}
	s.last.overridesListed = s.overridesListed
	s.last.Decision, s.last.in, s.last.pods = planner.Plan(in), in, s.pods.objects
	s.w.checkStatuses(in, s.last.Decision)
	return s.last.Decision
}

// The methods of scheduler.Runtime.

func (s *schedulerProcess) Now() time.Time                       { return s.w.now }
func (s *schedulerProcess) NewID() string                        { return s.w.newID("g") }
func (s *schedulerProcess) Jitter(d time.Duration) time.Duration { return s.w.between(d, d+d/2) }

func (s *schedulerProcess) Sleep(_ context.Context, d time.Duration) {
	if d > 0 {
		s.w.sleep(d)
	}
}

func (s *schedulerProcess) Wake() {
	if s.woken = true; s.waiting != nil {
		s.w.set(&s.timer, 0)
	}
}

// Await returns late by the seed's schedulerDelay, as it does in a process that is short of CPU.
func (s *schedulerProcess) Await(_ context.Context, d time.Duration) (early bool) {
	if !s.woken {
		s.waiting = s.w.running
		s.w.set(&s.timer, d)
		s.w.suspend()
	}
	if early = s.woken; early || d < time.Second {
		s.w.sleep(s.w.faults.schedulerDelay)
		s.woken = false
	}
	return early
}

func (s *schedulerProcess) endAwait() {
	waiting := s.waiting
	s.waiting = nil
	s.w.resume(waiting)
}

func (s *schedulerProcess) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return s.w.withTimeout(ctx, d), func() {}
}

func (s *schedulerProcess) Parallel(_ int, work []func() error) (err error) {
	for _, i := range s.w.random.Perm(len(work)) {
		err = cmp.Or(err, work[i]())
	}
	return err
}

// The methods of scheduler.API and scheduler.LedgerClient.

func (s *schedulerProcess) verifyCaches(ctx context.Context, names []string) error {
	return cmp.Or(s.nodes.verify(ctx, nil), s.policies.verify(ctx, nil), s.overrides.verify(ctx, nil), s.updates.verify(ctx, names),
		s.updateBudgets.verifyUnlessEmpty(ctx), s.requests.verifyUnlessEmpty(ctx), s.records.verifyUnlessEmpty(ctx))
}

func (s *schedulerProcess) PodsOn(ctx context.Context, node string) ([]*cluster.Pod, error) {
	var pods []*cluster.Pod
	var listed time.Time
	err := s.w.request(ctx, func() error {
		pods, listed = s.w.podsOn(node), s.w.now
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.listed[node] = listed
	return pods, nil
}

func (s *schedulerProcess) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return read(ctx, s.w, &s.w.api.nodes, name)
}

func (s *schedulerProcess) Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
	return read(ctx, s.w, &s.w.api.policies, name)
}

func (s *schedulerProcess) Request(ctx context.Context, name string) (*v1.MaintenanceRequest, error) {
	return read(ctx, s.w, &s.w.api.requests, name)
}

func (s *schedulerProcess) Overrides(ctx context.Context) ([]*v1.UpdateOverride, error) {
	var stored []*v1.UpdateOverride
	var version int
	if err := s.w.request(ctx, func() error {
		stored, version = s.w.api.overrides.objects, s.w.api.overrides.version
		return nil
	}); err != nil {
		return nil, err
	}
	s.overridesListed = version
	return stored, nil
}

func (s *schedulerProcess) DeleteOverride(ctx context.Context, override *v1.UpdateOverride) error {
	return s.w.request(ctx, func() error {
		switch stored := s.w.api.overrides.get(override.Name); {
		case stored == nil:
			return errNotFound
		case stored.UID != override.UID:
			return errConflict
		}
		s.w.api.overrides.remove(override.Name)
		return nil
	})
}

func (s *schedulerProcess) CreatePatchSet(ctx context.Context, set *v1.PatchSet) error {
	return s.w.request(ctx, func() error {
		if s.w.api.sets.get(set.Name) != nil {
			return errExists
		}
		stored := set.DeepCopy()
		stored.UID, stored.CreationTimestamp = types.UID(s.w.newID("u")), metav1.NewTime(s.w.now.Truncate(time.Second))
		s.w.checkNewSet(stored)
		s.w.api.sets.put(s.w, stored)
		return nil
	})
}

// The catalogs draw no fault and take no time, so that each seed stays the run that it was recorded for.
func (s *schedulerProcess) Catalogs(context.Context) (catalogs []v1.UpdateCatalog, _ error) {
	for _, catalog := range s.w.api.catalogs.objects {
		catalogs = append(catalogs, *catalog.DeepCopy())
	}
	return catalogs, nil
}

func (s *schedulerProcess) StoreCatalog(_ context.Context, catalog *v1.UpdateCatalog) (*v1.UpdateCatalog, error) {
	if old := s.w.api.catalogs.get(catalog.Name); old != nil && old.ResourceVersion != catalog.ResourceVersion {
		return nil, errConflict
	}
	stored := catalog.DeepCopy()
	s.w.api.catalogs.put(s.w, stored)
	return stored.DeepCopy(), nil
}

func (s *schedulerProcess) DeletePatchSet(ctx context.Context, set *v1.PatchSet) error {
	return s.w.request(ctx, func() error {
		if stored := s.w.api.sets.get(set.Name); stored == nil || stored.UID != set.UID {
			return errNotFound
		}
		s.w.api.sets.remove(set.Name)
		return nil
	})
}

func (s *schedulerProcess) Get(ctx context.Context, name string, _ metav1.GetOptions) (*v1.UpdateLedger, error) {
	return read(ctx, s.w, &s.w.api.ledgers, name)
}

func (s *schedulerProcess) Create(ctx context.Context, ledger *v1.UpdateLedger, options metav1.CreateOptions) (*v1.UpdateLedger, error) {
	d := s.last
	return ledger, s.w.request(ctx, func() error {
		if s.w.api.ledgers.get(ledger.Name) != nil {
			return errExists
		}
		if len(options.DryRun) == 0 {
			s.w.storeLedger(ledger, d)
		}
		return nil
	})
}

// Update is unconditional for a ledger that names no resourceVersion.
func (s *schedulerProcess) Update(ctx context.Context, ledger *v1.UpdateLedger, _ metav1.UpdateOptions) (*v1.UpdateLedger, error) {
	d := s.last
	return ledger, s.w.request(ctx, func() error {
		switch stored := s.w.api.ledgers.get(ledger.Name); {
		case stored == nil:
			return errNotFound
		case ledger.ResourceVersion != "" && ledger.ResourceVersion != stored.ResourceVersion:
			return errConflict
		}
		s.w.storeLedger(ledger, d)
		return nil
	})
}

func (w *world) storeLedger(ledger *v1.UpdateLedger, d decided) {
	w.checkLedger(d)
	w.api.backups = append(w.api.backups, ledger)
	w.api.ledgers.put(w, ledger)
	w.injectSoon(w.faults.afterLedgerWrite)
	w.syncAfter(d)
	if w.tally.barred > 0 || w.tally.suspected > 0 && w.faults.calm && w.chance(3) {
		w.endCalm()
	}
	if w.uses(gated) && w.chance(10) {
		w.after(w.between(0, 5*time.Second), w.startIncident)
	}
}

// The methods of scheduler.Bus.

func (s *schedulerProcess) Session() bus.Session {
	b := &s.w.bus
	return bus.Session{Connected: !b.down, Serial: b.session, Since: b.since, StreamsCreated: b.since}
}

func (s *schedulerProcess) Announce(about bus.Topic, event bus.Event) {
	s.w.logf("%s: %s%s %s: %s", s.name, about.Node.Name, about.Policy, event.Reason, event.Message)
}

func (s *schedulerProcess) PublishCommand(node bus.Node, command bus.Command) error {
	listed := s.listed[node.Name]
	return s.w.send(func() {
		for _, m := range s.w.machines {
			if m.agent != nil && m.agent.node == node && !m.cutOff {
				s.w.logf("command to %s: %s", node.Name, asJSON{command})
				if (command.Action == bus.ActionReboot || command.Action == bus.ActionInstall) && listed.After(m.lastCheck) {
					m.lastCheck = listed
				}
				m.agent.core.Receive(m.agent.ctx, command)
				m.agent.advance()
			}
		}
	})
}

func (s *schedulerProcess) PublishTask(node bus.Node, task bus.Task) error {
	return s.w.send(func() {
		if able := filter(s.w.workers, func(p *workerProcess) bool { return slices.Contains(p.role.Steps(), task.Step) }); len(able) > 0 {
			pick(&s.w.clock, able...).receive(node, task)
		}
	})
}

func (s *schedulerProcess) PublishNodeStatus(about bus.Topic, view bus.View[v1.NodeUpdateStatus]) error {
	return s.w.send(func() { s.w.writeNodeStatus(about.Node, view) })
}

func (s *schedulerProcess) PublishPolicyStatus(about bus.Topic, view bus.View[v1.UpdatePolicyStatus]) error {
	return s.w.send(func() { s.w.writePolicyStatus(about.Policy, view) })
}

func (s *schedulerProcess) PublishBudgetStatus(about bus.Topic, view bus.View[v1.UpdateBudgetStatus]) error {
	return s.w.send(func() { s.w.writeBudgetStatus(about.Budget, view) })
}

func (s *schedulerProcess) PublishRequestStatus(about bus.Topic, view bus.View[v1.MaintenanceRequestStatus]) error {
	return s.w.send(func() { s.w.writeRequestStatus(about.Request, view) })
}
