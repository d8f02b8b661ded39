// Package gatecheck answers gate tasks.
//
// It runs one loop for each policy and moment that is asked about, apart from
// the verifier's workers. So a slow gate delays no other task, nodes share their
// looks, and a hold is watched through the pauses between repeats of a task.
package gatecheck

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
)

const (
	// A new question waits at most shareFor for a look. Others wait for lookEvery.
	shareFor  = time.Second
	lookEvery = 3 * time.Second
	// lookTimeout and lookEvery together stay below gates.MaxGap.
	lookTimeout = 8 * time.Second
	// answerFor outlasts two of the scheduler's repeats.
	answerFor = 40 * time.Second
	// holdWatchFor outlasts the turns of all other replicas.
	holdWatchFor = 5 * time.Minute
)

// Keeper looks at gates for as long as someone waits for them.
type Keeper struct {
	policy  func(name string) *v1.UpdatePolicy
	look    func(context.Context, gates.Gate) error
	publish func(bus.Node, bus.Result) error

	mu      sync.Mutex
	watches map[topic]*watch
	opened  service.Signal
}

type topic struct {
	policy       string
	beforeReboot bool
}

// watch is guarded by Keeper.mu.
type watch struct {
	questions map[bus.Node]*question
	// nonce is the latest before a drain. Holds count under it.
	nonce   string
	asked   time.Time
	running bool
	wake    service.Signal
}

type question struct {
	ticket     bus.Ticket
	generation int64
	asked      time.Time
	reported   bus.Result
}

// New returns a Keeper that has not started.
func New(env *service.Env, caches *informer.Set) *Keeper {
	return newKeeper(caches.WatchPolicies().Get, sources{env.Kube, env.Namespace}.look, env.Bus.PublishResult)
}

func newKeeper(policy func(string) *v1.UpdatePolicy, look func(context.Context, gates.Gate) error, publish func(bus.Node, bus.Result) error) *Keeper {
	return &Keeper{policy: policy, look: look, publish: publish, watches: map[topic]*watch{}, opened: service.NewSignal()}
}

// Ask returns at once. The Keeper publishes the result, from a look that began
// after it first had the ticket, and each change of it until the gates are open.
func (k *Keeper) Ask(node bus.Node, ticket bus.Ticket, task bus.GateTask) {
	k.mu.Lock()
	defer k.mu.Unlock()
	about := topic{task.Policy.Name, task.BeforeReboot}
	w := k.watches[about]
	if w == nil {
		w = &watch{questions: map[bus.Node]*question{}, wake: service.NewSignal()}
		k.watches[about] = w
		k.opened.Raise()
	}
	w.asked = time.Now()
	if !task.BeforeReboot {
		w.nonce = ticket.Nonce
	}
	if q := w.questions[node]; q != nil && q.ticket == ticket && q.generation == task.Policy.Generation {
		// The last result may have been lost.
		q.asked, q.reported = w.asked, bus.Result{}
		return
	}
	w.questions[node] = &question{ticket: ticket, generation: task.Policy.Generation, asked: w.asked}
	w.wake.Raise()
}

// Run answers until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-k.opened:
		}
		k.mu.Lock()
		for about, w := range k.watches {
			if !w.running {
				w.running = true
				running.Go(func() { k.follow(ctx, about, w) })
			}
		}
		k.mu.Unlock()
	}
}

func (k *Keeper) follow(ctx context.Context, about topic, w *watch) {
	var holds gates.Holds
	for holding := false; ctx.Err() == nil; {
		questions, nonce, wanted := k.pending(about, w, holding)
		if !wanted {
			return
		}
		// Without a policy there is no answer, which the scheduler takes as closed.
		holding = false
		if policy := k.policy(about.policy); policy != nil {
			var result bus.Result
			result, holding = k.judge(ctx, policy, about.beforeReboot, nonce, &holds)
			if ctx.Err() == nil {
				k.answer(w, questions, policy.Generation, result)
			}
		}
		pause(ctx, shareFor, nil)
		pause(ctx, lookEvery-shareFor, w.wake)
	}
}

func pause(ctx context.Context, d time.Duration, wake service.Signal) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

// pending returns what the next look answers, or ends a watch that is no longer wanted.
func (k *Keeper) pending(about topic, w *watch, holding bool) (_ map[bus.Node]*question, nonce string, wanted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	select {
	case <-w.wake:
	default:
	}
	maps.DeleteFunc(w.questions, func(_ bus.Node, q *question) bool { return time.Since(q.asked) >= answerFor })
	if len(w.questions) == 0 && (!holding || time.Since(w.asked) >= holdWatchFor) {
		delete(k.watches, about)
		return nil, "", false
	}
	return maps.Clone(w.questions), w.nonce, true
}

func (k *Keeper) answer(w *watch, questions map[bus.Node]*question, generation int64, result bus.Result) {
	for node, q := range questions {
		result.Ticket = q.ticket
		k.mu.Lock()
		due := w.questions[node] == q && q.generation <= generation && q.reported != result
		k.mu.Unlock()
		if !due || k.publish(node, result) != nil {
			continue
		}
		k.mu.Lock()
		q.reported = result
		if result.Outcome == bus.OutcomeDone && w.questions[node] == q {
			delete(w.questions, node)
		}
		k.mu.Unlock()
	}
}

// judge looks at all gates at once. It also says whether any has a hold.
func (k *Keeper) judge(ctx context.Context, policy *v1.UpdatePolicy, beforeReboot bool, nonce string, holds *gates.Holds) (_ bus.Result, holding bool) {
	applicable, err := gates.Read(policy.Spec.Gates, beforeReboot)
	if err != nil {
		return worker.Waiting(v1.ReasonGateClosed, "The gates cannot be read: "+err.Error()), false
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	looks := make([]gates.Look, len(applicable))
	var looking sync.WaitGroup
	for i, gate := range applicable {
		holding = holding || gate.HoldFor > 0
		looking.Go(func() { looks[i] = gates.Look{Gate: gate, Blocked: k.look(ctx, gate)} })
	}
	looking.Wait()

	epoch := gates.Epoch{Policy: policy.UID, Generation: policy.Generation, Nonce: nonce}
	if blocked := holds.Judge(epoch, time.Now(), looks); blocked != "" {
		return worker.Waiting(v1.ReasonGateClosed, blocked), holding
	}
	return worker.Done("", "All gates are open"), holding
}
