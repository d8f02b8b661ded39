package planner

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// A quarantine cordons a node on which a bad release makes pods fail, and evicts
// those pods. It lasts until the node is rolled back, or until the halt and the bar are lifted.

// evictAgainAfter spaces out the evictions from a quarantined node on which more pods fail.
const evictAgainAfter = 10 * time.Second

func stillBad(f *nodeFacts) outcome {
	n, g, pol := f.node, f.grant, f.policy
	isBarred := slices.ContainsFunc(f.bars, func(bar v1.Bar) bool { return bar.Group == g.Group && bar.Version == g.From })
	switch {
	case pol == nil && n.policy() != nil && isBarred:
		return repeat().with(passToPresentPolicy, discardResults)
	case pol == nil && len(n.policies) == 0 && !n.excluded && awaitedPolicy(f.fleet, g.Policy) != nil:
	case pol == nil || !pol.selects(n.Node):
		return abort(because(v1.ReasonPolicyGone, "Policy %s no longer covers the node", g.Policy))
	case pol.haltedOnBadRelease():
	case (n.checked() || n.packages != nil) && n.release() != g.From:
		return abort(because(v1.ReasonResumed, "Back in service, since the node no longer runs %s", g.From))
	case !isBarred && !pol.leaves(g.From):
		return abort(because(v1.ReasonResumed, "Back in service, since policy %s was resumed", g.Policy))
	}
	return done()
}

// keepsNoPodDown lifts the cordon once a pod finds no node, since it might have run on this one. The node keeps its soft taint.
func keepsNoPodDown(f *nodeFacts) outcome {
	r, since := quarantinedBy(f), f.grant.Started
	if r != nil {
		if f.grant.Failure.Reason == v1.ReasonBadRelease && canRollBack(f, r) {
			return done()
		}
		since = r.Started
	}
	pod := podWithoutRoom(f.fleet, since)
	if pod == "" {
		return done()
	}
	return abort(because(v1.ReasonPodUnschedulable, "Back in service, since pod %s has no other node to run on", pod)).with(func(*engine) {
		if r != nil {
			r.NoRoom = true
		}
	})
}

// quarantinedBy is the rollout that the policy has halted on, or nil once it no longer has.
func quarantinedBy(f *nodeFacts) *rollout {
	if f.policy == nil || !f.policy.haltedOnBadRelease() {
		return nil
	}
	return f.policy.rolloutOfGroup(f.grant.Group)
}

// policyExists keeps the node as it is while its policy is gone. The drainer needs the policy's settings.
func policyExists(f *nodeFacts) outcome {
	if f.policy == nil {
		return waitWithoutTimeout(cordoning())
	}
	return done()
}

// podWithoutRoom names a pod that fits no node, and was created since then.
func podWithoutRoom(f *fleet, since metav1.Time) (key string) {
	for _, pod := range f.Pods.Troubled() {
		if pod.Node == "" && fitsNoNode(pod) && !pod.CreationTimestamp.Before(&since) && (key == "" || pod.Key() < key) {
			key = pod.Key()
		}
	}
	return key
}

// cordonWouldHurt reports whether a quarantine could keep a pod from running. Some operators create none while its last node is cordoned.
func cordonWouldHurt(f *fleet, r *rollout, n *node) bool {
	d := drainStartingNow(f, n)
	// Such a pod may have been evicted a moment ago.
	operated := func(s v1.Suspect) bool { return s.Node == n.Name && cluster.OfOperator(s.Name) }
	return r.NoRoom || slices.ContainsFunc(r.Suspects, operated) || podWithoutRoom(f, r.Started) != "" || slices.ContainsFunc(f.Pods.OnNode(n.Name), func(pod *cluster.Pod) bool {
		return d.MustLeave(pod) && !pod.IgnoresCordon() && (tied(f, pod) || pod.OfOperator && pod.LongRunning())
	})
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
	if r := quarantinedBy(f); f.grant.Failure.Reason == v1.ReasonBadRelease && r != nil && canRollBack(f, r) {
		return repeat().with(beginRollback(rollbackGrant(f, r.Target, r.From)))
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
	return rollsBack(f.policy, r, f.node) && policyAbortReason(new(rollbackGrant(f, r.Target, r.From)), f.policy, f.node.Node) == nil
}

func rollsBack(pol *policyState, r *rollout, n *node) bool {
	return pol.Spec.Version.AutoRollback && n.canGoBackTo(r.From) && !n.requests.Hold && len(n.holds) == 0 && !pol.paused() && pol.moment.Open &&
		r.Target != "" && n.agent.Host.Version == r.Target
}

func rollbackGrant(f *nodeFacts, from, to string) v1.Grant {
	back := *f.grant
	back.Purpose, back.BootID, back.From, back.Target = v1.PurposeRollback, f.node.bootID(), from, to
	back.Failure, back.Unverified, back.Witness, back.Overdue = nil, false, false, false
	back.Hooks, back.SpareRoom, back.Surge = hooksForRollback(back.Hooks), v1.EvictionWait{}, v1.EvictionWait{}
	if len(back.Hooks) == 0 {
		// A quarantine, and an install without a drain, have none.
		back.Hooks = hooksToRun(f.policy, false)
	}
	if back.BootID == f.grant.BootID && f.grant.Step != v1.StepDrain {
		// The agent has answered for this ID in this boot, after an install that failed or needed no reboot.
		back.Refusals++
	}
	if back.WithoutDrain {
		back.WithoutDrain, back.Labels = false, grantLabels(f.policy.Spec.NodeLabels, f.node.Labels)
	}
	return back
}
