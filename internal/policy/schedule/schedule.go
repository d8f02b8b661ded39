// Package schedule parses a policy's windows and freezes, and says when they allow disruption. It
// reads no clock, and nothing but time zone data.
package schedule

import (
	"iter"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Schedule is a policy's windows and freezes. Its zero value is always open.
type Schedule struct {
	zone        *time.Location
	clockChange v1.ClockChange
	runToEnd    bool
	windows     []window
	// freezes are in the order of their starts, and may overlap.
	freezes []freeze
}

type freeze struct {
	from, until time.Time
	reason      string
}

// Opening is an unbroken time in which a schedule is open: windows that touch
// are joined, and freezes are cut out. A zero Start or End means no bound, or
// that windows join up for more than a year in that direction.
type Opening struct{ Start, End time.Time }

func (o Opening) endsAfter(t time.Time) bool { return o.End.IsZero() || o.End.After(t) }

// Moment is a schedule at one instant.
type Moment struct {
	Open bool
	// Opening is the present one if Open, and otherwise the next. It is zero if there is none.
	Opening
	// Frozen is set inside a freeze, whose reason is FreezeReason.
	Frozen       bool
	FreezeReason string
}

// Zone is the zone in which the windows are written.
func (s Schedule) Zone() *time.Location {
	if s.zone == nil {
		return time.UTC
	}
	return s.zone
}

// At says where the schedule stands at t.
func (s Schedule) At(t time.Time) Moment {
	var m Moment
	for m.Opening = range s.openings(t) {
		m.Open = !m.Start.After(t)
		break
	}
	for _, f := range s.freezes {
		if !t.Before(f.from) && t.Before(f.until) {
			m.Frozen, m.FreezeReason = true, f.reason
		}
	}
	return m
}

// RunsToEnd reports whether a rollout may go on past its window.
func (s Schedule) RunsToEnd() bool { return s.runToEnd }

// ForRollout is At with runToEnd applied: then only a freeze ends an opening. running says that a
// rollout began in a window and has not ended.
func (s Schedule) ForRollout(t time.Time, running bool) Moment {
	m := s.At(t)
	if !s.runToEnd {
		return m
	}
	if running && !m.Open && !m.Frozen {
		m = Moment{Open: true}
	}
	if m.Open || !m.Start.IsZero() {
		m.End = Schedule{freezes: s.freezes}.At(latest(t, m.Start)).End
	}
	return m
}

// Next lists up to n openings that end after from, in UTC. A schedule that is
// always open lists none.
func (s Schedule) Next(from time.Time, n int) []Opening {
	var next []Opening
	for o := range s.openings(from) {
		if n <= 0 || o.Start.IsZero() && o.End.IsZero() {
			break
		}
		if next = append(next, o); len(next) == n {
			break
		}
	}
	return next
}

// openings yields, in order, the openings that end after from.
func (s Schedule) openings(from time.Time) iter.Seq[Opening] {
	return func(yield func(Opening) bool) {
		c := newCalendar(s)
		for _, unfrozen := range s.unfrozenPeriods() {
			if !unfrozen.endsAfter(from) {
				continue
			}
			for o := range c.within(unfrozen, latest(from, unfrozen.Start)) {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// unfrozenPeriods are the times before, between and after the freezes.
func (s Schedule) unfrozenPeriods() []Opening {
	var unfrozenPeriods []Opening
	var since time.Time
	for _, f := range s.freezes {
		if f.from.After(since) {
			unfrozenPeriods = append(unfrozenPeriods, Opening{since, f.from})
		}
		since = latest(since, f.until)
	}
	return append(unfrozenPeriods, Opening{Start: since})
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
