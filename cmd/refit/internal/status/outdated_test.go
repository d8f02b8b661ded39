package status

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALastingOutageOutdatesTheStatuses(t *testing.T) {
	now := time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		replicas          int32
		down              time.Duration
		deleted, outdated bool
	}{
		"BeingMoved":   {replicas: 1, down: time.Minute},
		"DownForLong":  {replicas: 1, down: briefOutage, outdated: true},
		"ScaledToZero": {outdated: true},
		"Deleted":      {replicas: 1, deleted: true, outdated: true},
	} {
		s := Services{Ready: map[string]int32{"refit-scheduler": 1}}
		s.note(&appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "refit-status-writer"}, Spec: appsv1.DeploymentSpec{Replicas: &tc.replicas},
			Status: appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now.Add(-tc.down))},
			}},
		}, tc.deleted)
		if got := s.Outdated(now); (got != "") != tc.outdated || len(s.Faults(now)) != 1 {
			t.Errorf("%s: Outdated is %q, and the faults are %q", name, got, s.Faults(now))
		}
	}
}

func TestDeploymentsThatWereOnlyPartlyReadOutdateNothing(t *testing.T) {
	s := Services{Ready: map[string]int32{}}
	s.note(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "refit-scheduler"}}, false)
	// readServices does this when it cannot read the next one.
	s.Ready = nil
	if got := s.Outdated(noon); got != "" {
		t.Errorf("got %q", got)
	}
}
