//go:build faults

package faults

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

func TestGoodReleasePassesWhenOnePodOfTwelveCrashesAfterTheProof(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Name: "api", On: slices.Repeat([]string{"n1", "n2", "n3"}, 4)})
	l.Host("n2").StayOff()
	l.Host("n3").StayOff()
	l.ApplyN1First(labtest.ShortSoak)
	l.WaitWithoutBar("the proof", func() bool { return l.Host("n2").Off() || l.Host("n3").Off() })

	recoverPod := l.SetFate(lab.Match{Pod: l.PodOn("api", "n1").Name}, kubelet.Crashes)
	l.WaitForCrashLoop("api")
	recoverPod()
	l.Host("n2").PowerOn()
	l.Host("n3").PowerOn()
	l.ExpectAccepted()
	l.WaitForReadyPods("api", 12)
}

func TestGoodReleasePassesWhenAnApplicationStartsSlowerThanTheTimeout(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(2, lab.NodeSpec{}))
	l.BehaveOnceMoved("web", func(b *kubelet.Behaviour) { b.ReadyAfter = 10 * time.Second })
	l.ApplyPolicy("all", labtest.ShortSoak+"\nverify: {timeout: 5s}")
	l.ExpectAccepted()
	l.ExpectOnlyDrainsEvicted()
}

func TestGoodReleaseKeepsNoPodDownForItsSoak(t *testing.T) {
	t.Parallel()
	t.Run("OperatorWaitsForTheUncordon", func(t *testing.T) {
		l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
		l.Run(lab.Workload{Kind: lab.Operated, Name: "postgres", On: []string{"n2", "n3"}, WaitsForUncordon: true})
		l.ApplyN1First("canary: {soak: 1h}")
		l.WaitWithin(1, "every pod to run during the soak", func() bool {
			return l.Rollout().Soaking != nil && l.ReadyPods("postgres") == 2 && l.ReadyPods("web") == 6
		})
		l.ApplyPolicy("all", "canary: {soak: 1s}")
		l.ExpectAccepted()
		l.WaitForReadyPods("postgres", 2)
	})
	t.Run("PinnedPodGoesDownOnce", func(t *testing.T) {
		l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
		l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", LocalVolumeOn: "n2"})
		l.ApplyN1First(labtest.ShortSoak)
		l.ExpectAccepted()
		l.ExpectEvictedOnce("default/db-0")
	})
}

func TestGoodReleaseKeepsItsCanaryFromAutoscalersUntilItIsApproved(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	const canary = "canary: {soak: 1s, requireApproval: true}"
	l.ApplyN1First(canary)
	l.WaitForPolicy("all", v1.PolicyProgressing, metav1.ConditionFalse, v1.ReasonAwaitingApproval)
	l.ExpectFor(3*time.Second, "n1 is protected from autoscalers", func() bool {
		annotations := l.Node("n1").Annotations
		return annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true" && annotations["karpenter.sh/do-not-disrupt"] == "true"
	})
	l.ExpectReboots("n1")
	l.ApplyPolicy("all", canary+"\napprove: looks-good")
	l.ExpectAccepted()
}

func TestGoodReleasePassesWhenAWorkloadIsFlakyEverywhere(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Name: "flaky", On: []string{"n1", "n2", "n3"}})
	l.MakeFlaky("flaky", 4*time.Second, 2*time.Second)
	l.ApplyPolicy("all", labtest.LongerSoak)
	l.WaitForCrashLoop("flaky")
	l.ExpectAccepted()
}

func TestGoodReleasePassesAfterAnOutageInWhichNewPodsFailAnywhere(t *testing.T) {
	t.Parallel()
	for name, fate := range map[string]kubelet.Fate{"DependencyDown": kubelet.Crashes, "ImageGone": kubelet.CannotPull} {
		t.Run(name, func(t *testing.T) {
			l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
			endOutage := l.Outage("web", func(_ time.Duration, b *kubelet.Behaviour) { b.Fate = fate })
			l.ApplyPolicy("all", labtest.ShortSoak+"\nverify: {timeout: 15s}")
			l.WaitWithoutBar("the control to fail on an old node", func() bool {
				return slices.ContainsFunc(l.Suspects(), func(s v1.Suspect) bool { return s.FailedElsewhere > 0 })
			})
			if rebooted := l.Rebooted(); len(rebooted) != 1 {
				t.Errorf("%v rebooted while no new pod could run", rebooted)
			}
			endOutage()
			l.ExpectAccepted()
		})
	}
}
