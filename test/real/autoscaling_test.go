//go:build real

package real

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

// needs is for pods that run in the work pool, and ask for that many CPUs.
func needs(cpus string) func(*corev1.PodTemplateSpec) {
	return func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = workPool
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpus)}
	}
}

func TestKarpenterRemovesNoShieldedNode(t *testing.T) {
	l, karpenter := besideKarpenter(t)
	// While n1 is closed, each of three pods gets a node of Karpenter's.
	l.Cordon("n1")
	l.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	for _, app := range []string{"a", "b", "control"} {
		l.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: main, image: lab.test/web, resources: {requests: {cpu: 5}}}]
      # Once evicted, it goes to n1 and leaves Karpenter's nodes empty.
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}}]}}`, app))
	}
	// A node that stays Ready through its reboot is one that Karpenter can take for empty.
	for _, name := range karpenter.waitForNodes(3) {
		karpenter.boot(lab.NodeSpec{Name: name, UnnoticedReboots: true})
	}
	nodeOf := func(app string) string {
		l.WaitForReadyPods(app, 1)
		return l.Pods(app)[0].Spec.NodeName
	}
	restored, drained, control := nodeOf("a"), nodeOf("b"), nodeOf("control")
	l.Uncordon("n1")

	for _, name := range []string{restored, drained} {
		l.Host(name).StayOff()
		l.PatchNode(name, `{"metadata":{"labels":{"update":"yes"}}}`)
	}
	l.ApplyPolicy("all", `nodeSelector: {matchLabels: {update: "yes"}}`)
	l.Wait("the first reboot", func() bool { return len(l.Rebooted()) > 0 })
	if l.Host(drained).Off() {
		restored, drained = drained, restored
	}
	l.Host(restored).PowerOn()
	l.WaitUntilUpdated(restored)
	l.Wait("the second reboot", l.Host(drained).Off)
	if a, b := nodeOf("a"), nodeOf("b"); a != "n1" || b != "n1" {
		t.Fatalf("the pods went to %s and %s, so Karpenter's nodes are not empty", a, b)
	}

	// The control is the last of the three to be empty.
	l.Kubectl("--namespace=shop", "delete", "deployment", "control")
	emptied := time.Now()
	karpenter.waitForRemoval(control)
	t.Logf("Karpenter removed the control %.0f s after it was empty", time.Since(emptied).Seconds())
	if left := karpenter.nodes(); !slices.Contains(left, restored) || !slices.Contains(left, drained) {
		t.Fatalf("Karpenter has left %q, want the restored %s and the drained %s", left, restored, drained)
	}

	l.Host(drained).PowerOn()
	l.WaitUntilUpdated(drained)
	ended := time.Now()
	karpenter.waitForRemoval(restored, drained)
	t.Logf("Karpenter removed the other two %.0f s after the rollout", time.Since(ended).Seconds())
}

func TestKarpenterAddsSpareRoomBeforeAnyEviction(t *testing.T) {
	l, karpenter := besideKarpenter(t)
	l.Bind("room", "refit-spare-room")
	l.Run(lab.Workload{Name: "web", Replicas: 2, Edit: needs("3")})
	l.AddNodes(lab.NodeSpec{Name: "n2", Labels: workPool, Version: lab.NewVersion})
	l.Run(lab.Workload{Name: "filler", Edit: needs("14")})
	if made := karpenter.nodes(); len(made) > 0 {
		t.Fatalf("Karpenter has made %q before the rollout", made)
	}

	l.ApplyPolicy("all", "drain: {spareRoom: {namespace: room}}")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonAwaitingSpareRoom)
	asked := time.Now()
	spare := karpenter.waitForNodes(1)[0]
	t.Logf("Karpenter added a node after %.1f s", time.Since(asked).Seconds())
	placeholders, err := l.Kube.CoreV1().Pods("room").List(l.Context(), metav1.ListOptions{})
	l.Must(err)
	if evicted := l.Report().Evictions; len(evicted) > 0 || len(placeholders.Items) < 2 {
		t.Fatalf("before the new node is Ready, there are %d placeholders and these evictions: %v", len(placeholders.Items), evicted)
	}

	karpenter.boot(lab.NodeSpec{Name: spare, Version: lab.NewVersion})
	l.WaitUntilUpdated("n1")
	l.WaitForReadyPods("web", 2)
	for _, pod := range l.Pods("web") {
		if pod.Spec.NodeName != spare {
			t.Errorf("pod %s runs on %s, want %s", pod.Name, pod.Spec.NodeName, spare)
		}
	}
	l.WaitUntilNothingIsLeft()
	if !slices.ContainsFunc(l.Events(), func(e lab.Event) bool { return e.Reason == "SpareRoomReady" }) {
		t.Error("Refit did not report the room")
	}
	if made := karpenter.nodes(); len(made) != 1 {
		t.Errorf("Karpenter has made %q, want one node", made)
	}
}
