package schedule

import "time"

// set holds small numbers as bits, as the cron parser does.
type set uint64

const everything = ^set(0)

func (s set) has(n int) bool { return s&(1<<n) != 0 }

// lastWeek stands for -1 in a set of weeks.
const lastWeek = 0

// window is either kind of window: a start is read as a daily cron.
type window struct {
	// starts are minutes of the day.
	starts []int
	// seconds is how far past its minute a start is.
	seconds  time.Duration
	duration time.Duration
	// byClock is set if the duration is measured on the clock, as it is to an end.
	byClock bool

	months, cronDays, cronWeekdays set
	// eitherDay is cron's rule that, when both day fields are restricted, one match is enough.
	eitherDay       bool
	weekdays, weeks set
}

type date struct{ month, day, weekday, daysInMonth int }

func dateOf(t time.Time) date {
	year, month, day := t.Date()
	return date{int(month), day, int(t.Weekday()), daysIn(year, month)}
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func (w *window) opensOn(d date) bool {
	byDay, byWeekday := w.cronDays.has(d.day), w.cronWeekdays.has(d.weekday)
	return w.months.has(d.month) &&
		(byDay && byWeekday || w.eitherDay && (byDay || byWeekday)) &&
		w.weekdays.has(d.weekday) &&
		(w.weeks.has((d.day+6)/7) || w.weeks.has(lastWeek) && d.day+7 > d.daysInMonth)
}

// everOpens tries each date on each weekday, in a leap year and in a common one.
func (w *window) everOpens() bool {
	for _, year := range []int{2000, 2001} {
		for month := time.January; month <= time.December; month++ {
			days := daysIn(year, month)
			for i := range days * 7 {
				if w.opensOn(date{int(month), i/7 + 1, i % 7, days}) {
					return len(w.starts) > 0
				}
			}
		}
	}
	return false
}
