package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"sigs.k8s.io/yaml"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func specOf(t testing.TB, text string) (spec v1.Schedule) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

func read(t testing.TB, text string) Schedule {
	t.Helper()
	s, err := Read(specOf(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const minuteLayout = "2006-01-02T15:04"

func utc(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(minuteLayout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// describe gives each start in UTC with its length, or with ".." for no bound.
func describe(openings ...Opening) string {
	var parts []string
	for _, o := range openings {
		switch {
		case o.Start.IsZero():
			parts = append(parts, ".."+o.End.Format(minuteLayout))
		case o.End.IsZero():
			parts = append(parts, o.Start.Format(minuteLayout)+"..")
		default:
			parts = append(parts, fmt.Sprintf("%s+%gh", o.Start.Format(minuteLayout), o.End.Sub(o.Start).Hours()))
		}
	}
	return strings.Join(parts, " ")
}

func TestNextOpenings(t *testing.T) {
	const friday, freeze = "2027-01-01T00:00", `freezes: [{from: "2027-01-02T23:00:00Z", until: "2027-01-03T02:00:00+01:00"}]`
	for name, tc := range map[string]struct{ spec, from, want string }{
		"NoSchedule":     {``, friday, ""},
		"DaysAsTyped":    {`windows: [{days: [sat, SUNDAY, Tues], start: "9:00", duration: 1h}]`, friday, "2027-01-02T09:00+1h 2027-01-03T09:00+1h 2027-01-05T09:00+1h"},
		"SecondTuesday":  {`windows: [{days: [Tue], weeksOfMonth: [2], start: "01:30", duration: 3h}]`, friday, "2027-01-12T01:30+3h 2027-02-09T01:30+3h 2027-03-09T01:30+3h"},
		"LastSunday":     {`windows: [{days: [Sun], weeksOfMonth: [-1], start: "01:00", duration: 1h}]`, friday, "2027-01-31T01:00+1h 2027-02-28T01:00+1h 2027-03-28T01:00+1h"},
		"FifthFriday":    {`windows: [{days: [Fri], weeksOfMonth: [5], start: "01:00", duration: 1h}]`, friday, "2027-01-29T01:00+1h 2027-04-30T01:00+1h 2027-07-30T01:00+1h"},
		"PresentIsWhole": {`windows: [{days: [Thu], start: "22:00", duration: 6h}]`, friday, "2026-12-31T22:00+6h 2027-01-07T22:00+6h 2027-01-14T22:00+6h"},
		"EndIsOutside":   {`windows: [{start: "22:00", duration: 2h}]`, friday, "2027-01-01T22:00+2h 2027-01-02T22:00+2h 2027-01-03T22:00+2h"},
		"DayIsLocal":     {`timeZone: Pacific/Kiritimati, windows: [{days: [Sun], start: "00:00", duration: 1h}]`, friday, "2027-01-02T10:00+1h 2027-01-09T10:00+1h 2027-01-16T10:00+1h"},
		"TouchingJoin":   {`windows: [{days: [Sat, Sun], start: "00:00", duration: 24h}]`, "2027-01-03T12:00", "2027-01-02T00:00+48h 2027-01-09T00:00+48h 2027-01-16T00:00+48h"},
		"WeeksLong":      {`windows: [{cron: "* * * 1 *", duration: 1m}]`, "2027-01-30T00:00", "2027-01-01T00:00+744h 2028-01-01T00:00+744h 2029-01-01T00:00+744h"},
		"CronEitherDay":  {`windows: [{cron: "0 3 5 * MON", duration: 1h}]`, friday, "2027-01-04T03:00+1h 2027-01-05T03:00+1h 2027-01-11T03:00+1h"},
		"CronAndDays":    {`windows: [{cron: "0 3 29 2 *", days: [Fri], duration: 1h}]`, friday, "2036-02-29T03:00+1h 2064-02-29T03:00+1h 2092-02-29T03:00+1h"},
		"Descriptor":     {`windows: [{cron: "@Monthly", duration: 2h}]`, friday, "2027-01-01T00:00+2h 2027-02-01T00:00+2h 2027-03-01T00:00+2h"},
		"AlwaysOpen":     {`windows: [{cron: "* * * * *", duration: 8784h}]`, friday, ""},
		"EndOfTime":      {`windows: [{cron: "@yearly", duration: 1h}]`, "9998-06-01T00:00", "9999-01-01T00:00+1h"},

		"End":           {`windows: [{days: [Sat], start: "9:00", end: "17:30"}]`, friday, "2027-01-02T09:00+8.5h 2027-01-09T09:00+8.5h 2027-01-16T09:00+8.5h"},
		"EndOvernight":  {`windows: [{days: [Thu], start: "22:00", end: "04:00"}]`, friday, "2026-12-31T22:00+6h 2027-01-07T22:00+6h 2027-01-14T22:00+6h"},
		"EndAtTheStart": {`windows: [{days: [Sat], start: "06:00", end: "06:00"}]`, friday, "2027-01-02T06:00+24h 2027-01-09T06:00+24h 2027-01-16T06:00+24h"},
		"EndsJoin":      {`windows: [{start: "22:00", end: "24:00"}, {start: "00:00", end: "04:00"}]`, friday, "2026-12-31T22:00+6h 2027-01-01T22:00+6h 2027-01-02T22:00+6h"},
		"Seconds":       {`windows: [{start: "01:00:36", duration: 1h}, {start: "01:00", end: "01:00:36"}]`, friday, "2027-01-01T01:00+1.01h 2027-01-02T01:00+1.01h 2027-01-03T01:00+1.01h"},

		"FreezeSplitsAWindow": {`windows: [{days: [Sat], start: "22:00", duration: 6h}], ` + freeze, friday, "2027-01-02T22:00+1h 2027-01-03T01:00+3h 2027-01-09T22:00+6h"},
		"FreezeAlone":         {freeze, friday, "..2027-01-02T23:00 2027-01-03T01:00.."},
		"FreezeInAlwaysOpen":  {`windows: [{start: "00:00", duration: 25h}], ` + freeze, friday, "..2027-01-02T23:00 2027-01-03T01:00.."},
		"FreezesOverlap": {`freezes: [{from: "2027-01-02T00:00:00Z", until: "2027-01-03T00:00:00Z"}, {from: "2026-01-01T00:00:00Z", until: "9000-01-01T00:00:00Z"}]`,
			friday, "9000-01-01T00:00.."},
	} {
		if got := describe(read(t, tc.spec).Next(utc(t, tc.from), 3)...); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tc.want)
		}
	}
}

func TestEachChangeoverDayHasOneOpening(t *testing.T) {
	for _, tc := range []struct {
		zone         string
		hour, minute int
		from, want   string
	}{
		{"Europe/Berlin", 2, 30, "2027-03-27T00:00", "2027-03-27T01:30+1h 2027-03-28T01:00+1h 2027-03-29T00:30+1h"},
		{"Europe/Berlin", 2, 30, "2027-10-30T00:00", "2027-10-30T00:30+1h 2027-10-31T00:30+1h 2027-11-01T01:30+1h"},
		{"Europe/Berlin", 3, 0, "2027-10-30T00:00", "2027-10-30T01:00+1h 2027-10-31T02:00+1h 2027-11-01T02:00+1h"},
		{"America/New_York", 2, 30, "2027-03-13T00:00", "2027-03-13T07:30+1h 2027-03-14T07:00+1h 2027-03-15T06:30+1h"},
		{"America/New_York", 1, 30, "2027-11-06T00:00", "2027-11-06T05:30+1h 2027-11-07T05:30+1h 2027-11-08T06:30+1h"},
		// Midnight is skipped.
		{"America/Santiago", 0, 0, "2025-09-06T00:00", "2025-09-06T04:00+1h 2025-09-07T04:00+1h 2025-09-08T03:00+1h"},
		// The clocks move by half an hour.
		{"Australia/Lord_Howe", 2, 15, "2027-10-01T00:00", "2027-10-01T15:45+1h 2027-10-02T15:30+1h 2027-10-03T15:15+1h"},
	} {
		for _, opens := range []string{fmt.Sprintf(`start: "%02d:%02d"`, tc.hour, tc.minute), fmt.Sprintf(`cron: "%d %d * * *"`, tc.minute, tc.hour)} {
			s, from := read(t, fmt.Sprintf("timeZone: %s, windows: [{%s, duration: 1h}]", tc.zone, opens)), utc(t, tc.from)
			var lived []Opening
			for at, was := from, false; at.Before(from.Add(3 * day)); at = at.Add(5 * time.Minute) {
				open := s.At(at).Open
				if open && !was {
					lived = append(lived, Opening{Start: at})
				} else if was && !open {
					lived[len(lived)-1].End = at
				}
				was = open
			}
			if preview := describe(s.Next(from, 3)...); preview != tc.want || describe(lived...) != tc.want {
				t.Errorf("%s in %s:\npreview %s\n  clock %s\n   want %s", opens, tc.zone, preview, describe(lived...), tc.want)
			}
		}
	}
}

func TestAFreezeGivesItsReasonAndTheOpeningAfterIt(t *testing.T) {
	s := read(t, `windows: [{start: "22:00", duration: 6h}], freezes: [{from: "2026-12-20T00:00:00Z", until: "2027-01-04T00:00:00Z", reason: year end}]`)
	for at, want := range map[string]string{
		"2026-12-19T23:59": "true false  2026-12-19T22:00+2h",
		"2026-12-20T00:00": "false true year end 2027-01-04T00:00+4h",
		"2027-01-04T00:00": "true false  2027-01-04T00:00+4h",
		"2027-01-04T04:00": "false false  2027-01-04T22:00+6h",
	} {
		m := s.At(utc(t, at))
		if got := fmt.Sprintf("%v %v %s %s", m.Open, m.Frozen, m.FreezeReason, describe(m.Opening)); got != want {
			t.Errorf("at %s: got %q, want %q", at, got, want)
		}
	}
	if m := (Schedule{}).At(time.Now()); m != (Moment{Open: true}) {
		t.Errorf("no schedule: %+v", m)
	}
}

func TestCronsOpenWhenACronJobWouldRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		line := strings.Join([]string{
			pick("0", "*/7", "15,45", "*"), pick("*", "3", "22-23", "*/5"), pick("*", "?", "1", "*/2", "10-20", "28"),
			pick("*", "*", "feb", "1-6/2"), pick("*", "?", "0", "mon-fri", "*/3"),
		}, " ")
		length, _ := time.ParseDuration(pick("30s", "7m", "90m", "30h"))
		s := read(t, fmt.Sprintf("timeZone: Asia/Kolkata, windows: [{cron: %q, duration: %s}]", line, length))
		job, err := cron.ParseStandard("TZ=Asia/Kolkata " + line)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			at := utc(t, "2027-01-01T00:00").Add(time.Duration(random.IntN(2*365*minutesPerDay)) * time.Minute)
			run, m := job.Next(at.Add(-length)), s.At(at)
			if m.Open == run.After(at) || !m.Open && !m.Start.Equal(run) ||
				!m.End.IsZero() && (!job.Next(m.End.Add(-length-1)).Equal(m.End.Add(-length)) || !job.Next(m.End.Add(-length)).After(m.End)) {
				t.Fatalf("%q for %s at %s: got %+v, but the job runs at %s", line, length, at, m, run)
			}
		}
	}
}

func TestAFaultNamesItsFieldAndShowsTheRightForm(t *testing.T) {
	window := func(fields string) string { return "windows: [{" + fields + "}]" }
	cronOf := func(line string) string { return window(fmt.Sprintf("cron: %q, duration: 1h", line)) }
	daily := func(more string) string { return window(`start: "01:00", duration: 1h, ` + more) }
	for _, tc := range []struct {
		field, form string
		specs       []string
	}{
		{"timeZone", "Europe/Berlin", []string{"timeZone: Europe/Berln", "timeZone: Local", "timeZone: localtime", "timeZone: Europe", "timeZone: ../UTC", `timeZone: "+02:00"`}},
		{"windows[0] needs", "duration: 2h}", []string{window(""), window(`cron: "0 3 * * *"`), daily(`cron: "0 3 * * *"`)}},
		{"windows[0].cron", `"0 3 1 * *"`, []string{
			cronOf("0 0 3 * * Mon *"), cronOf("61 * * * *"), cronOf("@every 1h"), cronOf("TZ=UTC"), cronOf("CRON_TZ=UTC 0 3 * * *"),
			cronOf("0 3 30 2 *"), cronOf(", * * * *"), cronOf(" "), window(`cron: "0 3 * * 1", days: [Tue], duration: 1h`),
		}},
		{"windows[0].start", `"22:00"`, []string{window(`start: "24:00", duration: 1h`), window(`start: 10pm, duration: 1h`)}},
		{"windows[0].end", `"04:00"`, []string{
			daily(`end: "02:00"`), window(`cron: "0 3 * * *", end: "04:00"`), window(`start: "1:00", end: "24:00:01"`),
			window(`start: "1:00", end: 5pm`), window(`start: "1:00", end: "2:00:60"`), window(`start: "1:00", end: "2:00:00.5"`),
		}},
		{"clockChange", "Earlier or Later", []string{"clockChange: Sooner"}},
		{"windows[0].duration", "6h", []string{window(`start: "1:00", duration: 2d`), window(`start: "1:00", duration: 0s`), window(`start: "1:00", duration: 8785h`)}},
		{"windows[0].days", "Sat", []string{daily("days: []"), daily("days: [S]"), daily("days: [Mon-Fri]"), daily("days: [Saturn]")}},
		{"windows[0].weeksOfMonth", "[2]", []string{daily("weeksOfMonth: [2]"), daily("days: [Tue], weeksOfMonth: []")}},
		{"windows[0].weeksOfMonth[0]", "-1", []string{daily("days: [Tue], weeksOfMonth: [0]"), daily("days: [Tue], weeksOfMonth: [6]")}},
		{"freezes[0].from", "2026-12-20T00:00:00Z", []string{`freezes: [{from: "2027-01-01"}]`, `freezes: [{from: "2027-02-30T00:00:00Z"}]`}},
		{"freezes[0].until", "after from", []string{`freezes: [{from: "2027-01-01T00:00:00Z", until: "2027-01-01T01:00:00+01:00"}]`}},
	} {
		for _, spec := range tc.specs {
			_, err := Read(specOf(t, spec))
			if err == nil || !strings.HasPrefix(err.Error(), "spec.schedule."+tc.field) || !strings.Contains(err.Error(), tc.form) {
				t.Errorf("%s: got %v, want %s and %s", spec, err, tc.field, tc.form)
			}
		}
	}
	if _, err := Read(v1.Schedule{Windows: slices.Repeat(specOf(t, daily("")).Windows, maxItems+1)}); err == nil {
		t.Error("too many windows were accepted")
	}
}

func BenchmarkReadAndAt(b *testing.B) {
	var woven []string
	for i := range maxItems {
		woven = append(woven, fmt.Sprintf(`{cron: "%d-59/2 * %d-31 * *", duration: 1m}`, i%2, i/2%31+1))
	}
	for name, windows := range map[string]string{
		"Weekly":     `{days: [Sat], start: "22:00", duration: 6h}`,
		"AlwaysOpen": `{cron: "* * * * *", duration: 8784h}`,
		"Rare":       `{cron: "0 3 29 2 *", days: [Fri], duration: 1h}`,
		"Woven":      strings.Join(woven, ","),
	} {
		b.Run(name, func(b *testing.B) {
			spec, at := specOf(b, "timeZone: Europe/Berlin, windows: ["+windows+"]"), utc(b, "2027-01-01T00:00")
			for b.Loop() {
				s, err := Read(spec)
				if err != nil {
					b.Fatal(err)
				}
				s.At(at)
			}
		})
	}
}
