package observer

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestARebootIsJudgedByItsPolicysZoneDaysAndFreezes(t *testing.T) {
	policy := &refitv1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: "all"}}
	policy.Spec.Schedule = refitv1.Schedule{
		TimeZone: "Asia/Tokyo",
		Windows:  []refitv1.Window{{Days: []refitv1.Weekday{"sat"}, Start: "22:00", Duration: "6h"}},
		Freezes:  []refitv1.Freeze{{From: "2027-01-09T00:00:00Z", Until: "2027-01-09T14:00:00Z"}},
	}
	for text, breaches := range map[string]int{
		"2027-01-02T21:59:59+09:00": 1,
		"2027-01-02T22:00:00+09:00": 0,
		"2027-01-03T04:00:00+09:00": 0, // within Grace
		"2027-01-03T04:00:01+09:00": 1,
		"2027-01-03T22:30:00+09:00": 1,
		"2027-01-09T22:59:59+09:00": 1,
		"2027-01-09T23:00:00+09:00": 0,
	} {
		at, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t.Fatal(err)
		}
		h := history{
			policies: []version[*refitv1.UpdatePolicy]{{object: policy}},
			nodes:    []version[*corev1.Node]{{object: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}}},
			reboots:  []reboot{{time: at, name: "a", cordoned: true}},
		}
		if got := h.judge().Violations; len(got) != breaches || breaches > 0 && got[0].Rule != OutOfSchedule {
			t.Errorf("at %s: got %v, want %d", text, got, breaches)
		}
	}
}
