package schedule

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func FuzzAScheduleIsOpenInItsOpeningsOrNamesItsFault(f *testing.F) {
	f.Add("Europe/Berlin", "02:30", "", "Sun", "6h", "2026-03-01T00:00:00Z", "2026-04-01T00:00:00+01:00")
	f.Add("", "", "0 3 1 * *", "", "90m", "", "")
	f.Add("UTC", "", "0 0 30 2 *", "", "1s", "", "")
	f.Add("../etc", "24:00", "@every 1s", "S", "-1h", "now", "")
	f.Fuzz(func(t *testing.T, zone, start, cron, day, duration, from, until string) {
		spec := v1.Schedule{TimeZone: zone, Windows: []v1.Window{{Start: start, Cron: cron, Duration: v1.Duration(duration)}}}
		if day != "" {
			spec.Windows[0].Days = []v1.Weekday{v1.Weekday(day)}
		}
		if from != "" {
			spec.Freezes = []v1.Freeze{{From: v1.Instant(from), Until: v1.Instant(until)}}
		}
		s, err := Read(spec)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "spec.schedule.") {
				t.Errorf("the error names no field: %v", err)
			}
			return
		}
		var last Opening
		for _, o := range s.Next(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC), 3) {
			if o.Start.IsZero() || o.End.IsZero() {
				continue
			}
			if !o.Start.After(last.End) || !s.At(o.Start).Open || s.At(o.Start).Frozen || s.At(o.End).Open {
				t.Errorf("%+v has the opening %v after %v", spec, o, last)
			}
			last = o
		}
	})
}
