package main

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/process"
)

// labProcess names this process, which runs the kubelets, the observer and a large fleet's agents.
const labProcess = "kubelets, agents and observer"

// usage is the CPU and memory use of each process of a lab, by name, at one moment.
type usage struct {
	at      time.Time
	machine procfs.CPUStat
	of      map[string]process.Usage
}

func usageOf(l *lab.Lab) (u usage, err error) {
	pids := map[string]int{labProcess: os.Getpid()}
	for name, server := range l.Servers() {
		pids[name] = server.PID()
	}
	for _, name := range lab.ServiceNames {
		for _, replica := range l.Service(name).Replicas() {
			pids[name.Account()] = replica.PID()
		}
	}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return u, err
	}
	stat, err := proc.Stat()
	if err != nil {
		return u, err
	}
	u = usage{at: time.Now(), machine: stat.CPUTotal, of: map[string]process.Usage{}}
	for name, pid := range pids {
		if u.of[name], err = process.UsageOf(pid); err != nil {
			return u, err
		}
	}
	return u, nil
}

// cpuSince shows how busy the machine was, and which processes used it.
func (u usage) cpuSince(before usage, when string) []figure {
	span := u.at.Sub(before.at).Seconds()
	var each []figure
	var all, refit float64
	for _, name := range slices.Sorted(maps.Keys(u.of)) {
		cores := (u.of[name].CPU - before.of[name].CPU).Seconds() / span
		each, all = append(each, figure{measure: "  " + name, unit: "cores", got: cores}), all+cores
		if slices.ContainsFunc(lab.ServiceNames, func(s lab.ServiceName) bool { return s.Account() == name }) {
			refit += cores
		}
	}
	percent := 100 / span / float64(runtime.NumCPU())
	return append([]figure{
		{measure: "CPU unused, " + when, unit: "%", got: percent * (u.machine.Idle - before.machine.Idle)},
		{measure: "CPU withheld by a hypervisor", unit: "%", got: percent * (u.machine.Steal - before.machine.Steal)},
		{measure: "Refit's services' share of the lab's CPU", unit: "%", got: 100 * refit / all},
	}, each...)
}

func (u usage) peaks() (figures []figure) {
	for _, name := range lab.ServiceNames {
		target := 400.0
		if name == lab.Bus {
			target = 600
		}
		figures = append(figures, figure{measure: "Peak memory, " + string(name), unit: "MiB", got: mebibytes(u.of[name.Account()].Peak), target: target})
	}
	return figures
}
