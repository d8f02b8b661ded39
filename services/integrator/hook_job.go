package integrator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

const (
	// StartedAnnotation is on a Job once Refit has ended its suspension. Whoever suspends it again means it.
	StartedAnnotation = "refit.dev/started"
	hooksRole         = "refit-hooks"
	// slowStart is when a Job is worth a look at its pods.
	slowStart = 5 * time.Second
)

// runJob creates the Job suspended, and starts it only if the ledger still wants it after that. A process that was
// frozen can therefore create a Job again that has run and been deleted, but cannot start it.
func (i *Integrator) runJob(ctx context.Context, task bus.Task, hook hookRun, waited time.Duration) (bus.Result, error) {
	namespace := hook.Job.Namespace
	if namespace == i.namespace {
		return worker.Failed(v1.ReasonHookFailed, "Refit starts no Job in its own namespace. Move the CronJob to another"), nil
	}
	job, err := i.api.Job(ctx, namespace, jobName(hook))
	if apierrors.IsForbidden(err) {
		return worker.Waiting(v1.ReasonHookRunning, "Refit may not run Jobs in namespace "+namespace+". "+i.bindAdvice(hooksRole, namespace)), nil
	}
	if apierrors.IsNotFound(err) {
		var why string
		if job, why, err = i.createJob(ctx, hook); why != "" {
			return worker.Waiting(v1.ReasonHookRunning, why), nil
		}
	}
	if err != nil {
		return bus.Result{}, fmt.Errorf("cannot run Job %s/%s: %w", namespace, jobName(hook), err)
	}
	if job.Annotations[StartedAnnotation] == "" && ending(job) == nil {
		if _, err := i.confirmHook(ctx, task); err != nil {
			return bus.Result{}, err
		}
		if err := i.api.StartJob(ctx, job); err != nil {
			return bus.Result{}, fmt.Errorf("cannot start Job %s/%s: %w", namespace, job.Name, err)
		}
	}
	return i.judgeJob(ctx, job, waited), nil
}

// stopEarlierJobs deletes the Jobs of hooks that ran out of time, so that none goes on, or starts late, beside this hook.
func (i *Integrator) stopEarlierJobs(ctx context.Context, next hookRun) error {
	for _, h := range next.of.Hooks {
		if h.State == v1.HookRunning {
			h.Runs--
		}
		if h.Job == nil || h.Runs == 0 || h.State == v1.HookPassed {
			continue
		}
		job, err := i.api.Job(ctx, h.Job.Namespace, jobName(hookRun{h, next.of}))
		if err == nil && ending(job) == nil {
			err = i.api.DeleteJob(ctx, job)
		}
		// A hook may have failed because Refit has no rights in its namespace.
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return fmt.Errorf("cannot stop the Job of hook %s: %w", h.Name, err)
		}
	}
	return nil
}

// createJob says why not, if a person has something to put right.
func (i *Integrator) createJob(ctx context.Context, hook hookRun) (_ *batchv1.Job, why string, _ error) {
	name := hook.Job.Namespace + "/" + hook.Job.CronJob
	template, err := i.api.CronJob(ctx, hook.Job.Namespace, hook.Job.CronJob)
	switch {
	case apierrors.IsNotFound(err):
		return nil, "There is no CronJob " + name, nil
	case err != nil:
		return nil, "", err
	case template.Spec.Suspend == nil || !*template.Spec.Suspend:
		return nil, "CronJob " + name + " is not suspended. Set its spec.suspend to true, if it is meant to be a hook", nil
	}
	var job *batchv1.Job
	err = i.writeIn(ctx, place{Holds: holdsJobs, Namespace: hook.Job.Namespace}, func() (err error) {
		job, err = i.api.CreateJob(ctx, newJob(hook, template))
		return err
	})
	if apierrors.IsAlreadyExists(err) {
		job, err = i.api.Job(ctx, hook.Job.Namespace, jobName(hook))
	}
	return job, "", err
}

// ending is the condition that says how the Job has ended, or nil.
func ending(job *batchv1.Job) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func (i *Integrator) judgeJob(ctx context.Context, job *batchv1.Job, waited time.Duration) bus.Result {
	name, end := "Job "+job.Namespace+"/"+job.Name, ending(job)
	switch {
	case end != nil && end.Type == batchv1.JobComplete:
		return worker.Done("", name+" has completed")
	case end == nil && waited < slowStart:
		return worker.Waiting(v1.ReasonHookRunning, name+" is running")
	}
	// Without the pods the message only says less.
	pods, err := i.api.Pods(ctx, job.Namespace, batchv1.ControllerUidLabel+"="+string(job.UID))
	switch trouble := podTrouble(pods); {
	case end != nil:
		return worker.Failed(v1.ReasonHookFailed, name+" failed with "+end.Reason+trouble)
	case err == nil && len(pods) == 0:
		return worker.Waiting(v1.ReasonHookRunning, name+" has no pod. Its Events say why")
	default:
		return worker.Waiting(v1.ReasonHookRunning, name+" is running"+trouble)
	}
}

// podTrouble is a further sentence about the newest of a Job's pods, or empty.
func podTrouble(pods []corev1.Pod) string {
	if len(pods) == 0 {
		return ""
	}
	pod := slices.MaxFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) {
		return ". Its pod cannot be scheduled"
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); end != nil && end.ExitCode != 0 {
			trouble := fmt.Sprintf(". Container %s exited with %d", c.Name, end.ExitCode)
			// The end of a log says most.
			if said := bus.CleanText(end.Message[max(0, len(end.Message)-maxQuoted):], maxQuoted); said != "" {
				trouble += ": " + said
			}
			return trouble
		}
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return ". Container " + c.Name + " waits with " + waiting.Reason
		}
	}
	return ""
}

// jobLeftovers keeps a finished Job until its grant ends, so that it is not made again and its logs can be read.
func (i *Integrator) jobLeftovers(ctx context.Context, namespace string) (found []leftover, _ error) {
	jobs, err := i.api.Jobs(ctx, namespace)
	for _, job := range jobs {
		if job.DeletionTimestamp != nil || job.Labels[v1.HookLabel] == "" {
			continue
		}
		found = append(found, leftover{
			wanted: func(ledger *v1.UpdateLedgerSpec) bool {
				sequence, exists := hooksOf(ledger, job.Labels[v1.GrantLabelKey])
				return exists && ending(&job) != nil || slices.ContainsFunc(sequence.Hooks, func(h v1.HookRun) bool {
					return h.State == v1.HookRunning && jobName(hookRun{h, sequence}) == job.Name
				})
			},
			undo: func(ctx context.Context, _ *v1.UpdateLedgerSpec) error { return i.api.DeleteJob(ctx, &job) },
		})
	}
	return found, err
}
