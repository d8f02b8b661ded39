//go:build real

package real

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/process"
)

const karpenterModule = "../../hack/karpenter"

// nodePool makes nodes of 8 CPUs with the label pool=work, and removes any number of empty ones as soon as it can.
const nodePool = `
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata: {name: default}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: work}
spec:
  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 1s, budgets: [{nodes: "100%"}]}
  template:
    metadata: {labels: {pool: work}}
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements:
      - {key: node.kubernetes.io/instance-type, operator: In, values: [c-8x-amd64-linux]}
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
`

// karpenter is the real Karpenter with its kwok provider, which creates Node objects and no machines.
type karpenter struct{ l *labtest.Lab }

// besideKarpenter starts a lab of its own with one node, which has the label pool=work and runs Refit's pods.
func besideKarpenter(t *testing.T) (*labtest.Lab, karpenter) {
	program := filepath.Join(buildTools(t, karpenterModule), "kwok")
	l := labtest.NewAlone(t, controlplane.Options{}, lab.Options{Nodes: []lab.NodeSpec{{Name: "n1", Labels: workPool}}, Timeout: 3 * time.Minute})
	l.CollectEvents()
	l.Wait("Refit's pods to have a node", func() bool {
		return !slices.ContainsFunc(l.Pods(""), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	})
	installCRDs(l, karpenterModule, "sigs.k8s.io/karpenter", "pkg/apis/crds", "kwok/apis/crds")
	l.Apply(nodePool)
	// Karpenter serves its metrics and its health on every interface, and has no flag against that.
	network := privateNetwork(t, strings.TrimPrefix(l.Config.Host, "https://"))
	controller, err := process.Start(process.Spec{
		Path: "nsenter", Args: []string{"--net=" + network, program, "--disable-leader-election"},
		Env: []string{"KUBECONFIG=" + l.Kubeconfig()},
		Log: filepath.Join(l.LogDir(), "karpenter.log"), OnExit: func(err error) { l.Observer.Exited("karpenter", err) },
	})
	l.Must(err)
	t.Cleanup(controller.Kill)
	l.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "nodepool/work")
	return l, karpenter{l}
}

var workPool = map[string]string{"pool": "work"}

// nodes names those that Karpenter has made and is not removing.
func (k karpenter) nodes() (names []string) {
	nodes, err := k.l.Kube.CoreV1().Nodes().List(k.l.Context(), metav1.ListOptions{})
	k.l.Must(err)
	for _, node := range nodes.Items {
		disrupted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "karpenter.sh/disrupted" })
		if node.Spec.ProviderID != "" && node.DeletionTimestamp == nil && !disrupted {
			names = append(names, node.Name)
		}
	}
	return names
}

// waitForNodes waits until Karpenter has made that many. They are not Ready before boot.
func (k karpenter) waitForNodes(count int) (names []string) {
	k.l.Wait("Karpenter to add nodes", func() bool { names = k.nodes(); return len(names) >= count })
	return names
}

// boot gives a Node of Karpenter's one of the lab's hosts, with its kubelet and its agent.
func (k karpenter) boot(spec lab.NodeSpec) {
	k.l.AddNodes(spec)
	k.l.Wait("Karpenter to take up "+spec.Name, func() bool { return k.l.Node(spec.Name).Labels["karpenter.sh/initialized"] == "true" })
}

func (k karpenter) waitForRemoval(names ...string) {
	for _, name := range names {
		k.l.Wait("Karpenter to remove "+name, func() bool { return k.l.Node(name) == nil })
	}
}
