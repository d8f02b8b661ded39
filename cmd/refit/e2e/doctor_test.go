package e2e

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/doctor"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

var doctorVarying = regexp.MustCompile(`v1\.\d+\.\d+\S*|refit-agent-[a-z0-9]{5}\b|refit-verifier-[a-z0-9]+-[a-z0-9]{5}\b`)

func doctorGolden(t *testing.T, name string, got outcome) {
	t.Helper()
	golden(t, name, doctorVarying.ReplaceAllString(got.stdout+got.stderr, "<varies>"))
}

// doctorWaitsFor waits until a service has that many ready pods.
func doctorWaitsFor(l *labtest.Lab, name lab.ServiceName, ready int32) {
	l.Wait(string(name)+"'s Deployment", func() bool {
		d, err := l.Kube.AppsV1().Deployments(lab.Namespace).Get(l.Context(), name.Account(), metav1.GetOptions{})
		return err == nil && d.Status.ReadyReplicas == ready
	})
}

func TestDoctorOnASoundClusterAndThenASickOne(t *testing.T) {
	t.Parallel()
	values := "agent: {pools: [{name: default, nodeSelector: {pool: a}, tolerations: [{key: spot, operator: Exists}]}]}"
	pool := map[string]string{"pool": "a"}
	l := labtest.NewAlone(t, controlplane.Options{Manifests: labtest.Manifests(t, values)},
		lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{Labels: pool}), Versions: []string{lab.OldVersion}})
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}, MaxUnavailable: "1"})
	l.ApplyPolicy("all", "")
	l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonUpToDate)
	for _, name := range lab.ServiceNames {
		doctorWaitsFor(l, name, 1)
	}
	for _, host := range l.Hosts() {
		l.WaitForNode(host.Name, v1.PhaseUpToDate, v1.ReasonUpToDate)
	}
	doctorGolden(t, "doctor-sound", refit(t, l, 0, "doctor"))

	narrow := run(t, account(t, l.ControlPlane, "narrow", `[{apiGroups: [refit.dev], resources: ["*"], verbs: [list]}]`), "", "doctor")
	if narrow.code != 0 || !strings.Contains(narrow.stdout, "cannot list resource") || !strings.Contains(narrow.stdout, "In force: all.") {
		t.Errorf("with few permissions: %+v", narrow)
	}
	if none := run(t, account(t, l.ControlPlane, "none", "[]"), "", "doctor"); none.code != 1 || none.stdout != "" || strings.Count(none.stderr, "\n") != 1 {
		t.Errorf("with no permission: %+v", none)
	}

	// This agent knows one address, where nothing answers.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	l.Must(err)
	t.Cleanup(func() { _ = silent.Close() })
	ca, err := os.ReadFile(filepath.Join(l.BusDir(), bus.CAFile))
	l.Must(err)
	dir := t.TempDir()
	l.Must(os.WriteFile(filepath.Join(dir, bus.CAFile), ca, 0o600))
	l.Must(os.WriteFile(filepath.Join(dir, bus.AddressesFile), []byte(silent.Addr().String()), 0o600))
	l.Run(
		lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"},
		lab.Workload{Kind: lab.DaemonSet, Name: "kured", Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.NodeSelector = pool }},
	)
	l.AddNodes(lab.NodeSpec{Name: "cut-off", Labels: pool, AgentFlags: []string{"--bus-dir=" + dir}})
	l.Kubectl("-n", lab.Namespace, "patch", "pod", l.Host("cut-off").AgentPod().Name, "--subresource=status", "--type=merge", "-p", `{"status":{"startTime":"2020-01-01T00:00:00Z"}}`)
	l.ApplyPolicy("second", "{nodeSelector: {matchLabels: {kubernetes.io/hostname: n2}}, version: {pin: 1.20.0, deny: [1.20.0]}}")
	l.Repository.SetReachable(false)
	l.Kubelets.AddRule(func(pod *corev1.Pod, _ kubelet.Machine, b *kubelet.Behaviour) {
		if pod.Labels["app.kubernetes.io/component"] == "verifier" {
			b.Fate = kubelet.Crashes
		}
	})
	l.Kubectl("patch", "crd", "updatepolicies.refit.dev", "--type=json", "-p",
		`[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/version/properties/autoRollback"}]`)
	l.Kubectl("-n", lab.Namespace, "set", "image", "deployment/refit-drainer", "drainer=localhost/refit:old")
	l.Kubectl("-n", lab.Namespace, "rollout", "status", "deployment/refit-drainer")
	doctorWaitsFor(l, lab.Verifier, 0)
	l.WaitForNode("n1", v1.PhaseUnknown, v1.ReasonCheckFailed)
	l.WaitForNode("n2", v1.PhaseBlocked, v1.ReasonPolicyConflict)
	// The lab would wait for an agent on a host, so these Nodes have none.
	l.Apply(`
{apiVersion: v1, kind: Node, metadata: {name: tainted, labels: {pool: a, kubernetes.io/os: linux}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: no-pool, labels: {kubernetes.io/os: linux}}}`)
	for _, name := range []string{"tainted", "no-pool"} {
		l.Kubectl("patch", "node", name, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	}
	for _, name := range []string{"cut-off", "tainted", "no-pool"} {
		l.WaitForNode(name, v1.PhaseUnknown, v1.ReasonAgentAbsent)
	}
	l.Wait("kured to reach the new nodes", func() bool {
		return slices.ContainsFunc(l.Pods("kured"), func(p *corev1.Pod) bool { return p.Spec.NodeName == "cut-off" })
	})
	doctorGolden(t, "doctor-sick", refit(t, l, 2, "doctor"))

	l.Service(lab.Scheduler).Kill()
	l.Kubectl("-n", lab.Namespace, "patch", "lease", "refit-scheduler", "--type=merge", "-p", `{"spec":{"renewTime":"2020-01-01T00:00:00.000000Z"}}`)
	var report doctor.Report
	l.Must(json.Unmarshal([]byte(refit(t, l, 2, "doctor", "-o", "json").stdout), &report))
	for name, want := range map[string]doctor.Status{"kubernetes": doctor.OK, "scheduler": doctor.Failed, "bus": doctor.Skipped} {
		if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool { return c.Name == name && c.Status == want }) {
			t.Errorf("check %s is not %s: %+v", name, want, report)
		}
	}
}
