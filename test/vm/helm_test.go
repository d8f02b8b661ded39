//go:build vm

package vm

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const gracefulShutdown = "shutdownGracePeriod: 60s\nshutdownGracePeriodCriticalPods: 40s\n"

func TestTheOnlyNodeRebootsWithHelmAndGracefulShutdown(t *testing.T) {
	serveDNS(t, true)
	c := startCluster(t, 1, gracefulShutdown)
	g := c.guests[0]
	t.Setenv("KUBECONFIG", c.Kubeconfig())
	askForReboot := func() {
		if locks := g.shell(t, "touch /var/run/reboot-required; systemd-inhibit --list"); !strings.Contains(locks, "kubelet") {
			t.Fatalf("graceful node shutdown is off; the inhibitor locks are:\n%s", locks)
		}
	}
	// Each pool has a new name, so that the one agent left is the new one.
	rebootWithPool := func(name, settings string) {
		run(t, "agent: {pools: [{name: "+name+", checkInterval: 15s, "+settings+"}]}", built("helm"), "upgrade", "refit", built("chart"), "--values", "-")
		c.wait(t, "the new pool's agent has replaced the old", func(s state) bool {
			return len(s.ready(poolLabel, name)) == 1 && !slices.ContainsFunc(s.pods, func(p corev1.Pod) bool {
				return p.Labels[componentLabel] == "agent" && p.Labels[poolLabel] != name
			})
		})
		c.waitForReboots(t, askForReboot)
	}

	// As unattended-upgrades has one. Without it, the agent rightly reports that it cannot tell.
	g.shell(t, "echo 'touch /var/run/reboot-required' > /etc/kernel/postinst.d/ask; sync")
	note("with default values:")
	askForReboot()
	run(t, "", built("helm"), "install", "refit", built("chart"))
	c.waitForRefit(t)
	c.waitForReboots(t, func() { c.applyPolicy(t) })
	if driver := c.wait(t, "the driver shows", func(s state) bool { return len(s.updates) == 1 }).updates[0].Status.Driver; driver != "sentinel" {
		t.Fatalf("the agent picked the driver %q, want sentinel", driver)
	}

	c.wait(t, "a pod of the scheduler shows that the shutdown ended it", func(s state) bool {
		return slices.ContainsFunc(s.pods, func(p corev1.Pod) bool {
			return p.Labels[componentLabel] == "scheduler" && (p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded)
		})
	})
	note("the kubelet's graceful shutdown ended Refit's pods, and new ones finished the update")

	// Its signal goes past logind, and so past the kubelet's lock.
	note("with an unprivileged pool that names sentinel and its file:")
	rebootWithPool("signal", "driver: sentinel, sentinel: {file: /var/run/reboot-required}")

	c.uninstall(t, func(output string) {
		_, rest, found := strings.Cut(output, "helm uninstall ")
		if !found {
			t.Fatal("refit uninstall names no helm command to run")
		}
		args, _, _ := strings.Cut(rest, "\n")
		run(t, "", built("helm"), strings.Fields("uninstall "+args)...)
	})
}
