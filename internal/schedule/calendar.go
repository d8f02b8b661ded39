package schedule

import (
	"iter"
	"sort"
	"time"
)

const (
	day           = 24 * time.Hour
	minutesPerDay = 24 * 60
	// horizon is how far one opening is followed. It exceeds maxDuration, so
	// that only windows that join up can reach it.
	horizon = 370 * day
)

// endOfTime is the first day that RFC 3339 cannot write.
var endOfTime = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)

// calendar lays windows out in time. It works by the day, so that a cron that
// fires every minute costs no more than one that fires once.
type calendar struct {
	zone    *time.Location
	windows []window
	// reach is how long before an instant the date of a window that covers it can begin.
	reach time.Duration
	// plainDays holds the spans of a day without a changeover, by its set of windows.
	plainDays map[uint64][]span
}

// span is an opening, measured from midnight at the day's first offset.
type span struct{ start, end time.Duration }

func newCalendar(zone *time.Location, windows []window) *calendar {
	c := &calendar{zone: zone, windows: windows, plainDays: map[uint64][]span{}}
	for _, w := range windows {
		c.reach = max(c.reach, w.duration+2*day)
	}
	return c
}

// within yields the openings that end after from, cut to fit bounds.
func (c *calendar) within(bounds Opening, from time.Time) iter.Seq[Opening] {
	return func(yield func(Opening) bool) {
		if len(c.windows) == 0 {
			yield(bounds)
			return
		}
		for o := range c.joined(from, from, bounds.End) {
			if !bounds.endsAfter(o.Start) {
				return
			}
			if !o.Start.After(from) {
				o.Start = c.startOf(from, bounds.Start)
			}
			if !bounds.End.IsZero() && o.endsAfter(bounds.End) {
				o.End = bounds.End
			}
			if !yield(o) {
				return
			}
		}
	}
}

// startOf looks back for the start of the opening that holds t, as far as floor.
func (c *calendar) startOf(t, floor time.Time) time.Time {
	for _, back := range []time.Duration{7 * day, horizon} {
		since := latest(t.Add(-back), floor)
		for o := range c.joined(since, t, t) {
			if o.Start.After(since) {
				return o.Start
			}
			break
		}
		if since.Equal(floor) {
			break
		}
	}
	return floor
}

// joined yields the openings that end after from. They are exact between since
// and until, which may be zero.
func (c *calendar) joined(since, from, until time.Time) iter.Seq[Opening] {
	return func(yield func(Opening) bool) {
		last := endOfTime
		if !until.IsZero() {
			last = until.Add(day)
		}
		var open Opening
		for date := since.UTC().Add(-c.reach).Truncate(day); date.Before(last); date = date.Add(day) {
			midnight, spans := c.spans(date)
			for _, s := range spans {
				if start := midnight.Add(s.start); start.After(open.End) {
					if open.End.After(from) && !yield(open) {
						return
					}
					open.Start = start
				}
				open.End = latest(open.End, midnight.Add(s.end))
			}
			if len(spans) > 0 && open.End.After(latest(from, open.Start).Add(horizon)) {
				yield(Opening{Start: open.Start})
				return
			}
		}
		if open.End.After(from) {
			yield(open)
		}
	}
}

// spans lists what opens on a date, which is given as its midnight in UTC.
func (c *calendar) spans(date time.Time) (midnight time.Time, spans []span) {
	var set uint64
	d := dateOf(date)
	for i := range c.windows {
		if c.windows[i].opensOn(d) {
			set |= 1 << i
		}
	}
	if set == 0 {
		return date, nil
	}
	// No zone is a whole day from UTC, so these two enclose the local day.
	early, late := date.Add(-day), date.Add(2*day)
	before, after := c.offset(early), c.offset(late)
	midnight = date.Add(-before)
	if before == after {
		if c.plainDays[set] == nil {
			c.plainDays[set] = c.layOut(set, func(clock time.Duration) time.Duration { return clock })
		}
		return midnight, c.plainDays[set]
	}
	second := func(i int) time.Time { return early.Add(time.Duration(i) * time.Second) }
	changeover := second(sort.Search(int(late.Sub(early).Seconds()), func(i int) bool { return c.offset(second(i)) != before })).Sub(midnight)
	// A time of day happens when the clock first shows it, or jumps past it.
	return midnight, c.layOut(set, func(clock time.Duration) time.Duration {
		if clock < changeover {
			return clock
		}
		return max(changeover, clock+before-after)
	})
}

func (c *calendar) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// layOut joins a set of windows for one day. elapsed turns a time of day into time since midnight.
func (c *calendar) layOut(set uint64, elapsed func(clock time.Duration) time.Duration) []span {
	var longest [minutesPerDay]time.Duration
	for i := range c.windows {
		if set&(1<<i) != 0 {
			for _, minute := range c.windows[i].starts {
				longest[minute] = max(longest[minute], c.windows[i].duration)
			}
		}
	}
	var spans []span
	for minute, duration := range &longest {
		if duration == 0 {
			continue
		}
		start := elapsed(time.Duration(minute) * time.Minute)
		if last := len(spans) - 1; last >= 0 && start <= spans[last].end {
			spans[last].end = max(spans[last].end, start+duration)
		} else {
			spans = append(spans, span{start, start + duration})
		}
	}
	return spans
}
