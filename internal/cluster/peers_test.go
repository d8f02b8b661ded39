package cluster

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestAgentOf(t *testing.T) {
	const component = "brupop.bottlerocket.aws/component"
	for name, c := range map[string]struct {
		owner, label, value, image, command string
		phase                               corev1.PodPhase
		want                                Peer
	}{
		"kured's manifest":     {owner: "DaemonSet", label: "name", value: "kured", want: Kured},
		"kured's chart":        {owner: "DaemonSet", label: "app.kubernetes.io/name", value: "kured", want: Kured},
		"a mirrored image":     {owner: "DaemonSet", image: "mirror.example:5000/ops/kured:1.23.0@sha256:00", want: Kured},
		"a renamed image":      {owner: "DaemonSet", image: "rebooter", command: "/usr/bin/kured", want: Kured},
		"a like name":          {owner: "DaemonSet", image: "example.com/kured/kured-exporter:1"},
		"no DaemonSet":         {owner: "ReplicaSet", image: "kured"},
		"brupop's agent":       {owner: "DaemonSet", label: component, value: "agent", want: Brupop},
		"brupop's other parts": {owner: "DaemonSet", label: component, value: "apiserver"},
		"Refit's own agent":    {owner: "DaemonSet", label: "app.kubernetes.io/name", value: "refit", image: "kured"},
		"an ended pod":         {owner: "DaemonSet", image: "kured", phase: corev1.PodFailed},
	} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{c.label: c.value}, OwnerReferences: []metav1.OwnerReference{{Kind: c.owner, Controller: new(true)}}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Image: c.image, Command: []string{c.command}}}},
			Status:     corev1.PodStatus{Phase: c.phase},
		}
		if got := PeerOf(pod); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLeftOn(t *testing.T) {
	const balancers = corev1.LabelNodeExcludeBalancers
	for text, want := range map[string]string{
		"spec: {unschedulable: true}":                                               "kubectl uncordon a",
		"metadata: {annotations: {weave.works/kured-reboot-in-progress: x}}":        "kubectl annotate node a weave.works/kured-reboot-in-progress-",
		"metadata: {annotations: {weave.works/kured-most-recent-reboot-needed: x}}": "",
		"spec: {taints: [{key: example.com/kured, effect: PreferNoSchedule}]}":      "kubectl taint node a example.com/kured:PreferNoSchedule-",
		"spec: {taints: [{key: example.com/kured, effect: NoSchedule}]}":            "",
		"spec: {taints: [{key: spot, effect: PreferNoSchedule}]}":                   "",
		"metadata: {labels: {" + balancers + ": 'True'}}":                           "kubectl label node a " + balancers + "-",
		"metadata: {labels: {" + balancers + ": 'true'}}":                           "",
		"metadata: {labels: {" + balancers + ": ''}}":                               "",
	} {
		var node corev1.Node
		if err := yaml.UnmarshalStrict([]byte(text), &node); err != nil {
			t.Fatal(err)
		}
		var fixes []string
		for _, left := range LeftByPeer(&node) {
			fixes = append(fixes, left.Fix("a"))
		}
		if got := strings.Join(fixes, "; "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
