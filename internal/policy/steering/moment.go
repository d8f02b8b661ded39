package steering

import (
	"time"

	"github.com/refit-operator/refit/internal/policy/schedule"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Moment is where a policy's schedule stands, with any expedite among those in force for that policy. running is as for Schedule.ForRollout.
func (all Overrides) Moment(times schedule.Schedule, now time.Time, running bool) schedule.Moment {
	expedite := all.Expedite()
	if expedite == nil {
		return times.ForRollout(now, running)
	}
	opening := schedule.Opening{Start: expedite.Started.Time, End: expedite.Until.Time}
	if then := times.ForRollout(opening.End, running); then.Open {
		opening.End = then.End
	}
	return schedule.Moment{Open: true, Opening: opening}
}

// IgnoreSchedule reports whether a rollback or an expedite lets a node start at a time, whatever the schedule says. Either may be nil.
func IgnoreSchedule(rollback, expedite *v1.OverrideRecord, t time.Time) bool {
	return rollback != nil && rollback.IgnoreSchedule || expedite != nil && t.Before(expedite.Until.Time)
}
