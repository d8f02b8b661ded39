package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Evidence is how the moved workloads fare on updated nodes.
type Evidence struct {
	// AnyReady is set if one of their pods is ready there.
	AnyReady bool
	// Starting counts the pods there that may yet become ready.
	Starting int
	// Failing lists the pods whose failure is put down to the release, by name.
	Failing []*cluster.Pod
}

// Testing reports whether pods are putting the release to the test.
func (e Evidence) Testing() bool { return e.AnyReady || e.Starting > 0 }

func gather(facts Facts) (e Evidence) {
	for _, before := range facts.Workloads {
		e.add(facts, before)
	}
	slices.SortFunc(e.Failing, func(a, b *cluster.Pod) int { return cmp.Compare(a.Key(), b.Key()) })
	return e
}

// add looks at one workload. It blames the release only for pods of the template that was
// healthy, and only if more of them fail than before, while no more do on old nodes.
func (e *Evidence) add(facts Facts, before v1.WorkloadBaseline) {
	var (
		failing                          []*cluster.Pod
		starting, oldFailing, oldUnready int
	)
	for _, pod := range facts.Pods.OfWorkload(before.Name) {
		// Most pods are ready, and one more of those tells nothing new.
		if e.AnyReady && pod.Ready && !pod.Crashing || !pod.Active() || pod.Revision != before.Revision {
			continue
		}
		kind := facts.NodeKind(pod.Node)
		if kind == Ignored {
			continue
		}
		switch updated, fails := kind == Updated, isFailing(pod, facts); {
		case updated && fails:
			failing = append(failing, pod)
		case updated && !pod.Ready:
			starting++
		case updated && !pod.ToleratesCordon && !pod.Pinned():
			// A pod that tolerates the cordon or names its node never left, and is seldom an application.
			e.AnyReady = true
		case fails:
			oldFailing++
		case !pod.Ready:
			oldUnready++
		}
	}
	switch excused := int(before.Failing) - oldFailing; {
	case excused < 0, len(failing)+starting <= excused:
		// The workload fails on old nodes too, or is no worse than before.
	case len(failing) <= excused || oldUnready > max(0, excused-len(failing)):
		// A pod that is unready on an old node may yet show that the fault is everywhere.
		e.Starting += starting + len(failing)
	default:
		e.Failing = append(e.Failing, failing...)
	}
}

func isFailing(pod *cluster.Pod, facts Facts) bool {
	return pod.Crashing || !pod.Ready && !pod.ReadyChanged.IsZero() && facts.Clock.TimedOut(pod.ReadyChanged, facts.ReadyWithin)
}

// Describe says how one of the Failing pods fails.
func Describe(pod *cluster.Pod) v1.Cause {
	how := "does not become ready"
	if pod.Crashing {
		how = "keeps crashing"
	}
	return v1.Cause{Reason: v1.ReasonBadRelease, Message: fmt.Sprintf("%s was healthy, but its pod %s %s on the updated node %s",
		cluster.DescribeWorkload(pod.Workload), pod.Name, how, pod.Node)}
}

const (
	// A pod in a crash loop can be ready for a moment at each restart, at most five minutes apart.
	recentCrash = 6 * time.Minute
	// longUnready tells a pod that has not become ready from one that a drain has just moved.
	longUnready = 2 * time.Minute
)

// AlreadyFailing reports whether a pod is failing before Refit has touched it, which no release is to be blamed for.
func AlreadyFailing(pod *cluster.Pod, now time.Time) bool {
	stuck := !pod.Ready && !pod.ReadyChanged.IsZero() && now.Sub(pod.ReadyChanged) > longUnready
	crashed := !pod.LastCrash.IsZero() && now.Sub(pod.LastCrash) < recentCrash
	return (pod.Crashing || stuck || crashed) && pod.Active()
}
