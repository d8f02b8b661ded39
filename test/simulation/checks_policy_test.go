package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file run as a scheduler's write takes effect. They go by
// the Nodes and the policy in that scheduler's caches, since it can know no better.

// openAnswerLasts is how long after hearing that the gates are open a scheduler may act on it.
const openAnswerLasts = 10 * time.Second

// checkStart judges a new grant that leads to a reboot.
func (w *world) checkStart(d decided, policy policyVersion, g *v1.Grant) {
	requested := rebootHandled(d.in.Ledger, g.NodeUID) != rebootHandled(&d.Ledger, g.NodeUID)
	w.history.grants[g.ID].unscheduled = requested && w.history.unscheduled[rebootHandled(&d.Ledger, g.NodeUID)]
	w.checkSteered(d, policy, g, "starts")
	w.checkTarget(d, policy, g)
	w.checkPromoted(d, policy, g)
	w.checkZone(d, policy, g)
	w.checkQuorum(d, g, "starts")
	w.checkGates(d, policy, g, v1.GateBeforeDrain)
	// Neither the canary nor an approval holds back a reboot that a person asked for.
	if !requested {
		w.checkCanary(d, policy, g)
		w.checkNoSuspect(d, g, "starts")
	}
}

func (w *world) checkTarget(d decided, policy policyVersion, g *v1.Grant) {
	switch version := policy.Spec.Version; {
	case g.Target == "":
	case slices.Contains(version.Deny, g.Target):
		w.fail("version.deny: %s starts for %s", g.Node, g.Target)
	case w.mayGoBackTo(d, g.Policy, g.Target):
	case version.Pin != "" && version.Pin != g.Target:
		w.fail("version.pin: %s starts for %s, not for %s", g.Node, g.Target, version.Pin)
	// The ledger rounds the time at which it first saw a version down to the second.
	case version.Pin == "" && w.now.Sub(w.history.offered[g.Target]) < duration(version.MinAge)-time.Second:
		if w.reach(expeditedBeforeMinAge); len(w.allowing(d, ofPolicy(g.Policy, v1.ActionExpedite))) == 0 {
			w.fail("version.minAge: %s starts for %s, which is younger than %s", g.Node, g.Target, version.MinAge)
		}
	}
}

func (w *world) checkZone(d decided, policy policyVersion, g *v1.Grant) {
	key := policy.Spec.Budget.TopologyKey
	for _, other := range d.Ledger.Grants {
		if node := d.nodeOf(&other); key != "" && node != nil && other.Policy == g.Policy && node.Labels[key] != d.nodeOf(g).Labels[key] {
			w.fail("budget.topologyKey: %s starts while %s, of another zone, has a grant", g.Node, other.Node)
		}
	}
}

func (w *world) checkCanary(d decided, policy policyVersion, g *v1.Grant) {
	canaries, rollouts := int(*policy.Spec.Canary.Nodes), recordOf(&d.Ledger, g.Policy).Rollouts
	i := slices.IndexFunc(rollouts, func(r v1.Rollout) bool { return r.Group == g.Group && r.Target == g.Target })
	if canaries == 0 || i < 0 {
		return
	}
	// A node that was asked for in this same write may come on top.
	inFlight := len(filter(d.Ledger.Grants, func(other v1.Grant) bool {
		requested := rebootHandled(d.in.Ledger, other.NodeUID) != rebootHandled(&d.Ledger, other.NodeUID)
		return other.Policy == g.Policy && other.Purpose == v1.PurposeUpdate && other.Group == g.Group && other.Target == g.Target && !requested
	}))
	switch updated := int(rollouts[i].Updated); {
	case updated < canaries && updated+inFlight > canaries, inFlight > canaries+updated:
		w.fail("canary.nodes: with %s, %d nodes update at once after %d, with %d canaries", g.Node, inFlight, updated, canaries)
	case updated >= canaries && policy.Spec.Canary.RequireApproval && !rollouts[i].Approved:
		w.fail("canary.requireApproval: %s starts after the canaries, with no approval", g.Node)
	}
}

// checkQuorum lets a control-plane node go only while all others are whole.
func (w *world) checkQuorum(d decided, g *v1.Grant, action string) {
	etcdOn := func(node *corev1.Node) (runs, ready bool) {
		pod := d.pods.get(etcdPodOf(node.Name))
		return pod != nil, pod == nil || pod.Ready
	}
	member := func(node *corev1.Node) bool {
		runs, _ := etcdOn(node)
		return runs || hasRole(node.Labels)
	}
	if w.fleet.controlPlane == 0 || !member(d.nodeOf(g)) {
		return
	}
	w.tally.controlPlane++
	for _, other := range d.in.Nodes {
		if other.UID == g.NodeUID || !member(other) {
			continue
		}
		// A quarantine that begins in this same write only cordons, and aborts this update in the next.
		granted := findGrant(d.Ledger.Grants, func(o *v1.Grant) bool {
			return o.NodeUID == other.UID && (o.Purpose != v1.PurposeQuarantine || d.grantBefore(o.ID) != nil)
		})
		// A node that is only quarantined still has its vote, so another may leave the bad release before it.
		votes := g.Purpose == v1.PurposeRollback && granted != nil && granted.Purpose == v1.PurposeQuarantine
		if _, ready := etcdOn(other); !ready || !votes && (granted != nil || other.Spec.Unschedulable) || !nodeReady(other) {
			w.fail("quorum: control-plane node %s %s while %s is out of service, or its etcd is not ready", g.Node, action, other.Name)
		}
	}
}

func hasRole(labels map[string]string) bool {
	return slices.ContainsFunc(controlPlaneRoles, func(role string) bool { return hasKey(labels, role) })
}

// checkGates requires an answer that the scheduler has just heard, from a check at which the gates were truly open.
func (w *world) checkGates(d decided, policy policyVersion, g *v1.Grant, moment v1.GateMoment) {
	applies := func(gate v1.Gate) bool { return len(gate.Before) == 0 || slices.Contains(gate.Before, moment) }
	if !slices.ContainsFunc(policy.Spec.Gates, applies) {
		return
	}
	w.tally.gated++
	wasOpen := func(gate v1.Gate, checked time.Time) bool {
		since := checked
		if moment == v1.GateBeforeDrain {
			if since = since.Add(-duration(gate.HoldFor)); since.Before(w.history.lastReturn[g.Policy]) && !w.history.ledgerLost {
				return false
			}
		}
		return !slices.ContainsFunc(w.monitoring.incidents, func(i incident) bool { return i.closes(gate) && !i.from.After(checked) && i.until.After(since) })
	}
	if !slices.ContainsFunc(d.openAnswers, func(a openAnswer) bool {
		asked := moment == v1.GateBeforeDrain && a.grant == "" && !a.proof || moment == v1.GateBeforeReboot && a.grant == g.ID
		current := a.policy.Name == g.Policy && a.policy.Generation >= policy.Generation && d.gathered.Sub(a.heard) <= openAnswerLasts
		return asked && current && !slices.ContainsFunc(a.policy.Spec.Gates, func(gate v1.Gate) bool { return applies(gate) && !wasOpen(gate, a.checked) })
	}) {
		w.fail("gates: the %s of %s begins, but its gates were not just found open", moment, g.Node)
	}
}

// checkCommit judges the write that lets a drained node reboot.
func (w *world) checkCommit(d decided, g *v1.Grant) {
	cached := d.policy(g.Policy)
	if cached == nil {
		w.fail("promise 9: %s may reboot, but has no policy", g.Node)
		return
	}
	policy, t := w.history.versionOf(cached), w.history.grants[g.ID]
	t.target = g.Target
	listed := d
	listed.overridesSeen = max(d.overridesSeen, d.overridesListed)
	w.checkSteered(listed, policy, g, "may reboot")
	w.checkQuorum(d, g, "may reboot")
	w.checkNoSuspect(d, g, "may reboot")
	// What a bad release has upset must not keep it from being rolled back.
	if g.Purpose != v1.PurposeRollback {
		w.checkGates(d, policy, g, v1.GateBeforeReboot)
	}
	if g.WithoutDrain {
		return
	}
	if delay := policy.Spec.Reboot.Delay; w.now.Sub(t.drainedAfter) < duration(delay) && !t.lostByLedger && w.history.neverReplaced(g.Policy) {
		w.fail("reboot.delay: %s may reboot less than %s after its drain", g.Node, delay)
	}
	w.checkVolumes(policy, g, t)
}

// checkStillDraining lets only keepCordoned carry a drain past the end of its window.
func (w *world) checkStillDraining(d decided, g *v1.Grant) {
	// A scheduler that has yet to see a request cannot tell whether its node is lent already, and leaves it as it is.
	if g.Request != nil && !slices.ContainsFunc(d.in.Requests, func(r *v1.MaintenanceRequest) bool { return r.UID == g.Request.UID }) {
		return
	}
	policy, node := d.policy(g.Policy), d.nodeOf(g)
	if policy == nil || node == nil || node.Status.NodeInfo.BootID != g.BootID || w.mayDisrupt(d, w.history.versionOf(policy), g) {
		return
	}
	if !policy.Spec.Drain.MustFinish.KeepCordoned || !g.AwaitingWindow {
		w.fail("promise 2: %s goes on draining while its schedule is closed", g.Node)
	}
}

// checkReturn judges the write that frees the slot of a node that still exists.
func (w *world) checkReturn(d decided, g *v1.Grant, t *grantHistory) {
	policy := d.policy(g.Policy)
	if policy == nil {
		return
	}
	if len(policy.Spec.Gates) > 0 {
		w.history.lastReturn[g.Policy] = w.now
	}
	// A bad release needs the slot for the bad node.
	hurried := t.lostByLedger || slices.ContainsFunc([]*v1.UpdateLedgerSpec{d.in.Ledger, &d.Ledger}, func(ledger *v1.UpdateLedgerSpec) bool {
		halt := recordOf(ledger, g.Policy).Halt
		return halt != nil && halt.Reason == v1.ReasonBadRelease
	})
	// So does the way back from a suspect one.
	hurried = hurried || suspected(rolloutOf(d.in.Ledger, g.Policy, g.Group, g.Target)) &&
		(w.leaves(d, policy, g.Target) || slices.Contains(policy.Spec.Version.Deny, g.Target) || policy.Spec.Version.Pin != "" && policy.Spec.Version.Pin != g.Target)
	if gap := policy.Spec.Budget.Gap; d.updated(g) && !hurried && w.now.Sub(t.restoredAfter) < duration(gap) {
		w.fail("budget.gap: %s gives up its slot less than %s after its return", g.Node, gap)
	}
}

func recordOf(ledger *v1.UpdateLedgerSpec, policy string) v1.PolicyRecord {
	if ledger != nil {
		for _, record := range ledger.Policies {
			if record.Name == policy {
				return record
			}
		}
	}
	return v1.PolicyRecord{}
}

// rebootHandled is the last request for a reboot of the node that a ledger has handled.
func rebootHandled(ledger *v1.UpdateLedgerSpec, node types.UID) v1.Token {
	if ledger != nil {
		for _, requests := range ledger.Requests {
			if requests.NodeUID == node {
				return requests.Reboot
			}
		}
	}
	return ""
}
