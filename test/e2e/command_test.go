package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

// hostCommands notes each step that begins, and holds it until the test lets it go on.
const hostCommands = `cd "${0%/*}"
if [ "$1" = check ]; then
	if [ -e installed ]; then exit 0; fi
	if [ ! -e mirror ]; then echo "the mirror is down" >&2; exit 100; fi
	echo "one package"; exit 10
fi
touch "$1-began"
while [ -e "$0" ] && [ ! -e "$1-may-end" ]; do sleep 0.05; done
if [ "$1" = apply ]; then touch installed; fi
`

func TestCommandsDownloadBeforeTheCordonAndInstallAfterTheDrain(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "commands.sh")
	if err := os.WriteFile(script, []byte(hostCommands), 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{"--driver=command", "--check-interval=200ms"}
	for _, step := range []string{"check", "stage", "apply"} {
		flags = append(flags, "--"+step+"-command=/bin/sh '"+script+"' "+step)
	}
	l := start(t, 1, lab.NodeSpec{Driver: lab.Sentinel, AgentFlags: flags})
	create := func(name string) { l.Must(os.WriteFile(filepath.Join(dir, name), nil, 0o600)) }
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }
	l.Run(lab.Workload{Name: "web", Replicas: 1})
	l.ApplyPolicy("all", "")

	l.WaitForNode("n1", v1.PhaseUnknown, v1.ReasonCheckFailed)
	l.Wait("the failure's cause", func() bool { return strings.Contains(l.Status("n1").Message, "exit status 100: the mirror is down") })
	create("mirror")

	l.Wait("the download", func() bool { return exists("stage-began") })
	l.WaitForNode("n1", v1.PhaseStaging, "")
	if l.Node("n1").Spec.Unschedulable || l.PodOn("web", "n1") == nil || exists("apply-began") {
		t.Fatal("the node was disrupted before the download had ended")
	}
	create("stage-may-end")

	l.Wait("the installation", func() bool { return exists("apply-began") })
	l.WaitForNode("n1", v1.PhaseRebooting, "")
	if !l.Node("n1").Spec.Unschedulable || l.PodOn("web", "n1") != nil || l.Host("n1").Sentinel.RebootRequests() > 0 {
		t.Fatal("the installation did not come between the drain and the reboot")
	}
	create("apply-may-end")

	l.WaitUntilUpdated("n1")
	expectReboots(t, l, "n1")
}
