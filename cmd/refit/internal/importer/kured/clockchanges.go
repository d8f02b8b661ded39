package kured

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// checkedYears is how long the calendar takes to bring each date to each weekday.
	checkedYears = 28
	// maxFreezes is the schema's limit.
	maxFreezes = 64
)

// bounds are where kured opens and closes on the date of t.
func (w window) bounds(t time.Time) (opens, closes time.Time) {
	year, month, date := t.In(w.zone).Date()
	at := func(d time.Duration) time.Time {
		return time.Date(year, month, date, 0, 0, int(d/time.Second), 0, w.zone)
	}
	return at(w.start), at(w.end).Add(time.Second)
}

func (w window) open(t time.Time) bool {
	opens, closes := w.bounds(t)
	// kured moves one bound by 24 hours, however long the day is.
	if w.start > w.end && t.Before(closes) {
		opens = opens.Add(-day)
	} else if w.start > w.end {
		closes = closes.Add(day)
	}
	return w.days[t.In(w.zone).Weekday()] && !t.Before(opens) && t.Before(closes)
}

// compare returns the freezes that make a schedule equal to kured's window. If no freezes can, it
// returns a time at which the two differ. It checks the coming two weeks and the days around each
// clock change, since all other weeks repeat the first.
func (w window) compare(imported schedule.Schedule, now time.Time) (freezes []v1.Freeze, missed time.Time) {
	now = now.Truncate(day)
	var edges []time.Time
	last := now.AddDate(checkedYears, 0, 0)
	for t := now.Add(-day); t.Before(last.Add(3 * day)); t = t.Add(day) {
		if t.Sub(now) <= 14*day || w.offset(t.Add(-2*day)) != w.offset(t.Add(2*day)) {
			edges = append(edges, w.edges(imported, t)...)
		}
	}
	slices.SortFunc(edges, time.Time.Compare)
	instant := func(t time.Time) v1.Instant { return v1.Instant(t.In(w.zone).Format(time.RFC3339)) }
	var wider time.Time
	for _, edge := range slices.CompactFunc(edges, time.Time.Equal) {
		if edge.Before(now) {
			continue
		}
		switch want, got := w.open(edge), imported.At(edge).Open; {
		case want && !got, len(freezes) > maxFreezes:
			return nil, edge
		case edge.After(last) && wider.IsZero():
			return freezes, time.Time{}
		case want != got && wider.IsZero():
			wider = edge
		case want == got && !wider.IsZero():
			freezes = append(freezes, v1.Freeze{From: instant(wider), Until: instant(edge), Reason: "kured is shut on this clock change"})
			wider = time.Time{}
		}
	}
	return freezes, wider
}

func (w window) offset(t time.Time) time.Duration {
	_, seconds := t.In(w.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// edges are the instants on the date of t at which either side can open or close. Between them, neither changes.
func (w window) edges(imported schedule.Schedule, t time.Time) []time.Time {
	opens, closes := w.bounds(t)
	changed, _ := t.In(w.zone).ZoneBounds()
	midnight := t.Add(w.offset(t)).Truncate(day)
	edges := []time.Time{
		t, opens, closes, opens.Add(-day), closes.Add(day), changed,
		midnight.Add(-w.offset(t.Add(-2 * day))), midnight.Add(-w.offset(t.Add(2 * day))),
	}
	for _, opening := range imported.Next(t, 3) {
		edges = append(edges, opening.Start, opening.End)
	}
	return edges
}
