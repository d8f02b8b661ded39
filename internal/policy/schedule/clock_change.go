package schedule

import (
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// changeover turns a time of day into the time since midnight, around a change
// of the clocks. Its zero value is no change.
type changeover struct {
	// at is measured from midnight at the old offset.
	at time.Duration
	// back is how far the clocks go back. It is negative if they go forward.
	back time.Duration
	pick v1.ClockChange
}

// first is when the clock first shows a time of day, or jumps past it.
func (c changeover) first(clock time.Duration) time.Duration {
	if clock < c.at {
		return clock
	}
	return max(c.at, clock+c.back)
}

func (c changeover) start(clock time.Duration) time.Duration {
	if c.pick == "" {
		return c.first(clock)
	}
	return c.withinDay(clock, c.picked(clock))
}

// end follows the window's last second, so that "24:00" has two readings where
// the hour before it is repeated.
func (c changeover) end(clock time.Duration) time.Duration {
	if c.pick == "" {
		return c.first(clock)
	}
	last := clock - time.Second
	return c.withinDay(last, c.picked(last)+time.Second)
}

// picked reads a time of day by the offset that holds, or by pick if both or neither do.
func (c changeover) picked(clock time.Duration) time.Duration {
	byOld, byNew := clock, clock+c.back
	switch oldHolds, newHolds := byOld < c.at, byNew >= c.at; {
	case oldHolds && !newHolds:
		return byOld
	case newHolds && !oldHolds:
		return byNew
	case c.pick == v1.ClockChangeEarlier:
		return min(byOld, byNew)
	default:
		return max(byOld, byNew)
	}
}

// withinDay keeps a reading on the day of its time, where the clocks change at midnight.
func (c changeover) withinDay(clock, reading time.Duration) time.Duration {
	midnight := clock.Truncate(day)
	return min(max(reading, c.first(midnight)), c.first(midnight+day))
}
