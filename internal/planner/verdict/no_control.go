package verdict

import (
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Nodes, their DaemonSet and static pods, and gates cannot be tried elsewhere.
// Their failure holds the rollout for as long as it lasts, and never bars a release.

// The names of the suspects that are not workloads.
const (
	nodesSuspect = "Nodes"
	gatesSuspect = "Gates"
)

// isolatedAmong is how many updated nodes there must be for each that fails, for the failure to be that node's own.
const isolatedAmong = 10

// Halts reports whether a suspect is a lasting failure of updated nodes themselves, which would have failed their check after the reboot.
func Halts(s v1.Suspect) bool {
	return s.Stage == v1.SuspectNoControl && (s.Name == nodesSuspect || strings.HasPrefix(s.Name, "DaemonSet/") || strings.HasPrefix(s.Name, "StaticPod/"))
}

func (j *judge) examineNodes() {
	t := Template{Name: nodesSuspect}
	var known []string
	if s := j.find(t); s != nil && !Open(*s) {
		if s.Dismissed = s.Dismissed && len(j.Down) > 0; s.Dismissed {
			return
		}
		s.FailedOn = where(s.FailedOn, func(name string) bool {
			return slices.ContainsFunc(j.Down, func(n DownNode) bool { return n.Name == name })
		})
		known = s.FailedOn
	}
	news := slices.IndexFunc(j.Down, func(n DownNode) bool { return !slices.Contains(known, n.Name) })
	if s := j.find(t); news >= 0 && (s == nil || !Open(*s)) {
		j.open(t, func(s *v1.Suspect) { noteNode(s, j.Down[news]) })
	}
	s := j.find(t)
	if s == nil || !Open(*s) {
		return
	}
	if j.nodesRecovered(s) {
		j.enter(s, v1.SuspectCleared)
		return
	}
	if len(j.Down) == 0 {
		return
	}
	nodes := make([]Node, len(j.Down))
	for i, n := range j.Down {
		nodes[i] = n.Node
	}
	if !slices.ContainsFunc(nodes, func(n Node) bool { return n.Name == s.Node }) {
		if s.WellSince == nil && j.Cluster.Node(s.Node).Kind == Updated {
			s.Recoveries++
		}
		noteNode(s, j.Down[0])
	}
	// A spot instance is not Ready for some minutes before its Node is deleted.
	wait := j.patience()
	if len(nodes) == 1 {
		wait = max(wait, min(j.ReadyWithin, 5*wait))
	}
	if j.lasted(s.Since, wait) {
		j.judgeWithoutControl(s, nodes)
	}
}

// nodesRecovered waits longer each time that nodes come back by themselves, unless that is rare. A host that panics under load does so.
func (j *judge) nodesRecovered(s *v1.Suspect) bool {
	// While the suspect is only watched, FailedOn has the nodes that were let go earlier.
	over := !slices.ContainsFunc(j.Down, func(n DownNode) bool { return s.Stage != v1.SuspectWatching || !slices.Contains(s.FailedOn, n.Name) })
	cameBack := j.Cluster.Node(s.Node).Kind == Updated
	if over && cameBack && s.WellSince == nil {
		s.Recoveries++
	}
	if !j.calmed(s, over) {
		return false
	}
	frequent := s.Recoveries > 1 && s.Recoveries*isolatedAmong > j.Updated
	return !frequent || j.lasted(*s.WellSince, time.Duration(min(s.Recoveries, maxNodes))*j.watchFor())
}

func noteNode(s *v1.Suspect, n DownNode) { s.Symptom, s.Detail, s.Node = n.Symptom, n.Detail, n.Name }

// judgeWithoutControl is for a lasting failure. On a few of many nodes it is let go, once it has had time to spread.
func (j *judge) judgeWithoutControl(s *v1.Suspect, failing []Node) {
	isolated := len(failing) <= maxNodes && !slices.ContainsFunc(failing, func(n Node) bool {
		alike := count(failing, func(other Node) bool { return other.Type == n.Type })
		if s.Name == nodesSuspect {
			alike += int(s.Recoveries)
		}
		return alike*isolatedAmong > len(j.updatedLike(n))
	})
	var names []string
	for _, n := range failing {
		names = append(names, n.Name)
	}
	names = last(distinct(names), maxNodes)
	switch {
	case isolated && j.lasted(s.Since, j.patience()+j.watchFor()):
		s.FailedOn = names
		j.enter(s, v1.SuspectCleared)
	case !isolated && s.Stage == v1.SuspectWatching:
		s.FailedOn = names
		j.enter(s, v1.SuspectNoControl)
	case s.Stage == v1.SuspectNoControl:
		s.FailedOn = names
	}
}

func (j *judge) nodesOf(pods []*cluster.Pod) (nodes []Node) {
	for _, pod := range pods {
		nodes = append(nodes, j.Cluster.Node(pod.Node))
	}
	return nodes
}

func (j *judge) examineGates() {
	t := Template{Name: gatesSuspect}
	switch s := j.find(t); {
	case j.Gates != nil && j.Gates.Closed != "" && s == nil:
		j.open(t, func(s *v1.Suspect) { s.Symptom, s.Detail = v1.SymptomGateClosed, j.Gates.Closed })
	case s == nil:
	case j.Gates == nil || j.Gates.Open:
		j.enter(s, v1.SuspectCleared)
	case j.Gates.Closed != "":
		s.Detail = j.Gates.Closed
	}
}
