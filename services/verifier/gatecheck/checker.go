// Package gatecheck answers gate tasks. It queries Prometheus, Alertmanager and the API server, reads
// the Secret refit-gates, records in the ConfigMap refit-gate-urls where credentials were first used, and
// publishes results.
//
// It runs one loop for each policy and step, apart from the verifier's workers. So a slow gate delays
// no other task, nodes share their checks, and holdFor is timed without a break.
package gatecheck

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/endpoint"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/record"
	"github.com/refit-operator/refit/services/internal/service"
	"github.com/refit-operator/refit/services/internal/worker"
)

const (
	// A new request waits at most batchFor for a check. Open ones are checked again after checkEvery.
	batchFor   = time.Second
	checkEvery = 3 * time.Second
	// checkTimeout and checkEvery together stay below gates.MaxGap.
	checkTimeout = endpoint.Timeout
	// answerFor is how long a request stays open. The scheduler resends a task twice in that time.
	answerFor = 40 * time.Second
	// keepTimersFor is how long a gate with a holdFor is still checked while other replicas get the tasks.
	keepTimersFor = 5 * time.Minute
)

// Checker checks gates for as long as a node waits for them.
type Checker struct {
	policy  func(name string) *v1.UpdatePolicy
	check   func(context.Context, gates.Gate) error
	publish func(bus.Node, bus.Result) error
	// bindEarly may be nil.
	bindEarly func(context.Context)

	mu      sync.Mutex
	watches map[topic]*watch
	opened  service.Signal
}

type topic struct {
	policy              string
	beforeReboot, proof bool
}

// watch is guarded by Checker.mu.
type watch struct {
	requests map[bus.Node]*request
	// nonce is that of the latest request before a drain. A new one restarts holdFor.
	nonce string
	// updatedNodes are those of the latest request about a proof.
	updatedNodes []string
	asked        time.Time
	running      bool
	wake         service.Signal
}

type request struct {
	ticket     bus.Ticket
	generation int64
	asked      time.Time
	reported   bus.Result
}

// New returns a Checker that has not started.
func New(env *service.Env, caches *informer.Set) *Checker {
	policies := caches.WatchPolicies()
	from := sources{
		kube: env.Kube, namespace: env.Namespace,
		firstUse: newFirstUse(record.Record{Kube: env.Kube, Namespace: env.Namespace, Name: gates.FirstUseRecord}, policies.List, env.Log),
		anySilences: func() bool {
			return slices.ContainsFunc(policies.List(), func(policy *v1.UpdatePolicy) bool { return len(policy.Spec.Silences) > 0 })
		},
	}
	policies.OnChange(func(before, after *v1.UpdatePolicy) {
		if after != nil && (before == nil || before.UID != after.UID || before.Generation != after.Generation) {
			from.firstUse.changed.Raise()
		}
	})
	c := newChecker(policies.Get, from.check, env.Bus.PublishResult)
	c.bindEarly = from.bindEarly
	return c
}

func newChecker(policy func(string) *v1.UpdatePolicy, check func(context.Context, gates.Gate) error, publish func(bus.Node, bus.Result) error) *Checker {
	return &Checker{policy: policy, check: check, publish: publish, watches: map[topic]*watch{}, opened: service.NewSignal()}
}

// Ask returns at once. The Checker publishes a result from a check that began after it first saw the
// ticket, and then each change of that result until the gates are open. The gates of a proof must stay
// open, so it publishes the result of each of their checks.
func (c *Checker) Ask(node bus.Node, ticket bus.Ticket, task bus.GateTask) {
	c.mu.Lock()
	defer c.mu.Unlock()
	about := topic{task.Policy.Name, task.BeforeReboot, task.Proof}
	w := c.watches[about]
	if w == nil {
		w = &watch{requests: map[bus.Node]*request{}, wake: service.NewSignal()}
		c.watches[about] = w
		c.opened.Raise()
	}
	w.asked = time.Now()
	if !task.BeforeReboot {
		w.nonce = ticket.Nonce
	}
	sameNodes := slices.Equal(w.updatedNodes, task.UpdatedNodes)
	w.updatedNodes = task.UpdatedNodes
	if q := w.requests[node]; q != nil && q.ticket == ticket && q.generation == task.Policy.Generation && sameNodes {
		// The last result may have been lost.
		q.asked, q.reported = w.asked, bus.Result{}
		return
	}
	w.requests[node] = &request{ticket: ticket, generation: task.Policy.Generation, asked: w.asked}
	w.wake.Raise()
}

// Run answers until ctx ends.
func (c *Checker) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	if c.bindEarly != nil {
		running.Go(func() { c.bindEarly(ctx) })
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-c.opened:
		}
		c.mu.Lock()
		for about, w := range c.watches {
			if !w.running {
				w.running = true
				running.Go(func() { c.follow(ctx, about, w) })
			}
		}
		c.mu.Unlock()
	}
}

func (c *Checker) follow(ctx context.Context, about topic, w *watch) {
	var timers gates.OpenTimers
	for hasHoldFor := false; ctx.Err() == nil; {
		round, wanted := c.pending(about, w, hasHoldFor)
		if !wanted {
			return
		}
		// Without a policy there is no answer, which the scheduler takes as closed.
		hasHoldFor = false
		if policy := c.policy(about.policy); policy != nil {
			var result bus.Result
			result, hasHoldFor = c.judge(ctx, policy, round, &timers)
			if ctx.Err() == nil {
				c.answer(w, round, policy.Generation, result)
			}
		}
		pause(ctx, batchFor, nil)
		pause(ctx, checkEvery-batchFor, w.wake)
	}
}

func pause(ctx context.Context, d time.Duration, wake service.Signal) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

// round is what one check of a watch's gates answers.
type round struct {
	topic
	requests     map[bus.Node]*request
	nonce        string
	updatedNodes []string
}

func (r round) read(specs []v1.Gate) ([]gates.Gate, error) {
	if r.proof {
		return gates.ReadProof(specs, r.updatedNodes)
	}
	return gates.Read(specs, r.beforeReboot)
}

// pending returns the next round, or ends a watch that is no longer needed.
func (c *Checker) pending(about topic, w *watch, hasHoldFor bool) (_ round, wanted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-w.wake:
	default:
	}
	maps.DeleteFunc(w.requests, func(_ bus.Node, q *request) bool { return time.Since(q.asked) >= answerFor })
	if len(w.requests) == 0 && (!hasHoldFor || time.Since(w.asked) >= keepTimersFor) {
		delete(c.watches, about)
		return round{}, false
	}
	return round{about, maps.Clone(w.requests), w.nonce, w.updatedNodes}, true
}

func (c *Checker) answer(w *watch, r round, generation int64, result bus.Result) {
	for node, q := range r.requests {
		result.Ticket = q.ticket
		c.mu.Lock()
		due := w.requests[node] == q && q.generation <= generation && (q.reported != result || r.proof)
		c.mu.Unlock()
		if !due || c.publish(node, result) != nil {
			continue
		}
		c.mu.Lock()
		q.reported = result
		if result.Outcome == bus.OutcomeDone && !r.proof && w.requests[node] == q {
			delete(w.requests, node)
		}
		c.mu.Unlock()
	}
}

// judge checks all gates concurrently. It also reports whether any has a holdFor.
func (c *Checker) judge(ctx context.Context, policy *v1.UpdatePolicy, r round, timers *gates.OpenTimers) (_ bus.Result, hasHoldFor bool) {
	applicable, err := r.read(policy.Spec.Gates)
	if err != nil {
		return worker.Waiting(v1.ReasonGateClosed, "The gates cannot be read: "+err.Error()), false
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	checks := make([]gates.Check, len(applicable))
	var checking sync.WaitGroup
	for i, gate := range applicable {
		hasHoldFor = hasHoldFor || gate.HoldFor > 0
		checking.Go(func() { checks[i] = gates.Check{Gate: gate, Blocked: c.check(ctx, gate)} })
	}
	checking.Wait()

	epoch := gates.Epoch{Policy: policy.UID, Generation: policy.Generation, Nonce: r.nonce}
	if blocked := timers.Judge(epoch, time.Now(), checks); blocked != "" {
		return worker.Waiting(v1.ReasonGateClosed, blocked), hasHoldFor
	}
	return worker.Done("", "All gates are open"), hasHoldFor
}
