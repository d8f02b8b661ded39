package verdict

import (
	"slices"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file says how much evidence a bar needs. A round is a control that runs well, followed by a lasting failure on
// an updated node. A flaky workload can do that by chance, and the more pods are watched, the likelier one of them will.

const (
	// fewNodes is how many updated nodes run too few pods for such a coincidence to be likely.
	fewNodes = 2
	// manyWorkloads is how many must fail on one node for chance to be no explanation.
	manyWorkloads = 3
	// So many incidents, while the rollout advances by no more than incidentsWithin nodes, bar a release.
	incidentsThatBar = 4
	incidentsWithin  = 5
)

// enoughRounds reports whether the suspect's latest failure confirms it.
func (j *judge) enoughRounds(s *v1.Suspect, pods *sample) bool {
	// The old node may only have had the image already, so a pull that fails never bars a release.
	if s.Symptom == v1.SymptomCannotStart {
		return false
	}
	node := j.Cluster.Node(s.Node)
	// One broken node among many is no bad release.
	if len(j.updatedLike(node)) > fewNodes && len(distinct(s.FailedOn)) < 2 {
		return false
	}
	needed := 2
	switch {
	case j.spreadOn(s, node.Name) == noneRuns:
		needed = 1
	case j.runsOnUpdated(pods, node.Type):
		needed = 3
	}
	// A Job's pod fails for good at its first crash.
	if s.Symptom == v1.SymptomJobFailed {
		needed++
	}
	if wanted := j.controlType(s); wanted != "" && s.Symptom != v1.SymptomJobFailed && !slices.ContainsFunc(s.RanOn, func(name string) bool { return j.Cluster.Node(name).Type == wanted }) {
		// Every control has landed on other hardware, so Refit tries for a better one.
		needed += 2
	}
	return len(s.RanOn) >= needed+int(min(s.FailedElsewhere, 2))
}

func (j *judge) applicationsOn(node string) []*cluster.Pod {
	return where(j.Pods.OnNode(node), func(pod *cluster.Pod) bool { return pod.Active() && Shows(pod) })
}

// spread is how many of the application pods around a failure fail too.
type spread int

const (
	// fewFail also stands for a workload that is known to recover.
	fewFail spread = iota
	// mostFail shortens the waits of an experiment.
	mostFail
	// noneRuns also makes one round enough.
	noneRuns
)

// spreadOn looks at the canaries together, or at a later one on which many workloads fail.
func (j *judge) spreadOn(s *v1.Suspect, node string) spread {
	if j.knownToRecover(s) {
		return fewFail
	}
	pods := j.applicationsOn(node)
	if j.failingWorkloadsOn(node) < manyWorkloads {
		alike := j.updatedLike(j.Cluster.Node(node))
		if j.Proven || len(alike) > fewNodes {
			return fewFail
		}
		pods = nil
		for _, n := range alike {
			pods = append(pods, j.applicationsOn(n.Name)...)
		}
	}
	failing := count(pods, func(pod *cluster.Pod) bool { return downByCrash(pod) || j.symptom(pod) != "" })
	running := count(pods, func(pod *cluster.Pod) bool { return pod.Ready && !pod.CrashedSoon() && j.ranWell(pod, shortestControl) })
	switch {
	case failing == 0 || failing < running:
		return fewFail
	case running > 0:
		return mostFail
	default:
		return noneRuns
	}
}

// knownToRecover reports whether the suspect's pods have crashed and then run before, on either kind of node.
func (j *judge) knownToRecover(s *v1.Suspect) bool {
	return s.Recoveries > 0 || slices.ContainsFunc(j.podsOf(s).old, func(pod *cluster.Pod) bool {
		return pod.CrashedSoon() && j.ranWell(pod, recentCrash)
	})
}

// failingWorkloadsOn includes those whose pods have since been moved off as controls.
func (j *judge) failingWorkloadsOn(node string) int {
	return count(j.out.Suspects, func(s v1.Suspect) bool { return Open(s) && (s.Node == node || slices.Contains(s.FailedOn, node)) })
}

func (j *judge) updatedLike(node Node) []Node {
	return j.nodesOfType(Updated, node.Type)
}

func (j *judge) nodesOfType(kind NodeKind, instanceType string) []Node {
	if j.alike == nil {
		j.alike = map[Node][]Node{}
		for _, n := range j.Cluster.Nodes() {
			key := Node{Kind: n.Kind, Type: n.Type}
			j.alike[key] = append(j.alike[key], n)
		}
	}
	return j.alike[Node{Kind: kind, Type: instanceType}]
}

// recordIncident reports whether failures that a move cures have become too frequent to be chance.
// Those that began before the last one was cured count as one, since a single outage could explain them all.
func (j *judge) recordIncident(s *v1.Suspect) bool {
	incidents := where(j.out.Incidents, func(old v1.Incident) bool { return j.Updated-old.Updated <= incidentsWithin })
	sameOutage := len(incidents) > 0 && len(s.RanOn) == 1 && !s.Since.After(incidents[len(incidents)-1].At.Time)
	if sameOutage || s.Symptom == v1.SymptomCannotStart || s.Symptom == v1.SymptomJobFailed || s.FailedElsewhere > 0 || j.knownToRecover(s) {
		return false
	}
	j.out.Incidents = last(append(incidents, v1.Incident{Name: s.Name, Node: s.Node, At: j.Clock.Stamp(), Updated: j.Updated}), 2*incidentsThatBar)
	var workloads, nodes []string
	for _, incident := range j.out.Incidents {
		workloads, nodes = append(workloads, incident.Name), append(nodes, incident.Node)
	}
	return len(j.out.Incidents) >= incidentsThatBar && len(distinct(workloads)) >= manyWorkloads && len(distinct(nodes)) > 1
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
