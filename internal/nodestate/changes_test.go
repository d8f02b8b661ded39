package nodestate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

type keys = map[string]string

func newNode(labels, annotations keys) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n1", UID: "u1", Labels: labels, Annotations: annotations},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}},
	}
}

func draining(node *corev1.Node, id string) *corev1.Node {
	return OutOfBalancers(Cordoned(node, &v1.Grant{ID: id, NodeUID: node.UID}), noon)
}

func expectSame(t *testing.T, want, got *corev1.Node) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the Node (-want +got):\n%s", diff)
	}
}

func TestEveryWayOutLeavesTheNodeAsItWas(t *testing.T) {
	for name, before := range map[string]*corev1.Node{
		"Plain":       newNode(nil, nil),
		"OwnLabel":    newNode(keys{BalancerLabel: "true"}, nil),
		"OwnShield":   newNode(nil, keys{AutoscalerShield: "true"}),
		"OtherValues": newNode(keys{BalancerLabel: ""}, keys{AutoscalerShield: "false", KarpenterShield: "true"}),
	} {
		t.Run(name, func(t *testing.T) {
			waiting := Idle(before, bus.MarkTask{Pending: true})
			cordoned := draining(waiting, "g1")
			restored := Restored(cordoned, noon)
			again := Restored(draining(restored, "g2"), noon)
			for _, node := range []*corev1.Node{before, waiting, cordoned, restored, again} {
				expectSame(t, before, Clean(node))
			}
			expectSame(t, before, Idle(again, bus.MarkTask{Unshield: true}))
		})
	}
}

func TestMarksOfEachStep(t *testing.T) {
	type seen struct{ Pending, Label, Shields, Lingering bool }
	waiting := Idle(Idle(newNode(nil, nil), bus.MarkTask{Pending: true}), bus.MarkTask{Pending: true})
	cordoned := draining(waiting, "g1")
	restored := Restored(cordoned, noon.Add(time.Minute))
	for name, tc := range map[string]struct {
		node *corev1.Node
		want seen
	}{
		"Waiting":   {waiting, seen{Pending: true}},
		"NoDelay":   {Cordoned(waiting, &v1.Grant{ID: "g1", NodeUID: "u1"}), seen{Shields: true}},
		"Cordoned":  {cordoned, seen{Label: true, Shields: true}},
		"Restored":  {restored, seen{Shields: true, Lingering: true}},
		"Retainted": {Idle(restored, bus.MarkTask{Pending: true}), seen{Pending: true, Shields: true, Lingering: true}},
	} {
		node := cluster.TrimNode(tc.node)
		since, lingering := ShieldedSince(node)
		got := seen{HasPendingTaint(node), node.Labels[BalancerLabel] == on, node.Annotations[AutoscalerShield] == on && node.Annotations[KarpenterShield] == on, lingering}
		if got != tc.want || lingering && !since.Equal(noon.Add(time.Minute)) || HasLeftoverAnnotation(node) {
			t.Errorf("%s: got %+v since %s, want %+v", name, got, since, tc.want)
		}
	}
	if len(waiting.Spec.Taints) != 2 {
		t.Errorf("taints: %v", waiting.Spec.Taints)
	}
	if got := LeftBalancers(OutOfBalancers(cordoned, noon.Add(time.Hour))); !got.Equal(noon) {
		t.Errorf("the delay began again, at %s", got)
	}
}

func TestValueThatSomeoneChangedStays(t *testing.T) {
	node := draining(newNode(nil, nil), "g1")
	node.Labels[BalancerLabel], node.Annotations[KarpenterShield] = "mine", "false"
	expectSame(t, newNode(keys{BalancerLabel: "mine"}, keys{KarpenterShield: "false"}), Clean(node))
}

func TestEditedRecordRemovesNothingElse(t *testing.T) {
	for _, text := range []string{`{"labels":["secure"],"annotations":["note"]}`, "not JSON"} {
		node := newNode(keys{"secure": on}, keys{"note": on, v1.MarksAnnotation: text})
		expectSame(t, newNode(keys{"secure": on}, keys{"note": on}), Clean(node))
	}
}

func TestIdleClearsAStrayAnnotationButNeverTouchesAGrant(t *testing.T) {
	stray := newNode(nil, keys{v1.GrantAnnotation: "restoring 7"})
	if !HasLeftoverAnnotation(cluster.TrimNode(stray)) {
		t.Error("the fence's annotation is not seen as stray")
	}
	expectSame(t, newNode(nil, nil), Idle(stray, bus.MarkTask{}))
	granted := draining(newNode(nil, nil), "g1")
	expectSame(t, granted, Idle(granted, bus.MarkTask{Pending: true, Avoid: true, Unshield: true}))
}

func TestTheAvoidTaintIsSoftAndGoesOnEveryWayOut(t *testing.T) {
	before := newNode(nil, nil)
	avoided := Idle(Idle(Idle(before, bus.MarkTask{Pending: true}), bus.MarkTask{Avoid: true}), bus.MarkTask{Avoid: true})
	want := before.DeepCopy()
	want.Spec.Taints = append(want.Spec.Taints, corev1.Taint{Key: v1.AvoidTaint, Effect: corev1.TaintEffectPreferNoSchedule})
	expectSame(t, want, avoided)
	if !HasAvoidTaint(cluster.TrimNode(avoided)) || HasAvoidTaint(draining(avoided, "g1")) {
		t.Error("want the taint seen on the idle node, and gone with the cordon")
	}
	expectSame(t, before, Idle(avoided, bus.MarkTask{}))
	expectSame(t, before, Clean(avoided))
}
