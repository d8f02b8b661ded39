package cluster

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDoNotDisruptIsReadAsKarpenterDoes(t *testing.T) {
	now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	hourAgo := &metav1.Time{Time: now.Add(-time.Hour)}
	for _, tc := range []struct {
		value   string
		started *metav1.Time
		want    bool
	}{
		{"true", hourAgo, true}, {"61m", hourAgo, true}, {"1m", nil, true},
		{"1h", hourAgo, false}, {"false", hourAgo, false}, {"", hourAgo, false}, {"0s", nil, false}, {"-1h", nil, false}, {"2d", hourAgo, false},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{DoNotDisrupt: tc.value}}, Status: corev1.PodStatus{StartTime: tc.started}}
		if got := NewPod(pod).Protected(now); got != tc.want {
			t.Errorf("%q, started %v: protected is %t", tc.value, tc.started, got)
		}
	}
}

func TestClaimsIncludeEphemeralOnes(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{
		{Name: "a", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
		{Name: "b", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}},
		{Name: "c", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
	}}}
	if got := NewPod(pod).Claims; !slices.Equal(got, []string{"data", "db-0-b"}) {
		t.Errorf("claims: %v", got)
	}
}
