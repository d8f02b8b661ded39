package simulation

import (
	"cmp"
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

func (m *machine) editSpec(edit func(*v1.NodeUpdateSpec)) {
	next := *m.w.api.updates.get(m.node.Name)
	edit(&next.Spec)
	m.w.api.updates.put(m.w, &next)
}

func (m *machine) retry() {
	m.w.logf("the admin retries %s", m.node.Name)
	m.retried = true
	m.editSpec(func(s *v1.NodeUpdateSpec) { s.Retry = v1.Token(m.w.newID("r")) })
}

func (m *machine) setCordon(on bool) {
	if !on && m.cordonedBy != admin {
		m.overrule()
	}
	m.editNode(admin, func(n *corev1.Node) { n.Spec.Unschedulable = on })
}

func adminFaults() []injectedFault {
	steer := func(name string, do func(*world, *source)) injectedFault {
		return injectedFault{name, func(w *world, _ *machine) {
			if s := w.anyLiveSource(); s != nil {
				do(w, s)
			}
		}}
	}
	commit := func(name string, edit func(*world, *v1.UpdatePolicySpec)) injectedFault {
		return steer(name, func(w *world, s *source) { w.commit(s, func(spec *v1.UpdatePolicySpec) { edit(w, spec) }) })
	}
	// orEnd ends what is in force more often than it adds to it.
	orEnd := func(action v1.Action, begin, end func(*world, *source)) func(*world, *source) {
		return func(w *world, s *source) {
			if (len(w.inForce(doing(action, s.name))) > 0 || action == v1.ActionPause && w.api.policies.get(s.name).Spec.Paused) && w.chance(60) {
				end(w, s)
			} else {
				begin(w, s)
			}
		}
	}
	cancel := func(action v1.Action) func(*world, *source) {
		return func(w *world, s *source) { w.end(doing(action, s.name)) }
	}
	return []injectedFault{
		commit("a new budget", func(w *world, s *v1.UpdatePolicySpec) { s.Budget.MaxUnavailable = w.anyBudget() }),
		commit("a new schedule", func(w *world, s *v1.UpdatePolicySpec) { s.Schedule = w.anySchedule() }),
		commit("a pin in Git", func(w *world, s *v1.UpdatePolicySpec) { s.Version.Pin = pick(&w.clock, w.versions()...) }),
		commit("a new selector", func(w *world, s *v1.UpdatePolicySpec) { s.NodeSelector = pick(&w.clock, nil, pool("a"), pool("b")) }),
		commit("a new canary", (*world).setAnyCanary),
		steer("a sync", (*world).sync),
		steer("a sync deletes a policy and creates it", (*world).recreate),
		steer("a pause, or its end", orEnd(v1.ActionPause, (*world).pause, (*world).unpause)),
		steer("an expedite, or its end", orEnd(v1.ActionExpedite, (*world).expedite, cancel(v1.ActionExpedite))),
		steer("a rollback, or its end", orEnd(v1.ActionRollback, (*world).rollBack, cancel(v1.ActionRollback))),
		steer("a pin by hand", (*world).pinByHand),
		steer("an approval", (*world).approve),
		steer("a resume", func(w *world, s *source) { w.resumePolicy(s, w.chance(50)) }),
		{"a policy is removed from Git, or added again", func(w *world, _ *machine) {
			if w.source("a") != nil {
				w.removePolicy("a")
			} else {
				w.createPolicy("a", nil)
			}
		}},
		{"an admin cordons", func(_ *world, m *machine) { m.setCordon(true) }},
		{"an admin uncordons", func(_ *world, m *machine) { m.setCordon(false) }},
		{"an admin replaces a cordon", func(_ *world, m *machine) { m.setCordon(false); m.setCordon(true) }},
		{"a retry", func(_ *world, m *machine) { m.retry() }},
		{"a hold, or its end", func(w *world, m *machine) {
			if w.api.updates.get(m.node.Name).Status.Reason == v1.ReasonHeld && w.chance(75) {
				m.release()
			} else {
				m.hold()
			}
		}},
		{"a reboot on request", func(_ *world, m *machine) { m.requestReboot() }},
	}
}

// endFaults repairs the hosts, and takes back what the admin did to hold Refit up. A rollback is first seen to its end.
func (w *world) endFaults() {
	w.logf("the faults end")
	w.faults.active, w.faults.ended = false, w.now
	w.disturb(0)
	for _, m := range w.living() {
		if m.sickness = healthy; m.up {
			m.reportNode(true)
		}
		m.powerOn()
		if m.cordonedBy == admin {
			m.setCordon(false)
		}
		w.undo(holdOf(m.node.Name))
		m.setHold(false, nil)
	}
	if w.source("a") == nil {
		w.createPolicy("a", nil)
	}
	for _, s := range w.git {
		w.commit(s, func(spec *v1.UpdatePolicySpec) {
			if spec.Schedule, spec.NodeSelector = (v1.Schedule{}), nil; len(w.git) > 1 {
				spec.NodeSelector = pool(s.name)
			}
		})
		if w.api.policies.get(s.name).Spec.Paused {
			w.undoByHand(s, v1.ActionPause, v1.PauseAnnotation)
			w.patchPolicy(s.name, patchManager, document{"spec": document{"paused": false}})
		}
	}
	if w.goingBack = true; w.notYetBack() == "" {
		w.goForward()
	}
	w.reconcileSoon()
	w.superviseUntil(w.now.Add(convergeWithin))
}

// notYetBack names a node that a rollback has yet to take back, and could.
func (w *world) notYetBack() string {
	for _, s := range w.git {
		rollbacks := w.acts(ofPolicy(s.name, v1.ActionRollback))
		if len(rollbacks) == 0 {
			continue
		}
		a := rollbacks[len(rollbacks)-1]
		unsure := slices.ContainsFunc(rollbacks, func(other *act) bool { return other.To != a.To })
		if unsure || !a.binds(a.created, w.now) || w.barred(a.To) || a.To == w.faults.badRelease || slices.Contains(s.spec.Version.Deny, a.To) || w.rolloutIsBlocked() {
			continue
		}
		for _, m := range w.living() {
			// For a node that is behind even that version it is no way back, and may never be promoted.
			if s.spec.Version.After != nil && slices.Index(w.versions(), a.To) < slices.Index(w.versions(), m.version()) {
				continue
			}
			if node := w.api.nodes.get(m.node.Name); m.versioned && covers(w.api.policies.get(s.name), node) && (m.version() != a.To || node.Spec.Unschedulable) {
				return fmt.Sprintf("%s is not back in service on %s, for the rollback %s", m.node.Name, a.To, a)
			}
		}
	}
	return ""
}

// goForward mends the bad release, and takes back each pin and denial.
func (w *world) goForward() {
	w.logf("the admin lets all releases in")
	w.goingBack, w.faults.badRelease = false, ""
	w.undo(func(a *act) bool { return a.Action == v1.ActionRollback })
	for _, s := range w.git {
		w.commit(s, func(spec *v1.UpdatePolicySpec) {
			spec.Version.Pin, spec.Version.Deny = "", nil
			w.stopFollowingInVain(spec)
		})
		if version := w.api.policies.get(s.name).Spec.Version; version.Pin != "" || version.Deny != nil {
			w.patchPolicy(s.name, patchManager, document{"spec": document{"version": document{"pin": nil, "deny": nil}}})
		}
	}
	w.reconcileSoon()
}

// superviseUntil is an admin who, going by what Refit shows, approves, resumes and retries. Overrides with a time limit must end by themselves.
func (w *world) superviseUntil(deadline time.Time) {
	for len(w.schedulers) > 1 {
		w.stopScheduler(w.schedulers[0])
	}
	var left string
	if w.goingBack {
		if left = w.notYetBack(); left == "" {
			w.reach(rollbackFinished)
			w.goForward()
		}
	}
	switch left = cmp.Or(left, w.unfinished()); {
	case left == "":
		w.converged = true
		return
	case w.now.After(deadline):
		w.fail("no convergence %s after the last fault: %s", convergeWithin, left)
		return
	}
	w.checkFailuresEnd()
	w.end(func(o v1.UpdateOverrideSpec) bool {
		return o.For == "" && (o.Action != v1.ActionRollback || !w.goingBack)
	})
	var resume, approve bool
	for _, m := range w.living() {
		m.deleteProtectedCrashes()
		switch shown := w.api.updates.get(m.node.Name).Status; {
		case shown.Reason == v1.ReasonHalted, shown.Reason == v1.ReasonBarred, shown.Reason == v1.ReasonBadRelease:
			resume = true
		case shown.Reason == v1.ReasonAwaitingApproval, shown.Reason == v1.ReasonNoEvidence:
			approve = true
		case w.goingBack && w.grantOf(m) != nil && w.grantOf(m).Purpose == v1.PurposeQuarantine:
			// The way back must need no retry.
		case shown.Phase == v1.PhaseFailed && w.grantOf(m) != nil && w.mayRetry(w.grantOf(m)), shown.Phase == v1.PhaseBlocked && !m.blocked():
			m.retry()
		}
	}
	for _, policy := range w.api.policies.objects {
		// If no node waits for its turn, only the policy shows the halt.
		halted := meta.FindStatusCondition(policy.Status.Conditions, v1.PolicyHalted)
		if resume || halted != nil && (slices.Contains([]v1.Reason{v1.ReasonBadRelease, v1.ReasonLedgerLost, v1.ReasonHookFailed}, v1.Reason(halted.Reason))) {
			// The way back must need no bar lifted.
			w.resumePolicy(w.source(policy.Name), !w.goingBack || len(w.inForce(doing(v1.ActionRollback, policy.Name))) == 0)
		}
		if approve {
			w.approve(w.source(policy.Name))
		}
	}
	w.after(30*time.Second, func() { w.superviseUntil(deadline) })
}

// deleteProtectedCrashes is for a way back that has timed out. Once too few of its pods are ready, a disruption budget protects those that crash too.
func (m *machine) deleteProtectedCrashes() {
	w := m.w
	if !w.goingBack || m.boot().version != w.faults.badRelease || w.api.updates.get(m.node.Name).Status.Reason != v1.ReasonDrainTimeout {
		return
	}
	for _, pod := range w.podsOn(m.node.Name) {
		if !pod.Ready && pod.DeletionTimestamp == nil && !w.evictable(pod) {
			w.logf("the admin deletes pod %s", pod.Name)
			w.terminate(pod, pod.GracePeriod)
		}
	}
}

// blocked reports whether the machine runs the ownerless pod, and its policy does not allow evicting that.
func (m *machine) blocked() bool {
	pod := m.w.api.pods.get(ownerlessPod)
	return pod != nil && pod.Node == m.node.Name && !slices.ContainsFunc(m.w.api.policies.objects, func(p *v1.UpdatePolicy) bool {
		return covers(p, m.w.api.nodes.get(pod.Node)) && picks(p.Spec.Drain.EvictOwnerless, pod)
	})
}

func (w *world) rolloutIsBlocked() bool { return slices.ContainsFunc(w.living(), (*machine).blocked) }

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
		excused := m.blocked() || w.rolloutIsBlocked() && node.CreationTimestamp.After(runStart) && shown.Reason == v1.ReasonNextRollout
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
	if left := w.api.overrides.objects; len(left) > 0 {
		return fmt.Sprintf("the %s %s is not deleted", left[0].Spec.Action, left[0].Name)
	}
	return w.integrationsLeft()
}
