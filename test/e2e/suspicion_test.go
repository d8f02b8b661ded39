package e2e

import (
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/kubelet"
	"github.com/refit-operator/refit/test/lab/labtest"
)

// test/faults has the other ways in which a release is judged, which take longer.

func crashTwice(b *kubelet.Behaviour) { b.Fate, b.CrashLimit = kubelet.Crashes, 2 }

func TestGoodReleasePassesWhenMovedPodsExitTwiceAtTheirStart(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(2, lab.NodeSpec{}))
	l.BehaveOnceMoved("web", crashTwice)
	l.ApplyPolicy("all", labtest.ShortSoak)
	l.WaitForCrashLoop("web")
	l.ExpectAccepted()
}

func TestGoodReleasePassesWhenAPinnedDatabaseCrashesAfterItsReboot(t *testing.T) {
	l := labtest.NewForVerdict(t, lab.Nodes(3, lab.NodeSpec{}))
	l.Run(lab.Workload{Kind: lab.StatefulSet, Name: "db", LocalVolumeOn: "n1"})
	l.Behave(lab.Match{App: "db", OSVersion: lab.NewVersion}, crashTwice)
	l.ApplyN1First(labtest.ShortSoak)
	l.WaitForCrashLoop("db")
	l.ExpectAccepted()
	l.WaitForReadyPods("db", 1)
	l.ExpectEvictedOnce("default/db-0")
}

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
