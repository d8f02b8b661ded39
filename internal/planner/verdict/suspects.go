package verdict

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// These keep the ledger small. A failure that finds no room waits for one, and the rollout is held meanwhile.
const (
	maxOpen    = 20
	maxCleared = 30
	maxNodes   = 10
)

// Open reports whether a suspect holds the rollout.
func Open(s v1.Suspect) bool { return s.Stage != v1.SuspectCleared }

// Suspected reports whether any does.
func Suspected(suspects []v1.Suspect) bool { return slices.ContainsFunc(suspects, Open) }

// Confirmed reports whether the release is barred for a suspect.
func Confirmed(s v1.Suspect) bool { return s.Stage == v1.SuspectConfirmed }

// Inconclusive reports whether a suspect failed on an updated node, ran on an old one, and could not be tried again.
func Inconclusive(s v1.Suspect) bool { return !Open(s) && !s.Dismissed && len(s.RanOn) > 0 }

// Dismiss acts on a person's request to go on. Only a change to the policy gets past a gate.
func Dismiss(suspects []v1.Suspect, now metav1.Time) []v1.Suspect {
	suspects = slices.Clone(suspects)
	for i := range suspects {
		if s := &suspects[i]; Open(*s) && s.Name != gatesSuspect {
			s.Stage, s.StageSince, s.Trial, s.Reported = v1.SuspectCleared, now, nil, false
			// Nodes that fail later are news, unless too many have failed to name them all.
			s.Dismissed, s.FailedOn = s.Name != nodesSuspect || len(s.FailedOn) >= maxNodes, distinct(append([]string{s.Node}, s.FailedOn...))
		}
	}
	return suspects
}

// examine finds new suspects, and takes each as far as it can go now.
func (j *judge) examine() {
	for _, t := range j.failingTemplates() {
		if count(j.out.Suspects, Open) >= maxOpen {
			break
		}
		if s := j.sampleOf(t); j.isNews(j.find(t), s) {
			j.open(t, func(suspect *v1.Suspect) { j.note(suspect, s.failing[0]) })
		}
	}
	j.examineNodes()
	j.examineGates()
	for i := range j.out.Suspects {
		s := &j.out.Suspects[i]
		if s.Name != nodesSuspect && s.Name != gatesSuspect {
			j.examinePods(s)
		}
		if Open(*s) {
			j.out.Lasting = j.out.Lasting || j.outlastsDrains(s)
			s.Reported = s.Reported || Halts(*s) || !j.merelyWaits(s) && j.lasted(s.Since, j.reportAfter(s))
		}
	}
	if !slices.ContainsFunc(j.out.Suspects, Confirmed) {
		j.runTrials()
	}
	j.forget()
}

// outlastsDrains reports whether drained nodes should stop waiting for a suspect. To undo a drain is costly, so they wait longer for one that seems to be over.
func (j *judge) outlastsDrains(s *v1.Suspect) bool {
	switch {
	case s.Stage != v1.SuspectWatching && s.Symptom != v1.SymptomJobFailed:
		return true
	case s.WellSince != nil:
		return j.lasted(s.Since, 4*j.patience())
	default:
		return j.lasted(s.Since, 2*j.patience())
	}
}

// merelyWaits reports whether nothing is down, and nobody could speed the verdict up: a Job has failed once, or a retrial awaits a window.
func (j *judge) merelyWaits(s *v1.Suspect) bool {
	return s.Symptom == v1.SymptomJobFailed && len(s.FailedOn) < 2 && s.Stage != v1.SuspectNoControl ||
		s.Stage == v1.SuspectRetrial && s.Trial == nil && s.Symptom != v1.SymptomJobFailed && !j.MayDisturb
}

// failingTemplates lists those with a failing pod on an updated node, in order.
func (j *judge) failingTemplates() []Template {
	var templates []Template
	for _, pod := range j.Pods.Troubled() {
		if pod.Family() != "" && j.kindOf(pod) == Updated && j.symptom(pod) != "" {
			templates = append(templates, TemplateOf(pod))
		}
	}
	slices.SortFunc(templates, compareTemplates)
	return slices.Compact(templates)
}

func compareTemplates(a, b Template) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision))
}

// isNews reports whether a template's failing pods are reason to open a suspect. known may be nil.
func (j *judge) isNews(known *v1.Suspect, s *sample) bool {
	switch {
	case known != nil && (Open(*known) || known.Dismissed), len(s.failing) <= j.excused(s), j.failsElsewhere(s):
		return false
	case isJob(s.failing[0]):
		return j.jobIsNews(known, s)
	case known == nil, known.FailedElsewhere == 0 && len(known.FailedOn) == 0:
		// A deploy sends all new pods to updated nodes, so only a control can tell whose fault it is.
		return j.wasWell(s) || len(s.old) == 0 && j.baselines[s.Template].Failing == 0 &&
			slices.ContainsFunc(s.failing, func(pod *cluster.Pod) bool { return j.canBeTried(pod) && pod.CreationTimestamp.After(j.Began) })
	case ofNode(s.failing[0]):
		return slices.ContainsFunc(s.failing, func(pod *cluster.Pod) bool { return !slices.Contains(known.FailedOn, pod.Node) })
	case known.FailedElsewhere > 0:
		// It is flaky, or what it needs is down.
		return j.wasWell(s) && j.lasted(known.StageSince, j.backOff(known.FailedElsewhere)) &&
			slices.ContainsFunc(s.failing, func(pod *cluster.Pod) bool { return j.downFor(pod, j.patience()) })
	default:
		return true
	}
}

// jobIsNews lets one failed run pass if others have succeeded on updated nodes. Each trial
// takes a run, so a Job that fails everywhere, or has never succeeded, soon gets no more.
func (j *judge) jobIsNews(known *v1.Suspect, s *sample) bool {
	pod, tried := s.failing[0], known != nil && len(known.FailedOn) > 0
	repeated := len(s.failing) > 1 || !pod.Failed
	switch {
	case known != nil && !slices.ContainsFunc(s.failing, func(pod *cluster.Pod) bool { return pod.CreationTimestamp.After(known.StageSince.Time) }):
		return false
	case known != nil && known.FailedElsewhere > 0:
		return known.FailedElsewhere == 1 && repeated && j.wasWell(s) && !j.runsOnUpdated(s, j.Cluster.Node(pod.Node).Type)
	case !j.wasWell(s):
		return repeated && !tried || tried && len(known.RanOn) > 0
	default:
		return repeated || !j.runsOnUpdated(s, j.Cluster.Node(pod.Node).Type)
	}
}

func (j *judge) find(t Template) *v1.Suspect {
	if i := slices.IndexFunc(j.out.Suspects, func(s v1.Suspect) bool { return s.Name == t.Name && s.Revision == t.Revision }); i >= 0 {
		return &j.out.Suspects[i]
	}
	return nil
}

// open begins a suspicion, if there is room for it. What an earlier one about the same template showed is kept.
func (j *judge) open(t Template, describe func(*v1.Suspect)) {
	if count(j.out.Suspects, Open) >= maxOpen {
		return
	}
	if j.find(t) == nil {
		j.out.Suspects = append(j.out.Suspects, v1.Suspect{Name: t.Name, Revision: t.Revision})
	}
	s := j.find(t)
	s.Since, s.Misses, s.RanSeconds = j.Clock.Stamp(), 0, 0
	j.enter(s, v1.SuspectWatching)
	describe(s)
}

func (j *judge) enter(s *v1.Suspect, stage v1.SuspectStage) {
	s.Stage, s.StageSince, s.WellSince, s.Trial = stage, j.Clock.Stamp(), nil, nil
	s.Reported = s.Reported && stage != v1.SuspectCleared
}

// note records the pod that stands for a suspect's failure.
func (j *judge) note(s *v1.Suspect, pod *cluster.Pod) {
	if s.Symptom == v1.SymptomCannotStart && j.symptom(pod) != s.Symptom {
		// Those rounds may have shown only which nodes had the image.
		startOver(s)
	}
	s.Symptom, s.Detail, s.Node = j.symptom(pod), pod.Name, pod.Node
	if pod.CrashedSoon() || pod.Failed {
		s.RanSeconds = max(s.RanSeconds, int32(pod.RanFor/time.Second))
	}
}

// calmed reports whether a failure has been over for long enough.
func (j *judge) calmed(s *v1.Suspect, over bool) bool {
	if !over {
		s.WellSince = nil
		return false
	}
	if s.WellSince == nil {
		s.WellSince = new(j.Clock.Stamp())
	}
	return j.lasted(*s.WellSince, j.outlasting(s, shortestCalm))
}

// forget drops the cleared suspects that have shown nothing and, if there are too many, those that matter least.
func (j *judge) forget() {
	kept := slices.DeleteFunc(j.out.Suspects, func(s v1.Suspect) bool { return !Open(s) && worthKeeping(s) == 0 })
	for count(kept, Open)+maxCleared < len(kept) {
		least := slices.MinFunc(where(kept, func(s v1.Suspect) bool { return !Open(s) }), func(a, b v1.Suspect) int {
			return cmp.Or(worthKeeping(a)-worthKeeping(b), a.StageSince.Compare(b.StageSince.Time))
		})
		kept = slices.DeleteFunc(kept, func(s v1.Suspect) bool { return s.Name == least.Name && s.Revision == least.Revision })
	}
	if j.out.Suspects = kept; len(kept) == 0 {
		j.out.Suspects = nil
	}
}

func worthKeeping(s v1.Suspect) int {
	switch {
	case s.Dismissed:
		return 3
	case s.FailedElsewhere > 0 || len(s.FailedOn) > 0:
		return 2
	case s.Recoveries > 0:
		return 1
	default:
		return 0
	}
}
