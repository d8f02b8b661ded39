package simulation

import (
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file has the cluster that exports a PromotionRecord, and the checks of spec.version.after.

const recordName = "staging"

// startOtherCluster has it finish each release at a time of its own, and bar the bad one at another. Some of its exports are missed.
func (w *world) startOtherCluster() {
	finished, bars := map[string]time.Time{}, w.now.Add(w.between(0, 6*time.Minute))
	for _, release := range releases {
		finished[release] = w.now.Add(w.between(0, 4*time.Minute) - 2*time.Minute)
	}
	var export func()
	export = func() {
		record := &v1.PromotionRecord{ObjectMeta: metav1.ObjectMeta{Name: recordName}, Spec: v1.PromotionRecordSpec{Policy: "first", Exported: w.stamp(), ValidFor: "90s"}}
		for _, release := range releases {
			run := v1.VersionRun{Group: "bottlerocket/k8s/x86_64", Version: release, Seconds: int32(max(0, w.now.Sub(finished[release])/time.Second))}
			if release == w.faults.badRelease && w.now.After(bars) {
				run.Withheld = v1.ReasonBarred
			}
			record.Spec.Versions = append(record.Spec.Versions, run)
		}
		if !w.faults.active || w.chance(60) {
			w.logf("PromotionRecord: %s", asJSON{record.Spec})
			w.api.records.put(w, record)
		} else if w.chance(20) {
			w.api.records.remove(recordName)
		}
		w.after(time.Minute, export)
	}
	export()
}

// stopFollowingInVain takes spec.version.after out if the first policy can never run what the second needs.
func (w *world) stopFollowingInVain(spec *v1.UpdatePolicySpec) {
	if after := spec.Version.After; after != nil && after.Policy != "" {
		first := w.api.policies.get(after.Policy)
		hosts := filter(w.living(), func(m *machine) bool { return covers(first, w.api.nodes.get(m.node.Name)) })
		if len(hosts) == 0 || w.rolloutIsBlocked() || w.fleet.packages && !reflect.DeepEqual(first.Spec.Packages, spec.Packages) {
			spec.Version.After = nil
		}
	}
}

// policyVersionKey is a version under a policy.
type policyVersionKey struct{ policy, version string }

// noteVersionsRun records when at least half of a policy's hosts that report had first run each version. The upstream's time cannot start sooner.
func (w *world) noteVersionsRun(d decided) {
	for _, policy := range d.in.Policies {
		nodes := filter(d.in.Nodes, func(n *corev1.Node) bool { return covers(policy, n) })
		reporting := filter(nodes, func(n *corev1.Node) bool {
			return slices.ContainsFunc(d.in.Agents[n.UID], func(a planner.Agent) bool {
				return a.BootID == n.Status.NodeInfo.BootID && d.in.Now.Sub(a.Heard) < time.Minute
			})
		})
		for _, version := range w.versions() {
			key := policyVersionKey{policy.Name, version}
			ran := len(filter(nodes, func(n *corev1.Node) bool { return w.hasRun(n.Name, version) }))
			if _, known := w.history.firstRun[key]; !known && ran > 0 && 2*ran >= len(reporting) {
				w.history.firstRun[key] = d.in.Now
			}
		}
	}
}

func (w *world) hasRun(node, version string) bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool {
		return m.node.Name == node && (m.version() == version || slices.Contains(m.installedSets, version) ||
			slices.ContainsFunc(m.boots, func(b *boot) bool { return b.version == w.releaseIn(version) }))
	})
}

// checkPromoted judges a new grant by the policies and the record in the scheduler's caches.
func (w *world) checkPromoted(d decided, policy policyVersion, g *v1.Grant) {
	after := policy.Spec.Version.After
	// A newer version comes earlier in the list.
	if after == nil || g.Target == "" || slices.Index(w.versions(), g.Target) >= slices.Index(w.versions(), g.From) {
		return
	}
	atLeast := duration(after.For)
	if len(w.allowing(d, ofPolicy(g.Policy, v1.ActionExpedite))) > 0 {
		atLeast = 0
	}
	if after.Record != "" {
		w.reach(promotedByRecord)
		record := objects[*v1.PromotionRecord](d.in.Records).get(after.Record)
		if record == nil || d.in.Now.Sub(record.Spec.Exported.Time) >= duration(record.Spec.ValidFor) || !slices.ContainsFunc(record.Spec.Versions, func(run v1.VersionRun) bool {
			return run.Version == g.Target && run.Withheld == "" && time.Duration(run.Seconds)*time.Second >= max(time.Second, atLeast)
		}) {
			w.fail("version.after: %s starts for %s, which the record does not promote: %s", g.Node, g.Target, asJSON{record})
		}
		return
	}
	w.reach(promotedByPolicy)
	since, ran := w.history.firstRun[policyVersionKey{after.Policy, g.Target}]
	switch first := d.policy(after.Policy); {
	case first == nil, slices.Contains(first.Spec.Version.Deny, g.Target):
		w.fail("version.after: %s starts for %s, though policy %s is gone or denies that", g.Node, g.Target, after.Policy)
	// The ledger rounds its times down to the second.
	case !ran, d.in.Now.Sub(since) < atLeast-time.Second:
		w.fail("version.after: %s starts for %s, which policy %s has not run for %q", g.Node, g.Target, after.Policy, after.For)
	}
}
