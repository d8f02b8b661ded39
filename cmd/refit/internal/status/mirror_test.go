package status

import (
	"io"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestWhenTheClusterCountsAsLost(t *testing.T) {
	for name, test := range map[string]struct {
		fault    error
		silence  time.Duration
		starting bool
		want     string
	}{
		"BetweenProbes":        {silence: probeEvery},
		"Silent":               {silence: 2 * silentAfter, want: "does not answer"},
		"SilentAtTheStart":     {fault: refusal("403 Forbidden"), silence: 2 * silentAfter, starting: true, want: "does not answer"},
		"ARightIsMissing":      {fault: refusal("403 Forbidden"), starting: true},
		"AWatchIsRefused":      {fault: refusal("403 Forbidden"), want: "403 Forbidden"},
		"AnErrorSaysMoreFirst": {fault: io.EOF, silence: 2 * silentAfter, starting: true, want: "cannot reach the cluster at localhost:6443"},
	} {
		got := whyLost(test.fault, test.silence, test.starting, "https://localhost:6443")
		if (got == nil) != (test.want == "") || got != nil && !strings.Contains(kubeclient.Explain(got).Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, got, test.want)
		}
	}
}

func TestWhichNodesAreUnreported(t *testing.T) {
	s := newSnapshot()
	for name, uid := range map[string]types.UID{"reported": "1", "new": "1", "recreated": "2"} {
		s.apply(change{object: &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uid}}})
	}
	for _, name := range []string{"reported", "recreated", "deleted"} {
		s.apply(change{object: &v1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: "Node", UID: "1"}}}}})
	}
	for name, want := range map[string]bool{"reported": false, "new": true, "recreated": true, "deleted": false, "unknown": false} {
		if got := s.Unreported(name); got != want {
			t.Errorf("%s: got %t, want %t", name, got, want)
		}
	}
}
