package kured

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/refit-operator/refit/internal/policy/schedule"
)

func between(start, end, zone string, more ...string) string {
	return withArgs(append(more, "--start-time="+start, "--end-time="+end, "--time-zone="+zone)...)
}

func TestWindows(t *testing.T) {
	expect(t, map[string]example{
		"overnight": {between("22:00", "4am", "UTC", "--reboot-days=sa"),
			"policy.schedule: {windows: [{days: [Sat], start: '00:00', end: '04:00:01'}, {days: [Sat], start: '22:00', end: '24:00'}]}", "not on the morning after"},
		"one second":               {between("3", "3", "UTC"), "policy.schedule: {windows: [{start: '03:00', end: '03:00:01'}]}", "a second later"},
		"far from a clock change":  {between("9am", "5pm", "Europe/Berlin"), "policy.schedule.clockChange: null", ""},
		"in a change, east of UTC": {between("2:30", "5:00", "Europe/Berlin"), "policy.schedule.clockChange: Later", ""},
		"in a change, west of UTC": {between("2am", "5am", "America/New_York"), "policy.schedule.clockChange: Earlier", ""},
		"not on the change's day":  {between("2:30", "5:00", "Europe/Berlin", "--reboot-days=mo"), "policy.schedule.clockChange: null", ""},
		"overnight on a day of 25 hours": {between("22:00", "0:00", "Europe/Berlin"),
			"policy.schedule.freezes.from: '2027-10-31T23:00:01+01:00', policy.schedule.freezes.until: '2027-11-01T00:00:00+01:00'", "freezes do the same"},
		"all day, less a repeated hour": {withArgs("--time-zone=America/Santiago"), "policy.schedule: {timeZone: America/Santiago, clockChange: Earlier, windows: [{start: '00:00', end: '24:00'}]}", ""},
	})
}

// kuredIsOpen states kured's rule apart from the conversion's own statement of it. start and end are seconds of the day.
func kuredIsOpen(days []int, start, end int, t time.Time) bool {
	on := func(second int) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), second/3600, second/60%60, second%60, 0, t.Location())
	}
	sinceStart, pastEnd := t.Sub(on(start)), t.Truncate(time.Second).Sub(on(end))
	switch {
	case !slices.Contains(days, int(t.Weekday())):
		return false
	case start <= end:
		return sinceStart >= 0 && pastEnd <= 0
	case pastEnd <= 0:
		return sinceStart >= -24*time.Hour
	default:
		return sinceStart >= 0 && pastEnd <= 24*time.Hour
	}
}

func TestAnImportedWindowIsOpenAtExactlyKuredsInstants(t *testing.T) {
	t.Parallel()
	// These are never refused. The clocks of the others change at midnight.
	plain := []string{"UTC", "Asia/Kolkata", "Europe/Berlin", "America/New_York", "Australia/Sydney", "Australia/Lord_Howe", "Europe/Helsinki", "Europe/London"}
	zones := append([]string{"America/Santiago", "America/Havana", "Africa/Cairo", "Atlantic/Azores", "America/Nuuk"}, plain...)
	second := rapid.Custom(func(t *rapid.T) int {
		hour := rapid.OneOf(rapid.SampledFrom([]int{0, 1, 2, 3, 23}), rapid.IntRange(0, 23)).Draw(t, "hour")
		return hour*3600 + rapid.OneOf(rapid.SampledFrom([]int{0, 1800, 3599}), rapid.IntRange(0, 3599)).Draw(t, "second")
	})
	written := func(second int) string { return time.Unix(int64(second), 0).UTC().Format(time.TimeOnly) }
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		days := rapid.SliceOfNDistinct(rapid.IntRange(0, 6), 1, 7, rapid.ID).Draw(t, "days")
		start, end := second.Draw(t, "start"), second.Draw(t, "end")
		result, err := tryImport(between(written(start), written(end), zone.String(), "--reboot-days="+strings.ReplaceAll(strings.Trim(fmt.Sprint(days), "[]"), " ", ",")))
		if err != nil {
			if slices.Contains(plain, zone.String()) || !strings.Contains(err.Error(), "around the clock change") {
				t.Fatal(err)
			}
			return
		}
		windows := must(schedule.Read(result.Policy.Schedule))
		around := now.AddDate(0, 0, rapid.IntRange(3, 9000).Draw(t, "days from now")).In(zone)
		for range 2 {
			if _, change := around.ZoneBounds(); !change.IsZero() {
				around = change
			}
			// Offsets are whole half hours, so these are all the instants at which either side can change.
			for step := -60; step < 60; step++ {
				base := around.Truncate(time.Hour).Add(time.Duration(step) * 30 * time.Minute)
				for _, past := range []int{0, start % 1800, end%1800 + 1} {
					edge := base.Add(time.Duration(past) * time.Second)
					for _, at := range []time.Time{edge.Add(-time.Millisecond), edge} {
						if want := kuredIsOpen(days, start, end, at); windows.At(at).Open != want {
							t.Fatalf("at %s kured is open: %t, unlike %+v", at, want, result.Policy.Schedule)
						}
					}
				}
			}
		}
	})
}
