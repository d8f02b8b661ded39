package planner

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// An empty canary proves nothing. So until a release is proven, one more node,
// the witness, drains without rebooting, and its pods try the updated nodes.

// placeWithin is how long a witness's pods get to be created again and scheduled.
const placeWithin = 30 * time.Second

func unproven(pol *policyState, r *rollout) bool {
	return !r.Proven && pol.rules.Soak > 0 && pol.rules.CanaryNodes > 0
}

// paced reports whether the canary and the ramp apply to a node. They do not hold back a user's request.
func paced(n *node) bool { return n.policy().rules.CanaryNodes > 0 && !n.requested() }

func (n *node) pastCanaries() bool { return int(n.rollout.Updated) >= n.policy().rules.CanaryNodes }

func canariesFirst(p *pass, n *node) *status {
	pol, r := n.policy(), n.rollout
	if paced(n) && !n.pastCanaries() && int(r.Updated)+p.inFlight(pol, r) >= pol.rules.CanaryNodes {
		return held(v1.PhaseWaiting, v1.ReasonWaitingForCanary, "Waiting for the canary to return to service")
	}
	return nil
}

func awaitingApproval(_ *pass, n *node) *status {
	if pol := n.policy(); paced(n) && n.pastCanaries() && pol.Spec.Canary.RequireApproval && !n.rollout.Approved {
		return held(v1.PhaseWaiting, v1.ReasonAwaitingApproval, "The canary is back in service, and any soak is still to come. To go on, set spec.approve of policy %s to any new text", pol.Name)
	}
	return nil
}

func unprovenRelease(p *pass, n *node) *status {
	switch pol, r := n.policy(), n.rollout; {
	case !paced(n) || !n.pastCanaries() || !unproven(pol, r):
		return nil
	case r.trial.underWay():
		return &status{v1.PhaseWaiting, *soaking(pol, r)}
	case p.inFlight(pol, r) > 0 && p.provable(r):
		return held(v1.PhaseWaiting, v1.ReasonWaitingForCanary, "Waiting for pods to prove the release on an updated node")
	default:
		return nil
	}
}

// rampingUp lets each updated node add one to those at a time, which doubles them with each wave.
func rampingUp(p *pass, n *node) *status {
	if pol, r := n.policy(), n.rollout; paced(n) && p.inFlight(pol, r) >= pol.rules.CanaryNodes+int(r.Updated) {
		return waitingForSlot(pol)
	}
	return nil
}

func (p *pass) needsWitness(n *node) bool {
	return paced(n) && n.pastCanaries() && unproven(n.policy(), n.rollout) && p.provable(n.rollout)
}

// inFlight counts a rollout's grants. It is asked for every waiting node, so it remembers.
func (p *pass) inFlight(pol *policyState, r *rollout) int {
	if r.trial.countedAt != pol.budget.ours+1 {
		r.trial.inFlight, r.trial.countedAt = len(p.grantsOf(pol, r)), pol.budget.ours+1
	}
	return r.trial.inFlight
}

// provable is false if no node that is left has a pod to move. There is then nothing to wait for.
func (p *pass) provable(r *rollout) bool {
	if r.trial.provable == nil {
		r.trial.provable = new(slices.ContainsFunc(r.nodes, func(n *node) bool {
			if n.grant != nil {
				return n.grant.Witness
			}
			return r.wants(n) && firstHold(p, n, nodeChecks, historyChecks) == nil && len(p.moving(n)) > 0
		}))
	}
	return *r.trial.provable
}

func soaking(pol *policyState, r *rollout) *v1.Cause {
	if r.Soaking == nil {
		return because(v1.ReasonSoaking, "Waiting for the moved pods to become ready on updated nodes")
	}
	return because(v1.ReasonSoaking, "Moved pods must run well on updated nodes until %s", text.Time(r.Soaking.Add(pol.rules.Soak)))
}

// witnessing reports whether a node is drained, and must wait for the proof.
// That time does not count against its drain.
func (p *pass) witnessing(g *v1.Grant, drain bus.Result) bool {
	if !g.Witness {
		return false
	}
	r := p.rolloutOf(g)
	g.Witness = r != nil && unproven(p.byName[g.Policy], r) && int(r.Updated) >= p.rulesFor(g).CanaryNodes
	switch {
	case g.Drained != nil && (!g.Witness || drain.Outcome == bus.OutcomeWaiting):
		p.endWitnessWait(g)
	case g.Drained == nil && g.Witness && drain.Outcome == bus.OutcomeDone:
		g.Drained = new(p.stamp())
		p.again()
	}
	return g.Drained != nil
}

// endWitnessWait gives the last checks a timeout of their own.
func (p *pass) endWitnessWait(g *v1.Grant) {
	g.Drained, g.Since, g.Waited.Evictions = nil, p.stamp(), 0
	if g.Detaching {
		// The volumes have had their time.
		g.Waited.Volumes = int32(p.rulesFor(g).Drain.VolumeWait()/time.Second) + 2
	}
}

func (p *pass) holdWitness(g *v1.Grant) *status {
	pol, r := p.byName[g.Policy], p.rolloutOf(g)
	switch {
	case r.trial.underWay() && p.anyMoved(g, func(pod *cluster.Pod) bool { return pod.Unschedulable }):
		return p.undo(g, because(v1.ReasonSoaking, "Some of its pods found no other room, so the node serves them until the release is proven"))
	case r.trial.underWay():
		return &status{v1.PhaseDraining, *soaking(pol, r)}
	case p.placed(g):
		g.Witness = false
		p.endWitnessWait(g)
		p.tellGrant(g, "FurtherCanary", "None of its pods reached an updated node, so this node is a further canary")
		p.again()
	}
	return held(v1.PhaseDraining, v1.ReasonWaitingForCanary, "Drained, and waiting for its pods to be placed")
}

// placed reports whether a drained witness's pods have each found a node, or been found to fit none.
func (p *pass) placed(g *v1.Grant) bool {
	if g.Drained == nil {
		return false
	}
	missing := slices.ContainsFunc(g.Workloads, func(w v1.WorkloadBaseline) bool { return countActive(p.Pods.OfWorkload(w.Name)) < w.Ready })
	undecided := p.anyMoved(g, func(pod *cluster.Pod) bool { return pod.Node == g.Node || pod.Node == "" && !pod.Unschedulable })
	return !missing && !undecided || p.lasted(g.Drained.Time, placeWithin)
}

// anyMoved looks at the pods of a grant's workloads that were created during its drain.
func (p *pass) anyMoved(g *v1.Grant, matches func(*cluster.Pod) bool) bool {
	return slices.ContainsFunc(g.Workloads, func(w v1.WorkloadBaseline) bool {
		return slices.ContainsFunc(p.Pods.OfWorkload(w.Name), func(pod *cluster.Pod) bool {
			return pod.Active() && !pod.ToleratesCordon && !pod.Pinned() && (pod.Node == g.Node || !pod.CreationTimestamp.Before(&g.Started)) && matches(pod)
		})
	})
}

func countActive(pods []*cluster.Pod) (n int32) {
	for _, pod := range pods {
		if pod.Active() {
			n++
		}
	}
	return n
}
