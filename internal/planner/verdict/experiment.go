package verdict

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Pods that have run for days are no control: when a database is down, only new pods fail. So Refit starts a new pod
// on an old node. That one may run only because the database has come back, so Refit then starts another on an updated node.

// examinePods takes a suspect that is about a workload through its stages.
func (j *judge) examinePods(s *v1.Suspect) {
	if !Open(*s) && (s.FailedElsewhere == 0 || s.Dismissed) {
		return
	}
	pods := j.podsOf(s)
	switch s.Stage {
	case v1.SuspectWatching, v1.SuspectNoControl:
		j.watch(s, pods)
	case v1.SuspectControl:
		j.control(s, pods)
	case v1.SuspectRetrial:
		j.retrial(s, pods)
	}
	if !Open(*s) && s.FailedElsewhere > 0 && j.stillDown(s, pods) {
		j.out.FailEverywhere = append(j.out.FailEverywhere, pods.Template)
	}
}

// stillDown reports whether pods that were made since the suspicion began are down, and none that is newer has become ready.
func (j *judge) stillDown(s *v1.Suspect, pods *sample) bool {
	down := where(pods.all, func(pod *cluster.Pod) bool {
		return pod.LongRunning() && !pod.Ready && pod.Node != "" && !pod.CreationTimestamp.Before(&s.Since) && (j.symptom(pod) != "" || downByCrash(pod))
	})
	return len(down) > 0 && !slices.ContainsFunc(pods.all, func(pod *cluster.Pod) bool {
		return pod.Ready && pod.LastCrash.IsZero() && pod.CreationTimestamp.After(newest(down))
	})
}

// watch waits for a failure to end or to last.
func (j *judge) watch(s *v1.Suspect, pods *sample) {
	if j.failsElsewhere(pods) {
		j.clearAsCommon(s)
		return
	}
	if s.Stage == v1.SuspectNoControl && len(s.RanOn) == 0 && s.Misses > 0 && !j.wasWell(pods) {
		// A template that has run nowhere is worth one try, and is otherwise its owner's problem.
		j.clearAsCommon(s)
		return
	}
	if len(pods.failing) <= j.excused(pods) {
		restarting := count(pods.updated, func(pod *cluster.Pod) bool { return pod.Active() && downByCrash(pod) })
		if j.calmed(s, restarting <= j.excused(pods)) {
			s.Recoveries++
			j.clearAsWell(s)
		}
		return
	}
	s.WellSince = nil
	j.note(s, cmp.Or(first(pods.failing, func(pod *cluster.Pod) bool { return pod.Name == s.Detail }), pods.failing[0]))
	lasting := where(pods.failing, func(pod *cluster.Pod) bool { return j.lasts(s, pods, pod) })
	switch pod := first(lasting, j.canBeTried); {
	case len(lasting) == 0 && pods.failing[0].Failed && j.lasted(s.Since, j.patience()):
		// One failed run says little, so the next is awaited on an updated node.
		s.FailedOn, s.RanAt = []string{s.Node}, new(j.Clock.Stamp())
		j.enter(s, v1.SuspectRetrial)
	case len(lasting) == 0:
	case ofNode(lasting[0]):
		j.judgeWithoutControl(s, j.nodesOf(pods.failing))
	case pod == nil && s.Stage == v1.SuspectWatching:
		j.note(s, lasting[0])
		j.enter(s, v1.SuspectNoControl)
	case pod != nil && !j.Paused && (s.Stage == v1.SuspectWatching || j.lasted(s.StageSince, j.backOff(max(0, s.Misses-1)))):
		if s.RanAt != nil && slices.ContainsFunc(pods.updated, func(other *cluster.Pod) bool {
			return other.CreationTimestamp.After(s.RanAt.Time) && j.ranWell(other, j.patience())
		}) {
			startOver(s)
		}
		j.failed(s, pods, pod)
	}
}

// lasts reports whether a failing pod has had its chance to recover.
func (j *judge) lasts(s *v1.Suspect, pods *sample, pod *cluster.Pod) bool {
	wait := j.patience()
	if !ofNode(pod) && j.spreadOn(s, pod.Node) >= mostFail {
		wait = shortestFailure
	}
	if len(s.RanOn) > 0 {
		wait = max(wait, shortestRetrial, 3*seconds(s.StartSeconds))
	}
	switch j.symptom(pod) {
	case v1.SymptomJobFailed:
		return len(pods.failing) > 1 || len(s.FailedOn) > 0
	case v1.SymptomNotReady:
		if len(s.RanOn) == 0 && !ofNode(pod) {
			wait = j.slowStart()
		}
		return j.downFor(pod, wait) && j.lasted(s.Since, shortestFailure)
	default:
		// A container that is running again may be about to succeed.
		loops := pod.Restarts >= loopRestarts && pod.CrashedSoon() && j.lasted(pod.CreationTimestamp, wait)
		return (pod.Crashing || pod.CannotStart) && j.lasted(s.Since, wait) && (loops || j.downFor(pod, wait))
	}
}

func (j *judge) canBeTried(pod *cluster.Pod) bool {
	return j.Cluster.HasOldNode() && !j.Cluster.Tied(pod) && (isJob(pod) || j.Cluster.Evictable(pod))
}

// failed records a lasting failure, and either confirms the suspect or asks for a control.
func (j *judge) failed(s *v1.Suspect, pods *sample, pod *cluster.Pod) {
	j.note(s, pod)
	// A pod that has been down since before the last control may only be waiting out its back-off.
	afterControl := s.RanAt != nil && failedAfter(pod, *s.RanAt)
	if afterControl || s.RanAt == nil {
		s.FailedOn = last(append(s.FailedOn, pod.Node), maxNodes)
	}
	if afterControl && j.enoughRounds(s, pods) {
		j.enter(s, v1.SuspectConfirmed)
	} else {
		j.enter(s, v1.SuspectControl)
	}
}

func failedAfter(pod *cluster.Pod, t metav1.Time) bool {
	return !pod.CreationTimestamp.Before(&t) || pod.WasReady && pod.ReadyChanged.After(t.Time)
}

// control waits for a new pod on an old node.
func (j *judge) control(s *v1.Suspect, pods *sample) {
	if s.Trial == nil {
		if !pods.ofJobs() && j.toEvict(s, pods) == nil {
			j.enter(s, v1.SuspectWatching)
		}
		return
	}
	controls := where(pods.old, startedBy(s.Trial))
	if well := first(controls, func(pod *cluster.Pod) bool { return j.ranWell(pod, j.outlasting(s, shortestControl)) }); well != nil {
		j.controlRan(s, well)
		return
	}
	fails := func(pod *cluster.Pod) bool {
		return pod.Failed || j.symptom(pod) != "" && j.lasted(pod.CreationTimestamp, j.patience())
	}
	switch {
	case len(controls) > 0 && count(controls, fails) == len(controls):
		j.clearAsCommon(s)
	case !j.missed(s, pods, controls):
	case s.Trial.Evicted == nil:
		j.enter(s, v1.SuspectCleared)
	default:
		s.Misses++
		j.enter(s, v1.SuspectNoControl)
	}
}

func (j *judge) controlRan(s *v1.Suspect, control *cluster.Pod) {
	s.RanOn, s.RanAt = last(append(s.RanOn, control.Node), maxNodes), new(j.Clock.Stamp())
	if control.CrashedSoon() {
		// It needed a restart there too.
		s.Recoveries++
	}
	if !isJob(control) && !control.ReadyChanged.IsZero() {
		s.StartSeconds = int32(max(0, control.ReadyChanged.Sub(control.CreationTimestamp.Time)) / time.Second)
	}
	if j.recordIncident(s) {
		j.enter(s, v1.SuspectConfirmed)
	} else {
		j.enter(s, v1.SuspectRetrial)
	}
}

// retrial waits for a new pod on an updated node. Any other pod that begins to fail there counts too.
func (j *judge) retrial(s *v1.Suspect, pods *sample) {
	again := first(pods.failing, func(pod *cluster.Pod) bool { return failedAfter(pod, *s.RanAt) && j.lasts(s, pods, pod) })
	switch {
	case again != nil && j.failsElsewhere(pods):
		j.clearAsCommon(s)
		return
	case again != nil:
		j.failed(s, pods, again)
		return
	case s.Trial == nil:
		// A PodDisruptionBudget that stays closed would also stop a drain, which is the next chance to see.
		if j.MayDisturb && j.toEvict(s, pods) == nil && !pods.ofJobs() && j.lasted(s.StageSince, j.watchFor()) {
			j.enter(s, v1.SuspectCleared)
		}
		return
	}
	tried := where(pods.updated, startedBy(s.Trial))
	switch {
	case slices.ContainsFunc(pods.failing, func(pod *cluster.Pod) bool { return failedAfter(pod, *s.RanAt) }):
	case slices.ContainsFunc(tried, func(pod *cluster.Pod) bool { return j.ranWell(pod, j.watchFor()) }):
		j.clearAsWell(s)
	case !j.missed(s, pods, tried):
	case s.Trial.Evicted != nil && len(tried) == 0 && s.Misses == 0:
		s.Misses++
		j.enter(s, v1.SuspectRetrial)
	// That is no acquittal, and the rounds so far count if a drain brings the failure back. Until the proof, that drain reboots no node.
	case !j.Proven && j.Soak != nil, j.lasted(s.Trial.Began, j.watchFor()):
		j.enter(s, v1.SuspectCleared)
	}
}

// clearAsWell ends a suspicion because the template runs on updated nodes.
func (j *judge) clearAsWell(s *v1.Suspect) {
	startOver(s)
	j.enter(s, v1.SuspectCleared)
}

// clearAsCommon ends a suspicion because the template fails on old nodes too.
func (j *judge) clearAsCommon(s *v1.Suspect) {
	s.FailedElsewhere++
	j.clearAsWell(s)
}

// startOver forgets the rounds so far. Only an unbroken series of them is unlikely to be chance.
func startOver(s *v1.Suspect) { s.FailedOn, s.RanOn, s.RanAt, s.StartSeconds = nil, nil, nil, 0 }

func newest(pods []*cluster.Pod) (created time.Time) {
	for _, pod := range pods {
		created = latest(created, pod.CreationTimestamp.Time)
	}
	return created
}
