package scheduler

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/scheduler/plan"
)

// longestViewRepeat is long, since a status writer with a backlog gains nothing by repeats.
const longestViewRepeat = time.Minute

// viewPublisher publishes each view that is new, and repeats it until the
// stored status shows it.
type viewPublisher struct {
	*scheduler
	stamp v1.Stamp
	// unrecorded holds finished attempts until their NodeUpdate's history has them.
	unrecorded map[bus.Node][]v1.Attempt
	// lastNode and lastPolicy are the latest views published. The stored status
	// may match a view by chance while an earlier one is still on its way.
	lastNode   map[bus.Node]v1.NodeFacts
	lastPolicy map[string]v1.UpdatePolicyStatus

	nodeRepeats   repeats[bus.Node, v1.NodeUpdateStatus]
	policyRepeats repeats[string, v1.UpdatePolicyStatus]
}

func newViewPublisher(s *scheduler) *viewPublisher {
	p := &viewPublisher{scheduler: s, stamp: v1.Stamp{Term: time.Now().UnixMilli()}}
	p.nodeRepeats.longest, p.policyRepeats.longest = longestViewRepeat, longestViewRepeat
	return p
}

// forgetSent makes every view new, for a bus that may have lost them.
func (p *viewPublisher) forgetSent() {
	p.lastNode, p.lastPolicy, p.nodeRepeats.now, p.policyRepeats.now = nil, nil, nil, nil
}

func (p *viewPublisher) publish(decision plan.Decision) (again time.Time) {
	now := time.Now()
	p.publishNodes(decision.Nodes, now)
	p.publishPolicies(decision.Policies, now)
	return earliest(p.nodeRepeats.next, p.policyRepeats.next)
}

func (p *viewPublisher) publishNodes(views []plan.NodeView, now time.Time) {
	last, unrecorded := p.lastNode, p.unrecorded
	p.lastNode, p.unrecorded = make(map[bus.Node]v1.NodeFacts, len(views)), map[bus.Node][]v1.Attempt{}
	p.nodeRepeats.begin()
	for _, view := range views {
		var stored v1.NodeUpdateStatus
		var storedStamp v1.Stamp
		if update := p.nodeUpdates.Get(view.Node.Name); update != nil {
			if storedStamp = update.Status.Stamp; update.IsFor(types.UID(view.Node.UID)) {
				stored = update.Status
			}
		}
		status := v1.NodeUpdateStatus{NodeFacts: view.NodeFacts, History: notIn(stored.History, view.Finished, unrecorded[view.Node])}
		if len(status.History) > 0 {
			p.unrecorded[view.Node] = status.History
		}
		p.lastNode[view.Node] = view.NodeFacts
		open := view.NodeFacts != last[view.Node] || view.NodeFacts != stored.NodeFacts || len(status.History) > 0 || refused(stored.Conditions)
		if open && p.nodeRepeats.due(view.Node, status, now) {
			publishView(p, bus.Topic{Node: view.Node}, status, storedStamp)
		}
	}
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

func (p *viewPublisher) publishPolicies(views []plan.PolicyView, now time.Time) {
	last := p.lastPolicy
	p.lastPolicy = map[string]v1.UpdatePolicyStatus{}
	p.policyRepeats.begin()
	for _, view := range views {
		policy := p.policies.Get(view.Name)
		if policy == nil {
			continue
		}
		p.lastPolicy[view.Name] = view.Status
		open := !shows(last[view.Name], view.Status) || !shows(policy.Status, view.Status) || refused(policy.Status.Conditions)
		if open && p.policyRepeats.due(view.Name, view.Status, now) {
			publishView(p, bus.Topic{Policy: view.Name}, view.Status, policy.Status.Stamp)
		}
	}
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

func publishView[S v1.NodeUpdateStatus | v1.UpdatePolicyStatus](p *viewPublisher, about bus.Topic, status S, stored v1.Stamp) {
	if stored.Term > p.stamp.Term {
		// An earlier leader's clock was ahead of this one's.
		p.stamp.Term = stored.Term + 1
	}
	p.stamp.Sequence++
	if err := bus.PublishView(p.env.Bus, about, bus.View[S]{Term: p.stamp.Term, Sequence: p.stamp.Sequence, Status: status}); err != nil {
		p.env.Log.Warn("cannot publish", "error", err)
	}
}
