package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/patches"
	"github.com/refit-operator/refit/internal/patchset"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// catalog has the sets that the planner still sees.
func (m *model) catalog() patches.Catalog { return patches.Catalog{Sets: m.in.PatchSets} }

// packageStateOf is stateOf for a host with the apt or dnf driver. It has staged nothing yet, since only the planner knows its target.
func (r *run) packageStateOf(node string, shown v1.NodeFacts) *bus.State {
	if cause := r.whyUnpredictable(shown); cause != nil {
		r.notUpdated[node] = *cause
		return nil
	}
	driver, rest, _ := strings.Cut(shown.Packages.Group, "/")
	variant, arch, _ := strings.Cut(rest, "/")
	host := &bus.Packages{Missing: int(shown.Packages.Missing), NoWayBack: shown.Packages.NoWayBack}
	if shown.Packages.Previous != "" {
		host.Previous = []string{shown.Packages.Previous}
	}
	// A status names only the last of the versions that a host can go back to, but its target may be an earlier one.
	if version.Newer(shown.Packages.Previous, shown.Target) && shown.Reason != v1.ReasonNotOffered {
		host.Previous = append(host.Previous, shown.Target)
	}
	if shown.Reason == v1.ReasonRebootRequired {
		host.RebootRequired = "something that it has installed is not running yet"
	}
	return &bus.State{
		Host:  bus.Host{Driver: driver, Variant: variant, Arch: arch, Versioned: true, Version: shown.Version},
		Check: bus.Check{Result: bus.CheckWanted}, Packages: host,
	}
}

// whyUnpredictable is nil if the planner can tell what becomes of a host. It cannot without a set, since a preview has no list of the host's updates.
func (r *run) whyUnpredictable(shown v1.NodeFacts) *v1.Cause {
	settled := r.selectionIsLive && shown.Policy == r.policy.Name
	newest := r.catalog().Newest(shown.Packages.Group, r.policy.Spec.Packages)
	complete := shown.Packages.Missing == 0 && (newest != nil || shown.Phase == v1.PhaseUpToDate)
	switch {
	case shown.Reason == v1.ReasonNoAdvisories && r.rules.Packages.Updates == v1.UpdatesAll:
	case shown.Phase == v1.PhaseUnknown, shown.Reason == v1.ReasonInstallFailed, shown.Reason == v1.ReasonStageFailed, shown.Reason == v1.ReasonPatchSetsUnavailable:
		return &v1.Cause{Reason: shown.Reason, Message: shown.Message}
	}
	switch {
	case settled && shown.Phase == v1.PhaseUpToDate:
		return nil
	case r.sets.Unreadable != nil:
		return &v1.Cause{Reason: v1.ReasonPatchSetsUnavailable, Message: "Its update cannot be previewed, since " + r.sets.Unreadable.Error()}
	case shown.Phase.HoldsSlot(), complete, r.rules.Pin != "", newest != nil && version.Newer(newest.Spec.Version, shown.Version):
		return nil
	case settled && shown.Reason != v1.ReasonInvalidPolicy:
		return &v1.Cause{Reason: shown.Reason, Message: shown.Message}
	default:
		return &v1.Cause{Reason: v1.ReasonAwaitingPatchSet, Message: "There is no patch set for it yet under this spec.packages, so its update cannot be previewed. To get one, apply the policy with paused: true"}
	}
}

// hideSetsAfter keeps a group's later sets from the planner.
func (m *model) hideSetsAfter(group, last string) {
	m.in.PatchSets = slices.DeleteFunc(slices.Clone(m.in.PatchSets), func(set *v1.PatchSet) bool {
		return set.Spec.Group == group && version.Newer(set.Spec.Version, last)
	})
}

// aimAt takes --target for the groups that have such a set.
func (m *model) aimAt(target string) {
	for _, set := range m.sets.Items {
		if m.catalog().Pinned(set.Spec.Group, target) == set {
			m.hideSetsAfter(set.Spec.Group, set.Spec.Version)
		}
	}
}

// keepToOneRollout ends the preview with the rollouts that have begun. There is always a next set.
func (r *run) keepToOneRollout() {
	for _, rollout := range r.record().Rollouts {
		isAhead := func(other *run) bool {
			return other.played && slices.ContainsFunc(other.record().Rollouts, func(theirs v1.Rollout) bool {
				return theirs.Group == rollout.Group && theirs.Finished == nil && version.Newer(theirs.Target, rollout.Target)
			})
		}
		if r.played && rollout.FirstGrant != nil && rollout.Finished == nil && r.rules.Pin == "" && !slices.ContainsFunc(r.runs, isAhead) {
			r.hideSetsAfter(rollout.Group, rollout.Target)
		}
	}
}

// download answers a stage command. All hosts like the one that is asked answer with it, which saves many reconciles.
func (r *run) download(asked *bus.State, target string, granted map[*bus.State]bool) {
	group := patchset.GroupOf(asked.Host)
	set, rebootFor := r.catalog().Find(group, target), map[string]string{}
	adopts := func(state *bus.State) bool {
		return !granted[state] && state.Packages.Missing == 0 && state.Packages.RebootRequired == "" && version.Newer(target, state.Host.Version)
	}
	adopting, forward := adopts(asked), version.Newer(target, asked.Host.Version)
	for _, state := range append([]*bus.State{asked}, r.packageHosts...) {
		running := state.Host.Version
		alike := !granted[state] && patchset.GroupOf(state.Host) == group && running != target && version.Newer(target, running) == forward && adopts(state) == adopting
		switch _, known := rebootFor[running]; {
		case state != asked && !alike:
		case adopting:
			state.Host.Version = target
		case !known:
			rebootFor[running] = needsReboot(set, r.catalog().Find(group, running))
			fallthrough
		default:
			state.Stage = bus.Stage{Target: target, Phase: bus.StageDone}
			state.Packages.Plan = bus.InstallPlan{Target: target, RebootFor: rebootFor[running]}
		}
	}
}

// needsReboot names a package of the target that needs one, and that the set which a host runs lacks. Either set may be nil.
func needsReboot(target, running *v1.PatchSet) string {
	if target == nil || running != nil && version.Newer(running.Spec.Version, target.Spec.Version) {
		return "a rollback"
	}
	for _, p := range target.Spec.Packages {
		same := func(q v1.PatchedPackage) bool { return q.Name == p.Name && q.Arch == p.Arch && q.Version == p.Version }
		if p.Reboot && (running == nil || !slices.ContainsFunc(running.Spec.Packages, same)) {
			return p.Name
		}
	}
	return ""
}

// keepsItsPods predicts the planner's choice, for the waves that are extrapolated.
func (r *run) keepsItsPods(n *modelNode) bool {
	host := r.agent(n.UID).Packages
	return r.policy.Spec.Packages.WithoutDrain && host != nil && host.Plan.Target != "" && host.Plan.RebootFor == "" && host.RebootRequired == ""
}

// addPatchSets describes the sets that the report's waves install.
func (r *run) addPatchSets(report *Report) {
	catalog := patches.Catalog{Sets: r.sets.Items, Policies: r.policies, Nodes: map[string]v1.NodeFacts{}, Bars: r.in.Ledger.Bars}
	for name, update := range r.updates {
		catalog.Nodes[name] = update.Status.NodeFacts
	}
	var sets []*v1.PatchSet
	for _, wave := range report.Waves {
		report.Nodes.WithoutDrain += len(wave.WithoutDrain)
		for _, name := range wave.Nodes {
			shown, target := catalog.Nodes[name], r.agent(r.named[name].UID).Stage.Target
			set := catalog.Find(shown.Packages.Group, target)
			if set == nil || version.Newer(shown.Version, target) {
				continue
			}
			if !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
			if why := planner.NoWayBackIn(shown); why != "" && shown.Target == target {
				report.NoWayBack = append(report.NoWayBack, NoWayBack{Node: name, Message: why})
			}
		}
	}
	report.PatchSets = catalog.Report(sets).Sets
}

func (r *run) packageAssumptions(report Report, target string) (notes []string) {
	hosts := len(r.packageHosts)
	for _, view := range r.last.Nodes {
		if r.ours(view) && r.updates[view.Node.Name].Status.Packages.Group != "" {
			hosts++
		}
	}
	if hosts == 0 && patches.IsConfigured(r.policy.Spec.Packages) {
		notes = append(notes, "The policy sets spec.packages, but none of its nodes reports the apt or dnf driver, so there is no patch set to show. "+patches.HowToGetASet+".")
	}
	for _, set := range report.PatchSets {
		if target != "" && target != set.Version && target != set.Release {
			notes = append(notes, fmt.Sprintf("--target does not apply to %s hosts, which have no patch set %s that they may take.", set.Group, target))
		}
	}
	if len(report.PatchSets) > 0 {
		if r.rules.Pin == "" {
			notes = append(notes, "Later patch sets are left out. One that is due before the first node starts takes the place of the set shown, unless version.pin names that.")
		}
		notes = append(notes, "Every host that is missing any update is assumed to need the patch set. One that needs none of its packages is not drained or rebooted.")
	}
	if report.Nodes.WithoutDrain > 0 {
		notes = append(notes, "A host decides after its download whether it needs a reboot after all, and is then drained.")
	}
	return notes
}
