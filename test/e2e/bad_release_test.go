package e2e

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// test/faults has the cases that take longer.

func TestBadReleaseStopsWhenADaemonSetCrashesSoonAfterItIsReady(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Kind: lab.DaemonSet, Name: "cni"})
	heal := l.Behave(lab.Match{App: "cni", OSVersion: lab.NewVersion}, func(b *kubelet.Behaviour) { b.Fate, b.RunTime = kubelet.Crashes, 3*time.Second })
	l.ApplyPolicy("all", labtest.ShortSoak)
	expectMentions(t, l.ExpectHalt(1, v1.ReasonNodeFailed), "default/cni")
	l.ExpectNoBar()
	l.WaitForReadyPods("web", 6)

	heal()
	l.ExpectAccepted()
}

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
	l.Wait("a pod to reach the release", func() bool { return l.Host("n1").Version() == lab.NewVersion && podOn(l, "web", "n1") != nil })
	pods := l.Pods("web")
	unlucky := pods[slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return lab.PodReady(pod) && l.Grant(pod.Spec.NodeName).ID == "" })]
	heal := l.SetFate(lab.Match{Pod: unlucky.Name}, kubelet.Crashes)

	l.ExpectHalt(1, v1.ReasonBadRelease)
	l.WaitForReadyPods("web", 7)
	heal()
	l.ExpectBarred(1, "default/web")
}
