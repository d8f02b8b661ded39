package observer

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestOwnTimeLeavesOutOnlyWhatTheNodeWaitedFor(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1000+second, 0) }
	pod := func(node string, owner types.UID) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: owner, Controller: new(true)}}},
			Spec:       corev1.PodSpec{NodeName: node},
		}
	}
	booted := func(second int64, id string) version[*corev1.Node] {
		return version[*corev1.Node]{moment: moment{time: at(second)}, object: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "a"},
			Status: corev1.NodeStatus{
				NodeInfo:   corev1.NodeSystemInfo{BootID: id},
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		}}
	}
	h := history{
		slots:   []slot{{span{at(0), at(30)}, "grant", "a"}},
		nodes:   []version[*corev1.Node]{booted(-5, "old"), booted(20, "new")},
		reboots: []reboot{{time: at(10), name: "a", cordoned: true}},
		pods: []*podLife{
			{pod: pod("a", "web"), leaving: moment{time: at(1)}, gone: at(5)},
			{pod: pod("b", "web"), notReady: []span{{at(2), at(7)}}},     // its replacement
			{pod: pod("a", "logs"), notReady: []span{{at(11), at(23)}}},  // a DaemonSet's
			{pod: pod("a", "broken"), notReady: []span{{start: at(-9)}}}, // never ready
			{pod: pod("b", "other"), notReady: []span{{at(0), at(30)}}},  // nothing to do with a
		},
	}
	// 0 to 1, 7 to 10, and 23 to 30.
	if got, want := h.judge().OwnTime["a"], 11*time.Second; got != want {
		t.Errorf("own time is %s, want %s", got, want)
	}
}
