package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner/verdict"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file finds the updated nodes that have failed since their return to service.

const (
	probeEvery = 30 * time.Second
	// probeEcho begins the Echo of those probes, which tells them from a grant's.
	probeEcho = "soak/"
)

// downNodes lists the nodes that this rollout has updated and that have since failed, unless old nodes fail as often.
func (v releaseView) downNodes() []verdict.DownNode {
	var (
		down                  []verdict.DownNode
		updated, old, oldDown int
	)
	for _, n := range v.policy.nodes {
		if n.betweenDrainAndReturn() {
			continue
		}
		symptom, detail := nodeSymptom(v.fleet, n)
		switch {
		case !v.rollout.hasUpdated(v.policy, n):
			if old++; symptom != "" {
				oldDown++
			}
		case n.updateBegan().Before(v.rollout.Started.Time):
			// It joined on the release, or took it long ago.
		default:
			if updated++; symptom != "" && (!n.ready || !v.impairedBefore(n)) {
				down = append(down, verdict.DownNode{Node: v.describe(n), Symptom: symptom, Detail: detail})
			}
		}
	}
	if oldDown > 0 && oldDown*updated >= len(down)*old {
		return nil
	}
	return down
}

func nodeSymptom(f *fleet, n *node) (_ v1.Symptom, detail string) {
	switch failed := n.failedSoakProbes(); {
	case n.ready && !n.impaired && len(failed) == 0, nodeLeaving(f, n) != nil:
		return "", ""
	case !n.ready:
		return v1.SymptomNodeDown, ""
	case n.impaired:
		return v1.SymptomTakesNoPods, text.List(cluster.ConditionsAgainstPods(n.Node))
	default:
		return v1.SymptomProbeFailed, bus.CleanText(text.List(failed), maxMessageBytes)
	}
}

func (v releaseView) impairedBefore(n *node) bool {
	return slices.Contains(v.rollout.Impaired, n.Name) || n.grant != nil && (len(n.grant.Conditions) > 0 || n.grant.Unverified)
}

func (n *node) failedSoakProbes() (failed []string) {
	if n.agent == nil || !strings.HasPrefix(n.agent.Echo, probeEcho) {
		return nil
	}
	for _, probe := range n.agent.Probes {
		if probe.Failure != "" {
			failed = append(failed, probe.Name)
		}
	}
	return failed
}

// repeatProbes has the canaries run their network probes again and again during the soak, and after it while one fails.
func (t rolloutTracker) repeatProbes(pol *policyState, r *rollout) {
	round := t.Now.Truncate(probeEvery)
	for _, n := range r.nodes {
		if n.grant != nil || len(n.agent.Probes) == 0 || r.Soaking == nil && len(n.failedSoakProbes()) == 0 ||
			!r.hasUpdated(pol, n) || n.updateBegan().Before(r.Started.Time) || slices.Contains(r.Impaired, n.Name) {
			continue
		}
		t.clock.wake(round.Add(probeEvery))
		if echo := fmt.Sprint(probeEcho, round.Unix()); !strings.HasPrefix(n.agent.Echo, echo) {
			t.out.command(n, bus.Command{Action: bus.ActionReport, Echo: echo, Probe: true})
		}
	}
}
