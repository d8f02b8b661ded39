package agent

import (
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"
)

// uptime reads CLOCK_BOOTTIME, which all processes of a boot share, nobody can
// set, and a suspend does not stop.
func uptime() time.Duration {
	var now unix.Timespec
	// The call fails only for a clock that the kernel lacks.
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

// jitter shortens a delay by up to a fifth, so that a fleet falls out of step.
func jitter(delay time.Duration) time.Duration { return delay - rand.N(delay/5+1) }

// backOff counts failures in a row.
type backOff int

// next counts a failure and returns how long to wait after it.
func (b *backOff) next(first, limit time.Duration) time.Duration {
	delay := first << min(*b, 16)
	*b++
	return jitter(min(delay, limit))
}
