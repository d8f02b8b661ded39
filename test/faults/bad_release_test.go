//go:build faults

package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
	"github.com/refit-operator/refit/test/lab/observer"
)

func TestBadReleaseStopsWhenOnlyJobsFail(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Behave(lab.Match{App: "report"}, func(b *kubelet.Behaviour) { b.Fate, b.RunTime = kubelet.Succeeds, 500*time.Millisecond })
	l.CrashOnTheRelease("report")
	// The Jobs are named as a CronJob's are, but come more often than a schedule can say.
	var runs atomic.Int32
	l.Every(3*time.Second, func() {
		_, _ = l.Lab.Apply(l.Context(), fmt.Sprintf(`---
{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: report-%d}, spec: {backoffLimit: 0, template: {
  metadata: {labels: {app: report}}, spec: {restartPolicy: Never, containers: [{name: main, image: lab.test/report}]}}}}`, 29000000+runs.Add(1)))
	})
	succeeded := func() int {
		return len(slices.DeleteFunc(l.Pods("report"), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodSucceeded }))
	}
	l.Wait("a Job to succeed", func() bool { return succeeded() > 0 })

	l.ApplyPolicy("all", labtest.LongerSoak)
	l.ExpectBarred(1, "default/report")
	before := succeeded()
	l.Wait("Jobs to succeed again", func() bool { return succeeded() >= before+2 })
	l.ExpectOnlyDrainsEvicted()
}

func TestBadReleaseStopsAlthoughOnePodAlsoCrashesOnAnOldNode(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(4, lab.NodeSpec{}))
	l.CrashOnTheRelease("web")
	// The pod on the old node begins to crash only after the drains have recorded what was well.
	l.Behave(lab.Match{App: "web", Node: "n1"}, func(b *kubelet.Behaviour) { b.StartTime = 3 * time.Second })
	l.ApplyN1First(labtest.LongerSoak)
	l.Wait("a pod to reach the release", func() bool { return l.Host("n1").Version() == lab.NewVersion && l.PodOn("web", "n1") != nil })
	pods := l.Pods("web")
	unlucky := pods[slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return lab.PodReady(pod) && l.Grant(pod.Spec.NodeName).ID == "" })]
	heal := l.SetFate(lab.Match{Pod: unlucky.Name}, kubelet.Crashes)

	l.ExpectHalt(1, v1.ReasonBadRelease)
	l.WaitForReadyPods("web", 7)
	heal()
	l.ExpectBarred(1, "default/web")
}

func TestBadReleaseStopsWhenAnOperatorsPodsCrash(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Kind: lab.Operated, Name: "kafka", On: []string{"n1", "n2", "n3"}, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
	}})
	l.CrashOnTheRelease("kafka")
	l.ApplyPolicy("all", labtest.LongerSoak)
	l.ExpectBarred(1, "default/kafka")
	l.WaitForReadyPods("kafka", 3)
}

func TestBadReleaseStopsWhenHostsHangOnceTheyHavePods(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(8, lab.NodeSpec{}))
	// Kubernetes would otherwise leave the pods on a dead node for five minutes.
	l.Kubectl("patch", "deployment", "web", "-p", `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":"100%"}},"template":{"spec":{"tolerations":[
  {"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute","tolerationSeconds":5}]}}}}`)
	l.Kubectl("rollout", "status", "deployment/web")
	l.Every(time.Second, func() {
		for _, pod := range l.Pods("web") {
			if node := pod.Spec.NodeName; lab.PodReady(pod) && l.Host(node).Version() == lab.NewVersion {
				l.Host(node).PowerOff()
			}
		}
	})
	l.ApplyPolicy("all", labtest.LongerSoak+"\nbudget: {maxUnavailable: 50%}")
	message := l.ExpectHalt(1, v1.ReasonNodeFailed)
	dead := l.Rebooted()[0]
	if !strings.Contains(message, dead) {
		t.Errorf("the halt does not name %s: %s", dead, message)
	}
	l.ExpectNoBar()
	l.WaitWithin(1, "the other nodes to serve every pod", func() bool { return l.ReadyPods("web") == 16 && len(l.Ledger().Grants) == 0 })
	l.Observer.Allow(observer.Leftover, dead)
}

func TestBadReleaseStopsAtTheFifthNodeAndItsApplicationRunsAgain(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(6, lab.NodeSpec{}))
	l.CrashOnTheRelease("legacy")
	for _, host := range l.Hosts() {
		host.StayOff()
	}
	l.ApplyPolicy("all", "canary: {soak: 1s}")
	for turn := 1; turn <= 4; turn++ {
		l.Wait("a host to go down", func() bool { return slices.ContainsFunc(l.Hosts(), (*lab.Host).Off) })
		down := l.Hosts()[slices.IndexFunc(l.Hosts(), (*lab.Host).Off)]
		if turn == 4 {
			// Refit would choose a node with this application to test the canary, so it comes only now.
			legacy := lab.Workload{Name: "legacy"}
			for _, host := range l.Hosts() {
				if host.Reboots() == 0 {
					legacy.On = append(legacy.On, host.Name)
				}
			}
			l.Run(legacy)
		}
		down.PowerOn()
	}
	for _, host := range l.Hosts() {
		host.PowerOn()
	}
	// The fifth node may have begun its reboot before its pod crashes elsewhere.
	l.ExpectBarred(5, "default/legacy")
	l.WaitForReadyPods("legacy", 2)
}

func TestBadReleaseGetsNoSecondNodeWhileSchedulingGatesHoldTheMovedPods(t *testing.T) {
	t.Parallel()
	l := labtest.New(t, lab.Options{Nodes: lab.Nodes(3, lab.NodeSpec{}), Timeout: 3 * time.Minute})
	l.CollectEvents()
	var holding atomic.Bool
	l.Every(100*time.Millisecond, func() {
		for _, pod := range l.Pods("web") {
			if len(pod.Spec.SchedulingGates) > 0 && !holding.Load() {
				_, _ = l.Kube.CoreV1().Pods(pod.Namespace).Patch(l.Context(), pod.Name, types.MergePatchType, []byte(`{"spec":{"schedulingGates":null}}`), metav1.PatchOptions{})
			}
		}
	})
	l.Run(lab.Workload{Name: "web", Replicas: 6, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "lab.test/quota"}}
	}})
	l.CrashOnTheRelease("web")
	l.Host("n1").StayOff()
	l.ApplyN1First(labtest.ShortSoak)
	l.Wait("n1 to go down", l.Host("n1").Off)
	l.WaitForReadyPods("web", 6)
	holding.Store(true)
	l.Host("n1").PowerOn()
	// Refit waits 30 seconds for the scheduler to place a moved pod.
	l.WaitWithin(1, "a gate to hold a moved pod for 35 seconds", func() bool {
		return slices.ContainsFunc(l.Pods("web"), func(pod *corev1.Pod) bool {
			return len(pod.Spec.SchedulingGates) > 0 && time.Since(pod.CreationTimestamp.Time) > 35*time.Second
		})
	})
	holding.Store(false)
	l.ExpectBarred(1, "default/web")
}
