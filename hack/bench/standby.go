package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-operator/refit/test/lab"
)

const (
	replicas  = 3
	takeovers = 5
)

// shares names the metric that counts each service's work.
var shares = []struct {
	service lab.ServiceName
	metric  string
	labels  []string
}{
	{lab.Drainer, "refit_task_passes_total", nil},
	{lab.Verifier, "refit_task_passes_total", nil},
	{lab.StatusWriter, "refit_api_requests_total", []string{`method="put"`}},
}

func standby(ctx context.Context, b *bench) error {
	// Pods stop slowly enough for each drain to be repeated, and so to reach a second replica.
	w := work{nodes: 30, budget: 15, podStop: 3 * time.Second, reboot: 3 * time.Second, podStart: time.Second}
	return b.inLab(ctx, w.options(lab.Nodes(w.nodes, lab.NodeSpec{Driver: lab.InMemory})), func(l *lab.Lab) error {
		if err := b.measureShares(l, w); err != nil {
			return err
		}
		if err := b.measureTakeovers(l, "SIGKILL", func(r *lab.Replica) error { r.Kill(); return nil }); err != nil {
			return err
		}
		return b.measureTakeovers(l, "SIGTERM", func(r *lab.Replica) error { return r.Terminate(30 * time.Second) })
	})
}

func (b *bench) measureShares(l *lab.Lab, w work) error {
	var names []string
	for _, host := range l.Hosts() {
		names = append(names, host.Name)
	}
	// A critical pod is evicted last. By then two replicas may be working on the same drain, and both could evict it.
	critical := func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "system-cluster-critical" }
	if err := l.Run(lab.Workload{Name: "first", On: names}, lab.Workload{Name: "last", On: names, Edit: critical}); err != nil {
		return err
	}
	for _, share := range shares {
		for range replicas - 1 {
			if err := l.Wait("a new "+string(share.service), l.Service(share.service).Start().Ready); err != nil {
				return err
			}
		}
	}
	if err := b.awaitStatuses(l); err != nil {
		return err
	}
	// The first replica has worked alone until now.
	before := map[*lab.Replica]float64{}
	for _, share := range shares {
		for _, replica := range l.Service(share.service).Replicas() {
			before[replica], _ = replica.Metric(share.metric, share.labels...)
		}
	}
	if _, err := b.roll(l, fmt.Sprint(w.budget)); err != nil {
		return err
	}
	for _, share := range shares {
		var done []float64
		var all float64
		for _, replica := range l.Service(share.service).Replicas() {
			count, _ := replica.Metric(share.metric, share.labels...)
			done, all = append(done, count-before[replica]), all+count-before[replica]
		}
		for i, count := range done {
			b.record(figure{measure: fmt.Sprintf("Share of %s %d", share.service, i+1), unit: "%", got: 100 * count / all, ideal: 100.0 / replicas})
		}
	}
	if err := b.measureEvictions(l); err != nil {
		return err
	}
	if err := l.Wait("the last marks to go", func() bool { return !l.Observer.Tidying() }); err != nil {
		return err
	}
	report, err := l.Observer.Report(l.Context())
	return errors.Join(err, report.Err())
}

func (b *bench) measureEvictions(l *lab.Lab) error {
	requests, err := l.Observer.Requests()
	var evictions float64
	pods := map[string]bool{}
	for _, r := range requests {
		if r.Subresource == "eviction" {
			evictions, pods[string(r.UID)] = evictions+1, true
		}
	}
	b.record(figure{measure: "Eviction requests per evicted pod", got: evictions / float64(len(pods)), ideal: 1})
	return err
}

// measureTakeovers measures the time from signalling the leader until the standby's first reconcile.
func (b *bench) measureTakeovers(l *lab.Lab, signal string, end func(*lab.Replica) error) error {
	schedulers := l.Service(lab.Scheduler)
	var took []float64
	for range takeovers {
		leader, next := schedulers.Replicas()[0], schedulers.Start()
		if err := l.Wait("the standby to be ready", next.Ready); err != nil {
			return err
		}
		began := time.Now()
		if err := end(leader); err != nil {
			return err
		}
		if err := l.Wait("the standby's first pass", func() bool {
			passes, _ := next.Metric("refit_scheduler_pass_seconds_count")
			return passes > 0
		}); err != nil {
			return err
		}
		took = append(took, time.Since(began).Seconds())
		b.say("took over %.1f s after %s", took[len(took)-1], signal)
	}
	slices.Sort(took)
	b.record(
		figure{measure: "Takeover after " + signal + ", median", unit: "s", got: took[takeovers/2]},
		figure{measure: fmt.Sprintf("Takeover after %s, longest of %d", signal, takeovers), unit: "s", got: took[takeovers-1], target: 20})
	return nil
}
