// Package schedule says when a policy allows disruption.
package schedule

import (
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Schedule is a policy's windows and freezes. Its zero value is always open.
type Schedule struct{}

// Opening is an unbroken time in which a schedule is open: windows that touch
// are joined, and freezes are cut out. A zero Start or End means no bound.
type Opening struct{ Start, End time.Time }

// Moment is a schedule at one instant.
type Moment struct {
	Open bool
	// Opening is the present one if Open, and otherwise the next. It is zero if there is none.
	Opening
	// Frozen is set inside a freeze, whose reason is FreezeReason.
	Frozen       bool
	FreezeReason string
}

// Read returns an error that starts with the faulty field and shows its right form.
func Read(v1.Schedule) (Schedule, error) { return Schedule{}, nil }

// At says where the schedule stands at t.
func (Schedule) At(time.Time) Moment { return Moment{Open: true} }

// Next lists up to n openings that end after from.
func (Schedule) Next(from time.Time, n int) []Opening { return nil }
