package preview

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// run is one policy's rollout in the model.
type run struct {
	*model
	// written is the policy as the user has it, and policy the copy that the planner sees.
	written, policy *v1.UpdatePolicy
	rules           policy.Rules
	invalid         error
	// previewed is set if the user has asked about it. played is also set for the policies that can delay those. All others start no node.
	previewed, played bool
	// selectionIsLive is set if the cluster has a policy of this name that takes the same updates of packages.
	selectionIsLive bool
	// sharedBudgets are the UpdateBudgets that cover any of its nodes.
	sharedBudgets []*v1.UpdateBudget
	// packageHosts has the agents of its hosts with the apt or dnf driver.
	packageHosts []*bus.State

	nodeTime time.Duration
	// timeSource says where nodeTime comes from.
	timeSource string
	waves      []Wave
	// waveEnds is set while a wave is out of service, and stuck if one could not end.
	waveEnds time.Time
	stuck    bool
	// beforePause is its record in the ledger, while the model keeps it paused.
	beforePause *v1.PolicyRecord
	// events has the reasons of the planner's events since the last wave, and tested the witnesses whose pods reached an updated node.
	events, witnesses, tested map[string]bool

	// The findings, by pod, workload and node.
	unschedulable map[string]UnschedulablePod
	single        map[string]SingleReplica
	notes         map[string]DrainNote
	// suspect is set if the release is suspect now, and untested if the rollout came to wait with NoEvidence.
	suspect, untested bool
}

func (m *model) newRun(written *v1.UpdatePolicy) *run {
	r := &run{
		model: m, written: written, policy: written.DeepCopy(), events: map[string]bool{}, witnesses: map[string]bool{}, tested: map[string]bool{},
		unschedulable: map[string]UnschedulablePod{}, single: map[string]SingleReplica{}, notes: map[string]DrainNote{},
	}
	if r.rules, r.invalid = m.inForce.OfPolicy(written.Name).Rules(written.Spec); r.invalid != nil {
		r.invalid = fmt.Errorf("policy %s is invalid: %w", written.Name, r.invalid)
	}
	r.selectionIsLive = slices.ContainsFunc(m.policies, func(live *v1.UpdatePolicy) bool {
		return live.Name == written.Name && patchset.SelectionOf(live.Spec.Packages).Equal(r.rules.Packages)
	})
	spec := &r.policy.Spec
	// Gates are open, and hooks and silences succeed at once, so the planner need not ask about them.
	spec.Canary.RequireApproval, spec.Gates, spec.Hooks, spec.Silences = false, nil, nil, nil
	// startWave accounts for these waits in a wave's length, so the planner must not add them again.
	spec.Reboot.Delay, spec.Budget.Gap = "", ""
	// The model changes spec.paused, which must not pass for a person's edit.
	r.policy.Annotations, r.policy.ManagedFields = nil, nil
	return r
}

func (r *run) selects(n *modelNode) bool {
	return r.invalid == nil && r.rules.Selector.Matches(labels.Set(n.Labels))
}

func (r *run) ours(view planner.NodeView) bool { return view.Policy == r.policy.Name }

func (r *run) isPaused() bool {
	return r.written.Spec.Paused || len(r.inForce.OfPolicy(r.policy.Name).With(v1.ActionPause)) > 0
}

// runOf is nil if there is no such policy.
func (m *model) runOf(name string) *run {
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.policy.Name == name }); i >= 0 {
		return m.runs[i]
	}
	return nil
}

// upstream is the run of the policy that this one follows, or nil.
func (r *run) upstream() *run {
	if after := r.written.Spec.Version.After; after != nil {
		return r.runOf(after.Policy)
	}
	return nil
}

func (r *run) sharesABudgetWith(other *run) bool {
	return slices.ContainsFunc(r.sharedBudgets, func(b *v1.UpdateBudget) bool { return slices.Contains(other.sharedBudgets, b) })
}

// play marks the run as played, and with it every policy that can delay it.
func (r *run) play() {
	if r.played || r.invalid != nil || !r.previewed && r.isPaused() {
		return
	}
	r.played = true
	for _, other := range r.runs {
		if other == r.upstream() || r.sharesABudgetWith(other) {
			other.play()
		}
	}
}

// updateGrants leaves out the grants of MaintenanceRequests.
func (r *run) updateGrants() []*v1.Grant {
	return slices.DeleteFunc(r.grants(), func(g *v1.Grant) bool { return g.Policy != r.policy.Name || g.Request != nil })
}

// domainOf goes by the policy's topology key, or else by that of an UpdateBudget.
func (r *run) domainOf(node string) string {
	key := r.policy.Spec.Budget.TopologyKey
	for _, b := range r.sharedBudgets {
		if key == "" {
			key = b.Spec.TopologyKey
		}
	}
	return r.named[node].Labels[key]
}

// record is the policy's own in the ledger, or an empty one.
func (r *run) record() *v1.PolicyRecord {
	if r.in.Ledger != nil {
		for i := range r.in.Ledger.Policies {
			if record := &r.in.Ledger.Policies[i]; record.Name == r.policy.Name {
				return record
			}
		}
	}
	return &v1.PolicyRecord{}
}

func (r *run) selected() int {
	i := slices.IndexFunc(r.last.Policies, func(view planner.PolicyView) bool { return view.Name == r.policy.Name })
	return int(r.last.Policies[i].Status.Nodes.Total)
}

func (r *run) limit() int { return r.rules.MaxUnavailable.Of(r.selected()) }
