package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/refit-operator/refit/cmd/refit/internal/history"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// On one axis for a large fleet, or for several nights, a step would be thinner
// than a pixel. So the timeline is cut into parts, each with an axis of its own.
const (
	updatesPerChart = 100
	longestPause    = time.Hour
	mostTicks       = 6
	day             = 24 * time.Hour
)

type chart struct {
	Number int
	axis
	Rows []row
}

type row struct {
	Name, Outcome string
	// Chart is the part that a row of the overview stands for.
	Chart    int
	Troubled bool
	Took     time.Duration
	Bars     []bar
	policy   string
}

// bar is placed in percent of the axis.
type bar struct {
	Class, Title string
	Left, Width  float64
}

type axis struct {
	From, To time.Time
	Ticks    []tick
	// Spacing is the distance between ticks, in percent.
	Spacing float64
}

type tick struct {
	Label string
	Left  float64
}

var tickSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// newAxis runs between round times, and is never empty.
func newAxis(from, to time.Time) axis {
	least := to.Sub(from) / mostTicks
	step := (least/day + 1) * day
	if i := slices.IndexFunc(tickSteps, func(d time.Duration) bool { return d >= least }); i >= 0 {
		step = tickSteps[i]
	}
	a := axis{From: from.Truncate(step), To: to.Truncate(step).Add(step)}
	layout := "15:04"
	switch {
	case step < time.Minute:
		layout = time.TimeOnly
	case step >= day:
		layout = "Jan 2"
	case a.To.Sub(a.From) > day:
		layout = "Mon 15:04"
	}
	for at := a.From; at.Before(a.To); at = at.Add(step) {
		a.Ticks = append(a.Ticks, tick{at.UTC().Format(layout), a.percent(at.Sub(a.From))})
	}
	a.Spacing = a.percent(step)
	return a
}

func (a axis) percent(d time.Duration) float64 {
	return math.Round(1e5*d.Seconds()/a.To.Sub(a.From).Seconds()) / 1e3
}

func (a axis) bar(class, title string, from time.Time, length time.Duration) bar {
	return bar{Class: class, Title: title, Left: a.percent(from.Sub(a.From)), Width: a.percent(length)}
}

func end(u history.Update) time.Time {
	if u.Open() {
		return u.Started.Add(u.Took())
	}
	return u.Finished
}

func lastEnd(updates []history.Update) time.Time {
	return end(slices.MaxFunc(updates, func(a, b history.Update) int { return end(a).Compare(end(b)) }))
}

// timeline draws updates, which must be sorted oldest first. It returns an overview only if there are
// several charts.
func timeline(updates []history.Update) (charts []chart, overview *chart) {
	parts := split(updates)
	if len(parts) > 1 {
		overview = &chart{axis: newAxis(updates[0].Started, lastEnd(updates))}
	}
	for i, part := range parts {
		charts = append(charts, newChart(i+1, part))
		if overview == nil {
			continue
		}
		r := row{Name: fmt.Sprintf("Part %d, from %s", i+1, part[0].Node), Chart: i + 1, Outcome: text.Count(len(charts[i].Rows), "node"), Took: lastEnd(part).Sub(part[0].Started)}
		r.Troubled = slices.ContainsFunc(part, history.Update.Unsuccessful)
		r.Bars = []bar{overview.bar("part", text.Time(part[0].Started), part[0].Started, r.Took)}
		overview.Rows = append(overview.Rows, r)
	}
	return charts, overview
}

func split(updates []history.Update) (parts [][]history.Update) {
	var busyUntil time.Time
	for i, u := range updates {
		if i == 0 || len(parts[len(parts)-1]) == updatesPerChart || u.Started.Sub(busyUntil) > longestPause {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], u)
		if end(u).After(busyUntil) {
			busyUntil = end(u)
		}
	}
	return parts
}

func newChart(number int, updates []history.Update) chart {
	c := chart{Number: number, axis: newAxis(updates[0].Started, lastEnd(updates))}
	rowOf := map[nodeID]int{}
	for _, u := range updates {
		if _, seen := rowOf[nodeOf(u)]; !seen {
			rowOf[nodeOf(u)] = len(c.Rows)
			c.Rows = append(c.Rows, row{Name: u.NodeName(), policy: u.Policy})
		}
		r := &c.Rows[rowOf[nodeOf(u)]]
		r.Outcome, r.Troubled, r.Took = u.Outcome(), u.Unsuccessful(), r.Took+end(u).Sub(u.Started)
		r.Bars = append(r.Bars, c.bars(u)...)
	}
	return c
}

// bars returns a bar for each step that took a second or more. An update with no such step gets one plain bar.
func (a axis) bars(u history.Update) (bars []bar) {
	at := u.Started
	for _, step := range v1.Steps {
		name := string(step)
		if u.Maintenance && step == v1.StepReboot {
			name = "Borrowed"
		}
		if length := spent(u, step); length > 0 {
			bars = append(bars, a.bar(name, name+" "+text.Duration(length), at, length))
			at = at.Add(length)
		}
	}
	if len(bars) == 0 {
		bars = append(bars, a.bar("part", u.Outcome(), u.Started, end(u).Sub(u.Started)))
	}
	if u.Unsuccessful() {
		bars = append(bars, a.bar("trouble", u.Outcome(), end(u), 0))
	}
	return bars
}
