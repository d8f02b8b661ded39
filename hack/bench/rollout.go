package main

import (
	"maps"
	"slices"
	"time"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
)

const policyName = "all"

// work describes a rollout, and how long its hosts and pods take to stop and start.
type work struct {
	nodes, budget             int
	podStop, reboot, podStart time.Duration
}

func (w work) options(nodes []lab.NodeSpec) lab.Options {
	return lab.Options{Nodes: nodes, PodStopTime: w.podStop, RebootTime: w.reboot, PodStartTime: w.podStart, Timeout: time.Hour}
}

// waves counts the groups of nodes that update together, if one canary goes first and each updated node lets one more go.
func (w work) waves() (waves int) {
	for updated := 0; updated < w.nodes; updated += min(1+updated, w.budget) {
		waves++
	}
	return waves
}

// ideal is the rollout's duration if each wave waits only for its pods to stop, its hosts to reboot and their DaemonSet pods to start.
func (w work) ideal() time.Duration {
	return time.Duration(w.waves()) * (w.podStop + w.reboot + w.podStart)
}

// await waits until a count is reached, and prints its progress.
func (b *bench) await(l *lab.Lab, what string, want int, count func() int) error {
	said := time.Now()
	return l.Wait(what, func() bool {
		have := count()
		if time.Since(said) > 30*time.Second {
			b.say("%d of %d %s; %d in flight", have, want, what, len(l.Ledger().Grants))
			said = time.Now()
		}
		return have >= want
	})
}

func countHosts(l *lab.Lab, holds func(*lab.Host, v1.NodeUpdateStatus) bool) (count int) {
	for _, host := range l.Hosts() {
		if holds(host, l.Status(host.Name)) {
			count++
		}
	}
	return count
}

func (b *bench) awaitStatuses(l *lab.Lab) error {
	return b.await(l, "nodes to show a version", len(l.Hosts()), func() int {
		return countHosts(l, func(_ *lab.Host, s v1.NodeUpdateStatus) bool { return s.Version != "" })
	})
}

// roll measures the time from the policy's creation until the last grant has ended and every status says so.
func (b *bench) roll(l *lab.Lab, budget string) (took time.Duration, err error) {
	began := time.Now()
	if err := l.ApplyPolicy(policyName, "{budget: {maxUnavailable: "+budget+"}, canary: {soak: 0s}}"); err != nil {
		return 0, err
	}
	err = b.await(l, "nodes to be updated", len(l.Hosts()), func() int {
		return countHosts(l, func(host *lab.Host, s v1.NodeUpdateStatus) bool {
			return s.Phase == v1.PhaseUpToDate && s.Version == lab.NewVersion && host.Reboots() > 0
		})
	})
	if err == nil {
		err = l.Wait("the last slot to be free", func() bool { return len(l.Ledger().Grants) == 0 })
	}
	return time.Since(began), err
}

// judge waits until Refit has cleaned up every Node, and records the time and the requests that Refit added. It fails if a promise was broken.
func (b *bench) judge(l *lab.Lab, began time.Time, ownTime float64, requestsAllowed int) error {
	if err := l.Wait("the last marks to go", func() bool { return !l.Observer.Tidying() }); err != nil {
		return err
	}
	ended := time.Now()
	report, err := l.Observer.Report(l.Context())
	if err != nil {
		return err
	}
	counts, err := countRequests(l, began, ended)
	if err != nil {
		return err
	}
	evictions := 0
	for _, count := range report.Evictions {
		evictions += count
	}
	own := slices.Sorted(maps.Values(report.OwnTime))
	b.record(
		figure{measure: "Own time per node, median", unit: "s", got: own[len(own)/2].Seconds(), target: ownTime},
		figure{measure: "Own time per node, longest", unit: "s", got: own[len(own)-1].Seconds()},
		figure{measure: "Most nodes cordoned at once", got: float64(report.MostCordoned)})
	b.record(counts.perNode(len(l.Hosts()), evictions, requestsAllowed)...)
	return report.Err()
}
