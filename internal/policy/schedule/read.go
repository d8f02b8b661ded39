package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// maxItems is the schema's limit on windows and on freezes. A set of windows fits in 64 bits.
	maxItems    = 64
	maxDuration = 366 * day

	examples   = `{days: [Sat], start: "22:00", duration: 6h} or {cron: "0 3 1 * *", duration: 2h}`
	endExample = `{days: [Sat], start: "22:00", end: "04:00"}`
	// cronStar is the bit by which the cron parser marks a field written as * or ?.
	cronStar = 63
)

// Read returns an error that starts with the faulty field and shows its right form.
func Read(spec v1.Schedule) (Schedule, error) {
	if len(spec.Windows) > maxItems || len(spec.Freezes) > maxItems {
		return Schedule{}, fmt.Errorf("spec.schedule has %d windows and %d freezes: use at most %d of each", len(spec.Windows), len(spec.Freezes), maxItems)
	}
	s := Schedule{zone: readZone(spec.TimeZone), clockChange: spec.ClockChange, runToEnd: spec.RunToEnd}
	if s.zone == nil {
		return Schedule{}, fmt.Errorf("spec.schedule.timeZone is %q: use an IANA zone with its capitals, such as Europe/Berlin, America/New_York or UTC", spec.TimeZone)
	}
	if !slices.Contains([]v1.ClockChange{"", v1.ClockChangeEarlier, v1.ClockChangeLater}, spec.ClockChange) {
		return Schedule{}, fmt.Errorf("spec.schedule.clockChange is %q: use Earlier or Later, or omit it", spec.ClockChange)
	}
	for i, from := range spec.Windows {
		w, err := readWindow(from)
		if err != nil {
			return Schedule{}, fmt.Errorf("spec.schedule.windows[%d]%w", i, err)
		}
		s.windows = append(s.windows, w)
	}
	for i, from := range spec.Freezes {
		f, err := readFreeze(from)
		if err != nil {
			return Schedule{}, fmt.Errorf("spec.schedule.freezes[%d]%w", i, err)
		}
		s.freezes = append(s.freezes, f)
	}
	slices.SortStableFunc(s.freezes, func(a, b freeze) int { return a.from.Compare(b.from) })
	return s, nil
}

var (
	// zoneName leaves out what only some machines have, such as localtime and right/UTC.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
	zones    sync.Map
)

// readZone returns nil for an unknown zone.
func readZone(name string) *time.Location {
	if name == "" || strings.EqualFold(name, "UTC") {
		return time.UTC
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

// The errors of readWindow, readFreeze and their parts continue the path of a field.

func readWindow(spec v1.Window) (w window, err error) {
	switch {
	case (spec.Start == "") == (spec.Cron == ""):
		return w, errors.New(" needs either a start or a cron, such as " + examples)
	case spec.Duration == "" && spec.End == "":
		return w, errors.New(" needs a duration, such as " + examples + ", or an end, such as " + endExample)
	case spec.End != "" && (spec.Start == "" || spec.Duration != ""):
		return w, errors.New(".end needs a start and no duration, such as " + endExample)
	case spec.WeeksOfMonth != nil && spec.Days == nil:
		return w, errors.New(`.weeksOfMonth needs days, such as {days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}`)
	case spec.Cron != "":
		w, err = readCron(spec.Cron)
	default:
		w, err = readStart(spec.Start)
	}
	if err != nil {
		return w, err
	}
	if w.weekdays, err = readDays(spec.Days); err != nil {
		return w, err
	}
	if w.weeks, err = readWeeks(spec.WeeksOfMonth); err != nil {
		return w, err
	}
	if w.duration, err = readLength(spec); err != nil {
		return w, err
	}
	w.byClock = spec.End != ""
	if !w.everOpens() {
		return w, fmt.Errorf(`.cron is %q, and the window never opens: use a date that occurs, such as "0 3 1 * *"`, spec.Cron)
	}
	return w, nil
}

func readStart(text string) (window, error) {
	start, ok := readClock(text)
	if !ok || start == day {
		return window{}, fmt.Errorf(`.start is %q: use a time of day from "00:00" to "23:59:59", such as "22:00"`, text)
	}
	return window{starts: []int{int(start / time.Minute)}, seconds: start % time.Minute, months: everything, cronDays: everything, cronWeekdays: everything}, nil
}

// readLength is for a window whose start has been read.
func readLength(spec v1.Window) (time.Duration, error) {
	if spec.End == "" {
		duration, err := time.ParseDuration(string(spec.Duration))
		if err != nil || duration < time.Second || duration > maxDuration {
			return 0, fmt.Errorf(".duration is %q: use a duration from 1s to %.0fh, such as 90m, 6h or 48h", spec.Duration, maxDuration.Hours())
		}
		return duration, nil
	}
	start, _ := readClock(spec.Start)
	end, ok := readClock(spec.End)
	if !ok {
		return 0, fmt.Errorf(`.end is %q: use a time of day from "00:00" to "24:00", such as "04:00"`, spec.End)
	}
	if end <= start {
		end += day
	}
	return end - start, nil
}

var clockForm = regexp.MustCompile(`^(\d\d?):([0-5]\d)(?::([0-5]\d))?$`)

// readClock reads a time of day up to "24:00".
func readClock(text string) (clock time.Duration, ok bool) {
	parts := clockForm.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	clock, err := time.ParseDuration(fmt.Sprintf("%sh%sm0%ss", parts[1], parts[2], parts[3]))
	return clock, err == nil && clock <= day
}

func readCron(text string) (window, error) {
	const form = `use five fields (minute, hour, day of month, month, weekday 0-6 or sun-sat), such as "0 3 1 * *"`
	line := strings.ToLower(strings.TrimSpace(text))
	if strings.Contains(line, "tz=") {
		return window{}, fmt.Errorf(".cron is %q: put the zone in schedule.timeZone, and %s", text, form)
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return window{}, fmt.Errorf(".cron is %q: %s: %w", text, form, err)
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return window{}, fmt.Errorf(".cron is %q, which names no time of day: %s", text, form)
	}
	w := window{months: set(fields.Month), cronDays: set(fields.Dom), cronWeekdays: set(fields.Dow)}
	w.eitherDay = !w.cronDays.has(cronStar) && !w.cronWeekdays.has(cronStar)
	for minute := range minutesPerDay {
		if set(fields.Hour).has(minute/60) && set(fields.Minute).has(minute%60) {
			w.starts = append(w.starts, minute)
		}
	}
	return w, nil
}

var weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}

func readDays(names []v1.Weekday) (days set, err error) {
	if names == nil {
		return everything, nil
	}
	for i, name := range names {
		weekday := slices.IndexFunc(weekdays, func(full string) bool { return strings.HasPrefix(full, strings.ToLower(string(name))) })
		if weekday < 0 || len(name) < 2 {
			return 0, fmt.Errorf(".days[%d] is %q: use one weekday, such as Sat or Saturday", i, name)
		}
		days |= 1 << weekday
	}
	if days == 0 {
		return 0, errors.New(".days is empty: list weekdays, such as [Sat, Sun], or omit it for every day")
	}
	return days, nil
}

func readWeeks(numbers []int32) (weeks set, err error) {
	if numbers == nil {
		return everything, nil
	}
	for i, n := range numbers {
		switch {
		case n == -1:
			weeks |= 1 << lastWeek
		case n >= 1 && n <= 5:
			weeks |= 1 << n
		default:
			return 0, fmt.Errorf(".weeksOfMonth[%d] is %d: use 1 to 5, or -1 for the last", i, n)
		}
	}
	if weeks == 0 {
		return 0, errors.New(".weeksOfMonth is empty: list weeks, such as [2] or [1, -1], or omit it for every week")
	}
	return weeks, nil
}

func readFreeze(spec v1.Freeze) (f freeze, err error) {
	f.reason = spec.Reason
	if f.from, err = ParseInstant(string(spec.From)); err != nil {
		return f, fmt.Errorf(".from %w", err)
	}
	if f.until, err = ParseInstant(string(spec.Until)); err != nil {
		return f, fmt.Errorf(".until %w", err)
	}
	if !f.until.After(f.from) {
		return f, fmt.Errorf(".until is %q: use a time after from, which is %q", spec.Until, spec.From)
	}
	return f, nil
}

// ParseInstant reads a time in RFC 3339. Its error follows the name of a setting.
func ParseInstant(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	// Times near the zero value would be taken for no bound.
	if err != nil || t.Year() < 1900 {
		return time.Time{}, fmt.Errorf(`is %q: use a date from 1900 on, a time and an offset, such as "2026-12-20T00:00:00Z" or "2026-12-20T00:00:00+01:00"`, text)
	}
	return t.UTC(), nil
}
