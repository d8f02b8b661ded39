package simulation

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// An uncached read is not atomic with the reboot that it allows. These bound the gap.
const (
	// firstAskWithin is two minutes for the command to arrive, and two for the host to be asked.
	firstAskWithin = 4 * time.Minute
	// nextAskWithin is from one try of a host that stays up to the next.
	nextAskWithin = askAgainAfter + 2*time.Minute
)

// checkBudget runs after every step. A budget that was lowered binds from the
// next grant on. A grant that a lost ledger forgot binds only once a scheduler
// sees its cordon, which checkGrant holds it to.
func (w *world) checkBudget() {
	for _, m := range w.machines {
		if !m.heldOut() {
			continue
		}
		out, budget := 0, 0
		for _, other := range w.machines {
			if other.heldOut() && other.markedFor.policy == m.markedFor.policy {
				out, budget = out+1, max(budget, other.markedFor.budget)
			}
		}
		if out > budget {
			w.fail("promise 1: Refit holds %d nodes of policy %s out of service, with a budget of %d", out, m.markedFor.policy, budget)
		}
	}
}

func (m *machine) heldOut() bool {
	g := m.markedFor
	if g == nil || m.gone || g.lostByLedger {
		return false
	}
	return m.cordonedBy != "" && m.cordonedBy != admin || !m.up && m.boot().endedFor == g.id && !g.overruled
}

// checkLedger runs as a scheduler's write takes effect.
func (w *world) checkLedger(d decided) {
	before, after := w.grants(), d.Ledger.Grants
	asked, requests := w.newRequests(d)
	defer w.noteSeen(d, requests)
	if w.uses(followsPolicy) {
		w.noteVersionsRun(d)
	}
	for i := range after {
		g := &after[i]
		old := findGrant(before, func(old *v1.Grant) bool { return old.ID == g.ID })
		if w.history.grants[g.ID] == nil {
			w.checkGrant(d, g)
		} else if old == nil {
			w.tally.adopted++
		}
		w.checkStep(d, old, g)
	}
	for _, g := range before {
		if t := w.history.grants[g.ID]; findGrant(after, func(next *v1.Grant) bool { return next.ID == g.ID }) == nil {
			t.restored = true
			if (g.Unverified || g.WithoutDrain) && d.updated(&g) {
				w.checkProof(&g, t)
			}
			if d.nodeOf(&g) != nil {
				w.checkReturn(d, &g, t)
			}
			if t.drainEnded.IsZero() {
				t.drainEnded = w.now
			}
		}
	}
	for _, record := range d.Ledger.Policies {
		for _, r := range record.Rollouts {
			// An approval lets a rollout go on that found no evidence.
			before := rolloutOf(d.in.Ledger, record.Name, r.Group, r.Target)
			approved := before.FurtherCanaries > 0 && slices.ContainsFunc(asked, doing(v1.ActionApprove, record.Name))
			if r.Proven && !before.Proven && !approved && r.Target != "" && w.releaseIn(r.Target) == w.faults.badRelease {
				w.fail("promise 4: %s counts as proven, though no pod runs on it", r.Target)
			}
		}
	}
	for _, e := range d.Events {
		if e.Reason == "UpdateUndone" {
			w.tally.aborted++
		}
		w.history.hooks.anyFailed = w.history.hooks.anyFailed || e.Reason == string(v1.ReasonHookFailed)
	}
	if len(d.Ledger.Bars) > 0 {
		w.tally.barred = 1
	}
	w.checkHooks(d)
	w.checkRequests(d, asked)
	w.checkRollouts(d)
	w.checkNoFalseVerdict(&d.Ledger)
}

// checkGrant judges a new grant by the ledger as it is, and by the Nodes and
// the policy as the scheduler's caches had them.
func (w *world) checkGrant(d decided, g *v1.Grant) {
	in, ledger := d.in, d.Ledger
	t := &grantHistory{id: g.ID, node: g.Node, policy: g.Policy, started: in.Now}
	w.history.grants[g.ID] = t
	t.daemonRan = len(g.DaemonSets) > 0 || slices.ContainsFunc(w.podsOn(g.Node), func(p *cluster.Pod) bool { return p.Ready && p.Run == g.BootID })
	policy, own := d.policy(g.Policy), d.nodeOf(g)
	w.checkSharedBudgets(d, g)
	if g.Purpose == v1.PurposeMaintenance {
		if w.checkBorrowing(d, policy, g); g.Policy == "" && !slices.ContainsFunc(in.Policies, func(p *v1.UpdatePolicy) bool { return covers(p, own) }) {
			t.budget = largestFleet
			return
		}
	}
	if policy == nil || !covers(policy, own) {
		w.fail("promise 9: %s has a grant, but no policy", g.Node)
		return
	}
	t.labels = policy.Spec.NodeLabels
	nodes := filter(in.Nodes, func(n *corev1.Node) bool { return covers(policy, n) })
	out := filter(ledger.Grants, func(other v1.Grant) bool { return other.Policy == g.Policy })
	others := filter(nodes, func(n *corev1.Node) bool {
		granted := findGrant(ledger.Grants, func(other *v1.Grant) bool { return other.NodeUID == n.UID })
		return granted == nil && (n.Spec.Unschedulable || !nodeReady(n)) || granted != nil && granted.Policy != g.Policy
	})
	if t.budget = limitAmong(policy.Spec.Budget.MaxUnavailable, len(nodes)); len(out)+len(others) > t.budget {
		w.fail("promise 1: with %s, %d nodes are granted and %d more are out of service, with a budget of %d", g.Node, len(out), len(others), t.budget)
	}
	w.checkGrantHooks(d, policy, g)
	// A halt is about a release, so it holds back neither of these.
	if g.Purpose == v1.PurposeQuarantine || g.Purpose == v1.PurposeMaintenance {
		return
	}
	// A node that is quarantined or has failed on a release which the policy leaves holds up no other.
	failed := func(other v1.Grant) bool {
		release := other.Target
		if other.Purpose == v1.PurposeQuarantine {
			release = other.From
		}
		return other.Failure != nil && !w.leaves(d, policy, release)
	}
	halted := slices.ContainsFunc(ledger.Policies, func(r v1.PolicyRecord) bool { return r.Name == g.Policy && r.Halt != nil })
	if halted || slices.ContainsFunc(out, failed) {
		w.fail("promise 4: %s starts after a failure", g.Node)
	}
	if slices.ContainsFunc(ledger.Bars, func(bar v1.Bar) bool { return bar.Version == g.Target }) {
		w.fail("promise 4: %s starts for the barred %s", g.Node, g.Target)
	}
	w.checkPackageGrant(d, policy, g)
	w.checkStart(d, w.history.versionOf(policy), g)
}

func (w *world) checkStep(d decided, old, g *v1.Grant) {
	t := w.history.grants[g.ID]
	if old == nil || old.Step != g.Step {
		w.logf("ledger: %s of %s is at %s %s", g.ID, g.Node, g.Step, g.Purpose)
	}
	if old != nil && old.Failure == nil && g.Failure != nil {
		w.tally.failed++
	}
	if old == nil || phaseOf(old) != phaseOf(g) {
		t.phaseBegan = w.now
	}
	t.overruled = t.overruled || g.Undo != nil && g.Undo.Reason == v1.ReasonRetried
	t.podsReturn = t.podsReturn || g.PodsReturn
	w.checkHooksOfStep(old, g, t)
	borrowed := g.Purpose == v1.PurposeMaintenance
	if borrowed {
		w.checkStaysLent(d, old, g, t)
	}
	switch {
	case borrowed && g.Step == v1.StepReboot && g.Undo == nil && (old == nil || old.Step == v1.StepDrain):
		w.checkLending(d, g, t)
	case g.Step == v1.StepDrain && g.Purpose != v1.PurposeQuarantine:
		w.checkStillDraining(d, g)
	case g.Step == v1.StepReboot && g.Undo == nil && old != nil && old.Step == v1.StepDrain:
		w.checkCommit(d, g)
	case g.Step == v1.StepRestore && old != nil && old.Step != v1.StepRestore:
		t.restoredAfter = w.now
		if t.quarantinedOn != "" {
			w.checkQuarantineEnds(d, g, t)
		}
	}
	if g.Purpose == v1.PurposeQuarantine {
		t.quarantinedOn = g.From
	}
	if policy := d.policy(g.Policy); old != nil && old.Purpose != g.Purpose && g.Purpose == v1.PurposeRollback && !policy.Spec.Version.AutoRollback && !w.leaves(d, policy, g.From) {
		w.fail("version.autoRollback: %s is rolled back without it, and nobody asked for that", g.Node)
	}
	t.restored = g.Step == v1.StepSettle
	if g.Step == v1.StepDrain {
		t.drainEnded = time.Time{}
	} else if t.drainEnded.IsZero() {
		t.drainEnded = w.now
	}
	if g.Step == v1.StepReboot && g.Undo == nil && !borrowed && !slices.Contains(t.committed, g.BootID) {
		t.committed = append(t.committed, g.BootID)
	}
	if g.Step == v1.StepReboot {
		t.withoutDrain = g.WithoutDrain
	}
	verified := old != nil && !g.Unverified && (g.Step == v1.StepRestore && old.Step != v1.StepRestore || g.Step == v1.StepSettle && old.Unverified)
	if verified && g.Undo == nil && !borrowed {
		w.checkProof(g, t)
	}
}

// checkProof allows a node to have failed again since it was well.
func (w *world) checkProof(g *v1.Grant, t *grantHistory) {
	// A deleted Node is never restored, so it never counts.
	if node := w.api.nodes.get(g.Node); node == nil || node.UID != g.NodeUID {
		return
	}
	for _, m := range w.machines {
		i := slices.IndexFunc(m.boots, func(b *boot) bool { return b.id == g.BootID })
		if i < 0 {
			continue
		}
		if m.packages != nil && g.Target != "" && !slices.Contains(m.installedSets, g.Target) {
			w.fail("promise 3: %s counts as updated, but has never installed %s", g.Node, g.Target)
		}
		if g.WithoutDrain {
			continue
		}
		// A pod that was not ready at the commit is not required after it.
		needsDaemon := t.daemonRan && !t.lostByLedger && m.boots[i].daemonRan && m.boots[i].endedFor == g.ID && len(t.committed) == 1
		// Refit takes any containers but those at the commit for restarted ones, even earlier ones in a lagging cache.
		needsDaemon = needsDaemon && m.boots[i].daemonReplaced.Add(2*time.Minute).Before(t.drainEnded)
		if !slices.ContainsFunc(m.boots[i+1:], func(b *boot) bool {
			return b.ready && (b.daemonRan || !needsDaemon) && (g.Target == "" || b.version == g.Target || m.packages != nil)
		}) {
			w.fail("promise 3: %s counts as updated, but has had no healthy boot of %q since %s", g.Node, g.Target, g.BootID)
		}
	}
}

// checkReboot runs as a host is asked to reboot.
func (w *world) checkReboot(m *machine) {
	name, answer := m.node.Name, m.disk.Reboot
	t := w.history.grants[m.rebootGrant()]
	if t == nil || !slices.Contains(t.committed, m.boot().id) {
		w.fail("promise 2: %s reboots with no commit for boot %s", name, m.boot().id)
		return
	}
	if t.withoutDrain && !t.lostByLedger {
		w.fail("promise 2: %s reboots for a grant without a drain", name)
	}
	allowed := firstAskWithin + time.Duration(answer.Attempts-1)*nextAskWithin + flushTime
	if age := w.now.Sub(m.lastCheck); age > allowed {
		w.fail("promise 2: %s reboots on an uncached read that is %s old", name, age)
	}
	if (m.cordonedBy == "" || m.markedFor != t) && !t.overruled && !t.lostByLedger {
		w.fail("promise 2: %s reboots after Refit has returned it to service", name)
	}
	w.checkQuorumAtReboot(m, t)
	w.checkSilenced(m, t)
	recent := func(p policyVersion) bool { return p.until.IsZero() || w.now.Sub(p.until) <= allowed }
	for _, pod := range w.podsOn(name) {
		mayStay := w.history.anyVersion(t.policy, func(p policyVersion) bool { return recent(p) && !mustLeave(p.Spec.Drain, pod, w.now) })
		if !mayStay && !t.letsStay(pod) && w.history.bound[pod.UID].Before(m.lastCheck) {
			w.fail("promise 2: %s reboots with pod %s, which was there at the last uncached read", name, pod.Name)
		}
	}
	w.checkRebootAllowed(m, t, allowed)
}

// letsStay is true for the pods that are bound past a cordon, once they have come back after each eviction.
func (t *grantHistory) letsStay(pod *cluster.Pod) bool {
	return t.podsReturn && pod.Workload == oneOffJob.name
}

// checkQuorumAtReboot needs no cache: Refit never has two control-plane hosts down at once.
func (w *world) checkQuorumAtReboot(m *machine, t *grantHistory) {
	if !hasRole(m.labels) || t.overruled || t.lostByLedger {
		return
	}
	for _, other := range w.machines {
		if other != m && hasRole(other.labels) && !other.up && other.heldOut() && other.boot().endedFor != "" {
			w.fail("quorum: control-plane node %s reboots while Refit has %s down", m.node.Name, other.node.Name)
		}
	}
}

// checkPatch runs as a drainer's write takes effect.
func (w *world) checkPatch(work workInfo, old, next *corev1.Node) {
	defer w.checkMarks(work, old, next)
	m := w.machine(old.Name)
	foreign := func(n *corev1.Node) []corev1.Taint {
		return filter(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key != v1.PendingTaint && t.Key != v1.AvoidTaint })
	}
	if !slices.Equal(foreign(old), foreign(next)) || next.Labels["pool"] != m.labels["pool"] ||
		m.ownMarks && (next.Annotations[shieldKey] == "" || next.Labels[balancerKey] == "") {
		w.fail("promise 5: someone else's mark on %s was changed", old.Name)
	}
	if m.cordonedBy == admin && !next.Spec.Unschedulable {
		w.fail("promise 5: the admin's cordon of %s was removed", old.Name)
	}
	if t := m.markedFor; t != nil && old.Spec.Unschedulable && !next.Spec.Unschedulable {
		w.checkTakenBack(t, old.Name)
		w.checkHooksAroundCordon(t, old.Name, false)
	}
	if old.Spec.Unschedulable || !next.Spec.Unschedulable {
		return
	}
	var mark struct{ ID string }
	_ = json.Unmarshal([]byte(next.Annotations[v1.GrantAnnotation]), &mark) // Without an ID, the next check fails.
	if m.markedFor = w.history.grants[mark.ID]; m.markedFor == nil {
		w.fail("promise 5: %s was cordoned with no record of a grant", old.Name)
	} else if m.markedFor.restored && !m.markedFor.lostByLedger {
		w.fail("promise 5: %s was cordoned for %s after its restore", old.Name, mark.ID)
	} else if m.markedFor.cordonSent.IsZero() {
		m.markedFor.cordonSent, m.markedFor.drainedAfter = work.began, w.now
		w.checkHooksAroundCordon(m.markedFor, old.Name, true)
	}
}

func (w *world) checkStatuses(in planner.Input, decision planner.Decision) {
	if len(decision.Nodes) != len(in.Nodes) {
		w.fail("promise 6: %d of %d nodes have a status", len(decision.Nodes), len(in.Nodes))
	}
	for _, view := range decision.Nodes {
		if view.Phase == "" || view.Reason == "" || view.Message == "" {
			w.fail("promise 6: %s does not say why: %+v", view.Node.Name, view.NodeFacts)
		}
		node := objects[*corev1.Node](in.Nodes).get(view.Node.Name)
		failed := slices.ContainsFunc(in.Agents[node.UID], func(a planner.Agent) bool {
			return a.BootID == node.Status.NodeInfo.BootID && (a.Check.Result == bus.CheckFailed || a.Packages != nil && a.Packages.Unfinished.Target != "")
		})
		if m := w.machine(node.Name); view.Phase == v1.PhaseUpToDate && (failed || m != nil && m.node == view.Node && !m.checked) {
			w.fail("promise 6: %s could not be checked, and is shown as up to date", node.Name)
		}
		lacks := slices.ContainsFunc(in.Agents[node.UID], func(a planner.Agent) bool {
			newer := func(offered string) bool { return version.Newer(offered, a.Host.Version) }
			return a.BootID == node.Status.NodeInfo.BootID && a.Packages == nil && (slices.ContainsFunc(a.Check.Offered, newer) || !a.Host.Versioned && a.Check.Result == bus.CheckWanted)
		})
		if view.Compliance.State == v1.Compliant && (failed || lacks) && !view.Phase.HoldsSlot() && view.Reason != v1.ReasonAgentAbsent && in.Frozen == "" {
			w.fail("promise 6: %s lacks an update or could not be checked, and is shown as compliant", node.Name)
		}
	}
}
