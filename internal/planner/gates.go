package planner

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// gateBeforeDrain asks once for all of a policy's nodes. The nonce changes when
// a node returns, so health from before that does not count.
func (p *pass) gateBeforeDrain(pol *policyState) *v1.Cause {
	if !gates.Any(pol.Spec.Gates, false) {
		return nil
	}
	if pol.gate == nil {
		pol.gate = sync.OnceValue(func() *v1.Cause {
			ticket := bus.Ticket{Step: bus.StepGate, Nonce: fmt.Sprintf("%s-%s-%d-%d", p.Term, pol.UID, pol.Generation, pol.record.Returns)}
			return p.askGate(bus.Node{UID: string(pol.UID), Name: pol.Name}, ticket, bus.GateTask{Policy: pol.ref()})
		})
	}
	return pol.gate()
}

func (p *pass) gateBeforeReboot(n *node, g *v1.Grant) *v1.Cause {
	pol := p.byName[g.Policy]
	// What a bad release has upset must not keep it from being rolled back.
	if !gates.Any(pol.Spec.Gates, true) || g.Purpose == v1.PurposeRollback {
		return nil
	}
	ticket := bus.Ticket{Grant: g.ID, Step: bus.StepGate, Nonce: fmt.Sprintf("%s-%d-%d", p.Term, pol.Generation, g.Round)}
	return p.askGate(n.ref(), ticket, bus.GateTask{Policy: pol.ref(), BeforeReboot: true})
}

// askGate's nonces outlast a reconnect, which would otherwise cut a long holdFor
// short. Input.Results drops an open gate after a few seconds.
func (p *pass) askGate(about bus.Node, ticket bus.Ticket, task bus.GateTask) *v1.Cause {
	result := p.Results[ticket]
	if result.Outcome == bus.OutcomeDone {
		return nil
	}
	p.out.Tasks = append(p.out.Tasks, Task{Node: about, Task: bus.Task{Ticket: ticket, Gate: &task}})
	return because(v1.ReasonGateClosed, "%s", cmp.Or(result.Message, "Waiting for the verifier to check the gates"))
}
