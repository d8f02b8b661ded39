package simulation

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	checkGatesEvery = 3 * time.Second
	answerGatesFor  = 40 * time.Second
)

// gateWatch is a model of the verifier's loop over the gates of one policy, before drains, before reboots or for a proof.
type gateWatch struct {
	policy              string
	beforeReboot, proof bool
	// updatedNodes are those of the latest question about a proof.
	updatedNodes []string
	questions    []*gateQuestion
	// nonce is that of the latest question before a drain. The time for holdFor counts under it.
	nonce string
	open  gates.OpenTimers
	timer alarm
}

type gateQuestion struct {
	node       bus.Node
	ticket     bus.Ticket
	generation int64
	asked      time.Time
	reported   bus.Result
}

// openAnswer is a verifier's word that all gates are open, as a scheduler heard it.
type openAnswer struct {
	// grant is set only for the answer before a reboot.
	grant string
	proof bool
	// policy is what the verifier's cache had.
	policy         *v1.UpdatePolicy
	checked, heard time.Time
}

func (p *workerProcess) askGates(node bus.Node, task bus.Task) {
	policy, beforeReboot, proof := task.Gate.Policy, task.Gate.BeforeReboot, task.Gate.Proof
	i := slices.IndexFunc(p.gateWatches, func(g *gateWatch) bool {
		return g.policy == policy.Name && g.beforeReboot == beforeReboot && g.proof == proof
	})
	if i < 0 {
		g := &gateWatch{policy: policy.Name, beforeReboot: beforeReboot, proof: proof}
		g.timer = alarm{owner: &p.process, ring: func() { p.answerGates(g) }}
		i, p.gateWatches = len(p.gateWatches), append(p.gateWatches, g)
	}
	g := p.gateWatches[i]
	g.updatedNodes = task.Gate.UpdatedNodes
	if !beforeReboot {
		g.nonce = task.Nonce
	}
	g.questions = slices.DeleteFunc(g.questions, func(q *gateQuestion) bool { return q.node == node })
	g.questions = append(g.questions, &gateQuestion{node: node, ticket: task.Ticket, generation: policy.Generation, asked: p.now})
	p.set(&g.timer, p.between(0, time.Second))
}

func (p *workerProcess) answerGates(g *gateWatch) {
	g.questions = slices.DeleteFunc(g.questions, func(q *gateQuestion) bool {
		return q.reported.Outcome == bus.OutcomeDone && !g.proof || p.now.Sub(q.asked) >= answerGatesFor
	})
	if len(g.questions) == 0 {
		return
	}
	p.set(&g.timer, checkGatesEvery)
	policy := p.policies.get(g.policy)
	if policy == nil {
		return
	}
	applicable, err := gates.Read(policy.Spec.Gates, g.beforeReboot)
	if g.proof {
		applicable, err = gates.ReadProof(policy.Spec.Gates, g.updatedNodes)
	}
	if err != nil {
		p.fail("the gates of policy %s cannot be read: %v", policy.Name, err)
	}
	var checks []gates.Check
	for _, gate := range applicable {
		checks = append(checks, gates.Check{Gate: gate, Blocked: p.judgeGate(gate)})
	}
	result := bus.Result{Outcome: bus.OutcomeDone}
	if closed := g.open.Judge(gates.Epoch{Policy: policy.UID, Generation: policy.Generation, Nonce: g.nonce}, p.now, checks); closed != "" {
		result = bus.Result{Outcome: bus.OutcomeWaiting, Reason: string(v1.ReasonGateClosed), Message: closed}
	}
	for _, q := range g.questions {
		if result.Ticket = q.ticket; q.generation <= policy.Generation && (q.reported != result || g.proof) && p.publishGateResult(q.node, result, policy, g.proof) == nil {
			q.reported = result
		}
	}
}

func (w *world) publishGateResult(node bus.Node, result bus.Result, policy *v1.UpdatePolicy, proof bool) error {
	checked := w.now
	return w.send(func() {
		for _, s := range w.schedulers {
			if result.Outcome == bus.OutcomeDone {
				s.openAnswers = append(s.openAnswers, openAnswer{result.Grant, proof, policy, checked, w.now})
			}
		}
		w.deliverResult(node, result)
	})
}
