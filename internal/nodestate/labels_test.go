package nodestate

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestOnlyTheLedgerNamesANodesLabels(t *testing.T) {
	node := &corev1.Node{}
	node.UID = "u"
	node.Annotations = map[string]string{v1.GrantAnnotation: `{"id":"g","nodeUID":"u","labels":[{"key":"admin","after":"yes"}]}`}
	labels := []v1.GrantLabel{{Key: "state", After: new("done")}}
	for name, tc := range map[string]struct {
		ledger []v1.Grant
		want   int
	}{
		"NoLedger":          {nil, 0},
		"AnotherGrant":      {[]v1.Grant{{ID: "other", NodeUID: "u", Labels: labels}}, 0},
		"AnotherNodesGrant": {[]v1.Grant{{ID: "g", NodeUID: "other", Labels: labels}}, 0},
		"ItsGrant":          {[]v1.Grant{{ID: "g", NodeUID: "u", Labels: labels}}, 1},
	} {
		if got := Clean(LabelledAfter(node, GrantedLabels(node, tc.ledger))).Labels; len(got) != tc.want || got["admin"] != "" {
			t.Errorf("%s: got the labels %v, want %d from the ledger", name, got, tc.want)
		}
	}
}
