package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// start runs the test in parallel, on the nodes n1 to nCount.
func start(t *testing.T, count int, template lab.NodeSpec) *labtest.Lab {
	t.Helper()
	t.Parallel()
	return labtest.New(t, lab.Options{Nodes: lab.Nodes(count, template)})
}

// applyN1First applies a policy, and keeps the other nodes out of it until n1 has started.
func applyN1First(l *labtest.Lab, spec string) {
	l.ApplyPolicy("all", "paused: true")
	for _, host := range l.Hosts() {
		l.WaitForNode(host.Name, v1.PhaseWaiting, v1.ReasonPaused)
		if host.Name != "n1" {
			l.PatchNode(host.Name, fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}}}`, v1.IgnoreLabel))
			l.WaitForNode(host.Name, v1.PhaseUnmanaged, v1.ReasonIgnored)
		}
	}
	l.ApplyPolicy("all", spec)
	l.Wait("n1 to start", func() bool { return grantOf(l, "n1").ID != "" || len(l.Status("n1").History) > 0 })
	for _, host := range l.Hosts()[1:] {
		l.PatchNode(host.Name, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1.IgnoreLabel))
	}
}

func grantOf(l *labtest.Lab, node string) v1.Grant {
	for _, grant := range l.Ledger().Grants {
		if grant.Node == node {
			return grant
		}
	}
	return v1.Grant{}
}

func retry(l *labtest.Lab, node, token string) {
	l.Kubectl("patch", "nodeupdate", node, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"retry":%q}}`, token))
}

func waitUntilInService(l *labtest.Lab, node string) {
	l.Wait(node+" to be back in service", func() bool {
		n := l.Node(node)
		return !n.Spec.Unschedulable && n.Annotations[v1.GrantAnnotation] == "" && grantOf(l, node).ID == ""
	})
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

func podOn(l *labtest.Lab, app, node string) *corev1.Pod {
	for _, pod := range l.Pods(app) {
		if pod.Spec.NodeName == node {
			return pod
		}
	}
	return nil
}

// expectReboots takes the nodes that have rebooted, once for each time.
func expectReboots(t *testing.T, l *labtest.Lab, nodes ...string) {
	t.Helper()
	want, got := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		want[node]++
	}
	maps.Copy(got, l.Report().Reboots)
	maps.DeleteFunc(got, func(_ string, n int) bool { return n == 0 })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("reboots (-want +got):\n%s", diff)
	}
}

func expectMentions(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
