package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestADeadlineIsInDaysOrHours(t *testing.T) {
	for typed, want := range map[v1.Deadline]time.Duration{
		"30d": 30 * day, "72h": 3 * day, "1d12h": 36 * time.Hour, "1.5s": 1500 * time.Millisecond, "3650d": 3650 * day,
		"0d": 0, "0s": 0, "30": 0, "d": 0, "1.5d": 0, "-1d": 0, "2d-1h": 0, "1h1d": 0, "3651d": 0, "99999999999999999999d": 0, "65535d": 0, "3650d2562047h": 0,
	} {
		rules, err := Read(v1.UpdatePolicySpec{Deadline: typed})
		if got := rules.Deadlines[compliance.Other]; got != want || (err == nil) != (want != 0) || err != nil && !strings.HasPrefix(err.Error(), "spec.deadline is") {
			t.Errorf("%q gives %v and %v, want %v", typed, got, err, want)
		}
	}
}

func TestASeverityWithoutADeadlineTakesTheNextWiderOne(t *testing.T) {
	for _, tc := range []struct {
		spec v1.UpdatePolicySpec
		want compliance.Deadlines
	}{
		{v1.UpdatePolicySpec{}, compliance.Deadlines{}},
		{v1.UpdatePolicySpec{DeadlineBySeverity: v1.DeadlineBySeverity{Critical: "1d"}}, compliance.Deadlines{compliance.Critical: day}},
		{v1.UpdatePolicySpec{Deadline: "9d", DeadlineBySeverity: v1.DeadlineBySeverity{Low: "90d"}}, compliance.Deadlines{9 * day, 9 * day, 9 * day, 90 * day, 9 * day, 9 * day}},
		{v1.UpdatePolicySpec{Deadline: "9d", DeadlineBySeverity: v1.DeadlineBySeverity{Important: "2d", Moderate: "3d", Security: "5d"}}, compliance.Deadlines{5 * day, 2 * day, 3 * day, 5 * day, 5 * day, 9 * day}},
	} {
		if rules, err := Read(tc.spec); err != nil || rules.Deadlines != tc.want {
			t.Errorf("%+v gives %v and %v", tc.spec, rules.Deadlines, err)
		}
	}
}
