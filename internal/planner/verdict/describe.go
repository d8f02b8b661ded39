package verdict

import (
	"fmt"
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var symptoms = map[v1.Symptom]string{
	v1.SymptomCrashing:    "keeps crashing",
	v1.SymptomCannotStart: "cannot pull its image or create its container",
	v1.SymptomNotReady:    "does not become ready",
	v1.SymptomJobFailed:   "failed",
}

// Subject names what a suspect is about.
func Subject(s v1.Suspect) string {
	switch s.Name {
	case nodesSuspect:
		return "Node " + s.Node
	case gatesSuspect:
		return "A gate of the proof"
	default:
		return cluster.DescribeWorkload(s.Name)
	}
}

// Failure says what failed, where and since when.
func Failure(s v1.Suspect) string {
	since, others := text.Time(s.Since.Time), ""
	if more := slices.DeleteFunc(distinct(s.FailedOn), func(name string) bool { return name == s.Node }); len(more) > 0 {
		others = ". It has also failed on " + text.List(more)
	}
	switch s.Symptom {
	case v1.SymptomGateClosed:
		return fmt.Sprintf("A gate of the proof has been closed since %s. %s", since, s.Detail)
	case v1.SymptomNodeDown:
		return fmt.Sprintf("The updated node %s is not Ready (first seen at %s)%s", s.Node, since, others)
	case v1.SymptomProbeFailed:
		return fmt.Sprintf("These network probes now fail on the updated node %s: %s (first seen at %s)%s", s.Node, s.Detail, since, others)
	case v1.SymptomTakesNoPods:
		return fmt.Sprintf("The updated node %s takes no pods, because of %s (first seen at %s)%s", s.Node, s.Detail, since, others)
	default:
		how := symptoms[s.Symptom]
		if s.Symptom == v1.SymptomCrashing && s.Stage == v1.SuspectWatching {
			how = "has crashed"
		}
		return fmt.Sprintf("%s was healthy, but its pod %s %s on the updated node %s (first seen at %s)%s", Subject(s), s.Detail, how, s.Node, since, others)
	}
}

// Describe adds what the control showed, and what happens next.
func Describe(s v1.Suspect, incidents []v1.Incident) string {
	failure, control := Failure(s), ""
	if len(s.RanOn) > 0 {
		control = ". As a control, a new pod ran well on " + text.List(distinct(s.RanOn)) + ", without the update"
	}
	switch {
	case s.Name == gatesSuspect:
		return failure + ". The rollout goes on when it opens"
	case s.Stage == v1.SuspectConfirmed && len(s.FailedOn) > len(s.RanOn):
		return failure + control + ", and the next one failed on an updated node again"
	case s.Stage == v1.SuspectConfirmed:
		return fmt.Sprintf("%s%s. That has happened %d times within a few nodes, to different workloads", failure, control, len(incidents))
	case s.Symptom == v1.SymptomJobFailed && s.Stage == v1.SuspectControl:
		return failure + control + ". Refit is waiting for its next run, on a node that is not updated"
	case s.Symptom == v1.SymptomJobFailed && s.Stage == v1.SuspectRetrial:
		return failure + control + ". Refit is waiting for its next run, on an updated node"
	case s.Stage == v1.SuspectRetrial && s.Trial == nil:
		return failure + control + ". Refit will try a new pod on an updated node, as soon as it may evict one"
	case s.Stage == v1.SuspectControl:
		return failure + control + ". Refit is trying a new pod on a node that is not updated"
	case s.Stage == v1.SuspectRetrial:
		return failure + control + ". Refit is checking whether a new pod fails on an updated node again"
	case Halts(s):
		return failure + ". The rollout goes on when that has recovered"
	case s.Stage == v1.SuspectNoControl:
		return failure + control + ". The pod cannot be moved to a node that is not updated, so there is no control. The rollout goes on when it has recovered"
	default:
		return failure + control + ". Refit is waiting to see whether that lasts"
	}
}

// DescribePod says how a pod fails on a bad release.
func DescribePod(pod *cluster.Pod) string {
	return fmt.Sprintf("Pod %s of %s fails on the updated node %s", pod.Name, cluster.DescribeWorkload(pod.Workload), pod.Node)
}

// WhyCleared explains the end of a suspicion, from the suspect before and after.
func WhyCleared(before, after v1.Suspect) string {
	switch {
	case after.Dismissed:
		return "The policy was resumed"
	case after.FailedElsewhere > before.FailedElsewhere:
		return "Its pods fail on nodes that are not updated too"
	case len(after.FailedOn) > 0:
		return "Nothing more has shown that the update is the cause"
	default:
		return "It has recovered"
	}
}
