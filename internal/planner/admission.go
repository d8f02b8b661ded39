package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxStaging limits the downloads that run at once, across the cluster.
const maxStaging = 100

// admission decides which of the nodes that need a turn go now. It alone makes grants.
type admission struct {
	*fleet
	out *output
	// closedGates has each policy whose gates have been asked about, with nil if they are open.
	closedGates map[*policyState]*v1.Cause
	// waitingAtGate counts each policy's nodes that only a gate or a hook holds back.
	waitingAtGate map[*policyState]int
}

// admitNodes decides who goes next. It gives every node without a grant either a grant, or its reason for none.
func admitNodes(f *fleet, out *output) {
	a := admission{f, out, map[*policyState]*v1.Cause{}, map[*policyState]int{}}
	f.countSharedBudgets()
	for _, pol := range f.policies {
		pol.countBudget()
		for n, needed := range quarantineTurns(f, pol) {
			if runChecks(f, n, needed.checks) == nil {
				a.grant(n, needed)
			}
		}
	}
	a.lendNodes()

	var deferred [lowestPriority + 1][]*node
	for _, n := range a.stageUpdates(buildQueue(f)) {
		if why := a.heldBySuspicion(n); why != nil {
			n.status = *why
		} else if why := runChecks(f, n, admissionChecks); why != nil {
			n.status = *why
		} else if p := priorityOf(f, n); p != normalPriority {
			deferred[p] = append(deferred[p], n)
		} else {
			a.passGates(n)
		}
	}
	for _, n := range slices.Concat(deferred[:]...) {
		if why := runChecks(f, n, admissionChecks, []check{othersStaging}); why != nil {
			n.status = *why
		} else {
			a.passGates(n)
		}
	}
}

// buildQueue lists the nodes that need a turn and may have one, in order. All others get their status.
func buildQueue(f *fleet) []*node {
	var queue []*node
	for _, n := range f.nodes {
		if n.grant != nil {
			continue
		}
		var why *status
		if n.turn, why = turnOf(f, n); why == nil {
			why = runChecks(f, n, n.turn.checks)
		}
		if why != nil {
			n.status = *why
		} else {
			queue = append(queue, n)
		}
	}
	return inOrder(f, queue)
}

// stageUpdates has the queue's nodes download their update, and returns those that are ready to go.
func (a admission) stageUpdates(queue []*node) []*node {
	downloads := 0
	for _, n := range a.nodes {
		if n.agent != nil && n.agent.Stage.Phase == bus.StageRunning || n.packages != nil && n.packages.Fetch.Phase == bus.StageRunning {
			downloads++
		}
	}
	ready := queue[:0]
	for _, n := range queue {
		switch phase := n.staging(n.rollout.Target).Phase; {
		case n.rebootOnly(), phase == bus.StageDone:
			ready = append(ready, n)
			continue
		case phase == "" && downloads >= maxStaging:
			n.status = *statusOf(v1.PhaseWaiting, v1.ReasonStageQueued, "Waiting to download; %d nodes do so at a time", maxStaging)
			continue
		case phase == "":
			downloads++
		}
		a.out.requestDownload(a.fleet, n, n.rollout.Target)
		n.status = *statusOf(v1.PhaseStaging, v1.ReasonDownloading, "Preparing the update while the node stays in service")
		n.rollout.downloads++
	}
	a.fetchAhead(downloads)
	return ready
}

// drainGates is nil if the policy's gates let a drain start.
func (a admission) drainGates(pol *policyState) *v1.Cause {
	closed, asked := a.closedGates[pol]
	if !asked {
		closed = askDrainGates(a.fleet, a.out, pol)
		a.closedGates[pol] = closed
	}
	return closed
}

// passGates grants a node that has passed all checks, if its policy's gates are open and its BeforeRollout hooks have passed.
func (a admission) passGates(n *node) {
	pol := n.policy()
	closed := cmp.Or(a.drainGates(pol), awaitProofGates(n))
	if closed == nil {
		closed = a.openRollout(n)
	}
	if closed == nil {
		a.grant(n, n.turn)
		return
	}
	n.status = status{v1.PhaseWaiting, *closed}
	// Gates close each time that a node returns, which must not rewrite the status of all who wait.
	if a.waitingAtGate[pol]++; a.waitingAtGate[pol] > pol.budget.room() {
		n.status = *waitingForSlot(pol)
	}
}

// grant lets a node go out of service, and hands it to the engine.
func (a admission) grant(n *node, needed *turn) {
	pol, g := n.policy(), newGrant(a.fleet, n, needed)
	switch needed.purpose {
	case v1.PurposeQuarantine:
		r := pol.rolloutOfGroup(needed.group)
		r.ToQuarantine = slices.DeleteFunc(slices.Clone(r.ToQuarantine), func(name string) bool { return name == n.Name })
		a.out.grantWarning(g, *because("Quarantined", "Cordoning the node and moving its failing pods off. %s", g.Failure.Message))
	case v1.PurposeMaintenance:
		a.out.grantEvent(g, "DrainStarted", "Draining for "+needed.request.describe())
	default:
		a.recordStart(n, g)
	}
	a.attachGrant(n, g)
	if pol != nil {
		pol.budget.granted++
	}
	for _, b := range n.sharedBudgets {
		b.domain = b.domainOf(n)
	}
	a.index.addNodeInFlight(n)
	engineFor(a.fleet, a.out, n).advance()
}

func (a admission) recordStart(n *node, g *v1.Grant) {
	pol, r, onRequest := n.policy(), n.rollout, ""
	if g.Purpose == v1.PurposeUpdate {
		r.recordFirstGrant(g, a.clock.Stamp())
	}
	if n.turn.onRequest {
		n.handled.NodeUID, n.handled.Reboot, onRequest = n.UID, n.requests.Reboot, ", on request"
	}
	pol.record.Domain = n.domain
	reason, message := "DrainStarted", fmt.Sprintf("Draining for a reboot%s, under policy %s%s", into(g.Target), pol.Name, onRequest)
	if g.WithoutDrain {
		reason, message = "InstallStarted", fmt.Sprintf("Installing %s without a drain, under policy %s", g.Target, pol.Name)
	}
	if g.Purpose == v1.PurposeUpdate {
		message += noWayBack(a.fleet, r, n)
	}
	a.out.grantEvent(g, reason, message)
}
