package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// probeBaseline is taken after the drain. On a cluster of one node, DNS is down
// by then and stays down until the uncordon, so it must not be required.
func probeBaseline(probes []bus.Probe) []string {
	var passed []string
	for _, probe := range probes {
		if probe.Failure == "" {
			passed = append(passed, probe.Name)
		}
	}
	return passed
}

// probeAgain returns how the baseline's probes fare in the new boot, and keeps
// the agent trying while any fails.
func (p *pass) probeAgain(n *node, g *v1.Grant) []bus.Probe {
	question := bus.Command{Action: bus.ActionReport, Echo: g.ID + "/rebooted", Probe: true}
	var results []bus.Probe
	for _, name := range g.Probes {
		i := slices.IndexFunc(n.agent.Probes, func(probe bus.Probe) bool { return probe.Name == name })
		switch {
		case n.agent.Echo != question.Echo:
			results = append(results, bus.Probe{Name: name, Failure: "not tried yet"})
		case i >= 0:
			results = append(results, n.agent.Probes[i])
		default:
			// The agent is no longer set to run this one.
		}
	}
	if len(probeBaseline(results)) < len(results) {
		p.command(n, question)
	}
	return results
}
