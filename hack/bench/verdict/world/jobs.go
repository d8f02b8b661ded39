package world

import (
	"fmt"
	"slices"
	"time"
)

// These are Kubernetes' defaults.
const (
	firstJobBackOff    = 10 * time.Second
	maxJobBackOff      = 10 * time.Minute
	keptSuccessfulJobs = 3
	keptFailedJobs     = 1
)

// job is one run of a CronJob.
type job struct {
	name             string
	failures         int
	ended, succeeded bool
}

// tick starts a CronJob's next Job, unless the last still runs.
func (w *world) tick(a *workload) {
	w.after(a.period, func() { w.tick(a) })
	if !slices.ContainsFunc(a.jobs, func(j *job) bool { return !j.ended }) {
		j := &job{name: fmt.Sprintf("%s-%d", a.name, stamp(w.now).Unix()/60)}
		a.jobs = append(a.jobs, j)
		w.createJobPod(a, j)
	}
}

func (w *world) createJobPod(a *workload, j *job) {
	w.createPod(&pod{workload: a, revision: a.current, job: j, name: fmt.Sprintf("%s-%d", j.name, w.nextSerial())})
}

// jobPodFailed is also for a pod that was deleted before it finished, which its Job counts as a failure.
func (w *world) jobPodFailed(p *pod) {
	a, j := p.workload, p.job
	if j.ended {
		return
	}
	if j.failures++; j.failures > a.backoffLimit {
		w.endJob(a, j, false)
		return
	}
	w.after(min(firstJobBackOff<<(j.failures-1), maxJobBackOff), func() { w.createJobPod(a, j) })
}

// jobPodRestarted ends a Job with restartPolicy OnFailure at its backoffLimit. Kubernetes then deletes the pod.
func (w *world) jobPodRestarted(p *pod) {
	if int(p.restarts) >= max(p.workload.backoffLimit, 1) {
		w.endJob(p.workload, p.job, false)
		w.deletePod(p, "")
	}
}

func (w *world) endJob(a *workload, j *job, succeeded bool) {
	j.ended, j.succeeded = true, succeeded
	kept := keptFailedJobs
	if succeeded {
		kept = keptSuccessfulJobs
	}
	if alike := where(a.jobs, func(other *job) bool { return other.ended && other.succeeded == succeeded }); len(alike) > kept {
		a.jobs = without(a.jobs, alike[0])
		for _, p := range where(a.pods, func(p *pod) bool { return p.job == alike[0] }) {
			w.deletePod(p, "")
		}
	}
}
