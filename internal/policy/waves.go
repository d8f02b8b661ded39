package policy

import (
	"errors"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const maxWindows = 500

var (
	errNeverOpens     = errors.New("the schedule never opens again")
	errTooManyWindows = errors.New("the rollout needs too many windows to count")
)

// Progress is how far a rollout has come, and how fast it goes.
type Progress struct {
	Updated, InFlight int
	// Limit is how many nodes the budget lets go at once.
	Limit int
	// PerNode is how long one node takes, and Soak how much of the soak is still to come.
	PerNode, Soak time.Duration
	// Unscheduled reports whether an override lets a wave start then, whatever the schedule says.
	Unscheduled func(time.Time) bool
}

// NodeTime is how long a node took in the newest rollout that updated one, or 0. It is known even
// after those nodes were deleted.
func NodeTime(rollouts []v1.RolloutSummary) time.Duration {
	for _, r := range rollouts {
		if r.Updated > 0 {
			return time.Duration(max(1, r.NodeSeconds)) * time.Second
		}
	}
	return 0
}

// Waves plays the rest of a rollout, in waves that grow as the scheduler's do.
type Waves struct {
	Forecast
	rules    *Rules
	progress Progress
}

// Waves begins with the nodes in flight, which count as half done.
func (r *Rules) Waves(progress Progress, from time.Time, runningToEnd bool) *Waves {
	w := &Waves{Forecast: r.Forecast(from, runningToEnd), rules: r, progress: progress}
	if w.progress.PerNode += r.Gap; progress.InFlight > 0 {
		w.soak()
		w.Now, w.progress.Updated = w.Now.Add(w.progress.PerNode/2), progress.Updated+progress.InFlight
	}
	return w
}

func (w *Waves) soak() {
	if w.progress.Updated >= w.rules.CanaryNodes {
		w.Now, w.progress.Soak = w.Now.Add(w.progress.Soak), 0
	}
}

// Next returns the number of nodes in the next wave, and moves Now to its end. The error says why there is none.
func (w *Waves) Next() (int, error) {
	p := &w.progress
	nodes := max(1, p.Limit)
	if w.rules.CanaryNodes > 0 {
		nodes = min(nodes, w.rules.AtOnce(p.Updated))
		w.soak()
	}
	if !p.Unscheduled(w.Now) && !w.StartWave() {
		return 0, errNeverOpens
	}
	if w.Windows > maxWindows {
		return 0, errTooManyWindows
	}
	w.Now, p.Updated = w.Now.Add(p.PerNode), p.Updated+nodes
	return nodes, nil
}
