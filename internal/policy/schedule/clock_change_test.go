package schedule

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func TestClockChangePicksAReading(t *testing.T) {
	const spring, autumn = "2027-03-27T12:00", "2027-10-30T12:00"
	for _, tc := range []struct{ zone, windows, from, unset, earlier, later string }{
		{"Europe/Berlin", `{start: "02:30", end: "05:00"}`, spring, "2027-03-28T01:00+2h", "2027-03-28T00:30+2.5h", "2027-03-28T01:30+1.5h"},
		{"Europe/Berlin", `{start: "02:30", duration: 1h}`, autumn, "2027-10-31T00:30+1h", "2027-10-31T00:30+1h", "2027-10-31T01:30+1h"},
		{"Europe/Berlin", `{start: "22:00", end: "02:30"}`, spring, "2027-03-27T21:00+4h", "2027-03-27T21:00+3.5h", "2027-03-27T21:00+4.5h"},
		{"Europe/Berlin", `{start: "22:00", end: "02:30"}`, autumn, "2027-10-30T20:00+4.5h", "2027-10-30T20:00+4.5h", "2027-10-30T20:00+5.5h"},
		// The whole window is skipped.
		{"Europe/Berlin", `{start: "02:15", end: "02:45"}`, spring, "2027-03-29T00:15+0.5h", "2027-03-28T00:15+0.5h", "2027-03-28T01:15+0.5h"},
		// The readings are out of the clock's order.
		{"Europe/Berlin", `{cron: "45 2 * * *", duration: 30m}, {start: "03:15", duration: 30m}`, spring, "2027-03-28T01:00+0.75h", "2027-03-28T00:45+1h", "2027-03-28T01:15+1h"},
		// A skipped midnight stays on its day.
		{"America/Santiago", `{start: "00:00", end: "02:00"}`, "2025-09-06T12:00", "2025-09-07T04:00+1h", "2025-09-07T04:00+1h", "2025-09-07T04:00+1h"},
		// The day's last hour is repeated.
		{"America/Santiago", `{start: "22:00", end: "24:00"}`, "2025-04-05T12:00", "2025-04-06T01:00+3h", "2025-04-06T01:00+2h", "2025-04-06T01:00+3h"},
		// An end almost two days after the midnight before its start.
		{"America/Santiago", `{days: [Fri], start: "23:30", end: "23:30"}`, "2025-04-04T12:00", "2025-04-05T02:30+24h", "2025-04-05T02:30+24h", "2025-04-05T02:30+25h"},
	} {
		for pick, want := range map[string]string{"": tc.unset, "Earlier": tc.earlier, "Later": tc.later} {
			spec := fmt.Sprintf("timeZone: %s, clockChange: %q, windows: [%s]", tc.zone, pick, tc.windows)
			if got := describe(read(t, spec).Next(utc(t, tc.from), 1)...); got != want {
				t.Errorf("%s from %s:\n got %s\nwant %s", spec, tc.from, got, want)
			}
		}
	}
}

// kured finds the first and last second of a day's window with time.Date.
func TestClockChangeCanAgreeWithTimeDate(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, pick := range map[string]v1.ClockChange{
		"Europe/Berlin": v1.ClockChangeLater, "Europe/London": v1.ClockChangeLater, "Australia/Lord_Howe": v1.ClockChangeLater, "Africa/Cairo": v1.ClockChangeLater,
		"America/New_York": v1.ClockChangeEarlier, "America/Santiago": v1.ClockChangeEarlier, "America/Havana": v1.ClockChangeEarlier,
	} {
		zone := readZone(name)
		text := func(s int) string { return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60) }
		// Clocks change between 22:00 and 04:00.
		atNight := func() int { return (22*3600 + random.IntN(13)*1800 - random.IntN(2)) % (24 * 3600) }
		for range 100 {
			a, b := atNight(), atNight()
			first, last := min(a, b), max(a, b)
			s := read(t, fmt.Sprintf("timeZone: %s, clockChange: %s, windows: [{days: [Thu, Sun], start: %q, end: %q}]", name, pick, text(first), text(last+1)))
			_, change := time.Date(2025, time.Month(1+6*random.IntN(2)), 1, 0, 0, 0, 0, zone).ZoneBounds()
			for i := range 26 {
				at := change.Add(time.Duration(i/2-6)*30*time.Minute - time.Duration(i%2)*time.Second).In(zone)
				on := func(second int) time.Time { return time.Date(at.Year(), at.Month(), at.Day(), 0, 0, second, 0, zone) }
				want := (at.Weekday() == time.Thursday || at.Weekday() == time.Sunday) && !at.Before(on(first)) && !at.After(on(last))
				if s.At(at).Open != want {
					t.Fatalf("%s to %s in %s: at %s, open should be %t", text(first), text(last), name, at, want)
				}
			}
		}
	}
}
