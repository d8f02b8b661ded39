package preview

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Placeholders for the driver of a node whose agent has not reported.
const (
	driverFromImage = "image"
	driverAssumed   = "assumed"
)

// hostArchitectures are the names that hosts give to Kubernetes' architectures.
var hostArchitectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

// stateOf returns what the node's agent would report once it has staged its update, or nil if the host
// is known to be unable to update. target is the policy's pin or --target.
func (r *run) stateOf(node *corev1.Node, target string) *bus.State {
	var shown v1.NodeFacts
	if update := r.updates[node.Name]; update != nil && update.IsFor(node.UID) {
		shown = update.Status.NodeFacts
	}
	if shown.Packages.Group != "" {
		state := r.packageStateOf(node.Name, shown)
		if state != nil {
			state.BootID = node.Status.NodeInfo.BootID
		}
		return state
	}
	stuck := shown.Reason == v1.ReasonNotOffered || shown.Reason == v1.ReasonStageFailed
	if shown.Phase == v1.PhaseUnknown || stuck && cmp.Or(target, shown.Target) == shown.Target {
		r.notUpdated[node.Name] = v1.Cause{Reason: shown.Reason, Message: shown.Message}
		return nil
	}
	state := &bus.State{BootID: node.Status.NodeInfo.BootID, Check: bus.Check{Result: bus.CheckWanted}}
	host := bus.Host{Driver: cmp.Or(shown.Driver, driverFromImage), Version: cmp.Or(shown.Version, imageVersion(node))}
	// A status shows whether a node needs an update only while exactly one valid policy covers it.
	checked := shown.Driver != "" && shown.Phase != v1.PhaseUnmanaged && shown.Reason != v1.ReasonPolicyConflict && shown.Reason != v1.ReasonInvalidPolicy
	if shown.Reason == v1.ReasonTooNew && r.ledger != nil && len(r.ledger.Versions) > 0 {
		shown.Target = cmp.Or(shown.Target, r.ledger.Versions[0].Version)
	}
	if checked && shown.Target == "" && (shown.Reason == v1.ReasonNotPromoted || r.isBorrowed(node.Name)) {
		switch shown.Target = r.nextVersion(shown); {
		case shown.Target != "" || target != "":
		case shown.Reason == v1.ReasonNotPromoted:
			r.notUpdated[node.Name] = v1.Cause{Reason: shown.Reason, Message: shown.Message}
			return nil
		default:
			shown.Phase = v1.PhaseUpToDate
		}
	}
	if target == "" && checked {
		target, state.Check.Choice = shown.Target, shown.Target
	}
	versioned := shown.Target != "" || shown.Reason == v1.ReasonNotPromoted || shown.Driver == "bottlerocket" || shown.Driver == "" && host.Version != ""
	switch {
	case versioned && target != "":
		host.Versioned, state.Check.Offered, state.Stage.Target = true, []string{target}, target
		host.Variant, host.Arch = r.variantOf(node, host.Driver, shown.Target)
		r.fromImage[node.Name] = shown.Driver == ""
		if shown.Reason == v1.ReasonHostLocked {
			state.Check.Lock = host.Version
		}
	case !checked:
		host.Driver, r.assumed[node.Name] = driverAssumed, true
	case shown.Phase == v1.PhaseUpToDate:
		state.Check.Result = bus.CheckCurrent
		// The time for which a policy has run a version counts only while its hosts have versions.
		if slices.ContainsFunc(r.record().VersionsRun, func(run v1.VersionRun) bool { return strings.HasPrefix(run.Group, host.Driver+"/") }) {
			host.Versioned = true
			host.Variant, host.Arch = r.variantOf(node, host.Driver, host.Version)
		}
	}
	state.Host, state.Stage.Phase = host, bus.StageDone
	return state
}

func (m *model) isBorrowed(node string) bool {
	return m.ledger != nil && slices.ContainsFunc(m.ledger.Grants, func(g v1.Grant) bool { return g.Node == node && g.Request != nil })
}

// nextVersion is for a node whose status names no target, since it is borrowed or waits for a promotion.
// It is the newest version that its policy, or the one that that follows, has begun to install.
func (r *run) nextVersion(shown v1.NodeFacts) (newest string) {
	runs := slices.Clone(r.record().VersionsRun)
	if after := r.written.Spec.Version.After; after != nil {
		for _, record := range r.records {
			if record.Name == after.Record {
				runs = append(runs, record.Spec.Versions...)
			}
		}
	}
	// That policy may itself be waiting for another.
	for first, left := r.upstream(), len(r.runs); first != nil && left > 0; first, left = first.upstream(), left-1 {
		runs = append(runs, first.record().VersionsRun...)
	}
	for _, run := range runs {
		if run.Withheld == "" && strings.HasPrefix(run.Group, shown.Driver+"/") && version.Newer(run.Version, cmp.Or(newest, shown.Version)) {
			newest = run.Version
		}
	}
	return newest
}

// imageVersion finds the version in an osImage such as "Bottlerocket OS 1.31.0 (aws-k8s-1.32)".
func imageVersion(node *corev1.Node) string {
	for word := range strings.FieldsSeq(node.Status.NodeInfo.OSImage) {
		if found, ok := version.Normalize(word); ok {
			return found
		}
	}
	return ""
}

// variantOf returns the variant and architecture that put a host into a rollout's group. A NodeUpdate
// does not name its group, so this takes the group in the ledger that best matches the Node, or else
// the Node's own osImage.
func (m *model) variantOf(node *corev1.Node, driver, target string) (variant, arch string) {
	info := node.Status.NodeInfo
	_, variant, _ = strings.Cut(strings.TrimSuffix(info.OSImage, ")"), "(")
	arch = cmp.Or(hostArchitectures[info.Architecture], info.Architecture)
	if m.ledger == nil {
		return variant, arch
	}
	best, found := -1, []string{driver, variant, arch}
	for _, record := range m.ledger.Policies {
		known := slices.Clone(record.Rollouts)
		for _, run := range record.VersionsRun {
			known = append(known, v1.Rollout{Group: run.Group, Target: run.Version})
		}
		for _, r := range known {
			group := strings.SplitN(r.Group, "/", 3)
			if len(group) != 3 || group[0] != driver || variant != "" && group[1] != variant {
				continue
			}
			likeness := []bool{group[2] == arch, group[2] == arch, r.Target == target}
			if score := len(slices.DeleteFunc(likeness, func(like bool) bool { return !like })); score > best {
				best, found = score, group
			}
		}
	}
	return found[1], found[2]
}

// booted changes an agent's state to that of a host which has rebooted into its target.
func booted(state *bus.State, g *v1.Grant) {
	state.Host.Version = cmp.Or(g.Target, state.Host.Version)
	state.Check.Result, state.Echo = bus.CheckCurrent, ""
	if state.Packages != nil && g.Target != "" {
		// A host that has gone back misses what it undid.
		if state.Packages = new(bus.Packages); version.Newer(g.From, g.Target) {
			state.Packages.Missing = 1
		}
	}
}
