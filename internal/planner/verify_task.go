package planner

import (
	"slices"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// verifyTask tells the verifier what the rebooted node must prove.
func verifyTask(f *nodeFacts) *bus.VerifyTask {
	g := f.grant
	task := &bus.VerifyTask{OldBootID: g.BootID, Target: g.Target, Conditions: g.Conditions}
	if agent := f.node.agent; agent != nil {
		task.AgentBootID, task.AgentVersion, task.Probes = agent.BootID, agent.Host.Version, probeResults(g, agent)
		if host := f.node.packages; host != nil && host.Unfinished.Target != "" {
			// The host's version is not proven yet.
			task.AgentVersion = ""
		}
	}
	for _, ds := range g.DaemonSets {
		task.DaemonSets = append(task.DaemonSets, bus.DaemonSetSeen(ds))
	}
	for _, pod := range g.StaticPods {
		task.StaticPods = append(task.StaticPods, bus.StaticPodSeen(pod))
	}
	if task.Borrowed = g.Purpose == v1.PurposeMaintenance; task.Borrowed {
		task.AgentBootID, task.AgentVersion = "", ""
	}
	if g.WithoutDrain || task.Borrowed && f.node.bootID() == g.BootID {
		// The same boot and the same containers will do.
		task.OldBootID = ""
		for i := range task.DaemonSets {
			task.DaemonSets[i].Run = ""
		}
		for i := range task.StaticPods {
			task.StaticPods[i].Run = ""
		}
	}
	return task
}

func probeAfterReboot(g *v1.Grant) bus.Command {
	return bus.Command{Action: bus.ActionReport, Echo: g.ID + "/rebooted", Probe: true}
}

// probeResults says how the probes that passed before the reboot fare now.
func probeResults(g *v1.Grant, agent *Agent) []bus.Probe {
	var results []bus.Probe
	for _, name := range g.Probes {
		i := slices.IndexFunc(agent.Probes, func(probe bus.Probe) bool { return probe.Name == name })
		switch {
		case agent.Echo != probeAfterReboot(g).Echo:
			results = append(results, bus.Probe{Name: name, Failure: "not tried yet"})
		case i >= 0:
			results = append(results, agent.Probes[i])
		default:
			// The agent is no longer set to run this one.
		}
	}
	return results
}

func passedProbes(probes []bus.Probe) []string {
	var passed []string
	for _, probe := range probes {
		if probe.Failure == "" {
			passed = append(passed, probe.Name)
		}
	}
	return passed
}
