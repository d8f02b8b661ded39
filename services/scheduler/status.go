package scheduler

import (
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// longestViewRepeat is long, since a status writer with a backlog gains nothing by repeats.
const longestViewRepeat = time.Minute

// viewPublisher publishes each view that is new and has lasted, and repeats it
// until the stored status shows it.
type viewPublisher struct {
	log        *slog.Logger
	nodeUpdate func(name string) *v1.NodeUpdate
	policy     func(name string) *v1.UpdatePolicy
	announce   func(bus.Topic, bus.Event)
	sendNode   func(bus.Topic, bus.View[v1.NodeUpdateStatus]) error
	sendPolicy func(bus.Topic, bus.View[v1.UpdatePolicyStatus]) error

	stamp v1.Stamp
	// The stored status may match a view by chance while an earlier one is still
	// on its way, so these have the latest views published.
	nodes    map[bus.Node]*nodeTrack
	policies map[string]sent[v1.UpdatePolicyStatus]

	nodeRepeats   repeats[bus.Node, v1.NodeUpdateStatus]
	policyRepeats repeats[string, v1.UpdatePolicyStatus]
}

type nodeTrack struct {
	coalescer
	// published is whether the bus has had shown.
	published bool
	// unrecorded holds finished attempts until their NodeUpdate's history has them.
	unrecorded []v1.Attempt
	// last is the latest view, which shown may lag behind.
	last v1.NodeFacts
}

func newViewPublisher(s *scheduler) *viewPublisher {
	p := &viewPublisher{
		log: s.env.Log, announce: s.env.Announce, nodeUpdate: s.nodeUpdates.Get, policy: s.policies.Get,
		sendNode: sender[v1.NodeUpdateStatus](s.env.Bus), sendPolicy: sender[v1.UpdatePolicyStatus](s.env.Bus),
		stamp: v1.Stamp{Term: time.Now().UnixMilli()},
	}
	p.nodeRepeats.longest, p.policyRepeats.longest = longestViewRepeat, longestViewRepeat
	return p
}

func sender[S any](client *bus.Client) func(bus.Topic, bus.View[S]) error {
	return func(about bus.Topic, view bus.View[S]) error { return bus.PublishView(client, about, view) }
}

// forgetSent makes every view new, for a bus that may have lost them.
func (p *viewPublisher) forgetSent() {
	for _, track := range p.nodes {
		track.published = false
	}
	p.policies, p.nodeRepeats.now, p.policyRepeats.now = nil, nil, nil
}

func (p *viewPublisher) publish(decision planner.Decision, now time.Time) (again time.Time) {
	return earliest(p.publishNodes(decision.Nodes, now), p.publishPolicies(decision.Policies, now))
}

func (p *viewPublisher) publishNodes(views []planner.NodeView, now time.Time) (again time.Time) {
	tracks, crowd := p.nodes, crowdOf(views)
	p.nodes = make(map[bus.Node]*nodeTrack, len(views))
	p.nodeRepeats.begin()
	for _, view := range views {
		var stored v1.NodeUpdateStatus
		var storedStamp v1.Stamp
		if update := p.nodeUpdate(view.Node.Name); update != nil {
			if storedStamp = update.Status.Stamp; update.IsFor(types.UID(view.Node.UID)) {
				stored = update.Status
			}
		}
		track := tracks[view.Node]
		if track == nil {
			track = &nodeTrack{coalescer: coalescer{shown: stored.NodeFacts}, last: stored.NodeFacts}
		}
		p.nodes[view.Node] = track
		if reboot := unplannedReboot(track.last, view, now); reboot != nil {
			view.Finished = reboot
			p.announce(bus.Topic{Node: view.Node}, bus.Event{Reason: string(reboot.Reason), Message: reboot.Message, Policy: view.Policy, Warning: true})
		}
		track.last = view.NodeFacts
		track.unrecorded = notIn(stored.History, view.Finished, track.unrecorded)

		before, hold := track.shown, time.Duration(0)
		if view.NodeFacts != before && view.Finished == nil {
			hold = crowd.hold(before, view.NodeFacts)
		}
		heldUntil := track.offer(view.NodeFacts, hold, now)
		if again = earliest(again, heldUntil); !heldUntil.IsZero() && !track.published {
			continue
		}
		open := !track.published || track.shown != before || track.shown != stored.NodeFacts || len(track.unrecorded) > 0 || refused(stored.Conditions)
		status := v1.NodeUpdateStatus{NodeFacts: track.shown, History: track.unrecorded}
		if track.published = true; open && p.nodeRepeats.due(view.Node, status, now) {
			publishView(p, p.sendNode, bus.Topic{Node: view.Node}, status, storedStamp)
		}
	}
	return earliest(again, p.nodeRepeats.next)
}

// refused keeps a view open, since only a write shows that its CRD has been mended.
func refused(conditions []metav1.Condition) bool {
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

func (p *viewPublisher) publishPolicies(views []planner.PolicyView, now time.Time) (again time.Time) {
	before := p.policies
	p.policies = map[string]sent[v1.UpdatePolicyStatus]{}
	p.policyRepeats.begin()
	for _, view := range views {
		policy := p.policy(view.Name)
		if policy == nil {
			continue
		}
		last := before[view.Name]
		news := !shows(last.message, view.Status)
		if rested := last.at.Add(policyPause); news && now.Before(rested) && onlyProgress(last.message, view.Status) {
			news, again = false, earliest(again, rested)
		} else if news {
			last = sent[v1.UpdatePolicyStatus]{message: view.Status, at: now}
		}
		p.policies[view.Name] = last
		open := news || !shows(policy.Status, last.message) || refused(policy.Status.Conditions)
		if open && p.policyRepeats.due(view.Name, last.message, now) {
			publishView(p, p.sendPolicy, bus.Topic{Policy: view.Name}, last.message, policy.Status.Stamp)
		}
	}
	return earliest(again, p.policyRepeats.next)
}

// shows disregards what the status writer adds to a view.
func shows(status, view v1.UpdatePolicyStatus) bool {
	for _, want := range view.Conditions {
		got := meta.FindStatusCondition(status.Conditions, want.Type)
		if got == nil || got.Status != want.Status || got.Reason != want.Reason || got.Message != want.Message {
			return false
		}
	}
	return equality.Semantic.DeepEqual(status.PolicyFacts, view.PolicyFacts)
}

func publishView[S any](p *viewPublisher, send func(bus.Topic, bus.View[S]) error, about bus.Topic, status S, stored v1.Stamp) {
	if stored.Term > p.stamp.Term {
		// An earlier leader's clock was ahead of this one's.
		p.stamp.Term = stored.Term + 1
	}
	p.stamp.Sequence++
	if err := send(about, bus.View[S]{Term: p.stamp.Term, Sequence: p.stamp.Sequence, Status: status}); err != nil {
		p.log.Warn("cannot publish", "error", err)
	}
}
