package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func keepOne(l *labtest.Lab, app string) {
	l.Apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: shop}, spec: {minAvailable: 1, selector: {matchLabels: {app: %[1]s}}}}`, app))
}

// expectAsBefore waits until a Deployment has one pod, and checks that nothing has written to its spec.
func expectAsBefore(t *testing.T, l *labtest.Lab, app string) *corev1.Pod {
	t.Helper()
	l.WaitUntilNothingIsLeft()
	l.Wait(app+" to have one pod", func() bool { return len(l.Pods(app)) == 1 && metav1.GetControllerOf(l.Pods(app)[0]) != nil })
	deployment, err := l.Kube.AppsV1().Deployments("shop").Get(l.Context(), app, metav1.GetOptions{})
	if l.Must(err); deployment.Generation != 1 {
		t.Errorf("the spec of %s was changed", app)
	}
	return l.Pods(app)[0]
}

func waitForStoredEvent(l *labtest.Lab, namespace, reason, part string) (found corev1.Event) {
	l.Wait(fmt.Sprintf("an Event %s in %s that says %s", reason, namespace, part), func() bool {
		events, err := l.Kube.CoreV1().Events(namespace).List(l.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
		l.Must(err)
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool { found = e; return strings.Contains(e.Message, part) })
	})
	return found
}

func TestASingleReplicaNeverGoesDownInARollout(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{}), PodStartTime: 500 * time.Millisecond})
	l.Bind("shop", "refit-surge")
	l.Run(lab.Workload{Namespace: "shop", Name: "guarded", On: []string{"n1"}}, lab.Workload{Namespace: "shop", Name: "unguarded", On: []string{"n2"}})
	keepOne(l, "guarded")
	guarded, unguarded := l.WatchReady("guarded"), l.WatchReady("unguarded")
	l.ApplyPolicy("all", "canary: {soak: 1s}\ndrain: {surge: [{namespaces: [shop]}]}")
	l.WaitUntilUpdated()
	expectAsBefore(t, l, "guarded")
	expectAsBefore(t, l, "unguarded")
	if guarded() != 1 || unguarded() != 1 {
		t.Errorf("the fewest ready pods were %d and %d", guarded(), unguarded())
	}
	if e := waitForStoredEvent(l, "shop", "Evicted", "Refit, on node n1: Evicted pod shop/guarded"); e.InvolvedObject.Kind != "Pod" || e.Related.Name != "n1" {
		t.Errorf("the team's Event is about %v and %v", e.InvolvedObject, e.Related)
	}
}

func TestSurgeGivesUpCleanly(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	l.Bind("shop", "refit-surge")
	l.Run(lab.Workload{Namespace: "shop", Name: "roomless"}, lab.Workload{Namespace: "shop", Name: "disk", LocalVolumeOn: "n1"}, lab.Workload{Namespace: "unbound", Name: "other", MaxUnavailable: "0"})
	l.Observer.Allow(observer.Forbidden, lab.Integrator.Account())
	keepOne(l, "roomless")
	keepOne(l, "disk")
	before, fewest := l.Pods("roomless")[0], l.WatchReady("roomless")
	l.ApplyPolicy("all", "drain: {timeout: 6s, surge: [{selector: {}}]}")

	waitForMessage(l, "n1", "fits on no node")
	l.WaitForNode("n1", v1.PhaseBlocked, v1.ReasonDrainTimeout)
	if after := expectAsBefore(t, l, "roomless"); after.UID != before.UID || fmt.Sprint(after.Labels, after.OwnerReferences[0].String()) != fmt.Sprint(before.Labels, before.OwnerReferences[0].String()) || fewest() != 1 {
		t.Errorf("the pod was %v and is %v, with as few as %d ready", before.ObjectMeta, after.ObjectMeta, fewest())
	}
	expectAsBefore(t, l, "disk")
	expectIn(t, waitForStoredEvent(l, "default", "SurgeSkipped", "").Message, "cannot be used on two nodes at once", "create rolebinding refit-surge")
	if e := waitForStoredEvent(l, "shop", "DrainBlocked", "PodDisruptionBudget shop/disk keeps pod"); e.InvolvedObject.Kind != "PodDisruptionBudget" || e.Type != corev1.EventTypeWarning {
		t.Errorf("the team's Event is %+v", e)
	}
}

func TestNoPodIsEvictedUntilThereIsRoomOrTheWaitEnds(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(1, lab.NodeSpec{})})
	l.Bind("room", "refit-spare-room")
	l.Kubectl("label", "namespace", "room", "pod-security.kubernetes.io/enforce=restricted", "--overwrite")
	l.Run(lab.Workload{Name: "web", Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("300m")}
	}})
	first := l.Pods("web")[0]
	l.ApplyPolicy("all", "drain: {spareRoom: {namespace: room}}")
	waitForMessage(l, "n1", "Waiting for an autoscaler")
	placeholders, err := l.Kube.CoreV1().Pods("room").List(l.Context(), metav1.ListOptions{})
	if l.Must(err); len(placeholders.Items) != 1 || placeholders.Items[0].Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 300 || *placeholders.Items[0].Spec.Priority != -10 {
		t.Fatalf("the placeholders are %+v", placeholders.Items)
	}
	if now := l.Pods("web")[0]; now.UID != first.UID || now.DeletionTimestamp != nil {
		t.Fatal("the pod was evicted before there was room")
	}
	l.AddNodes(lab.NodeSpec{Name: "n2"})
	l.WaitUntilUpdated("n1")
	waitForStoredEvent(l, "default", "SpareRoomReady", "1 pod")
	l.WaitUntilNothingIsLeft()

	l.PatchNode("n1", `{"spec":{"taints":[{"key":"full","effect":"NoSchedule"}]}}`)
	l.ApplyPolicy("all", "drain: {spareRoom: {namespace: room, timeout: 1s}}")
	l.Borrow("bios", "n2", "")
	l.WaitForRequest("bios", v1.RequestReady, v1.ReasonDrained)
	waitForStoredEvent(l, "default", "NoSpareRoom", "after 1s")
	l.WaitUntilNothingIsLeft()
	l.GiveBack("bios")
	l.WaitUntilInService("n2")
}
