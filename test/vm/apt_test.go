//go:build vm

package vm

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// The bus and the scheduler start together on node-1, and are free to leave it.
const aptValues = `
bus:
  affinity: &first-node
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]
scheduler:
  affinity: *first-node
agent:
  pools:
  - name: apt
    driver: command
    command: {recipe: apt}
`

// probeName is all that the agent's DNS probe asks for.
const probeName = "kubernetes.default.svc.cluster.local."

func TestTwoNodesInstallAPackageAndRebootInTurnWithoutDNS(t *testing.T) {
	queries := serveDNS(t, false)
	c := startCluster(t, 2, "")
	c.injectNdots(t)
	repository := c.serveRepository(t)
	c.kubectl(t, run(t, aptValues, built("refit"), "manifests", "-f", "-"), "apply", "-f", "-")
	c.waitForRefit(t)

	c.invariant = func(s state) error {
		if out := s.outOfService(); len(out) > 1 {
			return fmt.Errorf("%v are out of service together", out)
		}
		if len(s.ready("app", "web")) == 0 {
			return errors.New("no pod of the workload is ready")
		}
		return nil
	}
	c.waitForReboots(t, func() { c.applyPolicy(t) })
	note("never were both nodes out of service, or both pods of the workload")

	for _, g := range c.guests {
		download, install := repository.seen(t, g.name)
		if download.node(g.name).Spec.Unschedulable {
			t.Errorf("%s downloaded the package while it was cordoned", g.name)
		}
		if !install.node(g.name).Spec.Unschedulable || install.hosts(g.name, "app", "web") {
			t.Errorf("%s installed the package before it was drained", g.name)
		}
		if g == c.guests[0] && (!install.hosts(g.name, componentLabel, "bus") || !install.hosts(g.name, componentLabel, "scheduler")) {
			t.Errorf("%s did not run the bus and the scheduler when it went down", g.name)
		}
		if got := g.shell(t, "dpkg-query --show --showformat '${Version} ${db:Status-Status}' "+packageName); got != "2 installed" {
			t.Errorf("the package on %s is %q, want 2 installed", g.name, got)
		}
		options := g.shell(t, "grep options /proc/$(pidof -s refit-agent)/root/etc/resolv.conf")
		if options != "options ndots:2" {
			t.Errorf("the agent on %s resolves with %q, want ndots:2", g.name, options)
		}
	}
	probes := 0
	for _, q := range queries() {
		switch {
		case q.name == probeName:
			probes++
		case strings.HasPrefix(q.from, "10.88."):
			t.Errorf("the pod at %s looked up %s", q.from, q.name)
		}
	}
	if probes == 0 {
		t.Error("no probe reached the name server, so it would have missed other queries too")
	}
	if t.Failed() {
		return
	}
	note("each downloaded version 2 before its cordon, and installed it after its drain")
	note("node-1 ran the bus and the scheduler when it went down")
	note("DNS was dead and ndots was 2; pods sent no query but the agents' %d probes", probes)
	c.uninstall(t, func(string) {})
}
