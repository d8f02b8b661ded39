package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/status"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
)

const statusOddVersion = "<b>9</b>\x1b[31m\x1b]0;title\x07*bold*"

// statusOddHost asks for a reboot, and has markup and escape codes in its version.
func statusOddHost(t *testing.T, name string) lab.NodeSpec {
	return lab.NodeSpec{Name: name, Driver: lab.Sentinel, Prepare: func(h *lab.Host) {
		if err := os.WriteFile(filepath.Join(h.Root(), "etc/os-release"), []byte("ID=odd\nVERSION_ID=\""+statusOddVersion+"\"\n"), 0o600); err != nil {
			t.Error(err)
		}
	}}
}

// statusWriteOddText goes past the agent and the services, which clean what they pass on.
func statusWriteOddText(t *testing.T, l *labtest.Lab, node string) {
	updates := l.Refit.RefitV1().NodeUpdates()
	update, err := updates.Get(t.Context(), node, metav1.GetOptions{})
	l.Must(err)
	update.Status.Version, update.Status.Target, update.Status.Message = statusOddVersion+"!", statusOddVersion, "one\r\n\x1b[2Jtwo\u009b"
	for i := range update.Status.History {
		update.Status.History[i].Message = update.Status.Message
	}
	_, err = updates.UpdateStatus(t.Context(), update, metav1.UpdateOptions{})
	l.Must(err)
}

// statusSettle waits until the services' pods are ready, and each policy's status agrees with its nodes'.
func statusSettle(t *testing.T, l *labtest.Lab, policies ...string) {
	l.Wait("the statuses to settle", func() bool {
		deployments, err := l.Kube.AppsV1().Deployments(lab.Namespace).List(t.Context(), metav1.ListOptions{})
		l.Must(err)
		for _, deployment := range deployments.Items {
			if deployment.Status.ReadyReplicas == 0 {
				return false
			}
		}
		for _, name := range policies {
			var want v1.NodeCounts
			counts := map[v1.Phase]*int32{
				v1.PhaseUpToDate: &want.UpToDate, v1.PhaseWaiting: &want.Waiting, v1.PhaseDraining: &want.Updating,
				v1.PhaseBlocked: &want.Blocked, v1.PhaseFailed: &want.Failed, v1.PhaseUnknown: &want.Unknown,
			}
			for _, host := range l.Hosts() {
				if status := l.Status(host.Name); status.Policy == name && counts[status.Phase] != nil {
					want.Total++
					*counts[status.Phase]++
				}
			}
			if p := l.Policy(name); p == nil || p.Status.Nodes != want || p.Status.ObservedGeneration != p.Generation {
				return false
			}
		}
		return true
	})
}

func TestStatusFromNoPolicyToAHalt(t *testing.T) {
	l := labtest.New(t, lab.Options{Nodes: []lab.NodeSpec{statusOddHost(t, "n2"), {Name: "n3", NoAgent: true}}})
	// n1 joins once the services' pods have their nodes, so that its reboot causes no warning.
	statusSettle(t, l)
	l.AddNodes(lab.NodeSpec{Name: "n1"})
	for _, host := range l.Hosts() {
		l.WaitForNode(host.Name, v1.PhaseUnmanaged, v1.ReasonNoPolicy)
	}
	golden(t, "status-no-policy", refit(t, l, 0, "status").stdout)

	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	l.Kubectl("patch", "nodeupdate", "n2", "--type=merge", "-p", `{"spec":{"hold":true}}`)
	l.Host("n1").Bottlerocket.FallBack(lab.NewVersion)
	l.ApplyPolicy("all", "{}")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHeld)
	l.WaitForNode("n3", v1.PhaseUnknown, v1.ReasonAgentAbsent)
	statusSettle(t, l, "all")
	golden(t, "status-draining", refit(t, l, 0, "status", "all").stdout)

	l.Observer.ExpectFailed("n1")
	l.Kubectl("delete", "pdb", "db")
	l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonWrongVersion)
	l.WaitForNode("n2", v1.PhaseWaiting, v1.ReasonHalted)
	statusSettle(t, l, "all")
	golden(t, "status-halted", refit(t, l, 2, "status").stdout)
	golden(t, "why-failed", refit(t, l, 0, "why", "n1").stdout)
	golden(t, "watch-halted", refit(t, l, 2, "watch", "--until-done").stdout)
	var summary status.Summary
	l.Must(json.Unmarshal([]byte(refit(t, l, 2, "status", "-o", "json").stdout), &summary))
	if p := summary.Policies[0]; !p.Halted || len(p.Groups) != 3 || p.Groups[0].Nodes[0].Name != "n1" || p.Finish.Unknown == "" {
		t.Errorf("got %+v", summary)
	}

	reader := account(t, l.ControlPlane, "status-reader", "[{apiGroups: [refit.dev], resources: ['*'], verbs: [get, list, watch]}]")
	l.Wait("the role to apply", func() bool { return run(t, reader, "", "status").code == 2 })
	golden(t, "status-halted", run(t, reader, "", "status").stdout)
	golden(t, "watch-halted", run(t, reader, "", "watch", "--until-done").stdout)

	l.Service(lab.StatusWriter).Kill()
	statusWriteOddText(t, l, "n2")
	golden(t, "watch-odd-text", refit(t, l, 2, "watch", "--until-done").stdout)
	l.Kubectl("patch", "updatepolicy", "all", "--type=merge", "-p", `{"spec":{"paused":true}}`)
	l.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=0")
	defer l.Kubectl("-n", lab.Namespace, "scale", "deployment/refit-status-writer", "--replicas=1")
	l.Wait("the warning", func() bool { return strings.Contains(refit(t, l, 2, "status").stdout, "no ready replica") })
	golden(t, "status-stale", refit(t, l, 2, "status").stdout)
}
