package agent

import (
	"math/rand/v2"
	"time"
)

// jitter shortens a delay by up to a fifth, so that the agents of a fleet do not all act at once.
func jitter(random *rand.Rand, delay time.Duration) time.Duration {
	return delay - time.Duration(random.Int64N(int64(delay/5+1)))
}

// backOff counts failures in a row.
type backOff int

// next counts a failure and returns how long to wait after it.
func (b *backOff) next(random *rand.Rand, first, limit time.Duration) time.Duration {
	delay := first << min(*b, 16)
	*b++
	return jitter(random, min(delay, limit))
}
