package planner

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxOutages = 16
	// A short outage is stored only a while after its end, so that a scheduler which keeps restarting does some work before it writes.
	shortOutage, storeShortOutageAfter = time.Minute, 10 * time.Second
)

// Interrupt begins an outage, or prolongs the one that is not stored yet.
func (o *Outage) Interrupt(since time.Time) { o.Began, o.Ended = cmp.Or(o.Began, since), time.Time{} }

// End ends the outage, if one lasts.
func (o *Outage) End(now time.Time) {
	if o.ongoing() {
		o.Ended = now
	}
}

func (o *Outage) ongoing() bool { return !o.Began.IsZero() && o.Ended.IsZero() }

// addTo returns the stored outages with this one. They are in order, and do not overlap.
func (o *Outage) addTo(stored []v1.Outage, now time.Time) []v1.Outage {
	if o.Began.IsZero() {
		return stored
	}
	latest := v1.Outage{From: metav1.NewTime(o.Began.Truncate(time.Second)), To: metav1.NewTime(cmp.Or(o.Ended, now))}
	stored = slices.DeleteFunc(slices.Clone(stored), func(earlier v1.Outage) bool {
		overlaps := !earlier.To.Before(&latest.From)
		if overlaps && earlier.From.Before(&latest.From) {
			latest.From = earlier.From
		}
		return overlaps
	})
	return append(stored, latest)
}

// outagesToStore returns none while no timeout is running, and leaves out one that has not ended.
// settled means that the Input's outage needs no further care.
func outagesToStore(f *fleet) (_ []v1.Outage, settled bool) {
	watching := func(pol *policyState) bool {
		return slices.ContainsFunc(pol.rollouts, func(r *rollout) bool { return len(r.Watched) > 0 })
	}
	switch {
	case f.size.grants == 0 && !slices.ContainsFunc(f.policies, watching) || f.Ledger == nil:
		return nil, !f.Outage.ongoing()
	case f.Outage.Ended.IsZero(), f.Outage.Ended.Sub(f.Outage.Began) < shortOutage && !f.clock.Reached(f.Outage.Ended.Add(storeShortOutageAfter)):
		return f.Ledger.Outages, false
	}
	kept := slices.Clone(f.clock.outages)
	kept[len(kept)-1].To.Time = f.Outage.Ended.Truncate(time.Second)
	if len(kept) > maxOutages {
		// The shortest is added to the one before it, so that a timeout which began between them gains little.
		length := func(i int) time.Duration { return kept[i].To.Sub(kept[i].From.Time) }
		shortest := 1
		for i := 2; i < len(kept); i++ {
			if length(i) < length(shortest) {
				shortest = i
			}
		}
		kept[shortest-1].To.Time = kept[shortest-1].To.Add(length(shortest))
		kept = slices.Delete(kept, shortest, shortest+1)
	}
	return kept, true
}
