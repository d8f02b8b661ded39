package labtest

import (
	"fmt"
	"maps"

	"github.com/google/go-cmp/cmp"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// ApplyN1First applies a policy, and keeps the other nodes out of it until n1 has started.
func (l *Lab) ApplyN1First(spec string) {
	l.ApplyPolicy("all", "paused: true")
	for _, host := range l.Hosts() {
		l.WaitForNode(host.Name, v1.PhaseWaiting, v1.ReasonPaused)
		if host.Name != "n1" {
			l.PatchNode(host.Name, fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}}}`, v1.IgnoreLabel))
			l.WaitForNode(host.Name, v1.PhaseUnmanaged, v1.ReasonIgnored)
		}
	}
	l.ApplyPolicy("all", spec)
	l.Wait("n1 to start", func() bool { return l.Grant("n1").ID != "" || len(l.Status("n1").History) > 0 })
	for _, host := range l.Hosts()[1:] {
		l.PatchNode(host.Name, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, v1.IgnoreLabel))
	}
}

// Grant is zero if the node has none.
func (l *Lab) Grant(node string) v1.Grant {
	for _, grant := range l.Ledger().Grants {
		if grant.Node == node {
			return grant
		}
	}
	return v1.Grant{}
}

// WaitUntilInService waits until the node has no cordon and no grant.
func (l *Lab) WaitUntilInService(node string) {
	l.Wait(node+" to be back in service", func() bool {
		n := l.Node(node)
		return !n.Spec.Unschedulable && n.Annotations[v1.GrantAnnotation] == "" && l.Grant(node).ID == ""
	})
}

// ExpectReboots takes the nodes that have rebooted, once for each time.
func (l *Lab) ExpectReboots(nodes ...string) {
	l.t.Helper()
	want, got := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		want[node]++
	}
	maps.Copy(got, l.Report().Reboots)
	maps.DeleteFunc(got, func(_ string, n int) bool { return n == 0 })
	if diff := cmp.Diff(want, got); diff != "" {
		l.t.Errorf("reboots (-want +got):\n%s", diff)
	}
}
