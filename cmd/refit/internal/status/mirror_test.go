package status

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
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
