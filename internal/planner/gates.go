package planner

import (
	"cmp"
	"fmt"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// rebootGates waits for the gates that are checked again on a drained node.
func rebootGates(f *nodeFacts) outcome {
	if !gates.Any(f.policy.Spec.Gates, true) {
		return done()
	}
	task := Task{Node: f.node.ref(), Task: bus.Task{
		Ticket: bus.Ticket{Grant: f.grant.ID, Step: bus.StepGate, Nonce: fmt.Sprintf("%s-%d-%d", f.Term, f.policy.Generation, f.grant.Round)},
		Gate:   &bus.GateTask{Policy: f.policy.ref(), BeforeReboot: true},
	}}
	if cause := closedGate(f.fleet, task); cause != nil {
		return wait(&status{v1.PhaseDraining, *cause}).with(sendGateTask(task))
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

// closedGate is nil if the verifier has found all gates open. Input.Results drops that answer after a few seconds.
// The nonces name the term and not the epoch, or a reconnect would cut a long holdFor short.
func closedGate(f *fleet, task Task) *v1.Cause {
	result := f.Results[task.Ticket]
	if result.Outcome == bus.OutcomeDone {
		return nil
	}
	return because(v1.ReasonGateClosed, "%s", cmp.Or(result.Message, "Waiting for the verifier to check the gates"))
}
