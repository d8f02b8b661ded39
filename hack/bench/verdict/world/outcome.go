package world

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Outcome is what became of a scenario. Its times count from the release.
type Outcome struct {
	Scenario
	Nodes   int
	Noise   string
	Release string
	// Late means that the release's fault appears only after the soak.
	Late bool
	// RestartCures means that it breaks only a share of containers, and no pod for good.
	RestartCures bool

	// Finished means that every node that was there at the start, and still is, was updated and returned to service. Took is when.
	Finished bool
	Took     time.Duration
	// Spared counts those nodes that were not updated.
	Spared int
	// StoppedBy is the reason that an unfinished rollout shows.
	StoppedBy string
	// CannotDrain means that this is a node's drain, and no halt or suspicion.
	CannotDrain bool
	Barred      bool
	// BarRight means that the release had made something fail before the bar.
	BarRight bool

	// Showed means that the release made something fail, and ShowedInTime that some node had yet to reboot by then.
	Showed, ShowedInTime bool
	// RebootsAfter counts the nodes that were told to reboot after that.
	RebootsAfter int

	// Suspected is how long the condition Suspect was true before the rollout finished, and SuspectedInOutages the part of it that fell in an outage.
	Suspected, SuspectedInOutages time.Duration
	// Paged means that a suspicion lasted long enough to page someone.
	Paged bool
	// Evictions counts the pods evicted outside a drain.
	Evictions int

	// KeptDown counts the pods that are down at the end, and that would run but for a cordon or an eviction of Refit's.
	KeptDown int
	// LeftFailing counts the pods that the release keeps down at the end, while an old node has room for them.
	LeftFailing int
}

// record is an Outcome in the making.
type record struct {
	Outcome
	lastReboot, barredAt time.Duration
	// outages last until the kubelet's longest back-off has passed too.
	outages    []span
	suspicions []span
}

func (w *world) releaseShowed() {
	if r := &w.record; !r.Showed {
		r.Showed, r.ShowedInTime = true, w.spared() > 0
		w.say("measure", "the release's first failure is visible; %d nodes have yet to reboot", w.spared())
	}
}

func (w *world) rebootBegan() {
	r := &w.record
	if r.lastReboot = w.now; r.Showed {
		r.RebootsAfter++
	}
}

func (w *world) spared() int {
	return count(w.nodes, func(n *node) bool { return n.original && !n.activated })
}

// observe notes what the last decision says. It runs before the status is written.
func (w *world) observe() {
	r, d := &w.record, &w.refit.last
	for _, e := range d.Events {
		w.say("event", "%s %s: %s", cmp.Or(e.About.Node.Name, "policy"), e.Reason, e.Message)
		r.Paged = r.Paged || e.Reason == suspicionLasts
	}
	before, now := w.refit.input.Policies[0].Status.Conditions, d.Policies[0].Status.Conditions
	if w.trace != nil {
		w.sayChanges(before, now)
	}
	if was, is := meta.IsStatusConditionTrue(before, suspectCondition), meta.IsStatusConditionTrue(now, suspectCondition); is && !was {
		r.suspicions = append(r.suspicions, span{w.now, never})
	} else if was && !is {
		r.suspicions[len(r.suspicions)-1].to = w.now
	}
	if len(d.Ledger.Bars) > 0 && !r.Barred {
		r.Barred, r.BarRight, r.barredAt = true, r.Showed, w.now
	}
	unfinished := func(n *node) bool { return n.original && (!n.updated || n.object.Spec.Unschedulable) }
	if !r.Finished && !slices.ContainsFunc(w.nodes, unfinished) {
		r.Finished, r.Took = true, w.now
	}
}

func (w *world) sayChanges(before, now []metav1.Condition) {
	for _, c := range now {
		if old := meta.FindStatusCondition(before, c.Type); (old == nil || *old != c) && slices.Contains([]string{v1.PolicyProgressing, v1.PolicyHalted, suspectCondition}, c.Type) {
			w.say("policy", "%s=%s/%s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
	}
}

func (w *world) outcome() Outcome {
	o := w.record.Outcome
	o.Scenario, o.Noise, o.Release, o.Late, o.Spared = w.Scenario, w.noise.Name, w.release.about, w.release.onset > 0, w.spared()
	o.RestartCures = w.Kind == ShareOfStarts && !w.release.sticky
	if !o.Finished {
		o.Took = w.now
	}
	if !o.Finished || o.Barred {
		o.StoppedBy = w.stoppedBy()
		o.CannotDrain = strings.HasSuffix(o.StoppedBy, "/"+string(v1.ReasonDrainTimeout)) || strings.HasSuffix(o.StoppedBy, "/"+string(v1.ReasonDisruptionBudget))
	}
	for _, s := range w.record.suspicions {
		s.to = min(s.to, o.Took)
		o.Suspected += max(0, s.to-s.from)
		// Outages are in the order in which they began.
		for _, outage := range w.record.outages {
			if from, to := max(s.from, outage.from), min(s.to, outage.to); from < to {
				o.SuspectedInOutages, s.from = o.SuspectedInOutages+to-from, to
			}
		}
	}
	o.KeptDown, o.LeftFailing = w.keptDown(), w.leftFailing()
	return o
}

func (w *world) stoppedBy() string {
	for _, kind := range []string{v1.PolicyHalted, suspectCondition} {
		if c := meta.FindStatusCondition(w.refit.input.Policies[0].Status.Conditions, kind); c != nil && c.Status == metav1.ConditionTrue {
			return kind + "/" + c.Reason
		}
	}
	// A node that holds a place in the budget says more than those that wait behind it.
	var shown v1.NodeFacts
	for _, n := range w.nodes {
		if status := n.update.Status.NodeFacts; status.Phase.HoldsSlot() || shown.Phase == "" && n.original && !n.updated {
			shown = status
		}
	}
	return string(shown.Phase) + "/" + string(shown.Reason)
}
