package verdict

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
)

// Evidence is how the moved workloads fare on updated nodes. It is gathered only until the release is proven.
type Evidence struct {
	// AnyReady is set if one of their pods is ready there.
	AnyReady bool
	// Starting counts the pods there that may yet become ready.
	Starting int
}

// Testing reports whether pods are putting the release to the test.
func (e Evidence) Testing() bool { return e.AnyReady || e.Starting > 0 }

// Shows reports whether a pod would test the release, if a drain moved it. One that
// tolerates the cordon or names its node never leaves, and is seldom an application.
func Shows(pod *cluster.Pod) bool {
	return pod.LongRunning() && !pod.ToleratesCordon && !pod.Pinned() && !pod.IgnoreFailures
}

func (j *judge) gather() (e Evidence) {
	for t, before := range j.baselines {
		if suspect := j.find(t); before.Ready+before.Pods == 0 || suspect != nil && suspect.Dismissed {
			continue
		}
		s := j.sampleOf(t)
		// A workload that fails whatever the node runs has nothing to show.
		common := j.failsElsewhere(s) || slices.Contains(j.out.FailEverywhere, t)
		if !common {
			e.Starting += max(0, len(s.failing)-j.excused(s))
		} else if len(s.failing) > j.excused(s) && !slices.Contains(j.out.FailEverywhere, t) {
			j.out.FailEverywhere = append(j.out.FailEverywhere, t)
		}
		for _, pod := range s.updated {
			if pod.Ready {
				e.AnyReady = e.AnyReady || Shows(pod)
			} else if j.symptom(pod) == "" && !common {
				e.Starting++
			}
		}
	}
	slices.SortFunc(j.out.FailEverywhere, compareTemplates)
	return e
}
