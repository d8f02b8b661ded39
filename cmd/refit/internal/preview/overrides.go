package preview

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/overrides"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// steeringAt works out what is in force at the start of a preview. An expedite is for the first of the policies.
func (c *Cluster) steeringAt(policies []*v1.UpdatePolicy, o Options) *steering.State {
	objects := c.overrides.Objects(c.ledger)
	if o.ExpediteFor > 0 {
		objects = append(objects, overrides.ObjectOf(v1.OverrideRecord{
			Name: "preview", UID: "preview", Started: metav1.NewTime(o.From),
			UpdateOverrideSpec: v1.UpdateOverrideSpec{Action: v1.ActionExpedite, Policy: policies[0].Name, For: v1.Duration(o.ExpediteFor.String())},
		}))
	}
	return steering.Read(steering.Facts{
		Now: o.From, Overrides: objects, Ledger: c.ledger, Policies: policies,
		Node: func(name string) (*v1.NodeUpdate, bool) { return c.updates[name], true },
	})
}

// takeOverrides gives the planner what is in force, less the pauses of the previewed policies.
func (m *model) takeOverrides(steered *steering.State) {
	var recorded steering.Overrides
	for _, o := range slices.Concat(steered.InForce, steered.Requests) {
		if r := m.runOf(o.Policy); o.Action == v1.ActionPause && r != nil && r.previewed {
			continue
		}
		known := m.in.Ledger != nil && slices.ContainsFunc(m.in.Ledger.Overrides, func(stored v1.OverrideRecord) bool { return stored.Name == o.Name })
		// An edit that Refit keeps in force becomes an object like the others.
		o.UID = cmp.Or(o.UID, types.UID(o.Name))
		if m.in.Overrides = append(m.in.Overrides, overrides.ObjectOf(o)); known {
			recorded = append(recorded, o)
		}
	}
	if m.in.Ledger != nil {
		m.in.Ledger.Overrides = recorded
	}
}

// overrideWaitsForTime is true of a node whose holds are all timed, and of one whose rollback may wait for the schedule.
func (r *run) overrideWaitsForTime(view planner.NodeView) bool {
	if view.Reason != v1.ReasonHeld {
		halt := r.record().Halt
		return halt != nil && halt.Reason == v1.ReasonBadRelease && r.rules.Pin != "" && !r.rules.Schedule.At(r.in.Now).Open
	}
	untimed := func(o v1.OverrideRecord) bool { return o.Until == nil }
	return !r.updates[view.Node.Name].Spec.Hold && !slices.ContainsFunc(r.inForce.OfNode(view.Node.Name), untimed)
}

func (r *run) passesOverSchedule(t time.Time) bool {
	own := r.inForce.OfPolicy(r.policy.Name)
	expedite, back := own.Expedite(), own.Rollback()
	return expedite != nil && t.Before(expedite.Until.Time) || back != nil && back.IgnoreSchedule && t.Before(back.Started.Add(steering.AtOnceFor))
}
