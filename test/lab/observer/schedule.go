package observer

import (
	"fmt"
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
	}) || slices.ContainsFunc(h.borrowingsBetween(name, from, to), func(request *refitv1.MaintenanceRequest) bool {
		// A borrower reboots its node when it likes.
		return request.Spec.IgnoreSchedule || what != "cordoned"
	}) {
		return
	}
	nodes, closed := h.nodeVersionsBetween(name, from, to), ""
	for _, policy := range h.policiesBetween(from, to) {
		if !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return covers(policy, node) }) {
			continue
		}
		// Nothing is decided ahead of an opening, so there is no grace on that side.
		if mayBeOpen(policy.Spec.Schedule, from) || mayBeOpen(policy.Spec.Schedule, at) || h.mayRunOn(policy, name, from) ||
			h.mayIgnoreSchedule(policy, nodes, from, to) {
			return
		}
		closed = policy.Name
	}
	if closed != "" {
		r.violate(OutOfSchedule, name, "it was %s at %s, when policy %s was closed", what, at.UTC().Format(time.RFC3339Nano), closed)
	}
}

// mayRunOn reports whether runToEnd can cover a node: a window has been open in
// the policy's life, and since then there was no freeze, nor was the node told
// to wait for the next window.
func (h history) mayRunOn(policy *refitv1.UpdatePolicy, name string, at time.Time) bool {
	schedule, since := policy.Spec.Schedule, policy.CreationTimestamp.Time
	if !schedule.RunToEnd {
		return false
	}
	for _, v := range h.updates {
		if told := v.time.Add(-Grace); v.object.Name == name && v.object.Status.Reason == refitv1.ReasonWindowClosed && v.time.Before(at) && told.After(since) {
			since = told
		}
	}
	for t := at; !t.Before(since.Add(-time.Second)) && !frozen(schedule, t); t = t.Add(-time.Second) {
		if mayBeOpen(schedule, t) {
			return true
		}
	}
	return false
}

// mayBeOpen knows freezes, and windows by weekday. It takes a cron for open, and
// weeksOfMonth for every week.
func mayBeOpen(schedule refitv1.Schedule, at time.Time) bool {
	zone, err := time.LoadLocation(schedule.TimeZone)
	if err != nil {
		return false
	}
	return !frozen(schedule, at) && (len(schedule.Windows) == 0 || slices.ContainsFunc(schedule.Windows, func(w refitv1.Window) bool {
		return w.Cron != "" || inWindow(w, wallClock{zone, schedule.ClockChange}, at)
	}))
}

func frozen(schedule refitv1.Schedule, at time.Time) bool {
	return slices.ContainsFunc(schedule.Freezes, func(f refitv1.Freeze) bool {
		from, fromErr := time.Parse(time.RFC3339, string(f.From))
		until, untilErr := time.Parse(time.RFC3339, string(f.Until))
		return fromErr != nil || untilErr != nil || !at.Before(from) && at.Before(until)
	})
}

func inWindow(w refitv1.Window, clock wallClock, at time.Time) bool {
	opens, ok := sinceMidnight(w.Start)
	closes, hasEnd := sinceMidnight(w.End)
	length, err := time.ParseDuration(string(w.Duration))
	if !ok || !hasEnd && err != nil {
		return false
	}
	if closes <= opens {
		closes += 24 * time.Hour
	}
	for date := clock.shows(at).Truncate(24 * time.Hour); ; date = date.AddDate(0, 0, -1) {
		start := clock.when(date.Add(opens))
		end := start.Add(length)
		if hasEnd {
			end = clock.until(date.Add(closes))
		}
		if !at.Before(end) {
			return false
		}
		if !at.Before(start) && (len(w.Days) == 0 || slices.ContainsFunc(w.Days, func(name refitv1.Weekday) bool {
			return strings.HasPrefix(strings.ToLower(date.Weekday().String()), strings.ToLower(string(name)))
		})) {
			return true
		}
	}
}

// sinceMidnight reads HH:MM or HH:MM:SS.
func sinceMidnight(text string) (time.Duration, bool) {
	var hours, minutes, seconds time.Duration
	_, err := fmt.Sscanf(text+":0", "%d:%d:%d", &hours, &minutes, &seconds)
	return hours*time.Hour + minutes*time.Minute + seconds*time.Second, err == nil
}

// wallClock turns what a clock shows, written as a time in UTC, into an instant.
type wallClock struct {
	zone *time.Location
	pick refitv1.ClockChange
}

func (c wallClock) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (c wallClock) shows(t time.Time) time.Time { return t.UTC().Add(c.offset(t)) }

func (c wallClock) when(wall time.Time) time.Time {
	readings := []time.Time{wall.Add(-c.offset(wall.AddDate(0, 0, -1))), wall.Add(-c.offset(wall.AddDate(0, 0, 1)))}
	slices.SortFunc(readings, time.Time.Compare)
	earlier, later := readings[0], readings[1]
	earlierShows, laterShows := c.shows(earlier).Equal(wall), c.shows(later).Equal(wall)
	switch {
	case earlierShows && !laterShows:
		return earlier
	case laterShows && !earlierShows:
		return later
	case c.pick == refitv1.ClockChangeLater && c.shows(later).Day() == wall.Day():
		return later
	case earlierShows, c.pick == refitv1.ClockChangeEarlier && c.shows(earlier).Day() == wall.Day():
		return earlier
	}
	jump, _ := later.In(c.zone).ZoneBounds()
	return jump
}

// until is for an end, which clockChange reads by the second before it.
func (c wallClock) until(wall time.Time) time.Time {
	if c.pick == "" {
		return c.when(wall)
	}
	return c.when(wall.Add(-time.Second)).Add(time.Second)
}
