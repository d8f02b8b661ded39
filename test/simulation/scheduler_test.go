package simulation

import (
	"errors"
	"reflect"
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

// schedulerProcess does the I/O around the production planner, inbox and outbox.
// It always believes that it leads.
type schedulerProcess struct {
	process
	w           *world
	name, epoch string
	session     int
	started     time.Time
	outage      planner.Outage
	inbox       *scheduler.Inbox
	outbox      *scheduler.Outbox
	memo        planner.Memo

	nodes    *cache[*corev1.Node]
	pods     podIndex
	budgets  *cache[*cluster.Budget]
	policies *cache[*v1.UpdatePolicy]
	updates  *cache[*v1.NodeUpdate]
	// ledger is the last that it read or wrote. It is read again once in doubt.
	ledger  *v1.UpdateLedger
	inDoubt bool
	// listed is when each node's pods were last read past the cache.
	listed map[types.UID]time.Time

	timer                alarm
	passing, woken, busy bool
}

func (w *world) startScheduler() {
	s := &schedulerProcess{w: w, name: w.newID("s"), session: -1, started: w.now, outage: planner.Outage{Began: w.lastPass}, inDoubt: true, listed: map[types.UID]time.Time{}}
	s.timer = alarm{owner: &s.process, ring: func() { s.passing = true; w.spawn(&s.process, s.run) }}
	s.inbox = scheduler.NewInbox(w.Now, s.wake)
	s.nodes = w.api.nodes.watch(&s.process, func(before objects[*corev1.Node]) {
		for _, old := range before {
			if now := s.nodes.get(old.Name); now == nil || now.UID != old.UID {
				s.inbox.Forget(old.UID)
			}
		}
		s.wake()
	})
	s.pods = podIndex{w.api.pods.watch(&s.process, func(objects[*cluster.Pod]) { s.wakeIf(s.busy) }), w}
	s.budgets = w.api.budgets.watch(&s.process, func(objects[*cluster.Budget]) { s.wakeIf(s.busy) })
	s.policies = w.api.policies.watch(&s.process, func(objects[*v1.UpdatePolicy]) { s.wake() })
	s.updates = w.api.updates.watch(&s.process, func(before objects[*v1.NodeUpdate]) {
		s.wakeIf(!slices.EqualFunc(before, s.updates.objects, func(a, b *v1.NodeUpdate) bool { return a.Spec == b.Spec }))
	})
	w.api.ledgers.watch(&s.process, func(objects[*v1.UpdateLedger]) {
		if s.ledger != w.api.ledgers.get(v1.LedgerName) {
			s.inDoubt = true
			s.wake()
		}
	})
	w.schedulers = append(w.schedulers, s)
	for _, stored := range w.bus.states {
		s.inbox.PutState(stored.node, stored.state, stored.at)
	}
	s.wake()
}

func (w *world) stopScheduler(s *schedulerProcess) {
	s.dead = true
	w.schedulers = filter(w.schedulers, func(other *schedulerProcess) bool { return other != s })
}

func (s *schedulerProcess) wake() { s.wakeIf(true) }

func (s *schedulerProcess) wakeIf(news bool) {
	if s.woken = s.woken || news; s.woken && !s.passing {
		s.w.set(&s.timer, s.w.weather.schedulerPause)
	}
}

func (s *schedulerProcess) run() {
	s.woken = false
	again, err := s.pass()
	if s.passing = false; err != nil {
		s.w.logf("%s: %v", s.name, err)
		again = []time.Time{s.w.now.Add(time.Second)}
		if !errors.Is(err, errConflict) {
			s.outage.Interrupt(s.w.now)
		}
	}
	if again = slices.DeleteFunc(again, time.Time.IsZero); len(again) > 0 {
		s.w.set(&s.timer, max(s.w.weather.schedulerPause, slices.MinFunc(again, time.Time.Compare).Sub(s.w.now)))
	}
	s.wakeIf(false)
}

// pass returns the times at which to look again.
func (s *schedulerProcess) pass() (again []time.Time, err error) {
	w := s.w
	if w.bus.down {
		s.outage.Interrupt(w.now)
		return nil, nil
	}
	if s.session != w.bus.session {
		s.session, s.epoch, s.outbox = w.bus.session, w.newID("e"), scheduler.NewOutbox(s, silent)
	}
	if s.inDoubt {
		ledger, err := read(w, &w.api.ledgers, v1.LedgerName)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		s.ledger, s.inDoubt = ledger, s.woken
	}
	s.outage.End(w.now)
	in := s.gather()
	decision := planner.Plan(in)
	w.tally.passes++
	if in.Live = s.checkLive(decision.LiveChecks); len(in.Live) > 0 {
		in.Now = w.now
		decision = planner.Plan(in)
	}
	if len(decision.LiveChecks) > 0 {
		again = append(again, w.now.Add(pick(&w.clock, 2*time.Second, 20*time.Second)))
	}
	if err := s.store(in, decision); err != nil {
		s.inDoubt = true
		return nil, err
	}
	if s.busy, w.lastPass = decision.Busy, w.now; decision.OutageSettled {
		s.outage = planner.Outage{}
	}
	for _, e := range decision.Events {
		w.logf("%s: %s%s %s: %s", s.name, e.About.Node.Name, e.About.Policy, e.Reason, e.Message)
	}
	w.checkViews(in, decision)
	w.showViews(decision)
	return append(again, decision.Wake, s.outbox.Send(decision, w.now)), nil
}

func (s *schedulerProcess) gather() planner.Input {
	in := planner.Input{
		Now: s.w.now, Outage: s.outage, Listening: slices.MaxFunc([]time.Time{s.w.bus.since, s.started}, time.Time.Compare),
		Epoch: s.epoch, Term: s.name, NewID: func() string { return s.w.newID("g") }, Namespace: ownNamespace, Memo: &s.memo,
		Policies: s.policies.objects, Nodes: s.nodes.objects, NodeUpdates: s.updates.objects,
		Pods: s.pods, Budgets: func(string) []*cluster.Budget { return s.budgets.objects },
	}
	if s.ledger != nil {
		in.Ledger = &s.ledger.Spec
	}
	in.Agents, in.Results = s.inbox.Snapshot(in.Now, in.Ledger)
	return in
}

func (s *schedulerProcess) checkLive(checks []planner.LiveCheck) map[types.UID]planner.Live {
	if len(checks) == 0 {
		return nil
	}
	w, answers := s.w, map[types.UID]planner.Live{}
	for _, check := range checks {
		var live planner.Live
		var errNode, errPolicy error
		errPods := w.request(func() error {
			live.Pods, s.listed[types.UID(check.Node.UID)] = w.podsOn(check.Node.Name), w.now
			return nil
		})
		live.Node, errNode = read(w, &w.api.nodes, check.Node.Name)
		live.Policy, errPolicy = read(w, &w.api.policies, check.Policy)
		if !errors.Is(errors.Join(errPods, errNode, errPolicy), errTimeout) {
			answers[types.UID(check.Node.UID)] = live
		} else {
			delete(answers, types.UID(check.Node.UID))
		}
	}
	return answers
}

// store is a compare-and-swap.
func (s *schedulerProcess) store(in planner.Input, decision planner.Decision) error {
	w, base := s.w, s.ledger
	if base != nil && reflect.DeepEqual(&base.Spec, &decision.Ledger) {
		return nil
	}
	next := &v1.UpdateLedger{ObjectMeta: metav1.ObjectMeta{Name: v1.LedgerName}, Spec: decision.Ledger}
	return w.request(func() error {
		if w.api.ledgers.get(v1.LedgerName) != base {
			return errConflict
		}
		w.checkLedger(in, decision)
		s.ledger, w.api.backups = next, append(w.api.backups, next)
		w.api.ledgers.put(w, next)
		w.strikeSoon(w.weather.aim)
		return nil
	})
}

func (s *schedulerProcess) PublishCommand(node bus.Node, command bus.Command) error {
	listed := s.listed[types.UID(node.UID)]
	return s.w.send(func() {
		for _, m := range s.w.machines {
			if m.agent != nil && m.agent.node == node && !m.cutOff {
				s.w.logf("command to %s: %+v", node.Name, command)
				if command.Action == bus.ActionReboot && listed.After(m.lastCheck) {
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

// showViews stands in for the status writer.
func (w *world) showViews(decision planner.Decision) {
	for _, view := range decision.Nodes {
		if old := w.api.updates.get(view.Node.Name); old != nil && old.IsFor(types.UID(view.Node.UID)) && old.Status.NodeFacts != view.NodeFacts {
			w.logf("view of %s: %+v", view.Node.Name, view.NodeFacts)
			next := *old
			next.Status.NodeFacts = view.NodeFacts
			w.api.updates.put(w, &next)
		}
	}
}
