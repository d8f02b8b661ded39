package planner

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner/verdict"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// rebootGates waits for the gates that are checked again on a drained node.
func rebootGates(f *nodeFacts) outcome {
	if f.policy == nil || !gates.Any(f.policy.Spec.Gates, true) {
		return done()
	}
	task := Task{Node: f.node.ref(), Task: bus.Task{
		Ticket: bus.Ticket{Grant: f.grant.ID, Step: bus.StepGate, Nonce: fmt.Sprintf("%s-%d-%d", f.Term, f.policy.Generation, f.grant.Round)},
		Gate:   &bus.GateTask{Policy: f.policy.ref(), BeforeReboot: true},
	}}
	if cause := closedGate(f.fleet, task); cause != nil {
		return wait(&status{v1.PhaseDraining, *cause}).with(sendAsItIs(task))
	}
	return done()
}

// drainGateTask checks the gates once, for all of a policy's waiting nodes. Its nonce changes
// when a node returns to service, so that health from before then does not count.
func drainGateTask(f *fleet, pol *policyState) Task {
	return Task{Node: bus.Node{UID: string(pol.UID), Name: pol.Name}, Task: bus.Task{
		Ticket: bus.Ticket{Step: bus.StepGate, Nonce: fmt.Sprintf("%s-%s-%d-%d", f.Term, pol.UID, pol.Generation, pol.record.Returns)},
		Gate:   &bus.GateTask{Policy: pol.ref()},
	}}
}

const awaitingGates = "Waiting for the verifier to check the gates"

// closedGate is nil if the verifier has found all gates open. Input.Results drops that answer after a few seconds.
// The nonces name the term and not the epoch, or a reconnect would cut a long holdFor short.
func closedGate(f *fleet, task Task) *v1.Cause {
	result := f.Results[task.Ticket]
	if result.Outcome == bus.OutcomeDone {
		return nil
	}
	return because(v1.ReasonGateClosed, "%s", cmp.Or(result.Message, awaitingGates))
}

// askDrainGates returns why no drain may start, or nil if the gates are open.
func askDrainGates(f *fleet, out *output, pol *policyState) *v1.Cause {
	if !gates.Any(pol.Spec.Gates, false) {
		return nil
	}
	task := drainGateTask(f, pol)
	closed := closedGate(f, task)
	if closed != nil {
		out.Tasks = append(out.Tasks, task)
	}
	return closed
}

const (
	// maxNameBytes keeps a task under the bus's limit for a message.
	maxNameBytes = 100_000
	// askGatesAgainAfter is how long Input.Results keeps the answer that gates are open.
	askGatesAgainAfter = 11 * time.Second
)

// usesProofGates reports whether gates are part of a rollout's proof now. Before the soak the updated nodes are empty, and there is nothing to measure.
func usesProofGates(f *fleet, pol *policyState, r *rollout) bool {
	if pol.invalid != nil || pol.haltedOnBadRelease() || !r.open() || r.Updated == 0 || !gates.AnyInProof(pol.Spec.Gates) {
		return false
	}
	closed := slices.ContainsFunc(r.openSuspects(), func(s v1.Suspect) bool { return s.Symptom == v1.SymptomGateClosed })
	return !needsProof(pol, r) || r.Soaking != nil || closed || r.canariesBack(pol) && !f.index.provable(r) && len(r.Watched) == 0
}

// askProofGates keeps asking about the gates that are part of the proof, once for all of a policy's rollouts.
func (t rolloutTracker) askProofGates(pol *policyState) *verdict.Gates {
	asking := slices.DeleteFunc(slices.Clone(pol.rollouts), func(r *rollout) bool { return !usesProofGates(t.fleet, pol, r) })
	if len(asking) == 0 {
		return nil
	}
	var updated []string
	size, sum := 0, fnv.New32a()
	for _, n := range pol.nodes {
		if size < maxNameBytes && !n.betweenDrainAndReturn() && slices.ContainsFunc(asking, func(r *rollout) bool { return r.hasUpdated(pol, n) }) {
			updated, size = append(updated, n.Name), size+len(n.Name)+len(`"",`)
			_, _ = fmt.Fprintln(sum, n.Name)
		}
	}
	task := drainGateTask(t.fleet, pol)
	task.Node.UID, task.Nonce = task.Node.UID+"-proof", fmt.Sprintf("%s-proof-%08x", task.Nonce, sum.Sum32())
	task.Gate.Proof, task.Gate.UpdatedNodes = true, updated
	result := t.Results[task.Ticket]
	if result.Outcome == bus.OutcomeDone {
		t.clock.wake(t.Now.Add(askGatesAgainAfter))
		return &verdict.Gates{Open: true}
	}
	t.out.Tasks = append(t.out.Tasks, task)
	return &verdict.Gates{Closed: bus.CleanText(result.Message, maxMessageBytes)}
}

// awaitProofGates is nil unless a node must wait for a fresh answer. A closed gate is a suspect, which holds the rollout by itself.
func awaitProofGates(n *node) *v1.Cause {
	if answer := n.rollout.proofGates; answer != nil && !answer.Open && !n.turn.onRequest {
		return because(v1.ReasonGateClosed, awaitingGates)
	}
	return nil
}

// gatesUnanswered reports whether the soak's time is over, and only the verifier's answer is missing.
func gatesUnanswered(f *fleet, pol *policyState, r *rollout) bool {
	return r.proofGates != nil && !r.proofGates.Open && r.Soaking != nil && f.clock.TimedOut(r.Soaking.Time, pol.rules.Soak+answerWithin)
}
