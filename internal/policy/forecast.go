package policy

import (
	"time"

	"github.com/refit-operator/refit/internal/policy/schedule"
)

// AtOnce is how many nodes the canary and the ramp let update together, after
// so many have been updated. Each updated node adds one, which doubles each wave.
func (r *Rules) AtOnce(updated int) int {
	if updated < r.CanaryNodes {
		return r.CanaryNodes - updated
	}
	return r.CanaryNodes + updated
}

// Forecast works out when a rollout ends, by laying its waves one after another over the schedule.
type Forecast struct {
	// Now is when the last wave ended. The caller adds each wave's length.
	Now time.Time
	// Windows counts the windows that have closed so far.
	Windows int

	schedule schedule.Schedule
	opening  schedule.Moment
}

// Forecast begins at from. runningToEnd says that schedule.runToEnd keeps the schedule open then.
func (r *Rules) Forecast(from time.Time, runningToEnd bool) Forecast {
	return Forecast{Now: from, schedule: r.Schedule, opening: r.Schedule.ForRollout(from, runningToEnd)}
}

// StartWave moves Now to the next time at which a wave may start. It returns false if the schedule never opens again.
func (f *Forecast) StartWave() bool {
	if !f.opening.End.IsZero() && !f.Now.Before(f.opening.End) {
		f.opening, f.Windows = f.schedule.ForRollout(f.Now, false), f.Windows+1
	}
	if f.Now.Before(f.opening.Start) {
		f.Now = f.opening.Start
	}
	return f.opening.Open || !f.opening.Start.IsZero()
}

// WindowsNeeded is how many windows of one length so many nodes need. It errs
// on the safe side, and counts only the waves that end inside a window.
func (r *Rules) WindowsNeeded(nodes, atOnce int, perNode, window time.Duration) int {
	perWindow := max(1, int(window/(perNode+r.Gap))*atOnce)
	return (nodes + perWindow - 1) / perWindow
}
