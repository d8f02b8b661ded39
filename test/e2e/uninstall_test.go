package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
	"github.com/refit-operator/refit/test/lab/process"
)

type nodeMarks struct {
	Labels, Annotations map[string]string
	Spec                corev1.NodeSpec
}

func marksOf(l *labtest.Lab) map[string]nodeMarks {
	nodes, err := l.Kube.CoreV1().Nodes().List(l.Context(), metav1.ListOptions{})
	l.Must(err)
	all := map[string]nodeMarks{}
	for _, node := range nodes.Items {
		all[node.Name] = nodeMarks{node.Labels, node.Annotations, node.Spec}
	}
	return all
}

func expectMarks(t *testing.T, l *labtest.Lab, want map[string]nodeMarks) {
	t.Helper()
	// Kubernetes takes a moment to lift its own taints.
	diff := ""
	if l.Lab.Wait("the Nodes to be as before", func() bool { diff = cmp.Diff(want, marksOf(l), cmpopts.EquateEmpty()); return diff == "" }) != nil {
		t.Errorf("the Nodes (-before +after):\n%s", diff)
	}
}

func refit(l *labtest.Lab, args ...string) (string, error) {
	return process.Run(l.Context(), "", "", l.Programs.Path("refit"), append(args, "--kubeconfig", l.Kubeconfig())...)
}

func startAlone(t *testing.T, options lab.Options) *labtest.Lab {
	t.Parallel()
	l := labtest.NewAlone(t, controlplane.Options{}, options)
	for _, name := range lab.ServiceNames {
		// A service may outlive its role by a moment.
		l.Observer.Allow(observer.Forbidden, name.Account())
	}
	return l
}

func TestUninstallWaitsForTheNodeInFlightAndLeavesNodesAsTheyWere(t *testing.T) {
	l := startAlone(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	before := marksOf(l)
	l.Host("n1").StayOff()
	applyN1First(l, "")
	l.Wait("n1 to go down", l.Host("n1").Off)

	if _, err := refit(l, "uninstall", "--timeout=1s"); err == nil || !strings.Contains(err.Error(), "still being updated: n1 (Reboot)") {
		t.Fatalf("got %v, want it to give up on n1", err)
	}
	exited := make(chan error, 1)
	uninstall, err := process.Start(process.Spec{
		Path: l.Programs.Path("refit"), Args: []string{"uninstall", "--kubeconfig", l.Kubeconfig()},
		Log: filepath.Join(t.TempDir(), "log"), OnExit: func(err error) { exited <- err },
	})
	l.Must(err)
	t.Cleanup(uninstall.Kill)
	l.Wait("it to wait for n1", func() bool { return strings.Contains(uninstall.Output(), "Waiting for n1") })
	l.Host("n1").PowerOn()
	l.Wait("it to end", func() bool { return len(exited) > 0 })

	expectMentions(t, uninstall.Output(), "Deleted Deployment refit-system/refit-drainer", "Deleted ClusterRole refit-drainer", "Deleted Namespace refit-system", "The CRDs stay",
		"Deleted ValidatingAdmissionPolicy refit-drainer", "Deleted ValidatingAdmissionPolicyBinding refit-drainer")
	expectMarks(t, l, before)
	expectReboots(t, l, "n1")
	if !l.Policy("all").Spec.Paused {
		t.Error("the policy was not kept, paused")
	}
}

func TestUninstallCleansNodesWhenTheServicesAreAlreadyGone(t *testing.T) {
	l := startAlone(t, lab.Options{Nodes: lab.Nodes(2, lab.NodeSpec{})})
	l.Run(lab.Workload{Name: "db", On: []string{"n1"}, MaxUnavailable: "0"})
	l.Cordon("n2")
	l.Wait("n2's taint", func() bool { return len(l.Node("n2").Spec.Taints) > 0 })
	before := marksOf(l)
	l.ApplyPolicy("all", "budget: {maxUnavailable: 2}")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonDisruptionBudget)
	for _, name := range lab.ServiceNames {
		l.Service(name).Kill()
	}
	l.Kubectl("delete", "deployments", "--all", "--namespace", lab.Namespace)

	l.Kubectl("create", "deployment", "guest", "--image=guest", "--replicas=0", "--namespace", lab.Namespace)
	l.Kubectl("label", "deployment", "guest", "app.kubernetes.io/name=refit", "--namespace", lab.Namespace)

	output, err := refit(l, "uninstall", "--delete-policies")
	l.Must(err)

	expectMentions(t, output, "Paused UpdatePolicy all", "Uncordoned Node n1", "Deleted CustomResourceDefinition updatepolicies.refit.dev")
	expectMarks(t, l, before)
	if strings.Contains(output, "guest") || strings.Contains(output, "Deleted Namespace") {
		t.Errorf("someone else's Deployment was deleted:\n%s", output)
	}
	l.Wait("the CRDs to go, held by no finalizer", func() bool { return !strings.Contains(l.Kubectl("get", "crds"), "refit.dev") })
	if again, err := refit(l, "uninstall"); err != nil || again != "" {
		t.Errorf("a second run printed %q, %v", again, err)
	}
}
