package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const admin = "kubectl"

func pool(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"pool": name}}
}

func (w *world) anyBudget() *intstr.IntOrString {
	return new(intstr.Parse(pick(&w.clock, "1", "1", "2", "3", "50%")))
}

func (w *world) anyCanary() v1.CanaryPolicy {
	return v1.CanaryPolicy{Nodes: new(pick[int32](&w.clock, 0, 0, 1, 1, 2)), Soak: pick[v1.Duration](&w.clock, "0s", "2m", "2m")}
}

// anyWindow opens within two minutes of now, and closes soon.
func (w *world) anyWindow() []v1.Window {
	start := w.now.Add(w.between(-time.Minute, 2*time.Minute)).Format("15:04")
	return []v1.Window{{Start: start, Duration: v1.Duration(w.between(30*time.Second, 4*time.Minute).Round(time.Second).String())}}
}

func (w *world) createPolicy(name string, selector *metav1.LabelSelector) {
	spec := v1.UpdatePolicySpec{NodeSelector: selector, Canary: w.anyCanary()}
	spec.Budget.MaxUnavailable, spec.Version.AutoRollback = w.anyBudget(), w.chance(30)
	spec.Drain.Timeout, spec.Reboot.Timeout, spec.Verify.Timeout = "1m", "2m", "1m"
	if w.chance(15) {
		spec.Drain.LoadBalancerDelay = "5s"
	}
	if w.faults.active && w.chance(15) {
		spec.Schedule.Windows = w.anyWindow()
	}
	w.storePolicy(&v1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(w.newID("pol"))}, Spec: spec})
}

func (w *world) createPolicies() {
	if w.chance(80) {
		w.createPolicy("a", nil)
	} else {
		w.createPolicy("a", pool("a"))
		w.createPolicy("b", pool("b"))
	}
}

func (w *world) storePolicy(policy *v1.UpdatePolicy) {
	policy.Generation++
	if s := policy.Spec; w.trace != nil {
		w.logf("policy %s: budget %s, canary %d/%s, paused %t, %+v, %v, selector %v", policy.Name, s.Budget.MaxUnavailable, *s.Canary.Nodes, s.Canary.Soak, s.Paused, s.Version, s.Schedule.Windows, s.NodeSelector)
	}
	w.history.notePolicy(policy.Name, policy, w.now)
	w.api.policies.put(w, policy)
}

func (w *world) editPolicy(policy *v1.UpdatePolicy, edit func(*v1.UpdatePolicySpec)) {
	next := policy.DeepCopy()
	edit(&next.Spec)
	w.storePolicy(next)
}

func (w *world) deletePolicy(name string) {
	w.history.notePolicy(name, nil, w.now)
	w.api.policies.remove(name)
}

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
		edit("a new window", func(w *world, s *v1.UpdatePolicySpec) { s.Schedule.Windows = w.anyWindow() }),
		edit("a pin", func(w *world, s *v1.UpdatePolicySpec) { s.Version.Pin = pick(&w.clock, releases...) }),
		edit("a new selector", func(w *world, s *v1.UpdatePolicySpec) { s.NodeSelector = pick(&w.clock, nil, pool("a"), pool("b")) }),
		edit("a new canary", func(w *world, s *v1.UpdatePolicySpec) { s.Canary = w.anyCanary() }),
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
	w.faults.active, w.faults.badRelease = false, ""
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
			if s.Paused, s.Version.Pin, s.Schedule.Windows, s.NodeSelector = false, "", nil, nil; split {
				s.NodeSelector = pool(policy.Name)
			}
		})
	}
	w.reconcileSoon()
	w.superviseUntil(w.now.Add(convergeWithin))
}

// superviseUntil is an admin who, going by what Refit shows, resumes and retries.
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
	var resume bool
	for _, m := range w.living() {
		switch shown := w.api.updates.get(m.node.Name).Status; {
		case shown.Reason == v1.ReasonHalted, shown.Reason == v1.ReasonBarred, shown.Reason == v1.ReasonBadRelease:
			resume = true
		case shown.Phase == v1.PhaseFailed, shown.Phase == v1.PhaseBlocked && !m.blocked():
			m.retry()
		}
	}
	for _, policy := range w.api.policies.objects {
		if resume {
			w.editPolicy(policy, func(s *v1.UpdatePolicySpec) { s.Resume = v1.Token(w.newID("r")) })
		}
	}
	w.after(30*time.Second, func() { w.superviseUntil(deadline) })
}

func (m *machine) blocked() bool {
	pod := m.w.api.pods.get("ownerless")
	return pod != nil && pod.Node == m.node.Name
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
		excused := m.blocked() || w.api.pods.get("ownerless") != nil && node.CreationTimestamp.After(runStart) && shown.Reason == v1.ReasonNextRollout
		var left string
		switch {
		case m.outdated() && !excused:
			left = "is not updated"
		case w.grantOf(m) != nil:
			left = "has a grant"
		case m.armed != "" && !m.forgotArming:
			left = "is armed"
		case node.Spec.Unschedulable, len(node.Annotations) != own, len(node.Labels) != 1+own,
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
