package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// ParseVersion reads a version as a policy's pin is read.
func ParseVersion(text string) (string, error) {
	normal, ok := version.Normalize(text)
	if !ok {
		return "", fmt.Errorf("%.64q is no version: use one whole version, such as 1.31.0", text)
	}
	return normal, nil
}

// Rollback takes a policy's nodes back to the version to. If to is empty, it takes the version that
// they ran before the last rollout. f.Nodes must hold all nodes.
func Rollback(f Facts, name, to string) (d Decision, _ error) {
	pol, _ := f.policy(name)
	settings, err := policy.Read(pol.Spec)
	if err != nil {
		return d, fmt.Errorf("policy %s is invalid, so it would move no node: %w", name, err)
	}
	nodes := f.versionedNodes(pol)
	back, err := f.planRollback(pol, settings, nodes, to)
	if err != nil {
		return d, err
	}
	if slices.Contains(settings.Deny, back.to) || slices.Contains(each(f.Ledger.Bars, versionOf), back.to) {
		return d, fmt.Errorf("%s is itself denied or barred: name another version with --to", back.to)
	}

	// The pin and the end of a halt are one write, so no node starts for the bad release in between.
	w := Write{kind: kindPolicy, name: name, resourceVersion: pol.ResourceVersion}
	if settings.Pin != back.to {
		w.spec.Version.Pin = back.to
		w.did("Pinned policy %s to %s.", name, back.to)
	}
	deny := back.bad
	switch record, bars := f.record(name), f.bars(name); {
	case record.Halt == nil, planner.RequestPending(pol.Spec.Resume, record.Resumed):
	case badRelease(record) && !slices.ContainsFunc(bars, func(bar v1.Bar) bool { return bar.Policy == name }):
		d.needsAttention(`Policy %s stays halted, since an update failed on hosts that cannot be rolled back. To end the halt, run "refit resume %[1]s --lift-bar".`, name)
	default:
		if err := d.replaceBars(f, name, bars); err != nil {
			return Decision{}, err
		}
		deny, w.spec.Resume = append(deny, each(bars, versionOf)...), f.newRequestID()
		w.did("Lifted the halt of policy %s (%s).", name, record.Halt.Reason)
	}
	if added := w.deny(pol, settings, deny); len(added) > 0 {
		w.did("Denied %s in policy %s.", text.List(added), name)
	}
	if pol.Spec.Paused {
		w.spec.Paused = new(false)
		w.did("Ended the pause of policy %s.", name)
	}
	d.add(w)
	d.retryFailed(f, name, back.bad)
	if len(d.Writes) == 0 {
		d.note("Policy %s already pins %s and denies %s, so there is nothing to change.", name, back.to, text.List(back.bad))
	}
	d.noteRollback(f, pol, settings, nodes, back.to)
	return d, nil
}

// deny adds the versions that a policy does not deny yet, and returns them.
func (w *Write) deny(policy v1.UpdatePolicy, settings policy.Rules, versions []string) []string {
	added := slices.DeleteFunc(unique(versions), func(v string) bool { return slices.Contains(settings.Deny, v) })
	if len(added) > 0 {
		w.spec.Version.Deny = slices.Concat(policy.Spec.Version.Deny, added)
	}
	return added
}

// replaceBars adds barred versions to spec.version.deny of the other policies. Lifting the halt also
// lifts the bars, and those policies would then install the bad release.
func (d *Decision) replaceBars(f Facts, except string, bars []v1.Bar) error {
	for _, other := range f.Policies {
		var versions []string
		for _, bar := range bars {
			driver, _, _ := strings.Cut(bar.Group, "/")
			if other.Name != except && slices.ContainsFunc(f.Nodes, func(n v1.NodeUpdate) bool {
				return n.Status.Policy == other.Name && (n.Status.Driver == driver || n.Status.Driver == "")
			}) {
				versions = append(versions, bar.Version)
			}
		}
		// An invalid spec still has its pin and its denials.
		settings, _ := policy.Read(other.Spec)
		if slices.Contains(versions, settings.Pin) {
			return fmt.Errorf("the rollback would lift the bar on %s, which policy %s pins: change that pin first", settings.Pin, other.Name)
		}
		w := Write{kind: kindPolicy, name: other.Name, resourceVersion: other.ResourceVersion}
		if added := w.deny(other, settings, versions); len(added) > 0 {
			w.did("Denied %s in policy %s, which could otherwise install it once the bar is lifted.", text.List(added), other.Name)
		}
		d.add(w)
	}
	return nil
}

// retryFailed retries the nodes that failed on a bad version, since a failed node would halt the rollback too.
func (d *Decision) retryFailed(f Facts, policy string, bad []string) {
	var others []v1.Grant
	for _, g := range f.failed(policy) {
		if node, ok := find(f.Nodes, func(n v1.NodeUpdate) bool { return n.Name == g.Node }); ok && slices.Contains(bad, g.Target) {
			d.retry(f, &node)
		} else {
			others = append(others, g)
		}
	}
	d.needRetry(policy, others)
}

func (d *Decision) noteRollback(f Facts, policy v1.UpdatePolicy, settings policy.Rules, nodes []v1.NodeUpdate, to string) {
	var moving, held []string
	for _, node := range nodes {
		grant, _ := f.grant(node.Name)
		if node.Status.Version == to && (grant.Step != v1.StepReboot || !version.Newer(grant.Target, to)) {
			continue
		}
		if moving = append(moving, node.Name); node.Spec.Hold {
			held = append(held, node.Name)
		}
	}
	if len(moving) == 0 {
		d.note("Every node that can be rolled back runs %s.", to)
		return
	}
	d.note("An ordinary rollout now goes back to %s, for %s: %s.", to, text.Count(len(moving), "node"), text.List(moving))
	d.noteSchedule(f, policy.Name, settings)
	if policy.Spec.Canary.RequireApproval && settings.CanaryNodes > 0 && len(moving) > settings.CanaryNodes {
		d.note(`The rollout waits after its canaries, until you run "refit approve %s".`, policy.Name)
	}
	if len(held) > 0 {
		d.note(`The rollout skips these held nodes until you run "refit release": %s.`, text.List(held))
	}
}
