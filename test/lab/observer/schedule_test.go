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

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestAWindowWithAnEndIsJudgedAcrossAChangeOfTheClocks(t *testing.T) {
	for _, tc := range []struct {
		pick                      refitv1.ClockChange
		start, end, opens, closes string
	}{
		{"", "09:08:09", "24:00", "2027-01-02 08:08:09", "2027-01-02 23:00:00"},
		{"", "02:30", "05:00", "2027-03-28 01:00:00", "2027-03-28 03:00:00"},
		{"Earlier", "02:30", "05:00", "2027-03-28 00:30:00", "2027-03-28 03:00:00"},
		{"Later", "02:30", "05:00", "2027-03-28 01:30:00", "2027-03-28 03:00:00"},
		{"", "22:00", "02:30", "2027-10-30 20:00:00", "2027-10-31 00:30:00"},
		{"Later", "22:00", "02:30", "2027-10-30 20:00:00", "2027-10-31 01:30:00"},
	} {
		s := refitv1.Schedule{TimeZone: "Europe/Berlin", ClockChange: tc.pick, Windows: []refitv1.Window{{Start: tc.start, End: tc.end}}}
		opens, closes := instant(t, tc.opens), instant(t, tc.closes)
		if mayBeOpen(s, opens.Add(-1)) || !mayBeOpen(s, opens) || !mayBeOpen(s, closes.Add(-1)) || mayBeOpen(s, closes) {
			t.Errorf("%+v does not open and close then", tc)
		}
	}
}

func TestRunToEndCoversARebootOnlyInAnUnbrokenRun(t *testing.T) {
	for name, tc := range map[string]struct {
		created, toldToWait, reboot string
		breaches                    int
	}{
		"AfterTheWindow":     {"11:00:00", "11:00:00", "12:30:00", 0},
		"BeforeAnyWindow":    {"11:00:00", "11:00:00", "11:30:00", 1},
		"CreatedAfterIt":     {"12:05:00", "11:00:00", "12:30:00", 1},
		"AfterTheRunIsOver":  {"11:00:00", "12:20:00", "12:30:00", 1},
		"AfterAFreezeEndsIt": {"11:00:00", "11:00:00", "13:30:00", 1},
	} {
		at := func(clock string) time.Time { return instant(t, "2027-01-02 "+clock) }
		policy := &refitv1.UpdatePolicy{ObjectMeta: metav1.ObjectMeta{Name: "all", CreationTimestamp: metav1.NewTime(at(tc.created))}}
		policy.Spec.Schedule = refitv1.Schedule{
			RunToEnd: true,
			Windows:  []refitv1.Window{{Start: "12:00", Duration: "1m"}},
			Freezes:  []refitv1.Freeze{{From: "2027-01-02T13:00:00Z", Until: "2027-01-02T13:10:00Z"}},
		}
		waiting := &refitv1.NodeUpdate{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		waiting.Status.Reason = refitv1.ReasonWindowClosed
		h := history{
			policies: []version[*refitv1.UpdatePolicy]{{object: policy}},
			nodes:    []version[*corev1.Node]{{object: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}}},
			updates:  []version[*refitv1.NodeUpdate]{{moment: moment{time: at(tc.toldToWait)}, object: waiting}},
		}
		var r Report
		if h.judgeSchedule(&r, "a", "rebooted", at(tc.reboot)); len(r.Violations) != tc.breaches {
			t.Errorf("%s: got %v, want %d", name, r.Violations, tc.breaches)
		}
	}
}
