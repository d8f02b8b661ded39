package planner

import (
	"fmt"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// abort sends a node that will not reboot back to service.
func (e *engine) abort(cause *v1.Cause) {
	g := e.grant
	if g.Purpose == v1.PurposeRollback && !e.retried() {
		// The node still runs the bad release, so it stays cordoned.
		g.Purpose, g.Undo = v1.PurposeQuarantine, nil
		if g.Step == v1.StepReboot {
			g.Refusals++
		}
		g.Failure = shortened(*because(cause.Reason, "The rollback did not complete. %s", cause.Message))
		discardResults(e)
		e.enter(v1.StepDrain)
		return
	}
	g.Undo, g.Failure = shortened(*cause), nil
	e.enter(v1.StepRestore)
}

// fail returns what the failed node shows, or nil if its grant has ended.
func (e *engine) fail(cause *v1.Cause) *status {
	if e.grant.Step == v1.StepSettle && e.grant.Undo != nil {
		// The update was aborted and the node is back in service, so there is no reason to halt.
		e.endGrant()
		return nil
	}
	markFailed(cause)(e)
	return &status{v1.PhaseFailed, *cause}
}

// markFailed halts the rollout. The first message of a reason stays.
func markFailed(cause *v1.Cause) effect {
	return func(e *engine) {
		g := e.grant
		if g.Failure != nil && g.Failure.Reason == cause.Reason {
			return
		}
		first := g.Failure == nil
		g.Failure = shortened(*cause)
		e.out.event(grantTopic(g), bus.Event{Reason: string(cause.Reason), Message: cause.Message, Grant: g.ID, Policy: g.Policy, Warning: true, Failed: true})
		if e.policy != nil && first {
			e.out.policyWarning(e.policy, bus.ReasonRolloutHalted, fmt.Sprintf("Node %s failed with %s: %s", g.Node, cause.Reason, cause.Message))
		}
	}
}

func clearFailure(e *engine) { e.grant.Failure = nil }

// cancelReboot aborts a committed update, but only once the agent has refused the reboot.
func cancelReboot(cause *v1.Cause) effect {
	return func(e *engine) { e.grant.Undo = shortened(*cause) }
}

// forgetCancel is for a host that rebooted before the cancel reached it.
func forgetCancel(e *engine) { e.grant.Undo = nil }

// retry acts on a person's request to go on without this node's proof.
func (e *engine) retry() {
	g := e.grant
	if e.retryHook() {
		return
	}
	if g.Failure == nil {
		if g.Step == v1.StepSettle && e.node.shown.Reason.AwaitsWorkloadOwner() {
			e.out.grantEvent(g, string(v1.ReasonRetried), "Stopped waiting for its pods, on request")
			g.Workloads, g.Unverified = nil, false
		}
		return
	}
	g.Undo, g.Failure = shortened(*because(v1.ReasonRetried, "Returned to service on request, after %s: %s", g.Failure.Reason, g.Failure.Message)), nil
	switch g.Step {
	case v1.StepReboot:
		// The agent must first stop trying to reboot.
		restartTimer(e)
	case v1.StepDrain, v1.StepVerify:
		e.enter(v1.StepRestore)
	}
}

// endGrant frees the node's place in the budget, and records how its update went.
func (e *engine) endGrant() {
	n, g, result := e.node, e.grant, resultOf(e.grant)
	if g.Undo != nil && g.Purpose == v1.PurposeMaintenance {
		e.out.grantWarning(g, *because("MaintenanceUndone", "The node is back in service: %s", result.Message))
	} else if g.Undo != nil && g.Purpose != v1.PurposeQuarantine {
		e.out.grantWarning(g, *because("UpdateUndone", "The update did not complete: %s", result.Message))
	} else {
		e.out.grantEvent(g, string(result.Reason), result.Message)
	}
	if pol := e.policy; pol != nil {
		pol.record.LastReturn = new(e.clock.Stamp())
		if len(pol.Spec.Gates) > 0 {
			pol.record.Returns++
		}
		if g.Undo == nil && g.Request == nil {
			pol.record.Lost = nil
		}
	}
	if r := e.rollout(); r != nil {
		r.watch(g.Workloads, e.clock.Stamp())
		if g.Undo == nil {
			r.countUpdated(g, e.secondsAtWork(), e.rules.Soak)
			if len(g.Conditions) > 0 || n.agent != nil && len(g.Probes) < len(n.agent.Probes) {
				r.Impaired = last(append(r.Impaired, g.Node), maxRebooted)
			}
		}
	}
	countForDeletedPolicy(e)
	e.recordStepTime()
	n.finished = &v1.Attempt{
		Grant: g.ID, Policy: g.Policy, From: g.From, Target: g.Target, Started: g.Started, Finished: e.clock.Stamp(),
		Seconds: g.Seconds, Rebooted: n.bootID() != g.BootID, Cause: *result,
	}
	if g.Request != nil {
		n.finished.Request = g.Request.Name
	}
	e.backOff(*result)
	e.detachGrant(n)
	leaveHooksBehind(e.fleet, g, false)
}

func resultOf(g *v1.Grant) *v1.Cause {
	switch {
	case g.Undo != nil:
		return g.Undo
	case g.Purpose == v1.PurposeRollback:
		return because(v1.ReasonRolledBack, "Rolled back from %s to %s, and back in service", g.From, g.Target)
	case g.Purpose == v1.PurposeMaintenance:
		return because(v1.ReasonReturned, "Given back after its maintenance, verified and back in service")
	case g.Purpose == v1.PurposeReboot:
		return because(v1.ReasonPlainReboot, "Rebooted on request with no update, verified and back in service")
	case g.Target != "":
		return because(v1.ReasonUpdated, "Updated from %s to %s, and back in service", g.From, g.Target)
	default:
		return because(v1.ReasonUpdated, "Rebooted, verified and back in service")
	}
}
