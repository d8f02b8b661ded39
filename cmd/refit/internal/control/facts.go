package control

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/overrides"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/policy/schedule"
	"github.com/refit-operator/refit/internal/policy/steering"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Facts is what a command has read from the cluster.
type Facts struct {
	Now       time.Time
	Overrides overrides.Listing
	// Ledger is zero if the scheduler has never run. It is read before Policies and Nodes, so a request
	// that looks pending here has at worst just been handled.
	Ledger   v1.UpdateLedgerSpec
	Policies []v1.UpdatePolicy
	Nodes    []v1.NodeUpdate
	// Sets may be empty although the cluster has some.
	Sets   []*v1.PatchSet
	Caller Caller

	// newSuffix ends the name of a new override.
	newSuffix func() string
	steered   *steering.State
}

// Caller is the user who runs the command.
type Caller struct {
	// Name is empty if the API server does not say.
	Name string
	// MayOverride is true if the cluster has UpdateOverrides, and the user may list and create them.
	MayOverride bool
	// ReadOnlyPolicies and ReadOnlyNodes name what a user who may override may not patch.
	ReadOnlyPolicies, ReadOnlyNodes []string
}

// readSteering works out what is in force as the scheduler does, so that it is right before the scheduler has answered.
func (f *Facts) readSteering() {
	facts := steering.Facts{Now: f.Now}
	if f.Ledger.SchemaVersion != 0 {
		facts.Ledger = &f.Ledger
	}
	facts.Overrides = f.Overrides.Objects(facts.Ledger)
	for i := range f.Policies {
		facts.Policies = append(facts.Policies, &f.Policies[i])
	}
	nodes := map[string]*v1.NodeUpdate{}
	for i := range f.Nodes {
		nodes[f.Nodes[i].Name] = &f.Nodes[i]
	}
	facts.Node = func(name string) (*v1.NodeUpdate, bool) { return nodes[name], true }
	f.steered = steering.Read(facts)
}

func (f Facts) inForce(policy string) steering.Overrides { return f.steered.InForce.OfPolicy(policy) }

func (f Facts) pauses(policy string) steering.Overrides {
	return f.inForce(policy).With(v1.ActionPause)
}

func (f Facts) held(node *v1.NodeUpdate) bool {
	return node.Spec.Hold || len(f.steered.InForce.OfNode(node.Name)) > 0
}

// isOwn reports whether the caller made an override.
func (f Facts) isOwn(o v1.OverrideRecord) bool {
	// A record has the name cleaned for display.
	return o.UID != "" && o.By == steering.RecordOf(&v1.UpdateOverride{Spec: v1.UpdateOverrideSpec{By: f.Caller.Name}}).By
}

// moment is where a policy's schedule stands, with any expedite.
func (f Facts) moment(policy string, rules policy.Rules) schedule.Moment {
	return f.inForce(policy).Moment(rules.Schedule, f.Now, f.record(policy).RunningToEnd)
}

// tokenPending reports whether the scheduler has yet to act on a policy's spec.resume or spec.approve. It never acts on an old value.
func (f Facts) tokenPending(policy string, action v1.Action, token, last v1.Token) bool {
	return planner.RequestPending(token, last) && f.steered.Handled.IsNew(policy, action, token)
}

// newRequestID returns a value for a request that has no override. The time makes it unique, and shows when it was written.
func (f Facts) newRequestID() v1.Token { return v1.Token(f.Now.UTC().Format(time.RFC3339Nano)) }

func find[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}

func (f Facts) policy(name string) (v1.UpdatePolicy, bool) {
	return find(f.Policies, func(p v1.UpdatePolicy) bool { return p.Name == name })
}

func (f Facts) record(policy string) v1.PolicyRecord {
	record, _ := find(f.Ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == policy })
	return record
}

func (f Facts) grant(node string) (v1.Grant, bool) {
	return find(f.Ledger.Grants, func(g v1.Grant) bool { return g.Node == node })
}

// handledRequests returns the IDs of the node's last retry and reboot requests that the scheduler has handled.
func (f Facts) handledRequests(node *v1.NodeUpdate) v1.NodeRequests {
	var uid types.UID
	for _, owner := range node.OwnerReferences {
		if owner.Kind == "Node" {
			uid = owner.UID
		}
	}
	return planner.ReadHandledRequests(&f.Ledger).Of(uid)
}

// failed lists the grants that halt a policy until their nodes recover or are retried.
func (f Facts) failed(policy string) []v1.Grant {
	return slices.DeleteFunc(slices.Clone(f.Ledger.Grants), func(g v1.Grant) bool {
		return g.Policy != policy || g.Failure == nil || g.Purpose == v1.PurposeQuarantine
	})
}

// halting is failed, less the nodes that run a release which the policy's rollback leaves.
func (f Facts) halting(policy string) []v1.Grant {
	back := f.inForce(policy).Rollback()
	return slices.DeleteFunc(f.failed(policy), func(g v1.Grant) bool { return back != nil && hasBooted(g) && slices.Contains(back.Versions, g.Target) })
}

// hasBooted leaves out an aborted update, which reaches Restore without a reboot.
func hasBooted(g v1.Grant) bool {
	return !forMaintenance(g) && (g.Step == v1.StepVerify || g.Step == v1.StepRestore && g.Undo == nil || g.Step == v1.StepSettle)
}

// bars lists what a resume can lift: the policy's own bars, and those of deleted policies.
func (f Facts) bars(policy string) []v1.Bar {
	return slices.DeleteFunc(slices.Clone(f.Ledger.Bars), func(bar v1.Bar) bool {
		_, exists := f.policy(bar.Policy)
		return bar.Policy != policy && exists
	})
}

func each[T any](list []T, text func(T) string) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = text(item)
	}
	return texts
}

func nodeOf(g v1.Grant) string { return g.Node }

func versionOf(bar v1.Bar) string { return bar.Version }

func nameOf(o v1.OverrideRecord) string { return o.Name }

// split divides a list into those that match and the others.
func split[S ~[]T, T any](list S, matches func(T) bool) (matching, others S) {
	for _, item := range list {
		if matches(item) {
			matching = append(matching, item)
		} else {
			others = append(others, item)
		}
	}
	return matching, others
}
