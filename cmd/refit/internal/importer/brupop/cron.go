package brupop

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// set holds the numbers that a field matches, in order.
type set []int

func (s set) has(n int) bool { return slices.Contains(s, n) }

// cron is an expression in the dialect of the Rust crate cron 0.12.
type cron struct{ seconds, minutes, hours, days, months, weekdays, years set }

// field describes one position of an expression.
type field struct {
	name     string
	min, max int
	// names lists the spellings of each value, from min on.
	names []string
	// takesAny allows ? for *.
	takesAny bool
}

var (
	secondField = field{name: "second", max: 59}
	minuteField = field{name: "minute", max: 59}
	hourField   = field{name: "hour", max: 23}
	dayField    = field{name: "day of month", min: 1, max: 31, takesAny: true}
	monthField  = field{name: "month", min: 1, max: 12, names: []string{
		"jan january", "feb february", "mar march", "apr april", "may", "jun june",
		"jul july", "aug august", "sep september", "oct october", "nov november", "dec december",
	}}
	weekdayField = field{name: "day of week", min: 1, max: 7, takesAny: true, names: []string{
		"sun sunday", "mon monday", "tue tues tuesday", "wed wednesday", "thu thurs thursday", "fri friday", "sat saturday",
	}}
	yearField = field{name: "year", min: 1970, max: 2100}
)

var shorthands = map[string]string{
	"@yearly":  "0 0 0 1 1 *",
	"@monthly": "0 0 0 1 * *",
	"@weekly":  "0 0 0 * * 1",
	"@daily":   "0 0 0 * * *",
	"@hourly":  "0 0 * * * *",
}

// Spaces do not split an expression into fields: the crate allows them around
// each number and name, so "1, 2" is one field.
const (
	numberPattern = `\s*\d+\s*`
	namePattern   = `\s*[A-Za-z]+\s*`
	itemPattern   = `(?:(?:[*?]|` + numberPattern + `(?:-` + numberPattern + `)?|` + namePattern + `-` + namePattern + `)` +
		`(?:/` + numberPattern + `)?|` + namePattern + `)`
)

var fieldPattern = regexp.MustCompile(`^\s*` + itemPattern + `(?:,` + itemPattern + `)*\s*`)

func parseCron(text string) (cron, error) {
	rest := strings.TrimSpace(text)
	if long, ok := shorthands[rest]; ok {
		rest = long
	}
	if strings.HasPrefix(rest, "@") {
		return cron{}, errors.New("the only shorthands are @yearly, @monthly, @weekly, @daily and @hourly")
	}
	var lists []string
	for rest != "" {
		list := fieldPattern.FindString(rest)
		if list == "" {
			return cron{}, fmt.Errorf("no field can begin at %.20q", rest)
		}
		lists, rest = append(lists, list), rest[len(list):]
	}
	if len(lists) == 6 {
		lists = append(lists, "*")
	}
	if len(lists) != 7 {
		return cron{}, fmt.Errorf("it needs 6 or 7 fields (second, minute, hour, day of month, month, day of week, year) and has %d", len(lists))
	}
	var sets [7]set
	for i, f := range []field{secondField, minuteField, hourField, dayField, monthField, weekdayField, yearField} {
		for item := range strings.SplitSeq(strings.Join(strings.Fields(lists[i]), ""), ",") {
			numbers, err := f.expand(item)
			if err != nil {
				return cron{}, fmt.Errorf("the %s %w", f.name, err)
			}
			sets[i] = append(sets[i], numbers...)
			slices.Sort(sets[i])
			sets[i] = slices.Compact(sets[i])
		}
	}
	return cron{sets[0], sets[1], sets[2], sets[3], sets[4], sets[5], sets[6]}, nil
}

// expand lists the numbers that one item of a field matches. Its error is worded to follow the field's name.
func (f field) expand(item string) (numbers set, err error) {
	base, stepText, stepped := strings.Cut(item, "/")
	step := uint64(1)
	if stepped {
		if step, err = strconv.ParseUint(stepText, 10, 32); err != nil || step == 0 {
			return nil, fmt.Errorf("%s needs a step from 1", item)
		}
	}
	first, last := f.min, f.max
	switch from, to, ranged := strings.Cut(base, "-"); {
	case base == "?" && !f.takesAny:
		return nil, errors.New("cannot be ?, which is for the two day fields")
	case base == "*", base == "?":
	default:
		if first, err = f.number(from); err != nil {
			return nil, err
		}
		if ranged {
			if last, err = f.number(to); err != nil {
				return nil, err
			}
		} else if !stepped {
			last = first
		}
	}
	if first > last {
		return nil, fmt.Errorf("range %s runs backwards, and ranges do not wrap", base)
	}
	for n := first; n <= last; n++ {
		if uint64(n-first)%step == 0 {
			numbers = append(numbers, n)
		}
	}
	return numbers, nil
}

func (f field) number(text string) (int, error) {
	for i, spellings := range f.names {
		if slices.Contains(strings.Fields(spellings), strings.ToLower(text)) {
			return f.min + i, nil
		}
	}
	n, err := strconv.Atoi(text)
	if err == nil && n >= f.min && n <= f.max {
		return n, nil
	}
	if f.names != nil {
		return 0, fmt.Errorf("%s is neither a name nor a number from %d (%.3s) to %d", text, f.min, f.names[0], f.max)
	}
	return 0, fmt.Errorf("%s is not a number from %d to %d", text, f.min, f.max)
}

func (f field) full(s set) bool { return len(s) == f.max-f.min+1 }

// format writes s for a five-field cron.
func (f field) format(s set) string {
	if f.full(s) {
		return "*"
	}
	if len(s) > 3 && s[0] == f.min {
		every := fmt.Sprintf("*/%d", s[1]-s[0])
		if same, err := f.expand(every); err == nil && slices.Equal(s, same) {
			return every
		}
	}
	var items []string
	for _, run := range cover(s, 1) {
		item := strconv.Itoa(run.start)
		if run.length > 1 {
			item += "-" + strconv.Itoa(run.end()-1)
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

// span is an unbroken run of numbers, such as the seconds of a day.
type span struct{ start, length int }

func (s span) end() int { return s.start + s.length }

// cover returns a span of the given length from each start, and joins the spans that touch.
func cover(starts set, length int) []span {
	var spans []span
	for _, start := range starts {
		if last := len(spans) - 1; last >= 0 && start <= spans[last].end() {
			spans[last].length = start + length - spans[last].start
		} else {
			spans = append(spans, span{start, length})
		}
	}
	return spans
}

const wholeHours = "whole hours in UTC, the stop hour included"

var legacyTime = regexp.MustCompile(`^([01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d$`)

// legacyCron converts the older start and stop times into a cron expression, as brupop does: whole
// hours, the last one included.
func legacyCron(start, stop string) (string, error) {
	var hours [2]int
	for i, text := range []string{start, stop} {
		match := legacyTime.FindStringSubmatch(text)
		if match == nil {
			return "", fmt.Errorf("%.100q is not a time such as 21:00:00", text)
		}
		hours[i], _ = strconv.Atoi(match[1]) // The pattern admits only digits.
	}
	if hours[0] > hours[1] {
		return fmt.Sprintf("* * %d-23,0-%d * * * *", hours[0], hours[1]), nil
	}
	return fmt.Sprintf("* * %d-%d * * * *", hours[0], hours[1]), nil
}
