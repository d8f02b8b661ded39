package lab_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestMain(m *testing.M) { labtest.Main(m) }

// withoutRefit has nodes, and none of Refit's processes.
func withoutRefit(t *testing.T, nodes int) *labtest.Lab {
	return labtest.New(t, lab.Options{Nodes: lab.Nodes(nodes, lab.NodeSpec{NoAgent: true}), Stopped: lab.ServiceNames})
}

func TestAPlacedPodIsFreeToMove(t *testing.T) {
	l := withoutRefit(t, 3)
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", On: []string{"n3", "n1", "n3"}, MaxUnavailable: "1"})
	var nodes []string
	for _, pod := range l.Pods("db") {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	if diff := cmp.Diff([]string{"n3", "n1", "n3"}, nodes); diff != "" {
		t.Fatal(diff)
	}
	l.Kubectl("drain", "n1", "--ignore-daemonsets", "--pod-selector=app=db")
	l.Wait("db-1 to run elsewhere", func() bool {
		pods := l.Pods("db")
		return len(pods) == 3 && lab.PodReady(pods[1]) && pods[1].Spec.NodeName != "n1"
	})
}

func TestARebootGivesANewBootIDAndNewContainers(t *testing.T) {
	l := withoutRefit(t, 1)
	l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "logs"})
	container := func() corev1.ContainerStatus { return l.Pods("logs")[0].Status.ContainerStatuses[0] }
	before, bootID := container(), l.Node("n1").Status.NodeInfo.BootID

	l.Host("n1").PowerOff()
	l.Wait("the outage to show", func() bool {
		return !lab.PodReady(l.Pods("logs")[0]) && l.Node("n1").Status.Conditions[0].Status == corev1.ConditionUnknown
	})
	l.Host("n1").PowerOn()
	l.Wait("the new boot to show", func() bool {
		return lab.PodReady(l.Pods("logs")[0]) && l.Node("n1").Status.NodeInfo.BootID != bootID
	})
	if after := container(); after.ContainerID == before.ContainerID || after.RestartCount != before.RestartCount+1 {
		t.Errorf("the container was %+v, and is now %+v", before, after)
	}
}

func TestPodsCrashAndFinishAsTold(t *testing.T) {
	l := withoutRefit(t, 2)
	l.Run(lab.Workload{Name: "web", On: []string{"n1", "n2"}}, lab.Workload{Kind: lab.Job, Name: "report"})
	readyOn := func() (nodes []string) {
		for _, pod := range l.Pods("web") {
			if lab.PodReady(pod) {
				nodes = append(nodes, pod.Spec.NodeName)
			}
		}
		return nodes
	}
	mend := l.SetFate(lab.Match{App: "web", Node: "n1", OSVersion: lab.OldVersion}, kubelet.Crashes)
	l.Wait("only the pod on n1 to crash", func() bool { return slices.Equal(readyOn(), []string{"n2"}) })
	mend()
	l.Wait("it to recover", func() bool { return len(readyOn()) == 2 })

	l.SetFate(lab.Match{App: "report"}, kubelet.Succeeds)
	l.Kubectl("wait", "job/report", "--for=condition=Complete", "--timeout=90s")
}

func TestContainersAreReportedAsAKubeletReportsThem(t *testing.T) {
	l := withoutRefit(t, 1)
	l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "logs"})
	waitFor := func(app, what string, holds func(corev1.ContainerStatus) bool) {
		l.Wait(app+" to show "+what, func() bool {
			return slices.ContainsFunc(l.Pods(app), func(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.Status.ContainerStatuses, holds) })
		})
	}
	l.Host("n1").PowerOff()
	l.Host("n1").PowerOn()
	waitFor("logs", "the reboot as its last state", func(c corev1.ContainerStatus) bool {
		return c.Ready && c.RestartCount == 1 && c.LastTerminationState.Terminated.ExitCode == 255
	})

	l.Behave(lab.Match{App: "logs"}, func(b *kubelet.Behaviour) { b.Fate, b.CrashLimit, b.BackOff = kubelet.Crashes, 2, 3*time.Second })
	waitFor("logs", "two crashes, with a back-off after the second", func(c corev1.ContainerStatus) bool {
		end := c.LastTerminationState.Terminated
		return c.Ready && c.RestartCount == 3 && end.ExitCode == 1 && c.State.Running.StartedAt.Sub(end.FinishedAt.Time) >= 3*time.Second
	})

	l.SetFate(lab.Match{App: "logs"}, kubelet.CannotPull)
	l.Kubectl("delete", "pods", "--selector=app=logs", "--wait=false")
	waitFor("logs", "ImagePullBackOff", func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "ImagePullBackOff"
	})
}

func TestANodeComesBackWithANewUIDAndAgentPod(t *testing.T) {
	l := withoutRefit(t, 1)
	host := l.Host("n1")
	l.Wait("the agent's pod", func() bool { return host.AgentPod() != nil })
	node, pod := l.Node("n1").UID, host.AgentPod().UID
	host.DeleteNode()
	host.RegisterNode()
	l.Wait("a new Node and agent pod", func() bool {
		newNode, newPod := l.Node("n1"), host.AgentPod()
		return newNode != nil && newNode.UID != node && newPod != nil && newPod.UID != pod
	})
}

func TestTheNextTestInheritsNothing(t *testing.T) {
	var plane string
	t.Run("Before", func(t *testing.T) {
		l := withoutRefit(t, 2)
		plane = l.Dir
		l.ApplyPolicy("all", "")
		l.HoldStop(lab.Match{App: "web"})
		l.Run(lab.Workload{Namespace: "shop", Name: "web", Replicas: 3, MaxUnavailable: "0"}, lab.Workload{Kind: lab.BarePod, Name: "bare"})
		l.Kubectl("delete", "pods", "--namespace=shop", "--all", "--wait=false")
	})
	l := withoutRefit(t, 0)
	if l.Dir != plane {
		t.Fatal("the control plane was not reused")
	}
	if left := l.Kubectl("get", "nodes,updatepolicies,pdb", "--all-namespaces", "--output=name"); left != "" {
		t.Errorf("left over:\n%s", left)
	}
	for _, pod := range l.Pods("") {
		if pod.Namespace != lab.Namespace || pod.Spec.NodeName != "" {
			t.Errorf("pod %s/%s on %q is left over", pod.Namespace, pod.Name, pod.Spec.NodeName)
		}
	}
}
