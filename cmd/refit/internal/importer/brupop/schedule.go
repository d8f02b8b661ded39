package brupop

import (
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Lengths in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

const (
	// maxWindows is the limit of a policy's schema.
	maxWindows = 64
	// maxListed is the most openings in a day that read better as a list than as a cron.
	maxListed = 4
	// lastYear ends the freeze that stands for "never again", because a freeze needs an end.
	lastYear = 9999
)

// convertCron returns the schedule that is open, from now on, when text lets brupop start a node.
func convertCron(text string, now time.Time) (s v1.Schedule, oneShot bool, err error) {
	c, err := parseCron(text)
	if err != nil {
		return s, false, fmt.Errorf("brupop rejects it: %w", err)
	}
	now = now.UTC()
	firings := c.firings()
	if !c.firesTwiceAfter(now, firings) {
		return s, false, errors.New("brupop rejects it: it does not match twice in the future")
	}
	if s, err = c.schedule(firings, now.Year()); err != nil {
		return v1.Schedule{}, false, fmt.Errorf("no schedule is exactly the same: %w", err)
	}
	return s, c.oneShot(), nil
}

// oneShot reports whether brupop treats the expression as single firings, and not as a window. It sees
// a window only if the next two firings are a second apart.
func (c cron) oneShot() bool { return !secondField.full(c.seconds) }

// firings lists the seconds of a day that match.
func (c cron) firings() set {
	var firings set
	for _, h := range c.hours {
		for _, m := range c.minutes {
			for _, s := range c.seconds {
				firings = append(firings, h*hour+m*minute+s)
			}
		}
	}
	return firings
}

// datesFrom lists the matching dates, as midnights, from the day of now on.
func (c cron) datesFrom(now time.Time) []time.Time {
	var dates []time.Time
	for d := now.Truncate(day * time.Second); d.Year() <= yearField.max; d = d.AddDate(0, 0, 1) {
		if c.matchesDate(d) {
			dates = append(dates, d)
		}
	}
	return dates
}

func (c cron) matchesDate(d time.Time) bool {
	return c.days.has(d.Day()) && c.months.has(int(d.Month())) && c.weekdays.has(int(d.Weekday())+1) && c.years.has(d.Year())
}

func (c cron) firesTwiceAfter(now time.Time, firings set) bool {
	count := 0
	for _, date := range c.datesFrom(now) {
		for _, second := range firings {
			if date.Add(time.Duration(second) * time.Second).After(now) {
				if count++; count == 2 {
					return true
				}
			}
		}
	}
	return false
}

func (c cron) schedule(firings set, thisYear int) (v1.Schedule, error) {
	length := 1
	if c.oneShot() {
		overMidnight := firings[0] == 0 && firings[len(firings)-1] == day-1
		if overMidnight || len(cover(firings, 1)) < len(firings) {
			return v1.Schedule{}, errors.New("it matches part of a minute's seconds, some of them in a row, so brupop takes it " +
				"for a window or a one-shot depending on when its controller started; make the first field * for a window or 0 for a one-shot")
		}
		length = minute
	}
	spans := cover(firings, length)
	freezes := c.freezes(thisYear)
	if freezes != nil && spans[len(spans)-1].end() > day {
		return v1.Schedule{}, errors.New("the minute after its last firing of a day could reach into another year; make the first field 0")
	}
	if dayField.full(c.days) && monthField.full(c.months) && weekdayField.full(c.weekdays) {
		if spans = joinOvernight(spans); spans[0].length >= day {
			return v1.Schedule{Freezes: freezes}, nil
		}
	}
	windows, err := c.windows(spans)
	return v1.Schedule{Windows: windows, Freezes: freezes, RunToEnd: c.oneShot()}, err
}

// joinOvernight joins a day's last span to the next day's first, if they touch.
func joinOvernight(spans []span) []span {
	first, last := spans[0], &spans[len(spans)-1]
	if len(spans) == 1 || last.end() < day+first.start {
		return spans
	}
	last.length = day + first.end() - last.start
	return spans[1:]
}

func (c cron) windows(spans []span) ([]v1.Window, error) {
	weeks, byWeek := c.weeksOfMonth()
	listable := monthField.full(c.months) && (dayField.full(c.days) || byWeek)
	onTheMinute := !slices.ContainsFunc(spans, func(s span) bool { return s.start%minute != 0 })
	switch {
	case onTheMinute && (!listable || len(spans) > maxListed):
		return c.cronWindows(spans), nil
	case !listable:
		return nil, errors.New("a window on chosen dates or months opens only on a whole minute; make the first field 0")
	case len(spans) > maxWindows:
		return nil, fmt.Errorf("it needs %d windows, and a policy holds %d; make the first field 0", len(spans), maxWindows)
	}
	var windows []v1.Window
	for _, s := range spans {
		windows = append(windows, v1.Window{Days: c.dayNames(), WeeksOfMonth: weeks, Start: clock(s.start), Duration: duration(s.length)})
	}
	return windows, nil
}

// weeksOfMonth recognises the usual way to say "the second Tuesday": 8-14 with Tue.
func (c cron) weeksOfMonth() (weeks []int32, ok bool) {
	if dayField.full(c.days) || weekdayField.full(c.weekdays) {
		return nil, false
	}
	for d := dayField.min; d <= dayField.max; d++ {
		first := d - (d-1)%7
		if c.days.has(d) != c.days.has(first) {
			return nil, false
		}
		if d == first && c.days.has(d) {
			weeks = append(weeks, int32(d/7+1))
		}
	}
	return weeks, true
}

// cronWindows has a window for each length and set of hours. Weekdays go in
// days, because in a five-field cron either day field would be enough.
func (c cron) cronWindows(spans []span) []v1.Window {
	hoursOf := map[span]set{}
	var inHour []span
	for _, s := range spans {
		key := span{s.start % hour, s.length}
		if hoursOf[key] == nil {
			inHour = append(inHour, key)
		}
		hoursOf[key] = append(hoursOf[key], s.start/hour)
	}
	type group struct {
		hours  string
		length int
	}
	minutesOf := map[group]set{}
	var groups []group
	for _, s := range inHour {
		key := group{hourField.format(hoursOf[s]), s.length}
		if minutesOf[key] == nil {
			groups = append(groups, key)
		}
		minutesOf[key] = append(minutesOf[key], s.start/minute)
	}
	var windows []v1.Window
	for _, g := range groups {
		windows = append(windows, v1.Window{
			Cron:     fmt.Sprintf("%s %s %s %s *", minuteField.format(minutesOf[g]), g.hours, dayField.format(c.days), monthField.format(c.months)),
			Days:     c.dayNames(),
			Duration: duration(g.length),
		})
	}
	return windows
}

func (c cron) dayNames() []v1.Weekday {
	if weekdayField.full(c.weekdays) {
		return nil
	}
	var names []v1.Weekday
	for _, n := range c.weekdays {
		names = append(names, v1.Weekday(time.Weekday(n - 1).String()[:3]))
	}
	return names
}

// freezes covers the years, from this one on, that do not match.
func (c cron) freezes(thisYear int) []v1.Freeze {
	if yearField.full(c.years) {
		return nil
	}
	var others set
	for year := thisYear; year < lastYear; year++ {
		if !c.years.has(year) {
			others = append(others, year)
		}
	}
	newYear := func(year int) v1.Instant { return v1.Instant(fmt.Sprintf("%d-01-01T00:00:00Z", year)) }
	var freezes []v1.Freeze
	for _, years := range cover(others, 1) {
		freezes = append(freezes, v1.Freeze{From: newYear(years.start), Until: newYear(years.end()), Reason: "Outside the years of brupop's schedule"})
	}
	return freezes
}

func clock(second int) string {
	text := fmt.Sprintf("%02d:%02d", second/hour, second%hour/minute)
	if second%minute != 0 {
		text += fmt.Sprintf(":%02d", second%minute)
	}
	return text
}

// duration writes a positive number of seconds with no zero unit, such as 1h30m.
func duration(seconds int) v1.Duration {
	var text string
	for i, n := range []int{seconds / hour, seconds % hour / minute, seconds % minute} {
		if n > 0 {
			text += fmt.Sprintf("%d%c", n, "hms"[i])
		}
	}
	return v1.Duration(text)
}
