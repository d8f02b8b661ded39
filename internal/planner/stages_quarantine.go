package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A quarantine cordons a node on which a bad release makes pods fail, and evicts
// those pods. It lasts as long as the halt, unless the node can be rolled back.

// evictAgainAfter spaces out the evictions from a quarantined node on which more pods fail.
const evictAgainAfter = 10 * time.Second

func stillHalted(f *nodeFacts) outcome {
	switch {
	case f.policy == nil || !f.policy.selects(f.node.Node):
		return abort(because(v1.ReasonPolicyGone, "Policy %s no longer covers the node", f.grant.Policy))
	case !f.policy.haltedOnBadRelease():
		return abort(because(v1.ReasonResumed, "Back in service, since policy %s was resumed", f.grant.Policy))
	default:
		return done()
	}
}

// evictFailingPods is never done, since a quarantine must not lead to a reboot.
func evictFailingPods(f *nodeFacts) outcome {
	report := drainerReport(f)
	if report.Outcome == bus.OutcomeFailed {
		return abort(&report.status.Cause).with(sendDrainTask(f))
	}
	if report.Outcome != bus.OutcomeDone {
		return waitWithoutTimeout(report.status).with(sendDrainTask(f))
	}
	if r := f.policy.rolloutOfGroup(f.grant.Group); f.grant.Failure.Reason == v1.ReasonBadRelease && r != nil && canRollBack(f, r) {
		return repeat().with(beginRollback(r))
	}
	d := f.drain()
	stillToEvict := func(pod *cluster.Pod) bool { return pod.Active() && d.Awaits(pod) && !d.CreatedDuringDrain(pod) }
	if slices.ContainsFunc(f.pods(), stillToEvict) && f.overdue(evictAgainAfter) {
		return repeat().with(discardResults, restartTimer)
	}
	return waitWithoutTimeout(report.status)
}

// canRollBack reports whether the policy wants the node back on the version that the rollout began from, and the host can have it.
func canRollBack(f *nodeFacts, r *rollout) bool {
	n := f.node
	return f.policy.Spec.Version.AutoRollback && n.checked() && !n.overrides.Hold &&
		r.Target != "" && n.agent.Host.Version == r.Target && slices.Contains(n.agent.Check.Offered, r.From) &&
		policyAbortReason(new(rollbackGrant(f, r)), f.policy, n.Node) == nil
}

func rollbackGrant(f *nodeFacts, r *rollout) v1.Grant {
	back := *f.grant
	back.Purpose, back.BootID, back.From, back.Target = v1.PurposeRollback, f.node.bootID(), r.Target, r.From
	back.Failure, back.Unverified = nil, false
	return back
}
