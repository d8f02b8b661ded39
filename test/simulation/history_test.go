package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// history is what the checks remember. They call none of the product's functions.
type history struct {
	grants   map[string]*grantHistory
	policies []policyVersion
	bound    map[types.UID]time.Time
}

type grantHistory struct {
	id, policy string
	// budget is the policy's, as the scheduler that made the grant knew it.
	budget int
	// committed lists the boots that may be ended.
	committed []string
	// drainEnded is zero while the grant is at that step.
	drainEnded time.Time
	// daemonRan is whether the node's DaemonSet pod was well throughout the drain.
	daemonRan bool
	restored  bool
	// overruled means that a person took the matter out of Refit's hands.
	overruled bool
	// lostByLedger means that a deleted or restored ledger lost the grant, or its progress.
	lostByLedger bool
}

// nodeHistory is the checks' part of a machine.
type nodeHistory struct {
	cordonedBy string
	markedFor  *grantHistory
	ownMarks   bool
	// lastCheck is when its pods were listed for the latest reboot command that reached it.
	lastCheck time.Time
}

// policyVersion has a zero until while it is in force.
type policyVersion struct {
	*v1.UpdatePolicy
	until time.Time
}

// notePolicy takes nil for a deletion.
func (t *history) notePolicy(name string, next *v1.UpdatePolicy, now time.Time) {
	for i, version := range t.policies {
		if version.Name == name && version.until.IsZero() {
			t.policies[i].until = now
		}
	}
	if next != nil {
		t.policies = append(t.policies, policyVersion{UpdatePolicy: next})
	}
}

func (t *history) noteBinding(pod *cluster.Pod, now time.Time) {
	if t.bound == nil {
		t.bound = map[types.UID]time.Time{}
	}
	t.bound[pod.UID] = now
}

func (w *world) noteLedgerLoss(restored []v1.Grant) {
	for _, g := range slices.Concat(w.grants(), restored) {
		t := w.history.grants[g.ID]
		t.lostByLedger, t.drainEnded = true, time.Time{}
	}
}

func (m *machine) overrule() {
	if m.markedFor != nil {
		m.markedFor.overruled = true
	}
}

func (w *world) grants() []v1.Grant {
	if ledger := w.api.ledgers.get(v1.LedgerName); ledger != nil {
		return ledger.Spec.Grants
	}
	return nil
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
	return policy.Spec.NodeSelector == nil || policy.Spec.NodeSelector.MatchLabels["pool"] == node.Labels["pool"]
}

func budgetOf(policy *v1.UpdatePolicy, nodes int) int {
	digits, percent := strings.CutSuffix(policy.Spec.Budget.MaxUnavailable.String(), "%")
	n, _ := strconv.Atoi(digits)
	if percent {
		return max(1, nodes*n/100)
	}
	return n
}

func openAt(policy *v1.UpdatePolicy, at time.Time) bool {
	for _, window := range policy.Spec.Schedule.Windows {
		// No run lasts until the next day's opening.
		start, _ := time.Parse("2006-01-02 15:04", runStart.Format("2006-01-02 ")+window.Start)
		length, _ := time.ParseDuration(string(window.Duration))
		if at.Before(start) || !at.Before(start.Add(length)) {
			return false
		}
	}
	return true
}
