package planner

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
)

func kuredOn(node string) *cluster.Pod {
	return &cluster.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "kured-x"},
		Node:       node, Owner: cluster.OwnerDaemonSet, Workload: "DaemonSet/kube-system/kured", Peer: cluster.Kured, Ready: true,
	}
}

func TestNothingStartsBesideAPeer(t *testing.T) {
	for name, given := range map[string]func(*world){
		"Staged":    func(*world) {},
		"NotStaged": func(w *world) { w.agent("a").Stage = bus.Stage{} },
		"Requested": func(w *world) { w.update("a").Spec.Reboot = "now" },
		"Cordoned":  func(w *world) { w.node("a").Spec.Unschedulable = true },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "budget: {maxUnavailable: 2}", "a", "b")
			w.pods = append(w.pods, kuredOn("a"))
			given(w)
			w.plan().expect("a=Blocked/OtherUpdater b=Draining").expectCommand("a", bus.ActionStage, false)
			const want = "Pod kube-system/kured-x is an agent of kured, which could reboot the node too; uninstall kured, or keep DaemonSet kube-system/kured off this node"
			if got := w.update("a").Status.Message; got != want {
				t.Errorf("the message is %q", got)
			}
		})
	}
}

func TestAPeerThatAppearsStopsTheReboot(t *testing.T) {
	for name, tc := range map[string]struct {
		when func(*world)
		want string
	}{
		"InTheDrain": {func(w *world) { w.cordon("a").pods = []*cluster.Pod{kuredOn("a")} }, "a=Restoring/OtherUpdater"},
		"AheadOfTheCache": {func(w *world) {
			w.fresh = func(l *Live) { l.Pods = append(l.Pods, kuredOn("a")) }
			w.drain("a")
		}, "a=Restoring/OtherUpdater"},
		"BeforeTheAgentAccepts": {func(w *world) { w.drain("a").pods = []*cluster.Pod{kuredOn("a")} }, "a=Rebooting/Cancelling"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a").plan()
			tc.when(w)
			w.plan().expect(tc.want).expectCommand("a", bus.ActionReboot, false)
		})
	}
}

func TestANodeGoesAtOnceWhenItsPeerHasGone(t *testing.T) {
	w := newWorld(t, "", "a")
	w.pods = []*cluster.Pod{kuredOn("a")}
	w.plan().expect("a=Blocked/OtherUpdater").pods = nil
	w.plan().expect("a=Draining")
}

func TestHalfWayNodesNameTheirFix(t *testing.T) {
	cordoned := func(w *world) { w.node("a").Spec.Unschedulable = true }
	labelled := func(w *world) { w.node("a").Labels[corev1.LabelNodeExcludeBalancers] = "True" }
	holds := func(image bus.ImageState) func(*world) {
		return func(w *world) { w.agent("a").Stage, w.agent("a").Check.Image = bus.Stage{}, image }
	}
	for name, tc := range map[string]struct {
		spec       string
		given      func(*world)
		want, says string
	}{
		"Cordoned":            {"", cordoned, "a=Blocked/CordonedByOthers", "kubectl uncordon a"},
		"CordonedAndUpToDate": {"version: {pin: 1.0.0}", cordoned, "a=UpToDate", "kubectl uncordon a"},
		"Labelled":            {"paused: true", labelled, "a=Waiting/Paused", "kubectl label node a "},
		"Staged":              {"paused: true", holds(bus.ImageStaged), "a=Waiting/Paused", cluster.StagedImage},
		"Activated":           {"paused: true", holds(bus.ImageActivated), "a=Waiting/Paused", "apiclient update cancel"},
		"ALabelStopsNothing":  {"", labelled, "a=Draining", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.spec, "a")
			tc.given(w)
			if got := w.plan().expect(tc.want).update("a").Status.Message; tc.says != "" && strings.Count(got, tc.says) != 1 {
				t.Errorf("the message is %q, want %q in it once", got, tc.says)
			}
		})
	}
}
