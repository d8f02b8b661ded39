package planner

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// clock answers questions about time. It notes the first moment at which an
// answer would change, so that no rule has to remember to set a timer.
type clock struct {
	now time.Time
	// outage is the Input's, and outages are all that are known, that one included.
	outage  Outage
	outages []v1.Outage

	// wakeAt and wakeOnPodChange say when Plan should be called again.
	wakeAt          time.Time
	wakeOnPodChange bool
}

// Stamp is now, as precisely as the API server stores it.
func (c *clock) Stamp() metav1.Time { return metav1.NewTime(c.now.Truncate(time.Second)) }

// wake asks for another call of Plan at t, if that is still to come.
func (c *clock) wake(t time.Time) {
	if c.now.Before(t) && (c.wakeAt.IsZero() || t.Before(c.wakeAt)) {
		c.wakeAt = t
	}
}

// wakeAtOnce is for a change that the earlier parts of Plan have yet to see.
func (c *clock) wakeAtOnce() { c.wakeAt = c.now }

// Reached reports whether t has come.
func (c *clock) Reached(t time.Time) bool {
	c.wake(t)
	return !c.now.Before(t)
}

// waited reports whether all of a delay has passed since a stored time, which is rounded down to the second.
func (c *clock) waited(since time.Time, delay time.Duration) bool {
	return delay == 0 || c.Reached(since.Add(time.Second).Add(delay))
}

// TimedOut reports whether a timeout has run out since a stored time. Outages do not count toward it.
func (c *clock) TimedOut(since time.Time, limit time.Duration) bool {
	left := limit - c.elapsed(since.Add(time.Second))
	if c.outage.ongoing() && left > 0 {
		return false
	}
	return c.Reached(c.now.Add(left))
}

// elapsedBetween is the time between two past moments, less the outages.
func (c *clock) elapsedBetween(from, to time.Time) time.Duration {
	return max(0, c.elapsed(from)-c.elapsed(to))
}

// elapsed is the time since then, less the outages.
func (c *clock) elapsed(since time.Time) time.Duration {
	elapsed := c.now.Sub(since)
	for _, outage := range c.outages {
		if outage.To.After(since) {
			elapsed -= min(outage.To.Sub(since), outage.To.Sub(outage.From.Time))
		}
	}
	return elapsed
}
