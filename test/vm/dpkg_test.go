//go:build vm

package vm

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// slowPostinst asks for the reboot early, as a kernel's does. It then stays for a minute, and until the test has seen the node wait.
const slowPostinst = "#!/bin/sh\ntouch /var/run/reboot-required\nsleep 60\nuntil [ -e /run/seen ]; do sleep 1; done\n"

func TestANodeWaitsForDpkgAndComesBackWithItsPackagesSound(t *testing.T) {
	serveDNS(t, true)
	c := startCluster(t, 1, "")
	g := c.guests[0]
	c.kubectl(t, run(t, "", built("refit"), "manifests"), "apply", "-f", "-")
	c.waitForRefit(t)

	deb := base64.StdEncoding.EncodeToString(buildPackage(t, "2", "postinst", slowPostinst))
	c.waitForReboots(t, func() {
		g.shell(t, fmt.Sprintf("echo 'touch /var/run/reboot-required' > /etc/kernel/postinst.d/ask\n"+
			"echo %s | base64 -d >/tmp/slow.deb; systemd-run --quiet --unit=install dpkg --install /tmp/slow.deb", deb))
		c.applyPolicy(t)
		waiting := c.wait(t, "the node waits for dpkg", func(s state) bool {
			return len(s.updates) == 1 && s.updates[0].Status.Reason == refitv1.ReasonPackageManagerRunning
		})
		message := waiting.updates[0].Status.Message
		if waiting.node(g.name).Spec.Unschedulable || !strings.Contains(message, "/var/lib/dpkg/lock") {
			t.Errorf("the node is cordoned, or does not name the lock: %s", message)
		}
		note("while the postinst ran, the node said: %s", message)
		g.shell(t, "touch /run/seen")
	})
	if audit := g.shell(t, "dpkg --audit"); audit != "" {
		t.Errorf("dpkg --audit says:\n%s", audit)
	}
	if got := g.shell(t, "dpkg-query --show --showformat '${db:Status-Status}' "+packageName); got != "installed" {
		t.Errorf("the package is %q", got)
	}
	note("after the reboot, dpkg --audit is empty")
}
