package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

// whileDown starts a rollout, and makes a change while n1, its first node, is off.
func whileDown(l *labtest.Lab, spec string, change func()) {
	l.Host("n1").StayOff()
	l.ApplyN1First(spec)
	l.Wait("n1 to go down", l.Host("n1").Off)
	change()
	l.Host("n1").PowerOn()
}

func TestAReleaseThatBreaksEtcdReachesOneMemberOfTheQuorum(t *testing.T) {
	l := start(t, 3, lab.NodeSpec{Labels: map[string]string{"node-role.kubernetes.io/etcd": "true"}})
	for _, host := range l.Hosts() {
		l.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: kube-system, name: etcd-%s, labels: {app: etcd}, annotations: {kubernetes.io/config.mirror: x}},
  spec: {nodeName: %[1]s, tolerations: [{operator: Exists}], containers: [{name: etcd, image: lab.test/etcd}]}}`, host.Name))
	}
	l.Wait("etcd to run", func() bool {
		return len(slices.DeleteFunc(l.Pods("etcd"), lab.PodReady)) == 0 && len(l.Pods("etcd")) == 3
	})
	var mend func()
	whileDown(l, "canary: {nodes: 0}\nbudget: {maxUnavailable: 3}\nverify: {timeout: 3s}", func() { mend = l.SetFate(lab.Match{App: "etcd", Node: "n1"}, kubelet.NeverReady) })
	expectMentions(t, l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonStaticPodNotReady).Message, "kube-system/etcd-n1")
	expectReboots(t, l, "n1")

	l.ApplyPolicy("all", "paused: true")
	mend()
	l.WaitUntilUpdated("n1")
}

func TestANodeThatReturnsWithoutItsNetworkHasFailed(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	network := func(unavailable string) {
		l.Kubectl("patch", "node", "n1", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"NetworkUnavailable","status":"`+unavailable+`"}]}}`)
	}
	whileDown(l, "verify: {timeout: 3s}", func() { network("True") })
	expectMentions(t, l.WaitForNode("n1", v1.PhaseFailed, v1.ReasonNodeTakesNoPods).Message, "NetworkUnavailable")
	expectReboots(t, l, "n1")
	network("False")
	l.WaitUntilUpdated()
}

func TestTheOnlyNodeGivesADaemonSetThePodThatItNeeds(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.Run(lab.Workload{Name: "mesh-control"}, lab.Workload{Kind: lab.DaemonSet, Name: "mesh"})
	var connect func()
	whileDown(l, "verify: {timeout: 16s}", func() { connect = l.SetFate(lab.Match{App: "mesh"}, kubelet.NeverReady) })
	l.Wait("the mesh's control plane to run again", func() bool { return slices.ContainsFunc(l.Pods("mesh-control"), lab.PodReady) })
	connect()
	l.WaitUntilUpdated()
}

func TestADaemonSetThatChangedIsNotTheNodesFault(t *testing.T) {
	for name, change := range map[string]func(*labtest.Lab){
		"Taint": func(l *labtest.Lab) {
			l.Kubectl("taint", "node", "n1", "dedicated=gpu:NoSchedule")
			l.Kubectl("delete", "pod", "--selector=app=logs", "--force")
		},
		"BrokenTemplate": func(l *labtest.Lab) {
			l.SetFate(lab.Match{App: "logs"}, kubelet.NeverReady)
			l.Kubectl("set", "image", "daemonset/logs", "main=lab.test/broken")
			l.Kubectl("delete", "pod", "--selector=app=logs", "--force")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := start(t, 1, lab.NodeSpec{})
			l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "logs"})
			whileDown(l, "verify: {timeout: 8s}", func() { change(l) })
			l.WaitUntilUpdated()
		})
	}
}

func TestAJobThatTakesTheReturningNodeFailsNoNode(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	most := l.Node("n1").Status.Allocatable.Cpu().MilliValue() * 6 / 10
	large := func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(most, resource.DecimalSI)}
	}
	l.Run(lab.Workload{Name: "web", Edit: large})
	whileDown(l, "verify: {timeout: 2s}", func() {
		l.Apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: queued}, spec: {template: {spec: {
  nodeName: n1, restartPolicy: Never, containers: [{name: main, image: lab.test/job, resources: {requests: {cpu: %dm}}}]}}}}`, most))
	})
	l.Wait("the wait to outlast verify.timeout", func() bool {
		status := l.Status("n1")
		return status.Reason == v1.ReasonPodUnschedulable && strings.Contains(status.Message, "The rollout waits")
	})
	expectMentions(t, l.Status("n1").Message, l.Pods("web")[0].Name)
	l.WaitForPolicy("all", v1.PolicyHalted, metav1.ConditionFalse, "")
	l.Kubectl("delete", "job", "queued")
	l.WaitUntilUpdated()
}

func TestEvictionsDoNotSpreadAStatefulSetsBrokenTemplate(t *testing.T) {
	l := start(t, 2, lab.NodeSpec{})
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "vault", On: []string{"n1", "n2"}})
	l.Kubectl("patch", "statefulset", "vault", "--type=merge", "-p", `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}`)
	l.Kubectl("set", "image", "statefulset/vault", "main=lab.test/sealed")
	release := l.HoldStop(lab.Match{App: "vault"})
	l.ApplyN1First("canary: {nodes: 0}")
	l.WaitForNode("n1", v1.PhaseDraining, v1.ReasonEvicting)
	unseal := l.SetFate(lab.Match{Pod: "vault-0"}, kubelet.NeverReady)
	release()
	expectMentions(t, l.WaitForNode("n1", v1.PhaseSettling, v1.ReasonNewTemplateNotReady).Message, "default/vault-0")
	expectReboots(t, l, "n1")
	unseal()
	l.WaitUntilUpdated()
}

func TestARebootBySomeoneElseIsInTheHistory(t *testing.T) {
	l := start(t, 1, lab.NodeSpec{})
	l.CollectEvents()
	l.ApplyPolicy("all", "")
	l.WaitUntilUpdated()
	l.Observer.Allow(observer.UnsafeReboot, "n1")
	l.Host("n1").PowerOff()
	l.Host("n1").PowerOn()
	waitForEvent(l, "n1", v1.ReasonUnplannedReboot)
	l.Wait("the history to have it", func() bool { return len(l.Status("n1").History) == 2 })
	if history := l.Status("n1").History; history[0].Reason != v1.ReasonUnplannedReboot || history[1].Reason != v1.ReasonUpdated {
		t.Errorf("the history is %+v", history)
	}
}
