package observer

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The machine may have no zone files.

	corev1 "k8s.io/api/core/v1"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// judgeSchedule checks one cordon or reboot. It is seen a little after it was
// decided, so a schedule that was open within Grace of it counts.
func (h history) judgeSchedule(r *Report, name, what string, at time.Time) {
	from, to := at.Add(-Grace), at.Add(Grace)
	ofNode := func(u *refitv1.NodeUpdate) bool { return u.Name == name }
	if slices.ContainsFunc(between(h.updates, from, to, ofNode), func(u *refitv1.NodeUpdate) bool {
		return u.Spec.IgnoreSchedule && u.Spec.Reboot != ""
	}) {
		return
	}
	nodes, closed := h.nodeVersionsBetween(name, from, to), ""
	for _, policy := range h.policiesBetween(from, to) {
		if !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return covers(policy, node) }) {
			continue
		}
		// Nothing is decided ahead of an opening, so there is no grace on that side.
		if mayBeOpen(policy.Spec.Schedule, from) || mayBeOpen(policy.Spec.Schedule, at) {
			return
		}
		closed = policy.Name
	}
	if closed != "" {
		r.violate(OutOfSchedule, name, "it was %s at %s, when policy %s was closed", what, at.UTC().Format(time.RFC3339Nano), closed)
	}
}

// mayBeOpen knows freezes, and windows by weekday away from a change of the
// clocks. It takes a cron for open, and weeksOfMonth for every week.
func mayBeOpen(schedule refitv1.Schedule, at time.Time) bool {
	zone, err := time.LoadLocation(schedule.TimeZone)
	if err != nil {
		return false
	}
	frozen := slices.ContainsFunc(schedule.Freezes, func(f refitv1.Freeze) bool {
		from, fromErr := time.Parse(time.RFC3339, string(f.From))
		until, untilErr := time.Parse(time.RFC3339, string(f.Until))
		return fromErr != nil || untilErr != nil || !at.Before(from) && at.Before(until)
	})
	return !frozen && (len(schedule.Windows) == 0 || slices.ContainsFunc(schedule.Windows, func(w refitv1.Window) bool {
		return w.Cron != "" || inWindow(w, at.In(zone))
	}))
}

func inWindow(w refitv1.Window, at time.Time) bool {
	clock, clockErr := time.Parse("15:04", w.Start)
	length, lengthErr := time.ParseDuration(string(w.Duration))
	if clockErr != nil || lengthErr != nil {
		return false
	}
	for day := at.Day(); ; day-- {
		start := time.Date(at.Year(), at.Month(), day, clock.Hour(), clock.Minute(), 0, 0, at.Location())
		if !at.Before(start.Add(length)) {
			return false
		}
		if !at.Before(start) && (len(w.Days) == 0 || slices.ContainsFunc(w.Days, func(name refitv1.Weekday) bool {
			return strings.HasPrefix(strings.ToLower(start.Weekday().String()), strings.ToLower(string(name)))
		})) {
			return true
		}
	}
}
