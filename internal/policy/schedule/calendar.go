package schedule

import (
	"cmp"
	"iter"
	"slices"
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
	Schedule
	// reach is how long before an instant the date of a window that covers it can begin.
	reach time.Duration
	// plainDays holds the spans of a day without a changeover, by its set of windows.
	plainDays map[uint64][]span
}

// span is an opening, measured from midnight at the day's first offset.
type span struct{ start, end time.Duration }

func newCalendar(s Schedule) *calendar {
	c := &calendar{Schedule: s, plainDays: map[uint64][]span{}}
	for _, w := range s.windows {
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
	// No zone is a whole day from UTC, so these two enclose the local day and the next, on which an end may fall.
	early, late := date.Add(-day), date.Add(3*day)
	before, after := c.offset(early), c.offset(late)
	midnight = date.Add(-before)
	if before == after {
		if c.plainDays[set] == nil {
			c.plainDays[set] = c.layOut(set, changeover{})
		}
		return midnight, c.plainDays[set]
	}
	second := func(i int) time.Time { return early.Add(time.Duration(i) * time.Second) }
	at := second(sort.Search(int(late.Sub(early).Seconds()), func(i int) bool { return c.offset(second(i)) != before })).Sub(midnight)
	return midnight, c.layOut(set, changeover{at: at, back: before - after, pick: c.clockChange})
}

func (c *calendar) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.Zone()).Zone()
	return time.Duration(seconds) * time.Second
}

// layOut joins a set of windows for one day.
func (c *calendar) layOut(set uint64, change changeover) []span {
	var all []span
	add := func(clock time.Duration, w *window) {
		s := span{start: change.start(clock)}
		if s.end = s.start + w.duration; w.byClock {
			s.end = change.end(clock + w.duration)
		}
		// A changeover can leave nothing between a start and an end.
		if s.start < s.end {
			all = append(all, s)
		}
	}
	// Crons may start thousands of times a day, so only each minute's longest is kept.
	var longest [minutesPerDay]*window
	for i := range c.windows {
		if set&(1<<i) == 0 {
			continue
		}
		w := &c.windows[i]
		for _, minute := range w.starts {
			if w.byClock || w.seconds != 0 {
				add(time.Duration(minute)*time.Minute+w.seconds, w)
			} else if longest[minute] == nil || w.duration > longest[minute].duration {
				longest[minute] = w
			}
		}
	}
	for minute, w := range &longest {
		if w != nil {
			add(time.Duration(minute)*time.Minute, w)
		}
	}
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var spans []span
	for _, s := range all {
		if last := len(spans) - 1; last >= 0 && s.start <= spans[last].end {
			spans[last].end = max(spans[last].end, s.end)
		} else {
			spans = append(spans, s)
		}
	}
	return spans
}
