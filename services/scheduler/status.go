package scheduler

import (
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// longestStatusRepeat is long, since a status writer with a backlog gains nothing by repeats.
const longestStatusRepeat = time.Minute

// statusPublisher sends the status writer each desired status that is new and has
// lasted, and repeats it until the stored status matches.
type statusPublisher struct {
	log        *slog.Logger
	nodeUpdate func(name string) *v1.NodeUpdate
	policy     func(name string) *v1.UpdatePolicy
	announce   func(bus.Topic, bus.Event)
	sendNode   func(bus.Topic, bus.View[v1.NodeUpdateStatus]) error
	sendPolicy func(bus.Topic, bus.View[v1.UpdatePolicyStatus]) error

	stamp v1.Stamp
	// The stored status may match the desired one by chance while an earlier one
	// is still on its way, so these hold the latest that were published.
	nodes    map[bus.Node]*nodeStatus
	policies map[string]sent[v1.UpdatePolicyStatus]
	deleted  map[bus.Node]*deletedNode

	nodeRepeats   repeats[bus.Node, v1.NodeUpdateStatus]
	policyRepeats repeats[string, v1.UpdatePolicyStatus]

	budgets  *otherStatuses[v1.UpdateBudgetStatus]
	requests *otherStatuses[v1.MaintenanceRequestStatus]
}

type nodeStatus struct {
	debouncer
	// published is whether shown has been sent on this connection to the bus.
	published bool
	// unrecorded holds finished attempts until their NodeUpdate's history has them.
	unrecorded []v1.Attempt
	// last is the latest desired status, which shown may lag behind.
	last v1.NodeFacts
	// history is the stored one, which the garbage collector may delete before the Node is seen to be gone.
	history []v1.Attempt
}

func newStatusPublisher(deps Dependencies) *statusPublisher {
	p := &statusPublisher{
		log: deps.Log, announce: deps.Bus.Announce, nodeUpdate: deps.Caches.NodeUpdates.Get, policy: deps.Caches.Policies.Get,
		sendNode: deps.Bus.PublishNodeStatus, sendPolicy: deps.Bus.PublishPolicyStatus,
		stamp:   v1.Stamp{Term: deps.Runtime.Now().UnixMilli()},
		deleted: map[bus.Node]*deletedNode{},
		budgets: budgetStatuses(deps), requests: requestStatuses(deps),
	}
	p.nodeRepeats.longest, p.policyRepeats.longest = longestStatusRepeat, longestStatusRepeat
	return p
}

// forgetSent makes every status new, for a bus that may have lost them.
func (p *statusPublisher) forgetSent() {
	for _, node := range p.nodes {
		node.published = false
	}
	for _, node := range p.deleted {
		node.published = false
	}
	p.policies, p.nodeRepeats.now, p.policyRepeats.now = nil, nil, nil
	p.budgets.forgetSent()
	p.requests.forgetSent()
}

func (p *statusPublisher) publish(decision planner.Decision, now time.Time) (again time.Time) {
	return earliest(p.publishNodes(decision.Nodes, now), p.publishPolicies(decision.Policies, now),
		p.budgets.publish(p, decision.Budgets, now), p.requests.publish(p, decision.Requests, now))
}

func (p *statusPublisher) publishNodes(views []planner.NodeView, now time.Time) (again time.Time) {
	previous, transient := p.nodes, countTransient(views)
	p.nodes = make(map[bus.Node]*nodeStatus, len(views))
	p.nodeRepeats.begin()
	for _, view := range views {
		var stored v1.NodeUpdateStatus
		var storedStamp v1.Stamp
		if update := p.nodeUpdate(view.Node.Name); update != nil {
			if storedStamp = update.Status.Stamp; update.IsFor(types.UID(view.Node.UID)) {
				stored = update.Status
			}
		}
		node := previous[view.Node]
		if node == nil {
			node = &nodeStatus{debouncer: debouncer{shown: stored.NodeFacts}, last: stored.NodeFacts}
		}
		p.nodes[view.Node] = node
		if reboot := unplannedReboot(node.last, view, now); reboot != nil {
			view.Finished = reboot
			p.announce(bus.Topic{Node: view.Node}, bus.Event{Reason: string(reboot.Reason), Message: reboot.Message, Policy: view.Policy, Warning: true})
		}
		if node.last = view.NodeFacts; len(stored.History) > 0 {
			node.history = stored.History
		}
		node.unrecorded = notIn(stored.History, view.Finished, node.unrecorded)

		before, delay := node.shown, time.Duration(0)
		if view.NodeFacts != before && view.Finished == nil {
			delay = transient.delay(before, view.NodeFacts)
		}
		delayedUntil := node.offer(view.NodeFacts, delay, now)
		if again = earliest(again, delayedUntil); !delayedUntil.IsZero() && !node.published {
			continue
		}
		open := !node.published || node.shown != before || node.shown != stored.NodeFacts || len(node.unrecorded) > 0 || crdOutdated(stored.Conditions)
		status := v1.NodeUpdateStatus{NodeFacts: node.shown, History: node.unrecorded}
		if node.published = true; open && p.nodeRepeats.due(view.Node, status, now) {
			publishStatus(p, p.sendNode, bus.Topic{Node: view.Node}, status, storedStamp)
		}
	}
	p.noteDeleted(previous, now)
	return earliest(again, p.nodeRepeats.next)
}

// crdOutdated keeps a status repeating, since only a write shows that its CRD has been updated.
func crdOutdated(conditions []metav1.Condition) bool {
	return meta.IsStatusConditionTrue(conditions, v1.ConditionCRDOutdated)
}

// maxUnrecorded is within the length of a stored history, so all of them fit.
const maxUnrecorded = 3

// notIn lists the latest attempts, newest first, that a history lacks.
func notIn(history []v1.Attempt, finished *v1.Attempt, earlier []v1.Attempt) []v1.Attempt {
	var attempts []v1.Attempt
	if finished != nil {
		attempts = append(attempts, *finished)
	}
	for _, a := range earlier {
		if len(attempts) < maxUnrecorded && !slices.ContainsFunc(history, func(h v1.Attempt) bool { return h.Grant == a.Grant }) {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

func (p *statusPublisher) publishPolicies(views []planner.PolicyView, now time.Time) (again time.Time) {
	before := p.policies
	p.policies = map[string]sent[v1.UpdatePolicyStatus]{}
	p.policyRepeats.begin()
	for _, view := range views {
		policy := p.policy(view.Name)
		if policy == nil {
			continue
		}
		last := before[view.Name]
		changed := !shows(last.message, view.Status)
		if rested := last.at.Add(policyPause); changed && now.Before(rested) && onlyProgress(last.message, view.Status) {
			changed, again = false, earliest(again, rested)
		} else if changed {
			last = sent[v1.UpdatePolicyStatus]{message: view.Status, at: now}
		}
		p.policies[view.Name] = last
		open := changed || !shows(policy.Status, last.message) || crdOutdated(policy.Status.Conditions)
		if open && p.policyRepeats.due(view.Name, last.message, now) {
			publishStatus(p, p.sendPolicy, bus.Topic{Policy: view.Name}, last.message, policy.Status.Stamp)
		}
	}
	return earliest(again, p.policyRepeats.next)
}

// shows reports whether a stored status matches the desired one, apart from what the status writer adds.
func shows(status, view v1.UpdatePolicyStatus) bool {
	for _, want := range view.Conditions {
		got := meta.FindStatusCondition(status.Conditions, want.Type)
		if got == nil || got.Status != want.Status || got.Reason != want.Reason || got.Message != want.Message {
			return false
		}
	}
	return equal(&status.PolicyFacts, &view.PolicyFacts)
}

func publishStatus[S any](p *statusPublisher, send func(bus.Topic, bus.View[S]) error, about bus.Topic, status S, stored v1.Stamp) {
	if stored.Term > p.stamp.Term {
		// An earlier leader's clock was ahead of this one's.
		p.stamp.Term = stored.Term + 1
	}
	p.stamp.Sequence++
	if err := send(about, bus.View[S]{Term: p.stamp.Term, Sequence: p.stamp.Sequence, Status: status}); err != nil {
		p.log.Warn("cannot publish", "error", err)
	}
}
