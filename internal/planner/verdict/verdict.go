// Package verdict judges a release by how everything fares on the nodes that run it.
// Facts go in and a verdict comes out: it does no I/O, and changes no ledger.
//
// Stopping is cheap, so any failure of something that was well makes a suspect
// (suspects.go), and no node starts. A bar needs proof, which an experiment
// gives (experiment.go): the pod fails on an updated node, runs on an old one,
// and fails on an updated one again.
package verdict

import (
	"slices"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Finding is what follows from the evidence.
type Finding int

// The findings.
const (
	// Unchanged means that nothing new is known.
	Unchanged Finding = iota
	// NoEvidence means that a soak must begin again: no moved pod is ready on an updated node, or nodes or gates have failed.
	NoEvidence
	SoakBegins
	Proven
	// Bad means that a suspect has just been confirmed.
	Bad
)

// Verdict is a finding, with the evidence for it and what to do next.
type Verdict struct {
	Finding Finding
	Evidence
	// Suspects and Incidents are to be stored for the next verdict.
	Suspects  []v1.Suspect
	Incidents []v1.Incident
	// Lasting is set once a suspicion is too old for a drained node to wait for its end.
	Lasting bool
	// Steering says where new pods should go, and Evict which pods should be made anew.
	Steering Steering
	Evict    []v1.Eviction
	// Failing lists the pods that fail on the nodes of a bad release, and could run elsewhere.
	Failing []*cluster.Pod
	// FailEverywhere lists the templates whose new pods fail on old nodes too. To evict another would take it down.
	FailEverywhere []Template
}

// Template identifies pods that are alike.
type Template struct{ Name, Revision string }

// TemplateOf is the template that a pod was made from.
func TemplateOf(pod *cluster.Pod) Template { return Template{pod.Family(), pod.Revision} }

// judge is one call of Judge.
type judge struct {
	Facts
	out       Verdict
	baselines map[Template]v1.WorkloadBaseline
	samples   map[Template]*sample
	// alike has the nodes by kind and type.
	alike map[Node][]Node
}

// Judge gives the verdict on one release.
func Judge(facts Facts) Verdict {
	j := &judge{Facts: facts, baselines: make(map[Template]v1.WorkloadBaseline, len(facts.Workloads)), samples: map[Template]*sample{}}
	for _, w := range facts.Workloads {
		j.baselines[Template{w.Name, w.Revision}] = w
	}
	j.out.Incidents = slices.Clone(facts.Incidents)
	for i := range facts.Suspects {
		j.out.Suspects = append(j.out.Suspects, *facts.Suspects[i].DeepCopy())
	}
	if !j.Bad {
		j.examine()
	}
	switch {
	case j.Bad:
		j.rescue()
	case slices.ContainsFunc(j.out.Suspects, Confirmed):
		j.out.Finding = Bad
	case j.Soak != nil:
		j.out.Evidence = j.gather()
		j.out.Finding = j.soak()
	}
	return j.out
}

func (j *judge) soak() Finding {
	switch evidence, soak := j.out.Evidence, j.Soak; {
	// A workload that is cleared has passed a test of its own. For nodes and gates the soak is that test.
	case j.out.Lasting && slices.ContainsFunc(j.out.Suspects, func(s v1.Suspect) bool { return Halts(s) || s.Name == gatesSuspect }):
		return NoEvidence
	case Suspected(j.out.Suspects):
		return Unchanged
	case !evidence.AnyReady:
		return NoEvidence
	case evidence.Starting > 0 || !soak.CanariesBack:
		return Unchanged
	case soak.Since == nil && !soak.PodsMoving:
		return SoakBegins
	// Stored times are rounded down to the second.
	case soak.Since != nil && j.Clock.Reached(soak.Since.Add(time.Second+j.SoakLength)) && (j.Gates == nil || j.Gates.Open):
		return Proven
	default:
		return Unchanged
	}
}
