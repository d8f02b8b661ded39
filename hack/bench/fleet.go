package main

import (
	"context"
	"fmt"
	"time"

	"github.com/refit-operator/refit/test/lab"
)

const (
	fleetPodsPerNode = 2
	// fleetWorkloads is how many workloads share each of a node's pod slots. At 5,000 nodes, each has 100 replicas.
	fleetWorkloads = 50
)

func fleet(ctx context.Context, b *bench) error {
	w := work{nodes: b.nodes, budget: b.nodes / 10, podStop: time.Second, reboot: time.Minute, podStart: time.Second}
	nodes := lab.Nodes(w.nodes, lab.NodeSpec{Driver: lab.InMemory})
	b.say("registering %d nodes", w.nodes)
	return b.inLab(ctx, w.options(nodes), func(l *lab.Lab) error {
		b.say("starting %d pods", fleetPodsPerNode*w.nodes)
		if err := l.Run(spread(nodes)...); err != nil {
			return err
		}
		if err := b.awaitStatuses(l); err != nil {
			return err
		}
		if err := b.restartBus(l); err != nil {
			return err
		}
		if err := b.rollFleet(l, w); err != nil {
			return err
		}
		return b.measureIdle(l)
	})
}

func spread(nodes []lab.NodeSpec) []lab.Workload {
	workloads := make([]lab.Workload, fleetPodsPerNode*fleetWorkloads)
	for i := range workloads {
		workloads[i].Name = fmt.Sprint("app-", i)
		for n := i % fleetWorkloads; n < len(nodes); n += fleetWorkloads {
			workloads[i].On = append(workloads[i].On, nodes[n].Name)
		}
	}
	return workloads
}

// restartBus kills the bus, and measures how long the new, empty one takes to hold every agent's state.
func (b *bench) restartBus(l *lab.Lab) error {
	b.say("restarting the bus")
	began := time.Now()
	l.Service(lab.Bus).Restart()
	if err := b.await(l, "agents to return", len(l.Hosts()), func() int {
		return int(l.Service(lab.Bus).Metric("refit_bus_stream_messages", `stream="STATE"`))
	}); err != nil {
		return err
	}
	ended := time.Now()
	counts, err := countRequests(l, began, ended)
	b.record(
		figure{measure: "All agents back after a bus restart", unit: "s", got: ended.Sub(began).Seconds(), target: 60},
		figure{measure: "API requests meanwhile, in all", got: float64(counts.total())})
	b.record(counts.kinds(1)...)
	return err
}

func (b *bench) rollFleet(l *lab.Lab, w work) error {
	b.say("rolling out, in ideally %d waves and %s", w.waves(), w.ideal())
	before, err := usageOf(l)
	if err != nil {
		return err
	}
	took, err := b.roll(l, "10%")
	if err != nil {
		return err
	}
	after, err := usageOf(l)
	if err != nil {
		return err
	}
	scheduler := l.Service(lab.Scheduler)
	b.record(
		figure{measure: "Rollout", unit: "s", got: took.Seconds(), ideal: w.ideal().Seconds()},
		figure{measure: "Rollout, in times the ideal", got: took.Seconds() / w.ideal().Seconds(), ideal: 1, target: 1.3},
		figure{measure: "A pass of the scheduler with its requests, mean", unit: "s",
			got: scheduler.Metric("refit_scheduler_pass_seconds_sum") / scheduler.Metric("refit_scheduler_pass_seconds_count")})
	b.record(after.cpuSince(before, "during the rollout")...)
	b.record(after.peaks()...)
	b.say("rolled out in %s; judging", took.Round(time.Second))
	return b.judge(l, before.at, 0, 20)
}
