package planner

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These effects hand out work. It is sent again and again, for as long as a stage asks for it.

// sendTask hands a task to the drainer or the verifier, unless that has reported it done.
func sendTask(step bus.Step, task bus.Task) effect {
	return func(e *engine) {
		task.Ticket = e.ticket(step)
		if e.Results[task.Ticket].Outcome != bus.OutcomeDone {
			e.out.Tasks = append(e.out.Tasks, Task{Node: e.node.ref(), Task: task})
		}
	}
}

// sendAsItIs is for a gate or a hook, whose task has a nonce of its own.
func sendAsItIs(task Task) effect {
	return func(e *engine) { e.out.Tasks = append(e.out.Tasks, task) }
}

func sendCommand(command bus.Command) effect {
	return func(e *engine) { e.out.command(e.node, command) }
}

// askAgent asks for a new report that repeats the question's Echo, unless one has come.
func askAgent(question bus.Command) effect {
	return func(e *engine) {
		if question.Action = bus.ActionReport; !e.agentEchoed(question) {
			e.out.command(e.node, question)
		}
	}
}

func requestDownload(e *engine) { e.out.requestDownload(e.fleet, e.node, e.grant.Target) }

// readUncached asks the scheduler for the Node, its pods and its policy, straight from the API server.
func readUncached(check LiveCheck) effect {
	return func(e *engine) {
		check.Node, check.Policy = e.node.ref(), e.grant.Policy
		e.out.LiveChecks = append(e.out.LiveChecks, check)
	}
}

// These effects publish an event. So that it is published once, return one with an outcome that leaves the step, or in whenStepIsDone.

func announce(reason, message string) effect {
	return func(e *engine) { e.out.grantEvent(e.grant, reason, message) }
}

func warn(cause *v1.Cause) effect {
	return func(e *engine) { e.out.grantWarning(e.grant, *cause) }
}

// These effects record progress in the grant.

// restartTimer starts the timer that overdue reads.
func restartTimer(e *engine) { e.grant.Since = e.clock.Stamp() }

// discardResults gives the grant's tasks a new nonce, so that the services must look again.
func discardResults(e *engine) { e.grant.Round++ }

// recordBaseline notes what the drained node can do now, all of which it must do again after its reboot.
func recordBaseline(read uncachedFacts) effect {
	return func(e *engine) {
		recordHealth(e.grant, read.node, read.pods)
		e.grant.Probes = passedProbes(e.node.agent.Probes)
	}
}

// verifyAfterUncordon puts the proof of the node's health off until the Settle step.
func verifyAfterUncordon(e *engine) { e.grant.Unverified = true }

func markVerified(e *engine) {
	if e.grant.Failure = nil; e.grant.Unverified {
		// The node is back in service already. The wait for its workloads begins now.
		e.grant.Unverified = false
		restartTimer(e)
	}
}

// forgetWorkload stops the wait for one of the grant's workloads.
func forgetWorkload(i int) effect {
	return func(e *engine) { e.grant.Workloads = slices.Delete(e.grant.Workloads, i, i+1) }
}

// beginGap notes that only budget.gap is left to wait for.
func beginGap(e *engine) {
	if e.grant.Settled == nil {
		e.grant.Settled, e.grant.Failure = new(e.clock.Stamp()), nil
	}
}

// passToPresentPolicy is for a grant whose policy was replaced by one of another name.
func passToPresentPolicy(e *engine) {
	e.policy = e.node.policy()
	e.grant.Policy, e.rules = e.policy.Name, &e.policy.rules
}

// beginRollback turns the grant into one that rollbackGrant has made of it.
func beginRollback(back v1.Grant) effect {
	return func(e *engine) {
		*e.grant = back
		discardResults(e)
		e.enter(v1.StepDrain)
		e.out.grantEvent(e.grant, "RollbackStarted", "Rolling back to "+e.grant.Target)
	}
}

// rollBackAndBar is for a failed node whose failure is put down to its release.
func rollBackAndBar(r *rollout) effect {
	return func(e *engine) {
		why := fmt.Sprintf("Node %s failed with %s: %s", e.node.Name, e.grant.Failure.Reason, e.grant.Failure.Message)
		beginRollback(rollbackGrant(&e.nodeFacts, r.Target, r.From))(e)
		rolloutTracker{e.fleet, e.out}.haltAndBar(e.policy, r, why)
	}
}
