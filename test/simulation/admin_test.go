package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const admin = "kubectl"

func (m *machine) override(edit func(*v1.NodeUpdateSpec)) {
	next := *m.w.api.updates.get(m.node.Name)
	edit(&next.Spec)
	m.w.api.updates.put(m.w, &next)
}

func (m *machine) retry() {
	m.w.logf("the admin retries %s", m.node.Name)
	m.override(func(s *v1.NodeUpdateSpec) { s.Retry = v1.Token(m.w.newID("r")) })
}

func (m *machine) setCordon(on bool) {
	if !on && m.cordonedBy != admin {
		m.overrule()
	}
	m.editNode(admin, func(n *corev1.Node) { n.Spec.Unschedulable = on })
}

func adminFaults() []injectedFault {
	edit := func(name string, do func(*world, *v1.UpdatePolicySpec)) injectedFault {
		return injectedFault{name, func(w *world, _ *machine) {
			if policies := w.api.policies.objects; len(policies) > 0 {
				w.editPolicy(pick(&w.clock, policies...), func(s *v1.UpdatePolicySpec) { do(w, s) })
			}
		}}
	}
	return []injectedFault{
		edit("a new budget", func(w *world, s *v1.UpdatePolicySpec) { s.Budget.MaxUnavailable = w.anyBudget() }),
		edit("a pause, or its end", func(_ *world, s *v1.UpdatePolicySpec) { s.Paused = !s.Paused }),
		edit("a new schedule", func(w *world, s *v1.UpdatePolicySpec) { s.Schedule = w.anySchedule() }),
		edit("a pin", func(w *world, s *v1.UpdatePolicySpec) { s.Version.Pin = pick(&w.clock, releases...) }),
		edit("a new selector", func(w *world, s *v1.UpdatePolicySpec) { s.NodeSelector = pick(&w.clock, nil, pool("a"), pool("b")) }),
		edit("a new canary", (*world).setAnyCanary),
		edit("an approval", func(w *world, s *v1.UpdatePolicySpec) { s.Approve = v1.Token(w.newID("r")) }),
		edit("a resume", func(w *world, s *v1.UpdatePolicySpec) { s.Resume = v1.Token(w.newID("r")) }),
		{"a policy is deleted, or created again", func(w *world, _ *machine) {
			if w.api.policies.get("a") != nil {
				w.deletePolicy("a")
			} else {
				w.createPolicy("a", nil)
			}
		}},
		{"an admin cordons", func(_ *world, m *machine) { m.setCordon(true) }},
		{"an admin uncordons", func(_ *world, m *machine) { m.setCordon(false) }},
		{"an admin replaces a cordon", func(_ *world, m *machine) { m.setCordon(false); m.setCordon(true) }},
		{"a retry", func(_ *world, m *machine) { m.retry() }},
		{"a hold, or its end", func(_ *world, m *machine) { m.override(func(s *v1.NodeUpdateSpec) { s.Hold = !s.Hold }) }},
		{"a reboot on request", func(w *world, m *machine) {
			m.override(func(s *v1.NodeUpdateSpec) { s.Reboot = v1.Token(w.newID("r")) })
		}},
	}
}

// endFaults repairs the hosts, and takes back what the admin did to hold Refit up.
func (w *world) endFaults() {
	w.logf("the faults end")
	w.faults.active, w.faults.ended, w.faults.badRelease = false, w.now, ""
	w.disturb(0)
	for _, m := range w.living() {
		if m.sickness = healthy; m.up {
			m.reportNode(true)
		}
		m.powerOn()
		if m.cordonedBy == admin {
			m.setCordon(false)
		}
		m.override(func(s *v1.NodeUpdateSpec) { s.Hold = false })
	}
	if w.api.policies.get("a") == nil {
		w.createPolicy("a", nil)
	}
	split := len(w.api.policies.objects) > 1
	for _, policy := range w.api.policies.objects {
		w.editPolicy(policy, func(s *v1.UpdatePolicySpec) {
			s.Paused, s.Version.Pin, s.Version.Deny, s.Schedule = false, "", nil, v1.Schedule{}
			if s.NodeSelector = nil; split {
				s.NodeSelector = pool(policy.Name)
			}
		})
	}
	w.reconcileSoon()
	w.superviseUntil(w.now.Add(convergeWithin))
}

// superviseUntil is an admin who, going by what Refit shows, approves, resumes and retries.
func (w *world) superviseUntil(deadline time.Time) {
	for len(w.schedulers) > 1 {
		w.stopScheduler(w.schedulers[0])
	}
	switch left := w.unfinished(); {
	case left == "":
		w.converged = true
		return
	case w.now.After(deadline):
		w.fail("no convergence %s after the last fault: %s", convergeWithin, left)
		return
	}
	w.checkFailuresEnd()
	var resume, approve bool
	for _, m := range w.living() {
		switch shown := w.api.updates.get(m.node.Name).Status; {
		case shown.Reason == v1.ReasonHalted, shown.Reason == v1.ReasonBarred, shown.Reason == v1.ReasonBadRelease:
			resume = true
		case shown.Reason == v1.ReasonAwaitingApproval, shown.Reason == v1.ReasonNoEvidence:
			approve = true
		case shown.Phase == v1.PhaseFailed && w.grantOf(m) != nil && w.mayRetry(w.grantOf(m)), shown.Phase == v1.PhaseBlocked && !m.blocked():
			m.retry()
		}
	}
	for _, policy := range w.api.policies.objects {
		// If every node has the bad release, only the policy shows the halt.
		if halted := meta.FindStatusCondition(policy.Status.Conditions, v1.PolicyHalted); resume || halted != nil && halted.Reason == string(v1.ReasonBadRelease) {
			w.editPolicy(policy, func(s *v1.UpdatePolicySpec) { s.Resume = v1.Token(w.newID("r")) })
		} else if approve {
			w.editPolicy(policy, func(s *v1.UpdatePolicySpec) { s.Approve = v1.Token(w.newID("r")) })
		}
	}
	w.after(30*time.Second, func() { w.superviseUntil(deadline) })
}

// blocked reports whether the machine runs the ownerless pod, and its policy does not allow evicting that.
func (m *machine) blocked() bool {
	pod := m.w.api.pods.get(ownerlessPod)
	return pod != nil && pod.Node == m.node.Name && !slices.ContainsFunc(m.w.api.policies.objects, func(p *v1.UpdatePolicy) bool {
		return covers(p, m.w.api.nodes.get(pod.Node)) && picks(p.Spec.Drain.EvictOwnerless, pod)
	})
}

// labelsRestored reports whether the Node has the labels that it registered with, but for nodeLabels.after.
func (m *machine) labelsRestored(node *corev1.Node) bool {
	got, want := maps.Clone(node.Labels), maps.Clone(m.labels)
	if delete(got, afterLabel); m.ownMarks {
		want[balancerKey] = "true"
	}
	// Only the ledger records which labels to put back.
	if m.w.history.ledgerLost {
		delete(got, duringLabel)
		delete(want, duringLabel)
	}
	return maps.Equal(got, want)
}

// unfinished says what still differs from a fleet that is updated, but for a
// blocked node, with nothing of Refit's left on it.
func (w *world) unfinished() string {
	for _, m := range w.living() {
		node, shown := w.api.nodes.get(m.node.Name), w.api.updates.get(m.node.Name).Status
		own := 0
		if m.ownMarks {
			own = 1
		}
		// A blocked node keeps its rollout open, and a node that joins one waits up to a day.
		excused := m.blocked() || slices.ContainsFunc(w.living(), (*machine).blocked) && node.CreationTimestamp.After(runStart) && shown.Reason == v1.ReasonNextRollout
		var left string
		switch {
		case m.outdated() && !excused:
			left = "is not updated"
		case w.grantOf(m) != nil:
			left = "has a grant"
		case m.armed != "" && !m.forgotArming:
			left = "is armed"
		case node.Spec.Unschedulable, len(node.Annotations) != own, !m.labelsRestored(node),
			slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "refit.dev/") }):
			left = "has a mark"
		case !excused && shown.Phase != v1.PhaseUpToDate:
			left = "is not shown as up to date"
		default:
			continue
		}
		return fmt.Sprintf("%s %s (%s, %s)", node.Name, left, shown.Phase, shown.Reason)
	}
	if len(w.grants()) > 0 {
		return "a deleted Node has a grant"
	}
	return ""
}
