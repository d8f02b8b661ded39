package dashboard

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func overviewIn(s *status.Snapshot) *overview {
	return Cluster{Flags: []string{"--context", "prod"}}.overviewOf(status.Mirrored{Snapshot: s}, time.Now())
}

func policyWith(name string, status v1.UpdatePolicyStatus) map[string]*v1.UpdatePolicy {
	return map[string]*v1.UpdatePolicy{name: {ObjectMeta: metav1.ObjectMeta{Name: name}, Status: status}}
}

func commandsOf(actions []action) (commands []string) {
	for _, a := range actions {
		commands = append(commands, a.Command)
	}
	return commands
}

func TestTheCommandsOfAProblemNameTheContext(t *testing.T) {
	const version = `1" "refit x`
	var finished v1.UpdatePolicyStatus
	finished.Rollouts = []v1.RolloutSummary{{Group: "g", Finished: new(metav1.Now())}}
	o := overviewIn(&status.Snapshot{
		Policies: policyWith("p", finished), Ledger: v1.UpdateLedgerSpec{Bars: []v1.Bar{{Policy: "p", Group: "g", Version: version}}},
		Nodes: map[string]status.Node{"a": {Name: "a", NodeFacts: v1.NodeFacts{Policy: "p", Version: version}}},
	})
	if len(o.Problems) != 1 {
		t.Fatalf("got %v, want one problem", o.Problems)
	}
	want := []string{"refit rollback p --context prod", "refit resume p --lift-bar --version '" + version + "' --context prod"}
	if diff := cmp.Diff(want, o.Problems[0].Commands); diff != "" {
		t.Error(diff)
	}
}

func TestABarIsLiftedThroughAPolicyThatExists(t *testing.T) {
	o := overviewIn(&status.Snapshot{
		Policies: policyWith("p", v1.UpdatePolicyStatus{}), Ledger: v1.UpdateLedgerSpec{Bars: []v1.Bar{{Policy: "p", Version: "1"}, {Policy: "deleted", Version: "2"}}},
	})
	want := []string{"refit resume p --lift-bar --version 1 --context prod", "refit resume POLICY --lift-bar --version 2 --context prod"}
	if diff := cmp.Diff(want, commandsOf(o.Leftovers)); diff != "" {
		t.Error(diff)
	}
}

func TestARollbackIsNotOfferedDuringOne(t *testing.T) {
	var rolling v1.UpdatePolicyStatus
	rolling.Rollouts = []v1.RolloutSummary{{}}
	expect := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(want, commandsOf(overviewIn(&status.Snapshot{Policies: policyWith("p", rolling)}).Policies[0].Steering)); diff != "" {
			t.Error(diff)
		}
	}
	expect("refit pause p --context prod", "refit rollback p --context prod")
	var back v1.OverrideRecord
	back.Action, back.Policy = v1.ActionRollback, "p"
	rolling.Overrides = []v1.OverrideRecord{back}
	expect("refit pause p --context prod")
}
