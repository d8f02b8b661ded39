package dashboard

import (
	"testing"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestAPoolIsTheNodePoolOrElseThePolicy(t *testing.T) {
	inPolicy := status.Node{NodeFacts: v1.NodeFacts{Policy: "workers"}}
	rows := rowsOf(&status.Snapshot{Nodes: map[string]status.Node{"a": inPolicy, "b": inPolicy, "c": {}}, Pools: map[string]string{"a": "gpu"}}, time.Now())
	for name, want := range map[string]string{"a": "gpu", "b": "workers", "c": "(no policy)"} {
		if got := rows[name].Pool; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestNoNodeIsCompliantWhileRefitIsDown(t *testing.T) {
	s := &status.Snapshot{Nodes: map[string]status.Node{"a": {NodeFacts: v1.NodeFacts{Compliance: v1.Compliance{State: v1.Compliant}}}}}
	for gone, want := range map[bool]v1.ComplianceState{false: v1.Compliant, true: v1.ComplianceUnknown} {
		s.Services.Gone = gone
		if got := rowsOf(s, time.Now())["a"].Compliance; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
