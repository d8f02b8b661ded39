package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab"
	"github.com/refit-operator/refit/test/lab/controlplane"
	"github.com/refit-operator/refit/test/lab/process"
)

// sizePolicy opens as many grants as it can. Without kubelets no drain ends, so they stay open.
const sizePolicy = `{apiVersion: refit.dev/v1, kind: UpdatePolicy, metadata: {name: all}, spec: {budget: {maxUnavailable: 10%}, canary: {nodes: 0}}}`

// size measures a cluster that is full of pods. It uses no lab, whose kubelets and observer would each cache every pod.
func size(ctx context.Context, b *bench) error {
	plane, err := b.startPlane(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()
	plane.Servers()["kube-controller-manager"].Kill()
	plane.Servers()["kube-scheduler"].Kill()
	plane.KillAPIServer()
	b.say("storing %d nodes and %d pods", b.nodes, b.nodes*sizePodsPerNode)
	agentPods, podBytes, err := storeFullCluster(ctx, plane.EtcdURL(), b.nodes)
	if err != nil {
		return err
	}
	b.record(figure{measure: "A pod as stored, mean", unit: "bytes", got: float64(podBytes)})
	b.say("starting the API server")
	if err := plane.StartAPIServer(ctx); err != nil {
		return err
	}
	r := &bareRefit{bench: b, plane: plane, services: map[lab.ServiceName]*lab.Replica{}}
	defer r.stop()
	b.say("starting Refit")
	if err := r.start(ctx, agentPods); err != nil {
		return err
	}
	if err := r.openGrants(ctx); err != nil {
		return err
	}
	if err := r.recordPeaks(""); err != nil {
		return err
	}
	if err := r.timePasses(ctx); err != nil {
		return err
	}
	if err := r.timeCommands(ctx); err != nil {
		return err
	}
	if err := r.listAgain(ctx); err != nil {
		return err
	}
	return r.recordPeaks(", with a second list in pages")
}

func (r *bareRefit) openGrants(ctx context.Context) error {
	api := r.plane.Refit.RefitV1()
	if _, err := r.plane.Apply(ctx, sizePolicy); err != nil {
		return err
	}
	if err := r.poll(ctx, "every node to show its target", func() bool {
		updates, err := api.NodeUpdates().List(ctx, metav1.ListOptions{})
		if err != nil {
			return false
		}
		shown := 0
		for _, update := range updates.Items {
			if s := update.Status; s.Target == lab.NewVersion && s.Phase != v1.PhaseStaging && s.Reason != v1.ReasonStageQueued {
				shown++
			}
		}
		return shown == r.nodes
	}); err != nil {
		return err
	}
	ledger, err := api.UpdateLedgers().Get(ctx, v1.LedgerName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	r.record(figure{measure: "Open grants", got: float64(len(ledger.Spec.Grants))})
	return nil
}

// timePasses times the scheduler's reconciles, with what BenchmarkPlan leaves out: the caches, the requests and the statuses.
func (r *bareRefit) timePasses(ctx context.Context) error {
	const passes = 50
	read := func(part string) float64 {
		value, _ := r.services[lab.Scheduler].Metric("refit_scheduler_pass_seconds_" + part)
		return value
	}
	sum, count := read("sum"), read("count")
	if err := r.poll(ctx, "the scheduler's passes", func() bool { return read("count") >= count+passes }); err != nil {
		return err
	}
	r.record(figure{measure: "A whole pass of the running scheduler, mean", unit: "ms", got: 1000 * (read("sum") - sum) / (read("count") - count), target: 100})
	return nil
}

// listAgain makes each service list while it holds a full cache, from an API server that streams no lists.
func (r *bareRefit) listAgain(ctx context.Context) error {
	r.plane.KillAPIServer()
	for _, stale := range []bool{true, false} {
		if err := r.poll(ctx, fmt.Sprint("the caches of pods to be stale: ", stale), func() bool {
			for _, name := range []lab.ServiceName{lab.Scheduler, lab.Drainer, lab.Verifier} {
				if age, err := r.services[name].Metric("refit_cache_staleness_seconds", `resource="pods"`); err != nil || age > 30 != stale {
					return false
				}
			}
			return true
		}); err != nil {
			return err
		}
		if stale {
			if err := r.plane.StartAPIServer(ctx, "--feature-gates=WatchList=false"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *bareRefit) recordPeaks(when string) (err error) {
	u := usage{of: map[string]process.Usage{}}
	for name, service := range r.services {
		if u.of[name.Account()], err = process.UsageOf(service.PID()); err != nil {
			return err
		}
	}
	for _, peak := range u.peaks() {
		peak.measure += when
		r.say("%s: %s", peak.measure, peak.show(peak.got))
		r.record(peak)
	}
	return nil
}

func (r *bareRefit) timeCommands(ctx context.Context) error {
	const nodeUpdates = "/apis/refit.dev/v1/nodeupdates"
	for _, command := range []struct {
		name, prints string
		reads        []string
	}{
		{"status", "Progress:", []string{nodeUpdates}},
		{"plan", "Policy all selects", []string{nodeUpdates, "/api/v1/nodes", "/api/v1/pods", "/apis/policy/v1/poddisruptionbudgets"}},
	} {
		began := time.Now()
		for _, path := range command.reads {
			if err := r.download(ctx, path); err != nil {
				return err
			}
		}
		listed := time.Since(began).Seconds()
		began = time.Now()
		run := exec.CommandContext(ctx, r.programs.Path("refit"), command.name, "--kubeconfig", r.plane.Kubeconfig())
		run.Stderr = os.Stderr
		// The exit code is the same for a crash and for a finding about a node, so check the output.
		if output, err := run.Output(); !strings.Contains(string(output), command.prints) {
			return errors.Join(fmt.Errorf("refit %s printed %q", command.name, output), err)
		}
		took := time.Since(began).Seconds()
		r.say("refit %s took %.1f s, and its lists alone %.1f s", command.name, took, listed)
		r.record(
			figure{measure: "refit " + command.name, unit: "s", got: took, ideal: listed, target: listed + 5},
			figure{measure: "  its own CPU time", unit: "s", got: (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()})
	}
	return nil
}

// download takes a whole list in one request, and decodes none of it.
func (r *bareRefit) download(ctx context.Context, path string) error {
	body, err := r.plane.Kube.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON).Stream(ctx)
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", path, err)
	}
	defer func() { _ = body.Close() }()
	_, err = io.Copy(io.Discard, body)
	return err
}
