package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

const chartDir = "../../charts/refit"

// emptyCluster is a control plane on which nothing is installed.
type emptyCluster struct {
	*controlplane.ControlPlane
	t *testing.T
}

func startEmptyCluster(t *testing.T) emptyCluster {
	t.Helper()
	// With these too, a namespace can be deleted and a quota takes effect.
	plane, err := controlplane.Start(t.Context(), controlplane.Options{
		ControllerManagerFlags: []string{"--controllers=namespace-controller,resourcequota-controller"},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	return emptyCluster{plane, t}
}

func (c emptyCluster) must(output string, err error) string {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
	return output
}

func (c emptyCluster) kubectl(stdin string, args ...string) string {
	c.t.Helper()
	return c.must(c.Kubectl(c.t.Context(), stdin, args...))
}

func (c emptyCluster) helm(args ...string) {
	c.t.Helper()
	c.must(process.Run(c.t.Context(), "", "", "../../bin/tools/helm", append(args, "--kubeconfig", c.Kubeconfig())...))
}

func sampleValues(t *testing.T, name string) string {
	t.Helper()
	values, err := os.ReadFile("../../deploy/testdata/" + name + ".values")
	if err != nil {
		t.Fatal(err)
	}
	return string(values)
}

// workloads applies the manifests, and returns the pod of each Deployment and DaemonSet.
func (c emptyCluster) workloads(manifests string) (pods []corev1.Pod) {
	c.t.Helper()
	objects, err := c.Apply(c.t.Context(), manifests)
	c.must("", err)
	for _, object := range objects {
		if _, found, _ := unstructured.NestedMap(object.Object, "spec", "template"); !found {
			continue
		}
		var workload appsv1.Deployment // A DaemonSet has its template in the same place.
		c.must("", runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &workload))
		pods = append(pods, corev1.Pod{ObjectMeta: workload.ObjectMeta, Spec: workload.Spec.Template.Spec})
	}
	return pods
}

// servePrometheusKinds stands in for the Prometheus Operator's CRDs, and checks no field.
func (c emptyCluster) servePrometheusKinds() {
	c.t.Helper()
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		c.workloads(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]ss, kind: %[2]s}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, strings.ToLower(kind), kind))
	}
}

func (c emptyCluster) admit(pod corev1.Pod) error {
	_, err := c.Kube.CoreV1().Pods(pod.Namespace).Create(c.t.Context(), &pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func TestEverySetOfValuesIsAdmittedAndServicesAreRestricted(t *testing.T) {
	t.Parallel()
	c := startEmptyCluster(t)
	c.servePrometheusKinds()
	for _, test := range []struct {
		namespace, values string
		// unrestricted has a part of the name of each pod that needs its host.
		unrestricted []string
	}{
		{"refit-system", "", []string{"agent"}},
		{"os-updates", sampleValues(t, "every-value"), []string{"agent"}},
		{"pools", "namespace: pools\n" + sampleValues(t, "pools"), []string{"agent", "bus"}},
		{"host-network", "namespace: host-network\n" + sampleValues(t, "host-network"), []string{"refit"}},
	} {
		pods := c.workloads(labtest.Manifests(t, test.values))
		if len(pods) < 7 {
			t.Fatalf("%s has %d workloads, want six services and an agent", test.namespace, len(pods))
		}
		c.kubectl("", "-n", test.namespace, "wait", "resourcequota/refit-critical-pods", "--for=jsonpath={.status.used.pods}", "--timeout=60s")
		for _, pod := range pods {
			if err := c.admit(pod); err != nil {
				t.Errorf("%s refuses %s: %v", test.namespace, pod.Name, err)
			}
		}

		// A namespace of its own, because admission is late to see a changed label.
		restricted := test.namespace + "-restricted"
		c.workloads(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s}}`, restricted))
		for _, pod := range pods {
			pod.Namespace, pod.Spec.ServiceAccountName = restricted, "default"
			err := c.admit(pod)
			needsHost := slices.ContainsFunc(test.unrestricted, func(part string) bool { return strings.Contains(pod.Name, part) })
			if needsHost && !strings.Contains(fmt.Sprint(err), "violates PodSecurity") || !needsHost && err != nil {
				t.Errorf("%s, %s: got %v, want a refusal: %t", restricted, pod.Name, err, needsHost)
			}
		}
	}
}

func TestAnInstallationMovesToOwnNATSAndBack(t *testing.T) {
	t.Parallel()
	c := startEmptyCluster(t)
	for _, step := range []struct{ values, want string }{{sampleValues(t, "own-nats"), "RollingUpdate"}, {"", "Recreate"}, {sampleValues(t, "own-nats"), "RollingUpdate"}} {
		c.kubectl(labtest.Manifests(t, step.values), "apply", "--server-side", "-f", "-")
		if got := c.kubectl("", "-n", "refit-system", "get", "deployment/refit-bus", "-o=jsonpath={.spec.strategy.type}"); got != step.want {
			t.Errorf("the bus's strategy is %s, want %s", got, step.want)
		}
	}
}

func TestANodeBelongsToTheFirstPoolThatSelectsIt(t *testing.T) {
	t.Parallel()
	pods := startEmptyCluster(t).workloads(labtest.Manifests(t, sampleValues(t, "pools")))
	for _, test := range []struct{ name, labels, want string }{
		{"a", "os=bottlerocket gpu=1 zone=a", "refit-agent-bottlerocket"},
		{"special", "os=debian zone=a", "refit-agent-debian"},
		{"a", "os=debian zone=b gpu=1", "refit-agent-apt"},
		{"special", "", "refit-agent-apt"},
		{"a", "os=debian zone=b", "refit-agent"},
		{"a", "zone=c gpu=1", "refit-agent"},
		{"a", "", "refit-agent"},
		{"special", "eks.amazonaws.com/compute-type=fargate", ""},
		{"a", "kubernetes.io/os=windows", ""},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: test.name, Labels: map[string]string{corev1.LabelOSStable: "linux"}}}
		for label := range strings.FieldsSeq(test.labels) {
			key, value, _ := strings.Cut(label, "=")
			node.Labels[key] = value
		}
		var agents []string
		for _, pod := range pods {
			// The DaemonSet controller decides with this.
			if selected, _ := nodeaffinity.GetRequiredNodeAffinity(&pod).Match(node); selected && strings.Contains(pod.Name, "agent") {
				agents = append(agents, pod.Name)
			}
		}
		if got := strings.Join(agents, " "); got != test.want {
			t.Errorf("Node %s with %q runs %q, want %q", test.name, test.labels, got, test.want)
		}
	}
}

func TestHelmUpgradesCRDsAndItsUninstallKeepsPolicies(t *testing.T) {
	t.Parallel()
	oldChart := t.TempDir()
	c := startEmptyCluster(t)
	c.must("", os.CopyFS(oldChart, os.DirFS(chartDir)))
	const crdFile = "templates/generated/crds.yaml"
	crds, err := os.ReadFile(filepath.Join(oldChart, crdFile))
	c.must("", err)
	older := strings.ReplaceAll(string(crds), "\n          status:\n", "\n          retired: {type: string}\n          status:\n")
	c.must("", os.WriteFile(filepath.Join(oldChart, crdFile), []byte(older), 0o600))
	isOld := func() bool {
		return strings.Contains(c.kubectl("", "get", "crd/updatepolicies.refit.dev", "-o=json"), `"retired"`)
	}

	c.helm("install", "refit", oldChart, "-n", "refit-system", "--create-namespace")
	if level := c.kubectl("", "get", "namespace/refit-system", `-o=jsonpath={.metadata.labels.pod-security\.kubernetes\.io/enforce}`); level != "privileged" {
		t.Errorf("the namespace enforces %q, want privileged", level)
	}
	if !isOld() {
		t.Fatal("the older chart installed the present CRD")
	}
	c.kubectl("", "wait", "crd/updatepolicies.refit.dev", "--for=condition=Established")
	c.workloads("{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: workers}, spec: {}}")

	c.helm("upgrade", "refit", chartDir, "-n", "refit-system", "-f", "../../deploy/testdata/pools.values")
	if isOld() {
		t.Error("the upgrade left the older CRD")
	}

	c.helm("uninstall", "refit", "-n", "refit-system")
	if _, err := c.Kube.AppsV1().Deployments("refit-system").Get(t.Context(), "refit-drainer", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("after the uninstall, getting the drainer gives %v, want not found", err)
	}
	if deleted := c.kubectl("", "get", "crd", "-o=jsonpath={..deletionTimestamp}"); deleted != "" {
		t.Errorf("CRDs are being deleted since %s", deleted)
	}
	c.kubectl("", "get", "updatepolicy/workers")

	// A new release adopts what the last one kept.
	c.helm("install", "refit", chartDir, "-n", "refit-system", "--create-namespace")
	c.kubectl("", "get", "updatepolicy/workers")
}

func TestHelmInstallsWithNoFlags(t *testing.T) {
	t.Parallel()
	c := startEmptyCluster(t)
	c.helm("install", "refit", chartDir)
	c.kubectl("", "-n", "refit-system", "get", "daemonset/refit-agent", "deployment/refit-bus")
	c.helm("uninstall", "refit")
	c.kubectl("", "wait", "namespace/refit-system", "--for=delete", "--timeout=60s")
	c.kubectl("", "get", "updatepolicies")
}
