package gatecheck

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// rig has one gate with a hold of 10 minutes in each policy. That of the
// policy named slow never answers. The policy named proven has a gate for the
// proof instead, which an updated node named broken closes. Its tests run on synctest's clock.
type rig struct {
	t          *testing.T
	generation atomic.Int64
	closed     atomic.Bool
	checks     atomic.Int64

	mu      sync.Mutex
	results map[string]bus.Result
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, results: map[string]bus.Result{}}
		r.generation.Store(1)
		test(t, r)
	})
}

func (r *rig) replica() *Checker {
	c := newChecker(func(name string) *v1.UpdatePolicy {
		gate := v1.Gate{Name: name, HoldFor: "10m", PrometheusAlerts: &v1.AlertsGate{GateServer: v1.GateServer{URL: "http://unused.invalid"}}}
		if name == "proven" {
			gate = v1.Gate{Name: name, Before: []v1.GateMoment{v1.GateBeforeProof}, PrometheusQuery: &v1.QueryGate{GateServer: gate.PrometheusAlerts.GateServer, Query: `up{node=~"$updatedNodes"}`}}
		}
		return &v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Generation: r.generation.Load()}, Spec: v1.UpdatePolicySpec{Gates: []v1.Gate{gate}}}
	}, func(ctx context.Context, gate gates.Gate) error {
		r.checks.Add(1)
		if gate.Name == "slow" {
			<-ctx.Done()
			return ctx.Err()
		}
		if r.closed.Load() || gate.PrometheusQuery != nil && strings.Contains(gate.PrometheusQuery.Text, "broken") {
			return errors.New("degraded")
		}
		return nil
	}, func(node bus.Node, result bus.Result) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.results[node.Name] = result
		return nil
	})
	go func() { _ = c.Run(r.t.Context()) }()
	return c
}

func beforeDrain(c *Checker, policy, nonce string) {
	c.Ask(bus.Node{Name: policy}, bus.Ticket{Nonce: nonce}, bus.GateTask{Policy: bus.PolicyRef{Name: policy, Generation: 1}})
}

func beforeReboot(c *Checker, node string, generation int64) {
	c.Ask(bus.Node{Name: node}, bus.Ticket{Nonce: node}, bus.GateTask{Policy: bus.PolicyRef{Name: "all", Generation: generation}, BeforeReboot: true})
}

// expect lets time pass, and then takes the last result for a node.
func (r *rig) expect(after time.Duration, node, nonce string, outcome bus.Outcome) {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := r.results[node]; got.Outcome != outcome || got.Nonce != nonce {
		r.t.Fatalf("%s at %s: got %+v, want %q under %q", node, time.Now().Format(time.TimeOnly), got, outcome, nonce)
	}
	delete(r.results, node)
}

func TestALongHoldEndsOnTimeWhileReplicasTakeTurns(t *testing.T) {
	for _, count := range []int{1, 2, 5} {
		withRig(t, func(_ *testing.T, r *rig) {
			var replicas []*Checker
			for range count {
				replicas = append(replicas, r.replica())
			}
			for repeat := range 40 {
				beforeDrain(replicas[repeat%count], "all", "first")
				r.expect(14*time.Second, "all", "first", bus.OutcomeWaiting)
				time.Sleep(time.Second)
			}
			beforeDrain(replicas[0], "all", "first")
			r.expect(checkEvery, "all", "first", bus.OutcomeDone)

			// The hold is not lost to a pause in asking, but to a node's return.
			time.Sleep(time.Minute)
			beforeDrain(replicas[0], "all", "first")
			r.expect(batchFor, "all", "first", bus.OutcomeDone)
			beforeDrain(replicas[0], "all", "second")
			r.expect(batchFor, "all", "second", bus.OutcomeWaiting)
		})
	}
}

func TestNodesShareALookButNeverAnEarlierOne(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		c := r.replica()
		beforeReboot(c, "first", 1)
		r.expect(0, "first", "first", bus.OutcomeDone)

		r.closed.Store(true)
		for i := range 500 {
			beforeReboot(c, fmt.Sprint(i), 1)
			time.Sleep(time.Millisecond)
		}
		time.Sleep(batchFor)
		for i := range 500 {
			r.expect(0, fmt.Sprint(i), fmt.Sprint(i), bus.OutcomeWaiting)
		}
		if r.checks.Load() != 2 {
			t.Errorf("got %d looks, want 2", r.checks.Load())
		}
	})
}

func TestAResultGoesOutOnAChangeOrARepeat(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		c := r.replica()
		r.closed.Store(true)
		beforeReboot(c, "n1", 1)
		r.expect(0, "n1", "n1", bus.OutcomeWaiting)
		r.expect(10*time.Second, "n1", "", "")
		beforeReboot(c, "n1", 1)
		r.expect(checkEvery, "n1", "n1", bus.OutcomeWaiting)
		r.closed.Store(false)
		r.expect(checkEvery, "n1", "n1", bus.OutcomeDone)
	})
}

func TestNoAnswerComesFromAnOlderPolicy(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		beforeReboot(r.replica(), "n1", 2)
		r.expect(10*time.Second, "n1", "", "")
		r.generation.Store(2)
		r.expect(checkEvery, "n1", "n1", bus.OutcomeDone)
	})
}

func TestASlowGateClosesAndDelaysNothingElse(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		c := r.replica()
		beforeDrain(c, "slow", "first")
		r.expect(time.Second, "slow", "", "")
		beforeReboot(c, "n1", 1)
		r.expect(0, "n1", "n1", bus.OutcomeDone)
		r.expect(checkTimeout, "slow", "first", bus.OutcomeWaiting)
	})
}

func TestLookingStopsWhenNobodyAsks(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		beforeDrain(r.replica(), "all", "first")
		time.Sleep(keepTimersFor + checkEvery)
		before := r.checks.Load()
		time.Sleep(time.Hour)
		if more := r.checks.Load() - before; more > 0 {
			t.Errorf("got %d more looks", more)
		}
	})
}

func TestAProofIsCheckedOnAfterItOpensAndWithItsLatestNodes(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		c := r.replica()
		ask := func(updated ...string) {
			c.Ask(bus.Node{Name: "proof"}, bus.Ticket{Nonce: "p"}, bus.GateTask{Policy: bus.PolicyRef{Name: "proven", Generation: 1}, Proof: true, UpdatedNodes: updated})
		}
		ask("n1")
		r.expect(batchFor, "proof", "p", bus.OutcomeDone)
		r.expect(checkEvery, "proof", "p", bus.OutcomeDone)
		r.closed.Store(true)
		r.expect(checkEvery, "proof", "p", bus.OutcomeWaiting)
		beforeDrain(c, "proven", "d")
		r.expect(batchFor, "proven", "d", bus.OutcomeDone)
		r.closed.Store(false)
		r.expect(checkEvery, "proof", "p", bus.OutcomeDone)
		ask("n1", "broken")
		r.expect(batchFor, "proof", "p", bus.OutcomeWaiting)

		time.Sleep(answerFor + checkEvery)
		checks := r.checks.Load()
		if time.Sleep(time.Minute); r.checks.Load() != checks {
			t.Error("the checks go on after the scheduler has stopped asking")
		}
	})
}
