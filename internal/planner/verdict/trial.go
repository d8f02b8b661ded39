package verdict

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Steering says where new pods should go. Refit steers only with PreferNoSchedule taints,
// so a pod that fits nowhere else still gets a node. The zero value leaves the rollout's usual taints.
type Steering struct {
	To NodeKind
	// Type is the instance type to try, and may be empty for To == Old. Except, if set, is an
	// updated node to leave out, and so are then those whose update began after UpdatedBy.
	Type, Except string
	UpdatedBy    time.Time
}

// Avoids reports whether new pods should keep off an updated node.
func (s Steering) Avoids(node Node) bool {
	return s.To == Old || s.To == Updated && (node.Type != s.Type || s.Except != "" && (node.Name == s.Except || node.Since.After(s.UpdatedBy)))
}

// PassesOver reports whether new pods should keep off a node that is not updated.
func (s Steering) PassesOver(node Node) bool {
	return s.To == Updated || s.To == Old && s.Type != "" && node.Type != s.Type
}

// quickRounds is how many retrials follow their control at once. Each takes a ready pod down, so later ones are spaced out.
const quickRounds = 3

// runTrials steers for the suspects that wait for a new pod, and begins their trials. The taints can point only one way.
// Controls go first, and together, since each brings a pod back. Retrials go one at a time, since the first may
// settle the matter. A Job's trial waits for its next run, so it comes after those that evict.
func (j *judge) runTrials() {
	controls, retrials := j.awaitingPods()
	evicts := func(s *v1.Suspect) bool { return !j.podsOf(s).ofJobs() }
	jobsLast := func(list []*v1.Suspect) []*v1.Suspect {
		return append(where(list, evicts), where(list, func(s *v1.Suspect) bool { return !evicts(s) })...)
	}
	controls, retrials = jobsLast(controls), jobsLast(retrials)
	switch {
	case len(retrials) > 0 && (len(controls) == 0 || evicts(retrials[0]) && (retrials[0].Trial != nil || !evicts(controls[0]))):
		j.steer(j.towardUpdated(retrials[0]), retrials[0])
	case len(controls) > 0:
		steering := Steering{To: Old, Type: j.preferredType(controls[0])}
		j.steer(steering, where(controls, func(s *v1.Suspect) bool { return s.Trial != nil || j.preferredType(s) == steering.Type || !evicts(s) })...)
	case slices.ContainsFunc(j.out.Suspects, Halts):
		j.out.Steering = Steering{To: Old}
	}
}

// awaitingPods lists the suspects whose trial has no pod on the right kind of node yet. Retrials that have begun come first.
func (j *judge) awaitingPods() (controls, retrials []*v1.Suspect) {
	var next []*v1.Suspect
	undecided := false
	for i := range j.out.Suspects {
		switch s := &j.out.Suspects[i]; {
		case s.Stage == v1.SuspectControl:
			if s.Trial == nil || !slices.ContainsFunc(j.podsOf(s).old, startedBy(s.Trial)) {
				controls = append(controls, s)
			}
		case s.Stage != v1.SuspectRetrial:
		case s.Trial == nil:
			if j.readyForRetrial(s, j.podsOf(s)) {
				next = append(next, s)
			}
		default:
			tried := where(j.podsOf(s).updated, startedBy(s.Trial))
			if len(tried) == 0 && !j.missed(s, j.podsOf(s), nil) {
				retrials = append(retrials, s)
			}
			undecided = undecided || slices.ContainsFunc(tried, func(pod *cluster.Pod) bool { return pod.Active() && !pod.Ready })
		}
	}
	if undecided {
		return controls, retrials
	}
	return controls, append(retrials, next...)
}

// preferredType gives up on the instance type once a pod has missed it. Those nodes may be full, and any other old node is better than an updated one.
func (j *judge) preferredType(s *v1.Suspect) string {
	if s.Misses > 0 || j.podsOf(s).ofJobs() {
		return ""
	}
	return j.controlType(s)
}

// controlType is the instance type on which a suspect failed, if an old node has it. A workload may fail on that hardware whatever it runs.
func (j *judge) controlType(s *v1.Suspect) string {
	wanted := j.Cluster.Node(s.Node).Type
	if len(j.nodesOfType(Old, wanted)) > 0 {
		return wanted
	}
	return ""
}

func (j *judge) readyForRetrial(s *v1.Suspect, pods *sample) bool {
	if pods.ofJobs() {
		return true
	}
	rounds := int32(len(s.RanOn))
	return j.toEvict(s, pods) != nil && (rounds <= quickRounds || j.lasted(s.StageSince, j.patience()<<(rounds-quickRounds+1)))
}

// towardUpdated prefers a node on which the suspect has not failed yet, which tells a broken node from a bad
// release. That node should have run the release for as long, since some faults take time to appear.
func (j *judge) towardUpdated(s *v1.Suspect) Steering {
	node := j.Cluster.Node(s.Node)
	steering := Steering{To: Updated, Type: node.Type}
	others := where(j.updatedLike(node), func(other Node) bool { return other.Name != node.Name })
	if len(others) >= fewNodes && len(distinct(s.FailedOn)) == 1 && s.Misses == 0 {
		earliest := slices.MinFunc(others, func(a, b Node) int { return a.Since.Compare(b.Since) })
		steering.Except, steering.UpdatedBy = node.Name, latest(node.Since, earliest.Since)
	}
	return steering
}

func (j *judge) steer(steering Steering, suspects ...*v1.Suspect) {
	j.out.Steering = steering
	steered := j.Cluster.Steered(steering)
	for _, s := range suspects {
		pods := j.podsOf(s)
		if s.Trial == nil && (steered || s.Stage == v1.SuspectControl && j.lasted(s.StageSince, steeredWithin)) {
			// The API server's clock stamps the pods, so one of them marks the time, and not Refit's own clock.
			s.Trial = &v1.Trial{Began: j.Clock.Stamp(), After: metav1.NewTime(newest(pods.all))}
			if next := metav1.NewTime(s.Trial.After.Add(time.Second)); s.Stage == v1.SuspectRetrial && !pods.ofJobs() && next.Before(s.RanAt) {
				s.RanAt = &next
			}
			if pod := j.toEvict(s, pods); pod != nil {
				s.Trial.Evicted = &v1.Eviction{Node: pod.Node, UID: pod.UID}
			}
		}
		if s.Trial != nil && !j.Paused && slices.ContainsFunc(pods.all, evictedBy(s.Trial)) {
			j.out.Evict = append(j.out.Evict, *s.Trial.Evicted)
		}
	}
}

// toEvict picks the pod whose replacement a trial needs, or nil. A failing one serves
// nobody, so it goes first. A retrial may otherwise take the newest ready pod from an old node.
func (j *judge) toEvict(s *v1.Suspect, pods *sample) *cluster.Pod {
	movable := func(pod *cluster.Pod) bool {
		return !j.Paused && pod.LongRunning() && !j.Cluster.Tied(pod) && j.Cluster.Evictable(pod)
	}
	if s.Stage == v1.SuspectControl {
		// In a crash loop it looks well at each restart.
		return first(pods.updated, func(pod *cluster.Pod) bool {
			return pod.Name == s.Detail && movable(pod) && !j.ranWell(pod, j.outlasting(s, shortestCalm))
		})
	}
	if pod := first(pods.failing, movable); pod != nil || !j.MayDisturb {
		return pod
	}
	ready := where(pods.old, func(pod *cluster.Pod) bool { return pod.Ready && movable(pod) })
	return first(ready, func(pod *cluster.Pod) bool { return pod.CreationTimestamp.Time.Equal(newest(ready)) })
}

func startedBy(trial *v1.Trial) func(*cluster.Pod) bool {
	return func(pod *cluster.Pod) bool { return pod.CreationTimestamp.After(trial.After.Time) }
}

func evictedBy(trial *v1.Trial) func(*cluster.Pod) bool {
	return func(pod *cluster.Pod) bool { return trial.Evicted != nil && pod.UID == trial.Evicted.UID }
}

// missed reports whether a trial will show nothing. placed are its pods on the right kind of node.
func (j *judge) missed(s *v1.Suspect, pods *sample, placed []*cluster.Pod) bool {
	began := s.Trial.Began
	if s.Trial.Evicted == nil {
		return j.lasted(began, j.nextRunWithin(s, pods))
	}
	started := where(pods.all, startedBy(s.Trial))
	switch {
	case len(placed) > 0:
		// This ends the wait for a pod that neither fails nor stays ready.
		return j.lasted(began, 2*j.slowStart()+2*j.watchFor())
	case slices.ContainsFunc(pods.all, evictedBy(s.Trial)):
		return j.lasted(began, evictedWithin)
	case len(started) > 0 && !slices.ContainsFunc(started, func(pod *cluster.Pod) bool { return j.kindOf(pod) == Ignored }):
		return true
	default:
		return j.lasted(began, max(j.ReadyWithin, evictedWithin))
	}
}

// nextRunWithin is how long the rollout waits for a Job to run again. One that has never succeeded may never be run again.
func (j *judge) nextRunWithin(s *v1.Suspect, pods *sample) time.Duration {
	if len(s.RanOn) == 0 && !j.wasWell(pods) {
		return 2 * j.patience()
	}
	return max(7*j.watchFor(), 3*time.Minute)
}
