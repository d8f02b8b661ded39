package e2e

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// maintenance is a running refit maintain, whose command waits for its exit code on standard input.
type maintenance struct {
	t              *testing.T
	l              *labtest.Lab
	cmd            *exec.Cmd
	stdin          io.Writer
	stdout, stderr watchOutput
	ended          atomic.Bool
}

func startMaintenance(t *testing.T, l *labtest.Lab, args ...string) *maintenance {
	t.Helper()
	args = append(append([]string{"maintain"}, args...), "--", "sh", "-c", `echo "working on $REFIT_NODE with $0"; read code; exit $code`, "$HOME; *")
	m := &maintenance{t: t, l: l, cmd: command(t, l.Kubeconfig(), args...)}
	stdin, err := m.cmd.StdinPipe()
	l.Must(err)
	m.stdin, m.cmd.Stdout, m.cmd.Stderr = stdin, &m.stdout, &m.stderr
	l.Must(m.cmd.Start())
	go func() {
		_ = m.cmd.Wait()
		m.ended.Store(true)
	}()
	return m
}

func (m *maintenance) finish(code string) {
	m.stdout.await(m.l, "working on")
	_, err := io.WriteString(m.stdin, code+"\n")
	m.l.Must(err)
}

func (m *maintenance) expectExit(code int, says ...string) {
	m.t.Helper()
	m.l.Wait("refit maintain to end", m.ended.Load)
	if got := m.cmd.ProcessState.ExitCode(); got != code {
		m.t.Errorf("exit code %d, want %d\n%s", got, code, m.stderr.String())
	}
	expectMentions(m.t, m.stderr.String(), says...)
}

// giveBackAsTold runs the command that the last line gives.
func (m *maintenance) giveBackAsTold(node string) {
	m.t.Helper()
	told := regexp.MustCompile(`\nkubectl (.*)\n$`).FindStringSubmatch(m.stderr.String())
	if told == nil || m.l.Grant(node).Step != v1.StepReboot || !m.l.Node(node).Spec.Unschedulable {
		m.t.Fatalf("%s did not stay borrowed, with a command to give it back:\n%s", node, m.stderr.String())
	}
	m.l.Kubectl(strings.Fields(told[1])...)
	m.l.WaitUntilInService(node)
}

func maintainLab(t *testing.T) *labtest.Lab {
	t.Helper()
	l := historyLab(t, lab.Options{}, lab.Nodes(2, lab.NodeSpec{NoAgent: true})...)
	for _, node := range []string{"n1", "n2"} {
		l.WaitForNode(node, v1.PhaseUnmanaged, v1.ReasonNoPolicy)
	}
	return l
}

func TestMaintainRunsItsCommandOnADrainedNodeAndTheOtherCommandsShowIt(t *testing.T) {
	t.Parallel()
	l := maintainLab(t)
	l.Run(lab.Workload{Namespace: "shop", Name: "web", On: []string{"n1"}})
	l.Apply(`{apiVersion: refit.dev/v1, kind: UpdateBudget, metadata: {name: all}}`)
	m := startMaintenance(t, l, "n1", "--reason", "<b>BIOS</b>", "--expected-duration", "1s")
	m.stdout.await(l, "working on n1 with $HOME; *")
	if pods := l.Pods("web"); !l.Node("n1").Spec.Unschedulable || len(pods) != 1 || pods[0].Spec.NodeName == "n1" {
		t.Fatal("the command ran on a node that was not drained")
	}

	// The budget has no room for a second node, so these two never run.
	late := startMaintenance(t, l, "n2", "--timeout", "1s")
	late.expectExit(1, "timed out", "is withdrawn")
	interrupted := startMaintenance(t, l, "n2")
	interrupted.stderr.await(l, "UpdateBudget all allows up to 1 node")
	l.Must(interrupted.cmd.Process.Signal(os.Interrupt))
	interrupted.expectExit(1, "interrupted", "is withdrawn")
	if ran := late.stdout.String() + interrupted.stdout.String(); ran != "" {
		t.Errorf("a command ran without its node: %s", ran)
	}

	l.WaitForNode("n1", v1.PhaseMaintenance, v1.ReasonMaintenanceOverdue)
	var summary status.Summary
	l.Wait("the status to have it all", func() bool {
		l.Must(json.Unmarshal([]byte(refit(t, l, 2, "status", "-o", "json").stdout), &summary))
		return summary.UpdateBudgets[0].Unavailable == 1 && summary.MaintenanceRequests[0].Overdue
	})
	request := summary.MaintenanceRequests[0]
	if len(summary.MaintenanceRequests) != 1 || request.Requester == "" || request.Purpose != "<b>BIOS</b>" {
		t.Errorf("the requests are %+v", summary.MaintenanceRequests)
	}
	l.Kubectl("patch", "maintenancerequest", request.Name, "--type=merge", "-p", `{"spec":{"requester":"eve\u001b[2J"}}`)
	l.Wait("the new requester", func() bool { return strings.Contains(l.Status("n1").Message, "eve") })
	shown := refit(t, l, 2, "status").stdout + refit(t, l, 0, "why", "n1").stdout
	golden(t, "status-borrowed", strings.ReplaceAll(shown, request.Name, "<request>"))
	narrow := account(t, l.ControlPlane, "narrow", historyReader)
	l.Wait("a role without the new kinds to see the overdue request", func() bool { return run(t, narrow, "", "status").code == 2 })

	m.finish("0")
	m.expectExit(0, "Node n1 is back in service")
	if l.Node("n1").Spec.Unschedulable || m.stdout.String() != "working on n1 with $HOME; *\n" {
		t.Errorf("n1 is still cordoned, or standard output has more than the command's: %q", m.stdout.String())
	}
	expectMentions(t, refit(t, l, 0, "why", "n1").stdout, "Previous maintenance:", request.Name)
	expectMentions(t, refit(t, l, 0, "tail", "--no-follow").stdout, "Borrowed", "Returned")
	var past history.Node
	l.Must(json.Unmarshal([]byte(refit(t, l, 0, "history", "n1", "-o", "json").stdout), &past))
	if len(past.Updates) != 1 || past.Updates[0].Request != request.Name || past.Updates[0].Unsuccessful() || !strings.Contains(past.Answer, "drained for a MaintenanceRequest once") {
		t.Errorf("the history is %+v", past)
	}
	l.Wait("the eviction's Event", func() bool { return strings.Contains(l.Kubectl("events", "-n", "shop"), "Refit, on node n1") })
	for _, bus := range []string{"up", "down"} {
		if text := refit(t, l, 0, "history", "n1").stdout; strings.Count(text, "Evicted pod shop/web") != 1 {
			t.Errorf("with the bus %s, the eviction does not show once in:\n%s", bus, text)
		}
		l.Service(lab.Bus).Kill()
	}
}

func TestMaintainKeepsTheNodeUnlessItsCommandSucceeds(t *testing.T) {
	t.Parallel()
	l := maintainLab(t)
	failed := startMaintenance(t, l, "n1")
	failed.finish("7")
	failed.expectExit(7, "failed with exit code 7", "stays cordoned")
	failed.giveBackAsTold("n1")

	stopped := startMaintenance(t, l, "n1", "--give-back-on-failure")
	stopped.stdout.await(l, "working on")
	l.Must(stopped.cmd.Process.Signal(syscall.SIGTERM))
	stopped.expectExit(128+int(syscall.SIGTERM), "was interrupted")
	stopped.giveBackAsTold("n1")

	noReboot := startMaintenance(t, l, "n1", "--wait-for-reboot", "--return-timeout", "1s")
	noReboot.finish("0")
	noReboot.expectExit(2, "No reboot was seen")
	noReboot.giveBackAsTold("n1")

	rebooting := startMaintenance(t, l, "n1", "--wait-for-reboot", "--give-back-on-failure")
	rebooting.finish("255")
	rebooting.stderr.await(l, "old boot ID")
	l.Host("n1").PowerOff()
	l.Host("n1").PowerOn()
	rebooting.expectExit(255, "back in service")

	lost := startMaintenance(t, l, "n2")
	lost.stdout.await(l, "working on")
	l.Uncordon("n2")
	lost.stderr.await(l, "no longer safe to work on")
	lost.finish("0")
	lost.expectExit(2, "was not kept drained")

	if left, err := l.Refit.RefitV1().MaintenanceRequests().List(t.Context(), metav1.ListOptions{}); err != nil || len(left.Items) > 0 {
		t.Errorf("these requests are left: %+v, %v", left, err)
	}
}

func TestMaintainSaysSoIfTheNodeFailsAfterwards(t *testing.T) {
	t.Parallel()
	l := historyLab(t, lab.Options{}, lab.NodeSpec{Name: "n1", Version: lab.NewVersion})
	l.Observer.ExpectFailed("n1")
	l.ApplyPolicy("all", "verify: {timeout: 2s}")
	l.WaitForNode("n1", v1.PhaseUpToDate, v1.ReasonUpToDate)
	m := startMaintenance(t, l, "n1")
	m.stdout.await(l, "working on")
	l.Host("n1").SetReady(false)
	l.Wait("n1 not to be Ready", func() bool { return strings.Contains(l.Kubectl("get", "node", "n1"), "NotReady") })
	m.finish("0")
	m.expectExit(2, "not back in service", "NodeNotReady", "refit why n1")
}
