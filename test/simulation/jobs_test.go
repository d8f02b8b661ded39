package simulation

import (
	"context"
	"net/http"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/integrator"
)

// This file is what hooks run on: the Job controller, and the receiver of their HTTP requests.

const receiverURL = "http://receiver.example/hook"

// fate is how a run of a hook ends.
type fate int

const (
	passes fate = iota
	fails
	hangs
)

func (w *world) anyFate() fate {
	if w.suffers(failingHooks, 25) {
		return pick(&w.clock, fails, hangs)
	}
	return passes
}

func (i *integratorProcess) CronJob(ctx context.Context, namespace, name string) (*batchv1.CronJob, error) {
	return fetch(ctx, i, func() (*batchv1.CronJob, error) {
		template := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: batchv1.CronJobSpec{Suspend: new(true)}}
		template.Spec.JobTemplate.Spec.Template.Spec.Containers = []corev1.Container{{Name: "hook"}}
		return template, nil
	})
}

func (i *integratorProcess) Job(ctx context.Context, _, name string) (*batchv1.Job, error) {
	return read(ctx, i.world, &i.api.jobs, name)
}

func (i *integratorProcess) Jobs(ctx context.Context, namespace string) ([]batchv1.Job, error) {
	i.stall(8)
	return fetch(ctx, i, func() (jobs []batchv1.Job, _ error) {
		for _, job := range i.api.jobs.objects {
			if job.Namespace == namespace {
				jobs = append(jobs, *job)
			}
		}
		return jobs, nil
	})
}

func (i *integratorProcess) CreateJob(ctx context.Context, job *batchv1.Job) (*batchv1.Job, error) {
	stored := job.DeepCopy()
	return stored, i.write(ctx, func() error {
		if i.api.jobs.get(job.Name) != nil {
			return errExists
		}
		stored.UID = types.UID(i.newID("j"))
		i.logf("Job %s is created for %s", job.Name, job.Labels[v1.GrantLabelKey])
		i.checkNewJob(ctx.Value(workKey{}).(workInfo), stored)
		if i.api.jobs.put(i.world, stored); !*stored.Spec.Suspend {
			i.runJob(stored)
		}
		return nil
	})
}

func (i *integratorProcess) StartJob(ctx context.Context, job *batchv1.Job) error {
	return i.write(ctx, func() error {
		stored := i.api.jobs.get(job.Name)
		switch {
		case stored == nil:
			return errNotFound
		case stored.UID != job.UID:
			return errConflict
		case *stored.Spec.Suspend:
			next := stored.DeepCopy()
			next.Spec.Suspend, next.Annotations = new(false), map[string]string{integrator.StartedAnnotation: "true"}
			i.api.jobs.put(i.world, next)
			i.runJob(next)
		}
		return nil
	})
}

func (i *integratorProcess) DeleteJob(ctx context.Context, job *batchv1.Job) error {
	return i.write(ctx, func() error {
		switch stored := i.api.jobs.get(job.Name); {
		case stored == nil:
			return errNotFound
		case stored.UID != job.UID || stored.ResourceVersion != job.ResourceVersion:
			return errConflict
		}
		i.logf("Job %s is deleted", job.Name)
		i.checkJobDeletion(job)
		i.api.jobs.remove(job.Name)
		if pod := i.api.pods.get(podOfJob(job)); pod != nil {
			i.removePod(pod)
		}
		return nil
	})
}

func podOfJob(job *batchv1.Job) string { return job.Name + "-" + string(job.UID) }

func jobRuns(job *batchv1.Job) bool { return !*job.Spec.Suspend && len(job.Status.Conditions) == 0 }

// nodeOfJob is empty for a Job that may run anywhere.
func nodeOfJob(job *batchv1.Job) string {
	if affinity := job.Spec.Template.Spec.Affinity; affinity != nil {
		return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
	}
	return ""
}

// runJob lets a Job for which no node is open run as if outside the fleet, since small fleets are often wholly cordoned.
func (w *world) runJob(job *batchv1.Job) {
	w.logf("Job %s starts", job.Name)
	run := w.checkJobStart(job)
	node := nodeOfJob(job)
	if open := w.openNodes(); node == "" && len(open) > 0 {
		node = pick(&w.clock, open...).Name
	}
	if w.api.nodes.get(node) != nil {
		pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: job.Spec.Template.Spec}
		pod.Namespace, pod.Name, pod.Spec.NodeName = job.Namespace, podOfJob(job), node
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job.Name, Controller: new(true)}}
		w.admitPod(pod)
	}
	end, lasts := batchv1.JobComplete, w.between(time.Second, 8*time.Second)
	switch w.anyFate() {
	case fails:
		end = batchv1.JobFailed
	case hangs:
		end, lasts = batchv1.JobFailed, time.Duration(*job.Spec.ActiveDeadlineSeconds)*time.Second
	}
	w.after(lasts, func() {
		if stored := w.api.jobs.get(job.Name); stored != nil && stored.UID == job.UID {
			w.endJob(stored.DeepCopy(), end)
			run.passed, run.failed = run.passed || end == batchv1.JobComplete, run.failed || end == batchv1.JobFailed
		}
	})
}

func (w *world) endJob(job *batchv1.Job, end batchv1.JobConditionType) {
	w.logf("Job %s is %s", job.Name, end)
	job.Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue}}
	w.api.jobs.put(w, job)
	if pod := w.api.pods.get(podOfJob(job)); pod != nil {
		w.editPod(pod, func(p *cluster.Pod) {
			p.Ready, p.Finished, p.Failed, p.Succeeded = false, true, end == batchv1.JobFailed, end == batchv1.JobComplete
		})
	}
}

func (w *world) runsHook(node string) bool {
	return slices.ContainsFunc(w.api.pods.objects, func(pod *cluster.Pod) bool { return pod.Node == node && ofHook(pod) && !pod.Finished })
}

func ofHook(pod *cluster.Pod) bool { return pod.Labels[v1.HookLabel] != "" }

// call is the work that the receiver does for one idempotency key.
type call struct {
	fate
	ends time.Time
}

// receiveCall returns the status code.
func (w *world) receiveCall(work workInfo, r integrator.Request) int {
	key := r.Header.Get("Idempotency-Key")
	run := w.checkCall(work, key, decode[map[string]string](r.Body))
	c, known := w.calls[key]
	if !known {
		c = call{w.anyFate(), w.now.Add(pick(&w.clock, 0, 0, 5*time.Second))}
		w.calls[key] = c
	}
	w.logf("the receiver gets %s", r.Body)
	switch {
	case c.fate == hangs, w.now.Before(c.ends):
		return pick(&w.clock, http.StatusAccepted, http.StatusServiceUnavailable)
	case c.fate == fails:
		run.failed = true
		return http.StatusInternalServerError
	default:
		run.passed = true
		return http.StatusOK
	}
}
