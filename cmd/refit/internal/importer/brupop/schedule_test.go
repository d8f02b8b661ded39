package brupop

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var now = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestCronBecomesAReadableSchedule(t *testing.T) {
	const reason = `reason: "Outside the years of brupop's schedule"`
	for text, want := range map[string]string{
		"* * * * * * *":                 `{}`,
		" 0-59  */1 0-23 ? jan-DEC 1-7": `{}`,
		"45 * * * * *":                  `{}`,
		"* * 2-4 * * 1":                 `windows: [{days: [Sun], start: "02:00", duration: 3h}]`,
		"* * * * * Saturday,sun":        `windows: [{days: [Sun, Sat], start: "00:00", duration: 24h}]`,
		"* 15-44 3, 7 * * tues-THURS/2": `windows: [{days: [Tue, Thu], start: "03:15", duration: 30m}, {days: [Tue, Thu], start: "07:15", duration: 30m}]`,
		"* * 22-23,0-5 * * *":           `windows: [{start: "22:00", duration: 8h}]`,
		"* * 23,0 * * Fri":              `windows: [{days: [Fri], start: "00:00", duration: 1h}, {days: [Fri], start: "23:00", duration: 1h}]`,
		"* * 1 8-14 * Tue":              `windows: [{days: [Tue], weeksOfMonth: [2], start: "01:00", duration: 1h}]`,
		"* * 1 13 * Fri":                `windows: [{cron: "0 1 13 * *", days: [Fri], duration: 1h}]`,
		"* 0-9 */2 * Mar-May,11 ?":      `windows: [{cron: "0 */2 * 3-5,11 *", duration: 10m}]`,
		"0 30 4 * * Wed":                `{runToEnd: true, windows: [{days: [Wed], start: "04:30", duration: 1m}]}`,
		"7 30 4 * * *":                  `{runToEnd: true, windows: [{start: "04:30:07", duration: 1m}]}`,
		"0 * 8-9 * * *":                 `{runToEnd: true, windows: [{start: "08:00", duration: 2h}]}`,
		"0 5/20 * * * *":                `{runToEnd: true, windows: [{cron: "5,25,45 * * * *", duration: 1m}]}`,
		"@hourly":                       `{runToEnd: true, windows: [{cron: "0 * * * *", duration: 1m}]}`,
		"@daily":                        `{runToEnd: true, windows: [{start: "00:00", duration: 1m}]}`,
		"@weekly":                       `{runToEnd: true, windows: [{days: [Sun], start: "00:00", duration: 1m}]}`,
		"@monthly":                      `{runToEnd: true, windows: [{cron: "0 0 1 * *", duration: 1m}]}`,
		"@yearly":                       `{runToEnd: true, windows: [{cron: "0 0 1 1 *", duration: 1m}]}`,
		"* * * * * * 2020,2032-2033": `freezes: [{from: "2030-01-01T00:00:00Z", until: "2032-01-01T00:00:00Z", ` + reason +
			`}, {from: "2034-01-01T00:00:00Z", until: "9999-01-01T00:00:00Z", ` + reason + `}]`,
	} {
		got, _, err := convertCron(text, now)
		if diff := cmp.Diff(parse[v1.Schedule](t, want), got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestCronIsRefusedWithItsReason(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "has 0",
		"30 2 * * 6":                "6 or 7 fields",
		"* * * * * * * *":           "has 8",
		"@annually":                 "only shorthands",
		"60 * * * * *":              "second 60",
		"* * * 0 * *":               "day of month 0",
		"* * * * * 0":               "1 (sun) to 7",
		"* * * * * * 1969":          "year 1969",
		"* * Mon * * *":             "hour Mon",
		"* * 23-1 * * *":            "do not wrap",
		"* * * * * Fri-Sun":         "do not wrap",
		"* 1/0 * * * *":             "step from 1",
		"* 1/4294967296 * * * *":    "step from 1",
		"* * ? * * *":               "two day fields",
		"* * * L * *":               "day of month L",
		"* * * * * Mon#2":           `"#2"`,
		"* * * * * Mon/2":           `"/2"`,
		"* * * * * Mon-6":           `"-6"`,
		"* * * 31 Apr *":            "twice in the future",
		"* * * * * * 2029":          "twice in the future",
		"0 0 12,13 15 6 * 2030":     "twice in the future",
		"0-29 * * * * *":            "when its controller started",
		"0,59 4-5 3 * * *":          "when its controller started",
		"0,59 0,59 0,23 * * *":      "when its controller started",
		"30 0 3 1 * *":              "whole minute",
		"30 */10 * * * *":           "144 windows",
		"30 59 23 * * * 2031,2033 ": "another year",
	} {
		if _, _, err := convertCron(text, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want an error with %q, got %v", text, want, err)
		}
	}
}

// model is an expression as the numbers that it was written from, so that it owes nothing to the parser.
type model struct {
	text    string
	matches [7][2101]bool
}

// draw writes a field. Its numbers start at low and end at high.
func (m *model) draw(random *rand.Rand, field, low, high int, names ...string) {
	var items []string
	for range 1 + random.IntN(3) {
		first := low + random.IntN(high-low+1)
		last, step := first+random.IntN(high-first+1), 1
		item := fmt.Sprintf("%d-%d", first, last)
		switch kind := random.IntN(6); {
		case kind == 0:
			last, item = first, fmt.Sprint(first)
		case kind == 1:
			step = 1 + random.IntN(high-low)
			item += fmt.Sprint("/", step)
		case kind == 2 && field != 6:
			last, step = high, 1+random.IntN(high-low)
			item = fmt.Sprint(first, "/", step)
		case kind == 3 && names != nil:
			item = names[first-low] + "-" + names[last-low]
		}
		m.mark(field, first, last, step)
		items = append(items, item)
	}
	m.text += strings.Join(items, ",") + " "
}

func (m *model) mark(field, first, last, step int) {
	for n := first; n <= last; n += step {
		m.matches[field][n] = true
	}
}

func (m *model) fires(t time.Time) bool {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	for field, n := range [7]int{second, minute, hour, day, int(month), int(t.Weekday()) + 1, year} {
		if !m.matches[field][n] {
			return false
		}
	}
	return true
}

func drawModel(random *rand.Rand) (m *model, oneShot bool) {
	m = &model{text: "* "}
	if oneShot = random.IntN(2) == 0; oneShot {
		first, step := []int{0, 0, random.IntN(60)}[random.IntN(3)], []int{60, 60, 25}[random.IntN(3)]
		m.text = fmt.Sprint(first, "/", step, " ")
		m.mark(0, first, 59, step)
	} else {
		m.mark(0, 0, 59, 1)
	}
	names := [7]string{4: "jan Feb MARCH apr may June jul aug sep oct nov dec", 5: "Sun mon TUES wed Thursday fri sat"}
	for i, bounds := range [][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {1, 7}, {2030, 2034}} {
		switch field := i + 1; {
		case field == 3 && random.IntN(6) == 0:
			first := 1 + 7*random.IntN(5)
			m.text += fmt.Sprint(first, "-", min(first+6, 31), " ")
			m.mark(field, first, first+6, 1)
		case random.IntN(10) < []int{4, 2, 7, 7, 5, 8}[i]:
			m.text += "* "
			m.mark(field, 0, 2100, 1)
		case names[field] != "":
			m.draw(random, field, bounds[0], bounds[1], strings.Fields(names[field])...)
		default:
			m.draw(random, field, bounds[0], bounds[1])
		}
	}
	return m, oneShot
}

// A window is open in each second that matches, and a one-shot for 60 seconds from each.
func TestImportedScheduleIsOpenAtExactlyTheSecondsOfTheOriginal(t *testing.T) {
	const expressions = 300
	compared := 0
	for seed := range uint64(expressions) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, oneShot := drawModel(random)
		spec, _, err := convertCron(m.text, now)
		if err != nil {
			if wholeMinutes := !oneShot || strings.HasPrefix(m.text, "0/60"); wholeMinutes && !strings.Contains(err.Error(), "twice in the future") {
				t.Errorf("%q is made of whole minutes, but: %v", m.text, err)
			}
			continue
		}
		s, err := schedule.Read(spec)
		if err != nil || spec.RunToEnd != (oneShot && spec.Windows != nil) {
			t.Fatalf("%q gives %+v: %v", m.text, spec, err)
		}
		// One stretch is anywhere, one around an opening, and one around a new year.
		anywhere := now.Add(time.Duration(random.IntN(3*365*day)) * time.Second)
		starts := []time.Time{anywhere, time.Date(2030+random.IntN(4), 12, 31, 12, 0, 0, 0, time.UTC)}
		if next := s.Next(now, 20); len(next) > 0 {
			if start := next[random.IntN(len(next))].Start; start.After(now) && start.Year() < lastYear {
				starts = append(starts, start.Add(-time.Hour))
			}
		}
		for _, from := range starts {
			compareDay(t, m, oneShot, s, from)
		}
		compared++
	}
	if compared < expressions*2/3 {
		t.Errorf("only %d of %d expressions were imported", compared, expressions)
	}
}

func compareDay(t *testing.T, m *model, oneShot bool, s schedule.Schedule, from time.Time) {
	t.Helper()
	var open [day + hour]bool
	openings := s.Next(from, 800)
	if len(openings) == 0 && s.At(from).Open {
		openings = []schedule.Opening{{}}
	}
	for _, o := range openings {
		end := int64(len(open))
		if !o.End.IsZero() {
			end = min(end, o.End.Unix()-from.Unix())
		}
		for i := max(0, o.Start.Unix()-from.Unix()); i < end; i++ {
			open[i] = true
		}
	}
	lastFiring := -2 * minute
	for i := -minute; i < len(open); i++ {
		at := from.Add(time.Duration(i) * time.Second)
		if m.fires(at) {
			lastFiring = i
		}
		if want := lastFiring == i || oneShot && i < lastFiring+minute; i >= 0 && open[i] != want {
			t.Fatalf("%q at %s: open is %t", m.text, at, open[i])
		}
	}
}

func TestLegacyPairIsOpenFromItsStartHourThroughItsStopHour(t *testing.T) {
	for start := range 24 {
		for _, hours := range []int{1, 2, 13, 23, 24} {
			text, err := legacyCron(fmt.Sprintf("%d:45:0", start), fmt.Sprintf("%02d:15:00", (start+hours-1)%24))
			if err != nil {
				t.Fatal(err)
			}
			want := v1.Schedule{}
			if hours < 24 {
				want.Windows = []v1.Window{{Start: fmt.Sprintf("%02d:00", start), Duration: v1.Duration(fmt.Sprint(hours, "h"))}}
			}
			if got, _, err := convertCron(text, now); err != nil || !cmp.Equal(want, got) {
				t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
			}
		}
	}
}
