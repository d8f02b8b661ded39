package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These stages begin the Drain step. They run at each call of Plan, so they also end a drain that is under way.

// notAlreadyCommitted notices an older ledger: the agent accepts a reboot only after a commit.
func notAlreadyCommitted(f *nodeFacts) outcome {
	accepted := func(a Agent) bool {
		return a.BootID == f.grant.BootID && grantOfReboot(a.Reboot.Grant) == f.grant.ID && (a.Reboot.Answer == bus.RebootAccepted || a.Reboot.Answer == bus.RebootInstalled && f.grant.WithoutDrain)
	}
	if slices.ContainsFunc(f.Agents[f.node.UID], accepted) {
		return repeat().with(assumeCommitted)
	}
	return done()
}

// notRebootedMeanwhile verifies a cordoned node that has come up on its target. The
// commit may have been lost, along with all that the agent said of it.
func notRebootedMeanwhile(f *nodeFacts) outcome {
	n, g := f.node, f.grant
	mayBeUpdated := g.Target != "" && n.cordonedFor(g)
	switch {
	case n.bootID() == g.BootID:
		return done()
	case mayBeUpdated && reconnecting(f.fleet, n):
		return waitWithoutTimeout(awaitingAgent(v1.PhaseDraining))
	case mayBeUpdated && n.agent != nil && n.agent.Host.Version == g.Target:
		return skipTo(v1.StepVerify)
	default:
		return abort(because(v1.ReasonUnplannedReboot, "The node restarted during its drain, not at Refit's request"))
	}
}

func stillAllowed(f *nodeFacts) outcome {
	if cause := abortReason(f); cause != nil {
		return abort(cause)
	}
	return done()
}

// withinBudget aborts if the policy has since lost other nodes, or some of its budget. Nodes
// that joined since were never in service, and those that are being removed will not be missed.
func withinBudget(f *nodeFacts) outcome {
	if f.policy == nil {
		return done()
	}
	if limit := f.policy.maxUnavailable(); countOut(f.grant, f.index.downWithoutGrant(f.policy), f.policy.granted) > limit {
		return abort(because(v1.ReasonBudgetSpent, "More nodes are now out of service than the budget of %d allows", limit))
	}
	return done()
}

// countOut counts the nodes that are out of service beside a grant that is under way, and that one too.
func countOut(own *v1.Grant, down, granted []*node) (out int) {
	for _, other := range down {
		if other.grant == nil && other.CreationTimestamp.Before(&own.Started) {
			out++
		}
	}
	for _, other := range granted {
		if g := other.grant; g != nil && (g.Undo == nil || g.Step == v1.StepReboot) {
			out++
		}
	}
	return out
}

// windowOpen waits only under drain.mustFinish.keepCordoned. Otherwise stillAllowed has aborted the drain when the schedule closed.
func windowOpen(f *nodeFacts) outcome {
	if open := f.policy.moment.Open || f.policy.ignoresSchedule(f.grant); open && f.grant.AwaitingWindow {
		return done().with(endWaitForWindow)
	} else if open {
		return done()
	}
	cause := scheduleClosedCause(f.policy)
	waiting := statusOf(v1.PhaseDraining, cause.Reason, "%s. The node stays cordoned until then, as drain.mustFinish.keepCordoned asks", cause.Message)
	if slices.ContainsFunc(f.pods(), f.drain().Finishing) {
		return wait(waiting).with(beginWaitForWindow)
	}
	return waitWithoutTimeout(waiting).with(beginWaitForWindow)
}

func noPackageManagerBeforeCordon(f *nodeFacts) outcome {
	if running := packageManagerRunning(f.fleet, f.node); running != nil && !f.begun() {
		return abort(&running.Cause)
	}
	return done()
}

// agentAnswers moves no pod for an agent that is gone. Its last heartbeat may be minutes old.
func agentAnswers(f *nodeFacts) outcome {
	switch question := (bus.Command{Echo: f.grant.ID}); {
	case f.begun(), f.agentEchoed(question):
		return done()
	case f.overdue(answerWithin):
		return abort(because(v1.ReasonAgentAbsent, "The agent did not answer within %s, so the node was not drained", text.Duration(answerWithin))).with(askAgent(question))
	default:
		return waitWithoutTimeout(cordoning()).with(askAgent(question))
	}
}
