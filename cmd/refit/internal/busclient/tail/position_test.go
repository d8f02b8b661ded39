package tail

import (
	"strings"
	"testing"
	"time"

	"github.com/refit-operator/refit/bus"
)

func TestPlaceInALog(t *testing.T) {
	at := func(h int) time.Time { return time.Date(2027, 1, 4, h, 0, 0, 0, time.UTC) }
	ago := func(d time.Duration) Options {
		return Options{Since: func(now time.Time) time.Time { return now.Add(-d) }}
	}
	log := bus.EventLog{Created: at(2), Since: at(2), Now: at(9), LastSequence: 40}
	for name, c := range map[string]struct {
		from, want position
		opts       Options
		notice     string
	}{
		"a replay starts at the beginning":  {want: position{log: at(2)}},
		"following starts at the end":       {opts: Options{Follow: true}, want: position{log: at(2), after: 40, since: at(9)}, notice: "Waiting"},
		"ago is by the bus's clock":         {opts: ago(time.Hour), want: position{log: at(2), since: at(8), notBefore: at(8)}},
		"before the log began":              {opts: ago(8 * time.Hour), want: position{log: at(2), since: at(1), notBefore: at(1)}, notice: "only since"},
		"the same log":                      {from: position{log: at(2), after: 30}, opts: ago(0), want: position{log: at(2), after: 30}, notice: "Reconnected"},
		"a new log, whose clock is behind":  {from: position{log: at(11), after: 30, since: at(12)}, want: position{log: at(2)}, notice: "lost its store"},
		"a log that lost its newest events": {from: position{log: at(2), after: 50, since: at(7)}, want: position{log: at(2), since: at(7)}, notice: "Reconnected"},
	} {
		if got, notice := c.from.resume(log, c.opts); got != c.want || !strings.Contains(notice, c.notice) || c.notice == "" && notice != "" {
			t.Errorf("%s: got %+v and %q, want %+v and %q", name, got, notice, c.want, c.notice)
		}
	}
}
