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

// stamp is now, as precisely as the API server stores it.
func (p *pass) stamp() metav1.Time { return metav1.NewTime(p.Now.Truncate(time.Second)) }

// reached reports whether t has come, and if not asks for a pass when it does.
func (p *pass) reached(t time.Time) bool {
	if !p.Now.Before(t) {
		return true
	}
	if p.out.Wake.IsZero() || t.Before(p.out.Wake) {
		p.out.Wake = t
	}
	return false
}

// again asks for another pass at once, for a change that earlier stages of this one should act on.
func (p *pass) again() { p.out.Wake = p.Now }

// waited reports whether all of a delay has passed since a stored time, which is rounded down.
func (p *pass) waited(since time.Time, wait time.Duration) bool {
	return wait == 0 || p.reached(since.Add(time.Second).Add(wait))
}

// overdue reports whether a grant's step has taken longer than limit.
func (p *pass) overdue(g *v1.Grant, limit time.Duration) bool {
	return p.lasted(g.Since.Time, limit)
}

// lasted reports whether a timeout has run out. An outage stops its clock.
func (p *pass) lasted(since time.Time, limit time.Duration) bool {
	// Stored times are rounded down to the second.
	left := limit - p.elapsed(since.Add(time.Second))
	if p.Outage.ongoing() && left > 0 {
		return false
	}
	return p.reached(p.Now.Add(left))
}

// elapsed is the time since then, less the outages.
func (p *pass) elapsed(since time.Time) time.Duration {
	elapsed := p.Now.Sub(since)
	for _, outage := range p.outages {
		if outage.To.After(since) {
			elapsed -= min(outage.To.Sub(since), outage.To.Sub(outage.From.Time))
		}
	}
	return elapsed
}

// noteOutage adds the Input's outage to the stored ones, which are in order and do not overlap.
func (p *pass) noteOutage() {
	if p.Outage.Began.IsZero() {
		return
	}
	latest := v1.Outage{From: metav1.NewTime(p.Outage.Began.Truncate(time.Second)), To: metav1.NewTime(cmp.Or(p.Outage.Ended, p.Now))}
	p.outages = slices.DeleteFunc(slices.Clone(p.outages), func(earlier v1.Outage) bool {
		overlaps := !earlier.To.Before(&latest.From)
		if overlaps && earlier.From.Before(&latest.From) {
			latest.From = earlier.From
		}
		return overlaps
	})
	p.outages = append(p.outages, latest)
}

// keptOutages is empty while no timeout is running. An ongoing outage is stored only once it has ended.
func (p *pass) keptOutages() []v1.Outage {
	watching := func(pol *policyState) bool {
		return slices.ContainsFunc(pol.rollouts, func(r *rollout) bool { return len(r.Watched) > 0 })
	}
	switch {
	case p.load.grants == 0 && !slices.ContainsFunc(p.policies, watching) || p.Ledger == nil:
		p.out.OutageSettled = !p.Outage.ongoing()
		return nil
	case p.Outage.Ended.IsZero(), p.Outage.Ended.Sub(p.Outage.Began) < shortOutage && !p.reached(p.Outage.Ended.Add(storeShortOutageAfter)):
		return p.Ledger.Outages
	}
	p.out.OutageSettled = true
	kept := slices.Clone(p.outages)
	kept[len(kept)-1].To.Time = p.Outage.Ended.Truncate(time.Second)
	if len(kept) > maxOutages {
		// The shortest is added to the one before it, so that a clock which began between them gains little.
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
	return kept
}
