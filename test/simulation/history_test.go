package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// history is what the checks remember. They call none of the product's functions.
type history struct {
	grants   map[string]*grantHistory
	policies []policyVersion
	// sets has every patch set, oldest first.
	sets []v1.PatchSetSpec
	// schedules has the meaning of each schedule that the admin has written, by its printed form.
	schedules map[string]openTimes
	// bound is when each pod was bound to its node.
	bound map[types.UID]time.Time
	// offered is when a host first found each version.
	offered map[string]time.Time
	// lastReturn is when a node of each policy with gates last gave up its slot.
	lastReturn map[string]time.Time
	acts       []*act
	// requestsSeen has those that a scheduler had before it when it wrote the present ledger, or one before it.
	requestsSeen map[request]bool
	// unscheduled says of each request for a reboot whether it came with ignoreSchedule.
	unscheduled map[v1.Token]bool
	// disturbedUntil is the end of the latest fault that could hold Refit up.
	disturbedUntil time.Time

	hooks hookHistory
	// firstRun is the earliest time from which a version can count as run by a policy.
	firstRun map[policyVersionKey]time.Time
	// unwanted is when each of the integrator's leftovers was first seen to have no more use.
	unwanted       map[string]time.Time
	integratorDied bool

	// barredByRollback is set once an automatic rollback has barred a good release.
	barredByRollback        bool
	hostWasSick, ledgerLost bool
	nodesDeleted            int
}

func newHistory() history {
	return history{
		grants: map[string]*grantHistory{}, schedules: map[string]openTimes{},
		bound: map[types.UID]time.Time{}, offered: map[string]time.Time{}, lastReturn: map[string]time.Time{},
		requestsSeen: map[request]bool{}, unscheduled: map[v1.Token]bool{},
		hooks: newHookHistory(), firstRun: map[policyVersionKey]time.Time{},
	}
}

type grantHistory struct {
	id, node, policy string
	// target is the one of its latest commit, and quarantinedOn the version that its node ran when it was quarantined.
	target, quarantinedOn string
	// unscheduled means that a person asked for its reboot, with ignoreSchedule.
	unscheduled bool
	// budget and labels are the policy's, as the scheduler that made the grant knew them.
	budget int
	labels v1.NodeLabels
	// started is when the grant was decided, and cordonSent when the drainer began to cordon its node.
	started, cordonSent time.Time
	// The drain ended no sooner than drainedAfter, and the restore no sooner than restoredAfter.
	drainedAfter, restoredAfter time.Time
	// phaseBegan is when the grant entered its phase, and lastUnlimited when that last had no time limit.
	phaseBegan, lastUnlimited time.Time
	// committed lists the boots that may be ended.
	committed []string
	// drainEnded is zero while the grant is at that step.
	drainEnded time.Time
	// daemonRan is whether the node's DaemonSet pod was well throughout the drain.
	daemonRan bool
	restored  bool
	// withoutDrain is as of its latest commit.
	withoutDrain, installing bool
	// overruled means that Refit lost control: a person uncordoned, retried or deleted the node, or its agent lost its state.
	overruled bool
	// lostByLedger means that a deleted or restored ledger lost the grant, or its progress.
	lostByLedger bool

	// mayCordon and mayUncordon are set once the ledger has shown the hooks before each as over.
	mayCordon, mayUncordon bool
	// asItWas is set if it was aborted before any AfterDrain hook. It may then be uncordoned ahead of its hooks.
	asItWas                bool
	askedForRoom, gotRoom  bool
	rolledBack, podsReturn bool
	// request is set for a borrowed node. lent follows the ledger, and toldReady the request's status.
	request         v1.RequestRef
	lent, toldReady bool
}

// nodeHistory is the checks' part of a machine.
type nodeHistory struct {
	cordonedBy    string
	markedFor     *grantHistory
	ownMarks      bool
	installedSets []string
	// aboutToAsk is the grant for which the agent has stored an attempt to reboot, but has not asked the host.
	aboutToAsk string
	// lastCheck is when its pods were listed for the latest reboot command that reached it.
	lastCheck time.Time
}

// policyVersion has a zero until while it is in force.
type policyVersion struct {
	*v1.UpdatePolicy
	times openTimes
	until time.Time
}

// notePolicy takes nil for a deletion.
func (h *history) notePolicy(name string, next *v1.UpdatePolicy, now time.Time) {
	for i, version := range h.policies {
		if version.Name == name && version.until.IsZero() {
			h.policies[i].until = now
		}
	}
	if next != nil {
		h.policies = append(h.policies, policyVersion{UpdatePolicy: next, times: h.schedules[fmt.Sprint(next.Spec.Schedule)]})
	}
}

// versionOf finds the spec that a policy from a cache has.
func (h *history) versionOf(policy *v1.UpdatePolicy) policyVersion {
	return h.policies[slices.IndexFunc(h.policies, func(p policyVersion) bool { return p.UID == policy.UID && p.Generation == policy.Generation })]
}

func (h *history) anyVersion(name string, matches func(policyVersion) bool) bool {
	return slices.ContainsFunc(h.policies, func(p policyVersion) bool { return p.Name == name && matches(p) })
}

// neverReplaced is false once a policy has been created again. Only that changes its delays, which a running wait may then miss.
func (h *history) neverReplaced(name string) bool {
	return len(filter(h.policies, func(p policyVersion) bool { return p.Name == name && p.Generation == 1 })) == 1
}

func (h *history) noteOffers(versions []string, now time.Time) {
	for _, version := range versions {
		if _, known := h.offered[version]; !known {
			h.offered[version] = now
		}
	}
}

// decided is a scheduler's decision, and what that rests on.
type decided struct {
	planner.Decision
	in   planner.Input
	pods objects[*cluster.Pod]
	// openAnswers are those that the scheduler had heard when it gathered its input.
	openAnswers []openAnswer
	gathered    time.Time
	// These are the versions of the overrides in its cache, and at its last uncached list.
	overridesSeen, overridesListed int
}

func (d decided) policy(name string) *v1.UpdatePolicy {
	return objects[*v1.UpdatePolicy](d.in.Policies).get(name)
}

// nodeOf is nil if the scheduler's cache lacks the grant's Node.
func (d decided) nodeOf(g *v1.Grant) *corev1.Node {
	if node := objects[*corev1.Node](d.in.Nodes).get(g.Node); node != nil && node.UID == g.NodeUID {
		return node
	}
	return nil
}

func (d decided) grantBefore(id string) *v1.Grant {
	if d.in.Ledger == nil {
		return nil
	}
	return findGrant(d.in.Ledger.Grants, func(g *v1.Grant) bool { return g.ID == id })
}

// updated reports whether the decision ends the grant as a success.
func (d decided) updated(g *v1.Grant) bool {
	return slices.ContainsFunc(d.Events, func(e planner.Event) bool {
		return e.Grant == g.ID && (e.Reason == string(v1.ReasonUpdated) || e.Reason == string(v1.ReasonPlainReboot))
	})
}

func (w *world) noteLedgerLoss(restored *v1.UpdateLedgerSpec) {
	w.noteHooksLost(restored)
	w.history.ledgerLost = true
	w.forgetLedgersPart()
	for _, g := range slices.Concat(w.grants(), restored.Grants) {
		t := w.history.grants[g.ID]
		w.reachIf(ledgerLostWhileLent, w.isLent(t))
		t.lostByLedger, t.drainEnded = true, time.Time{}
	}
}

func (m *machine) overrule() {
	if m.markedFor != nil {
		m.markedFor.overruled = true
	}
}

// ledger is empty if the cluster has none.
func (w *world) ledger() *v1.UpdateLedgerSpec {
	if ledger := w.api.ledgers.get(v1.LedgerName); ledger != nil {
		return &ledger.Spec
	}
	return &v1.UpdateLedgerSpec{}
}

func (w *world) grants() []v1.Grant { return w.ledger().Grants }

func (w *world) barred(version string) bool {
	return slices.ContainsFunc(w.ledger().Bars, func(bar v1.Bar) bool { return bar.Version == version })
}

func (w *world) grantOf(m *machine) *v1.Grant {
	return findGrant(w.grants(), func(g *v1.Grant) bool { return string(g.NodeUID) == m.node.UID })
}

func findGrant(grants []v1.Grant, matches func(*v1.Grant) bool) *v1.Grant {
	for i := range grants {
		if matches(&grants[i]) {
			return &grants[i]
		}
	}
	return nil
}

func covers(policy *v1.UpdatePolicy, node *corev1.Node) bool {
	return selects(policy.Spec.NodeSelector, node)
}

func selects(selector *metav1.LabelSelector, node *corev1.Node) bool {
	return selector == nil || selector.MatchLabels["pool"] == node.Labels["pool"]
}

func limitAmong(maxUnavailable *intstr.IntOrString, nodes int) int {
	digits, percent := strings.CutSuffix(maxUnavailable.String(), "%")
	n, _ := strconv.Atoi(digits)
	if percent {
		return max(1, nodes*n/100)
	}
	return n
}

// duration is zero for a field that is not set.
func duration(text v1.Duration) time.Duration {
	if text == "" {
		return 0
	}
	d, err := time.ParseDuration(string(text))
	if err != nil {
		panic(err)
	}
	return d
}
