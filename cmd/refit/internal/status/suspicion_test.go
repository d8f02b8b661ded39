package status

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/term"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// evidence is longer than a terminal's line.
const evidence = "Deployment shop/web was healthy, but its pod web-1 keeps crashing on the updated node n1. As a control, a new pod ran well on n10, without the update"

func holds(kind string, reason v1.Reason) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: string(reason), Message: evidence}
}

func expectEvidenceOnce(t *testing.T, name, output, want, unwanted string) {
	t.Helper()
	if words := strings.Join(strings.Fields(output), " "); strings.Count(words, evidence) != 1 || !strings.Contains(words, want) || strings.Contains(words, unwanted) {
		t.Errorf("%s: want the evidence once, and %q but not %q, in:\n%s", name, want, unwanted, output)
	}
}

func TestStatusShowsTheEvidenceInFull(t *testing.T) {
	suspect, lasting := holds(v1.PolicySuspect, v1.ReasonInvestigating), holds(v1.PolicySuspect, v1.ReasonSuspicionLasts)
	for name, tc := range map[string]struct {
		conditions     []metav1.Condition
		want, unwanted string
	}{
		"Investigating":  {[]metav1.Condition{holds(v1.PolicyProgressing, v1.ReasonReleaseSuspect), suspect}, "unknown, since the release is suspect", "What you can do"},
		"Lasting":        {[]metav1.Condition{lasting}, "refit resume workers", "--lift-bar"},
		"FailedLater":    {[]metav1.Condition{holds(v1.PolicyHalted, v1.ReasonNodeFailed), lasting}, "refit resume workers", "refit retry"},
		"BadReleaseHalt": {[]metav1.Condition{holds(v1.PolicyHalted, v1.ReasonBadRelease)}, "refit resume workers --lift-bar", "Suspect:"},
	} {
		p := newPool(newSnapshot(), "workers", 1).done(1).queued(2)
		p.Status.Conditions = tc.conditions
		expectEvidenceOnce(t, name, p.Summarize("", noon).Text(term.Screen{Width: 80}), tc.want, tc.unwanted)
	}
}

func TestWhyShowsTheEvidenceInFull(t *testing.T) {
	suspect := []metav1.Condition{holds(v1.PolicySuspect, v1.ReasonInvestigating)}
	bad := []metav1.Condition{holds(v1.PolicyHalted, v1.ReasonBadRelease)}
	updated := v1.NodeFacts{Phase: v1.PhaseUpToDate, Reason: v1.ReasonUpToDate}
	for name, tc := range map[string]struct {
		node           string
		facts          v1.NodeFacts
		conditions     []metav1.Condition
		want, unwanted string
	}{
		"Waiting":        {"n2", v1.NodeFacts{Phase: v1.PhaseWaiting, Reason: v1.ReasonReleaseSuspect}, suspect, "refit resume workers", "--lift-bar"},
		"WhereItFails":   {"n1", updated, suspect, "spec.nodeName=n1", "keeps checking"},
		"AnotherUpdated": {"n", updated, suspect, "keeps checking", "refit resume"},
		"Halted":         {"n2", v1.NodeFacts{Phase: v1.PhaseWaiting, Reason: v1.ReasonHalted}, bad, "refit rollback workers", "Suspect:"},
		"NotQuarantined": {"n1", updated, bad, "refit rollback workers", "keeps checking"},
		"Quarantined":    {"n1", v1.NodeFacts{Phase: v1.PhaseFailed, Reason: v1.ReasonBadRelease, Message: evidence}, bad, "refit rollback workers", "Bad release:"},
	} {
		tc.facts.Policy = "workers"
		update := &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: tc.node}, Status: v1.NodeUpdateStatus{NodeFacts: tc.facts}}
		policy := &v1.UpdatePolicy{Status: v1.UpdatePolicyStatus{Conditions: tc.conditions}}
		expectEvidenceOnce(t, name, explain(update, policy, Services{}, noon).Text(term.Screen{Width: 80}, noon), tc.want, tc.unwanted)
	}
}
