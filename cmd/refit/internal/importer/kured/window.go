package kured

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const day = 24 * time.Hour

// window is kured's rule. start and end are times of day, and the second that end names is still open.
type window struct {
	days       [7]bool
	start, end time.Duration
	zone       *time.Location
}

func (conv *conversion) schedule() error {
	w, err := conv.window()
	if err != nil {
		return err
	}
	var exact []v1.Schedule
	var missed time.Time
	for _, spec := range w.candidates() {
		imported, err := schedule.Read(spec)
		if err != nil {
			return fmt.Errorf("--time-zone is %s: %w", quote(conv.text("time-zone")), err)
		}
		if spec.Freezes, missed = w.compare(imported, conv.now); missed.IsZero() {
			if exact = append(exact, spec); len(spec.Freezes) == 0 {
				break
			}
		}
	}
	if len(exact) == 0 {
		return fmt.Errorf("no schedule opens exactly when kured does around the clock change at %s: import a copy with another --start-time or --end-time, further from that change and from midnight, or with --time-zone=UTC",
			missed.In(w.zone).Format(time.RFC3339))
	}
	conv.Policy.Schedule = slices.MinFunc(exact, func(a, b v1.Schedule) int { return len(a.Freezes) - len(b.Freezes) })
	conv.noteSchedule(w)
	return nil
}

func (conv *conversion) noteSchedule(w window) {
	if len(conv.Policy.Schedule.Freezes) > 0 {
		conv.Note(importer.ToDo, "--time-zone", "kured shuts part of this window on days when the clocks change. The policy's freezes do the same for the next %d years. Remove them if you never meant that.", checkedYears)
	}
	if len(conv.Policy.Schedule.Windows) == 0 {
		return
	}
	conv.Note(importer.Differs, "--end-time", "kured looks at its window only before a drain. Refit also reboots only inside it, so leave room for the drain. The window ends a second later, because kured's end time is inclusive.")
	if w.start > w.end && slices.Contains(w.days[:], false) {
		conv.Note(importer.ToDo, "--reboot-days", "kured opens an overnight window in the morning and in the evening of each day named, not on the morning after. So does the policy: check that you mean it.")
	}
}

func (conv *conversion) window() (w window, err error) {
	days := conv.values["reboot-days"]
	if !conv.given("reboot-days") {
		days = strings.Split("0123456", "")
	}
	for _, name := range days {
		if name == "" {
			continue
		}
		weekday, known := readWeekday(name)
		if !known {
			return w, fmt.Errorf("--reboot-days has %s: use days such as mo, Tue, Sunday or 0 to 6, with no spaces", quote(name))
		}
		w.days[weekday] = true
	}
	if !slices.Contains(w.days[:], true) {
		return w, errors.New("--reboot-days is empty, so kured never reboots: import a copy with days, and set paused in the policy")
	}
	if w.start, err = conv.timeOfDay("start-time"); err != nil {
		return w, err
	}
	if w.end, err = conv.timeOfDay("end-time"); err != nil {
		return w, err
	}
	// Local is the zone of kured's container, which the input does not show.
	if w.zone, err = time.LoadLocation(conv.text("time-zone")); err != nil || w.zone == time.Local {
		return w, fmt.Errorf("--time-zone is %s: use an IANA zone with its capitals, such as Europe/Berlin or UTC", quote(conv.text("time-zone")))
	}
	return w, nil
}

func readWeekday(name string) (time.Weekday, bool) {
	if n, err := strconv.Atoi(name); err == nil {
		return time.Weekday(n), n >= 0 && n < 7
	}
	for weekday := range time.Weekday(7) {
		whole := strings.ToLower(weekday.String())
		if slices.Contains([]string{whole[:2], whole[:3], whole}, strings.ToLower(name)) {
			return weekday, true
		}
	}
	return 0, false
}

func (conv *conversion) timeOfDay(name string) (time.Duration, error) {
	for _, layout := range []string{"15", "15:04", "15:04:05", "3pm", "03:04pm"} {
		if t, err := time.Parse(layout, conv.text(name)); err == nil {
			return t.Sub(t.Truncate(day)).Truncate(time.Second), nil
		}
	}
	return 0, fmt.Errorf("--%s is %s: use a time of day such as 17:00, 17:00:30, 5pm or 05:30pm", name, quote(conv.text(name)))
}

// candidates lists the schedules that may equal the window, the simplest first. There are several
// because kured lets Go resolve a time that a clock change skips or repeats, and Go's choice depends
// on the zone.
func (w window) candidates() (specs []v1.Schedule) {
	var zone string
	if w.zone != time.UTC {
		zone = w.zone.String()
	}
	if w.start == 0 && w.end == day-time.Second && !slices.Contains(w.days[:], false) {
		specs = append(specs, v1.Schedule{TimeZone: zone})
	}
	for _, reading := range []v1.ClockChange{"", v1.ClockChangeEarlier, v1.ClockChangeLater} {
		specs = append(specs, v1.Schedule{TimeZone: zone, ClockChange: reading, Windows: w.windows()})
	}
	return specs
}

// windows splits an overnight window at midnight, because kured tests the weekday of each instant.
func (w window) windows() []v1.Window {
	var days []v1.Weekday
	for i := range time.Weekday(7) {
		if weekday := (i + time.Monday) % 7; w.days[weekday] {
			days = append(days, v1.Weekday(weekday.String()[:3]))
		}
	}
	if len(days) == 7 {
		days = nil
	}
	between := func(start, end time.Duration) v1.Window {
		return v1.Window{Days: days, Start: clock(start), End: clock(end)}
	}
	closes := w.end + time.Second
	if w.start > w.end {
		return []v1.Window{between(0, closes), between(w.start, day)}
	}
	return []v1.Window{between(w.start, closes)}
}

func clock(d time.Duration) string {
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", d/time.Hour, d/time.Minute%60, d/time.Second%60), ":00")
}
