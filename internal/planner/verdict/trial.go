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

// runTrials steers for the suspects that wait for a new pod, and begins their trials. Controls go first,
// and together, since each brings a pod back. Retrials go one at a time, since the first may settle the matter.
func (j *judge) runTrials() {
	var controls, retrials []*v1.Suspect
	retrialRuns := false
	for i := range j.out.Suspects {
		s := &j.out.Suspects[i]
		if s.Stage != v1.SuspectControl && s.Stage != v1.SuspectRetrial {
			continue
		}
		pods := j.sampleOf(Template{s.Name, s.Revision})
		switch {
		case s.Stage == v1.SuspectControl && (s.Trial == nil || !slices.ContainsFunc(pods.old, startedBy(s.Trial))):
			controls = append(controls, s)
		case s.Stage == v1.SuspectControl:
		case s.Trial == nil:
			if j.readyForRetrial(s, pods) {
				retrials = append(retrials, s)
			}
		case !slices.ContainsFunc(pods.updated, startedBy(s.Trial)):
			if !j.missed(s, pods, nil) {
				retrials = slices.Insert(retrials, 0, s)
			}
		default:
			retrialRuns = retrialRuns || slices.ContainsFunc(where(pods.updated, startedBy(s.Trial)), func(pod *cluster.Pod) bool { return pod.Active() && !pod.Ready })
		}
	}
	// A Job's trial waits for its next run, and must not keep the others waiting that long.
	evicts := func(s *v1.Suspect) bool {
		return !slices.ContainsFunc(j.sampleOf(Template{s.Name, s.Revision}).all, isJob)
	}
	jobsLast := func(list []*v1.Suspect) []*v1.Suspect {
		return append(where(list, evicts), where(list, func(s *v1.Suspect) bool { return !evicts(s) })...)
	}
	controls, retrials = jobsLast(controls), jobsLast(retrials)
	retrialNext := len(retrials) > 0 && (!retrialRuns || retrials[0].Trial != nil)
	switch {
	case retrialNext && evicts(retrials[0]) && (retrials[0].Trial != nil || !slices.ContainsFunc(controls, evicts)), retrialNext && len(controls) == 0:
		j.steer(j.towardUpdated(retrials[0]), retrials[0])
	case len(controls) > 0 || slices.ContainsFunc(j.out.Suspects, Halts):
		steering := Steering{To: Old}
		if len(controls) > 0 {
			steering.Type = j.controlType(controls[0])
		}
		j.steer(steering, where(controls, func(s *v1.Suspect) bool { return s.Trial != nil || j.controlType(s) == steering.Type })...)
	}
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
	if slices.ContainsFunc(pods.all, isJob) {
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
	if len(suspects) == 0 {
		return
	}
	steered := j.Cluster.Steered(steering)
	for _, s := range suspects {
		pods := j.sampleOf(Template{s.Name, s.Revision})
		if s.Trial == nil && (steered || s.Stage == v1.SuspectControl && j.lasted(s.StageSince, steeredWithin)) {
			// The API server's clock stamps the pods, so one of them marks the time, and not Refit's own clock.
			s.Trial = &v1.Trial{Began: j.Clock.Stamp(), After: metav1.NewTime(newest(pods.all))}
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
