package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

var (
	applyN1First       = (*labtest.Lab).ApplyN1First
	grantOf            = (*labtest.Lab).Grant
	waitUntilInService = (*labtest.Lab).WaitUntilInService
)

// start runs the test in parallel, on the nodes n1 to nCount.
func start(t *testing.T, count int, template lab.NodeSpec) *labtest.Lab {
	t.Helper()
	t.Parallel()
	return labtest.New(t, lab.Options{Nodes: lab.Nodes(count, template)})
}

func retry(l *labtest.Lab, node, token string) {
	l.Kubectl("patch", "nodeupdate", node, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"retry":%q}}`, token))
}

func waitForEvent(l *labtest.Lab, node string, reason v1.Reason) (found lab.Event) {
	l.Wait(fmt.Sprintf("event %s about %q", reason, node), func() bool {
		i := slices.IndexFunc(l.Events(), func(e lab.Event) bool { return e.Node.Name == node && e.Reason == string(reason) })
		if i >= 0 {
			found = l.Events()[i]
		}
		return i >= 0
	})
	return found
}

func expectReboots(t *testing.T, l *labtest.Lab, nodes ...string) {
	t.Helper()
	l.ExpectReboots(nodes...)
}

func expectMentions(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
