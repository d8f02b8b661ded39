package policy

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/internal/compliance"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	day             = 24 * time.Hour
	maxDeadlineDays = 3650
)

// deadlines gives each severity its own deadline, or else that of all security updates, or else spec.deadline.
func (r *reader) deadlines(spec v1.UpdatePolicySpec) (d compliance.Deadlines) {
	by := spec.DeadlineBySeverity
	d[compliance.Other] = r.deadline("deadline", spec.Deadline)
	d[compliance.Security] = cmp.Or(r.deadline("deadlineBySeverity.security", by.Security), d[compliance.Other])
	d[compliance.Critical] = cmp.Or(r.deadline("deadlineBySeverity.critical", by.Critical), d[compliance.Security])
	d[compliance.Important] = cmp.Or(r.deadline("deadlineBySeverity.important", by.Important), d[compliance.Security])
	d[compliance.Moderate] = cmp.Or(r.deadline("deadlineBySeverity.moderate", by.Moderate), d[compliance.Security])
	d[compliance.Low] = cmp.Or(r.deadline("deadlineBySeverity.low", by.Low), d[compliance.Security])
	return d
}

// deadline is 0 if the field is empty or invalid.
func (r *reader) deadline(field string, text v1.Deadline) time.Duration {
	if text == "" {
		return 0
	}
	digits, rest, inDays := strings.Cut(string(text), "d")
	if !inDays {
		digits, rest = "0", digits
	}
	days, daysErr := strconv.ParseUint(digits, 10, 16)
	part, partErr := time.ParseDuration(cmp.Or(rest, "0"))
	length := time.Duration(days)*day + part
	if daysErr != nil || partErr != nil || days > maxDeadlineDays || part < 0 || length <= 0 || length > maxDeadlineDays*day {
		r.fail(field, "is %q: use a length of time above zero and up to %dd, such as 30d or 72h, or leave the field out", text, maxDeadlineDays)
		return 0
	}
	return length
}
