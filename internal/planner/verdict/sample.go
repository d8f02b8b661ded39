package verdict

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// sample is the pods of one template, by the kind of node that they run on or ran on.
type sample struct {
	Template
	// all includes those that have no node, or one that shows nothing.
	all, updated, old []*cluster.Pod
	// failing are among updated, and sorted by name.
	failing []*cluster.Pod
}

func (j *judge) sampleOf(t Template) *sample {
	if known := j.samples[t]; known != nil {
		return known
	}
	s := &sample{Template: t}
	for _, pod := range PodsOf(j.Pods, t.Name) {
		if TemplateOf(pod) != t || pod.IgnoreFailures || !pod.Active() && (!isJob(pod) || !pod.Failed && !pod.Succeeded) {
			continue
		}
		s.all = append(s.all, pod)
		switch j.kindOf(pod) {
		case Updated:
			s.updated = append(s.updated, pod)
		case Old:
			s.old = append(s.old, pod)
		}
	}
	// A CronJob keeps its last failed Job for as long as no other fails.
	s.old = where(s.old, func(pod *cluster.Pod) bool { return !pod.Failed || !slices.ContainsFunc(s.all, succeededAfter(pod)) })
	s.failing = where(s.updated, func(pod *cluster.Pod) bool {
		return j.symptom(pod) != "" && (!pod.Failed || !slices.ContainsFunc(s.updated, succeededAfter(pod)))
	})
	slices.SortFunc(s.failing, byName)
	j.samples[t] = s
	return s
}

func (j *judge) podsOf(s *v1.Suspect) *sample { return j.sampleOf(Template{s.Name, s.Revision}) }

// ofJobs reports whether the pods run to an end. Refit evicts none of those, and waits for their next run.
func (s *sample) ofJobs() bool {
	return strings.HasPrefix(s.Name, "Job/") || slices.ContainsFunc(s.all, isJob)
}

// PodsOf lists the pods of a family.
func PodsOf(pods cluster.Pods, family string) []*cluster.Pod {
	if series := pods.OfSeries(family); len(series) > 0 {
		return series
	}
	return pods.OfWorkload(family)
}

// kindOf knows that a drain leaves finished pods on the node, and that those ran before its update.
func (j *judge) kindOf(pod *cluster.Pod) NodeKind {
	node := j.Cluster.Node(pod.Node)
	switch {
	case node.Kind != Updated:
		return node.Kind
	case pod.Finished && !pod.CreationTimestamp.After(node.Since):
		return Old
	case pod.Troubled() && node.Since.Before(j.Began) && pod.CreationTimestamp.Time.Before(j.Began):
		// The rollout has touched neither the node nor the pod.
		return Ignored
	default:
		return Updated
	}
}

// symptom says how a pod fails now, if it does.
func (j *judge) symptom(pod *cluster.Pod) v1.Symptom {
	switch {
	case pod.Failed && isJob(pod) && !j.Clock.Reached(endOf(pod).Add(j.watchFor())):
		return v1.SymptomJobFailed
	case !pod.Active():
		return ""
	// The kubelet shows its back-off only from the second crash, and a node may be about to reboot.
	case pod.CrashedSoon() && !isJob(pod) && !j.endedByUpdate(pod) && !j.Clock.Reached(pod.LastCrash.Add(shortestCalm)):
		return v1.SymptomCrashing
	case pod.Ready:
		return ""
	// After a long run, a crash is most often the application's own habit.
	case pod.Crashing && (pod.LastCrash.IsZero() || pod.CrashedSoon() || j.downFor(pod, j.patience())):
		return v1.SymptomCrashing
	case pod.CannotStart:
		return v1.SymptomCannotStart
	case isJob(pod) || pod.ReadyChanged.IsZero():
		return ""
	// A pod that has crashed is starting again, and gets its time for that.
	case j.downFor(pod, j.ReadyWithin), pod.WasReady && !downByCrash(pod) && j.downFor(pod, longestFailure):
		return v1.SymptomNotReady
	default:
		return ""
	}
}

// endedByUpdate reports whether a pod has stayed on its node, and its last container ran before the reboot.
func (j *judge) endedByUpdate(pod *cluster.Pod) bool {
	since := j.Cluster.Node(pod.Node).Since
	return pod.CreationTimestamp.Time.Before(since) && (pod.RanFor == 0 || pod.LastCrash.Add(-pod.RanFor).Before(since))
}

// downFor reports whether a pod has been unready for so long without a break.
func (j *judge) downFor(pod *cluster.Pod, d time.Duration) bool {
	return !pod.Ready && j.Clock.TimedOut(downSince(pod), d)
}

// downByCrash reports whether an unready pod has crashed since it was last ready. Stored times are rounded, and the kubelet reports late.
func downByCrash(pod *cluster.Pod) bool {
	return !pod.Ready && !pod.LastCrash.IsZero() && pod.LastCrash.After(pod.ReadyChanged.Add(-5*time.Second))
}

func downSince(pod *cluster.Pod) time.Time {
	if pod.ReadyChanged.IsZero() {
		return pod.CreationTimestamp.Time
	}
	return pod.ReadyChanged
}

// ranWell reports whether a pod has run to its end, or has been ready for so long.
func (j *judge) ranWell(pod *cluster.Pod, d time.Duration) bool {
	if isJob(pod) {
		// A Job's pod is ready until the moment at which it fails.
		d = max(d, j.watchFor())
	}
	return pod.Succeeded || pod.Ready && j.Clock.Reached(latest(pod.ReadyChanged, pod.LastCrash).Add(d))
}

// wasWell is false for a new template that has run nowhere, which is its owner's deploy.
func (j *judge) wasWell(s *sample) bool {
	before := j.baselines[s.Template]
	return before.Ready > 0 || before.Pods > 0 || slices.ContainsFunc(s.all, func(pod *cluster.Pod) bool {
		return pod.Succeeded || pod.Ready && !isJob(pod) && (pod.LastCrash.IsZero() && j.kindOf(pod) == Old && j.ranWell(pod, shortestControl) || j.ranWell(pod, recentCrash))
	})
}

// excused is how many failing pods on updated nodes would be no more than before the drain.
func (j *judge) excused(s *sample) int {
	return max(0, int(j.baselines[s.Template].Failing)-count(s.old, func(pod *cluster.Pod) bool { return j.symptom(pod) != "" }))
}

// failsElsewhere reports whether most of its pods on old nodes fail too. One that does may have a cause
// of its own, and brief crashes there do not explain a pod that stays down on an updated node.
func (j *judge) failsElsewhere(s *sample) bool {
	staysDown := func(pod *cluster.Pod) bool { return pod.Failed || j.symptom(pod) != "" && j.downFor(pod, j.patience()) }
	fails := staysDown
	if len(s.failing) > 0 && !slices.ContainsFunc(s.failing, staysDown) {
		fails = func(pod *cluster.Pod) bool {
			return pod.Failed || j.symptom(pod) != "" || flapping(pod, j.Clock.Stamp().Time)
		}
	}
	return 2*count(s.old, fails) > len(s.old)
}

// runsOnUpdated reports whether the template runs well on an updated node of some instance type.
func (j *judge) runsOnUpdated(s *sample, instanceType string) bool {
	return slices.ContainsFunc(s.updated, func(pod *cluster.Pod) bool {
		return j.Cluster.Node(pod.Node).Type == instanceType && j.ranWell(pod, j.patience())
	})
}

const (
	// A pod in a crash loop can be ready for a moment at each restart, at most five minutes apart.
	recentCrash = 6 * time.Minute
	// loopRestarts is more than a container needs that only waits for another to start.
	loopRestarts = 3
	// longUnready tells a pod that has not become ready from one that a drain has just moved.
	longUnready = 2 * time.Minute
)

// flapping includes a pod that is ready, but has not yet outlasted its last run. It disregards
// the end of a long run, which is how a node's reboot shows in the pods that stay.
func flapping(pod *cluster.Pod, now time.Time) bool {
	return pod.Restarts >= loopRestarts && pod.CrashedSoon() && now.Sub(pod.LastCrash) < recentCrash &&
		(!pod.Ready || now.Sub(pod.ReadyChanged) < 2*pod.RanFor+shortestCalm)
}

// AlreadyFailing reports whether a pod is failing before Refit has touched it, which no release is to be blamed for.
func AlreadyFailing(pod *cluster.Pod, now time.Time) bool {
	stuck := !pod.Ready && !pod.ReadyChanged.IsZero() && now.Sub(pod.ReadyChanged) > longUnready
	return (pod.Crashing || pod.CannotStart || stuck || flapping(pod, now)) && pod.Active()
}

func isJob(pod *cluster.Pod) bool { return pod.Owner == cluster.OwnerJob && !pod.LongRunning() }

func ofNode(pod *cluster.Pod) bool {
	return pod.Owner == cluster.OwnerDaemonSet || pod.Owner == cluster.OwnerKubelet
}

func endOf(pod *cluster.Pod) time.Time {
	return latest(pod.LastCrash, pod.ReadyChanged, pod.CreationTimestamp.Time)
}

func succeededAfter(failed *cluster.Pod) func(*cluster.Pod) bool {
	return func(pod *cluster.Pod) bool {
		return pod.Succeeded && !pod.CreationTimestamp.Before(&failed.CreationTimestamp)
	}
}

func byName(a, b *cluster.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func where[T any](list []T, wanted func(T) bool) (found []T) {
	for _, item := range list {
		if wanted(item) {
			found = append(found, item)
		}
	}
	return found
}

func count[T any](list []T, wanted func(T) bool) (n int) {
	for _, item := range list {
		if wanted(item) {
			n++
		}
	}
	return n
}

// first is the matching pod with the lowest name, or nil.
func first(pods []*cluster.Pod, wanted func(*cluster.Pod) bool) *cluster.Pod {
	if found := where(pods, wanted); len(found) > 0 {
		return slices.MinFunc(found, byName)
	}
	return nil
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
