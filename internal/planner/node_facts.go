package planner

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// answerWithin is how long an agent or a service gets to answer.
const answerWithin = 30 * time.Second

// nodeFacts is what a stage may read: one granted node, and the fleet around it.
type nodeFacts struct {
	*fleet
	node  *node
	grant *v1.Grant
	// policy is the one that made the grant. It is nil if that is gone, which stillAllowed rules out for the rest of the Drain step.
	// A node that is borrowed may have none.
	policy *policyState
	rules  *policy.Rules
	// drainer is what the drainer reports. It is set for the stages after cordonAndEvict.
	drainer drainReport
}

type drainReport struct {
	bus.Result
	// status is what the node shows until the drain is done.
	status *status
}

// overdue reports whether the grant's timer has run for longer than limit. The timer starts anew with each step.
func (f *nodeFacts) overdue(limit time.Duration) bool {
	return f.clock.TimedOut(f.grant.Since.Time, limit)
}

// retried reports whether a person has asked to return the failed node to service.
func (f *nodeFacts) retried() bool {
	return f.grant.Undo != nil && f.grant.Undo.Reason == v1.ReasonRetried
}

// begun reports whether the node has been cordoned for this grant, or a hook has started before that.
func (f *nodeFacts) begun() bool { return f.node.cordonedFor(f.grant) || opened(f.grant.Hooks) }

// rollout is nil for a grant that is no part of a present rollout.
func (f *nodeFacts) rollout() *rollout { return rolloutOf(f.policy, f.grant) }

func (f *nodeFacts) pods() []*cluster.Pod { return f.Pods.OnNode(f.node.Name) }

// drain says which pods must leave the node.
func (f *nodeFacts) drain() drain.Drain { return f.drainUnder(&f.rules.Drain) }

func (f *nodeFacts) drainUnder(settings *drain.Settings) drain.Drain {
	d := settings.At(f.Namespace, f.grant.Started.Time, f.Now)
	d.PodsReturn, d.Quarantine = f.grant.PodsReturn, f.grant.Purpose == v1.PurposeQuarantine
	return d
}

// ticket is the correlation ID of one of this grant's tasks. Its nonce changes whenever an earlier result must no longer count.
func (f *nodeFacts) ticket(step bus.Step) bus.Ticket {
	return bus.Ticket{Grant: f.grant.ID, Step: step, Nonce: fmt.Sprintf("%s-%d-%.8s", f.Epoch, f.grant.Round, f.node.bootID())}
}

// result is a service's latest report on a task. It is empty before the first.
func (f *nodeFacts) result(step bus.Step) bus.Result { return f.Results[f.ticket(step)] }

// statusFrom turns a service's result into a status. Before the first result it gives the initial one.
func (f *nodeFacts) statusFrom(service string, result bus.Result, initial *status) *status {
	switch {
	case result.Reason != "":
		return &status{initial.phase, v1.Cause{Reason: v1.Reason(result.Reason), Message: result.Message}}
	case result.Outcome == "" && f.overdue(answerWithin):
		return statusOf(initial.phase, v1.ReasonNoAnswer, "The %s has not answered; check Deployment refit-%[1]s", service)
	default:
		return initial
	}
}

// agentEchoed reports whether the agent has answered a question that askAgent put to it.
func (f *nodeFacts) agentEchoed(question bus.Command) bool {
	return f.node.agent != nil && strings.HasPrefix(f.node.agent.Echo, question.Echo)
}

// rebootAnswer is the agent's stored decision about this grant's reboot.
func (f *nodeFacts) rebootAnswer() bus.Reboot {
	if agent := f.node.agent; agent != nil && agent.Reboot.Grant == rebootID(f.grant) {
		return agent.Reboot
	}
	return bus.Reboot{}
}

// uncachedFacts is the answer to readUncached.
type uncachedFacts struct {
	node *corev1.Node
	// policy is nil if it is gone.
	policy *policyState
	pods   []*cluster.Pod
	holds  steering.Overrides
}

// uncached returns false until there is an answer about this Node in its granted boot.
// If the API server has another Node or boot, the cache is about to say so.
func (f *nodeFacts) uncached() (uncachedFacts, bool) {
	live := f.Live[f.node.UID]
	if live.Node == nil || live.Node.UID != f.node.UID || live.Node.Status.NodeInfo.BootID != f.grant.BootID {
		return uncachedFacts{}, false
	}
	read := uncachedFacts{node: live.Node, pods: live.Pods}
	if live.Policy != nil {
		steered := readSteering(f.fleet, live.Overrides, []*v1.UpdatePolicy{live.Policy})
		read.policy, read.holds = readPolicy(f.fleet, live.Policy, steered), steered.InForce.OfNode(f.node.Name)
	}
	return read, true
}

// podsStillThere lists the pods that should have left. It is for an uncached read that gave no reason to abort.
func (f *nodeFacts) podsStillThere(read uncachedFacts) []*cluster.Pod {
	if f.grant.WithoutDrain {
		return nil
	}
	return f.drainUnder(&read.policy.rules.Drain).Remaining(read.pods)
}
