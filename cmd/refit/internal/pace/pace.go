// Package pace says how long a node's update takes, from those that nodes have had.
package pace

import (
	"slices"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Took is how long a node's last successful update held its slot, or 0 if it has had none.
func Took(update *v1.NodeUpdate) time.Duration {
	for _, attempt := range update.Status.History {
		if attempt.Reason == v1.ReasonUpdated {
			return max(time.Second, attempt.Finished.Sub(attempt.Started.Time))
		}
	}
	return 0
}

// Typical is the lower median of the times that are not 0, or else 0. A node
// that waited out a soak, or a repair, thus does not speak for the others.
func Typical(times []time.Duration) time.Duration {
	times = slices.DeleteFunc(slices.Sorted(slices.Values(times)), func(d time.Duration) bool { return d == 0 })
	if len(times) == 0 {
		return 0
	}
	return times[(len(times)-1)/2]
}
