package cluster

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (p *Pod) readFailures(pod *corev1.Pod) {
	value, annotated := pod.Annotations[v1.IgnoreFailuresAnnotation]
	p.IgnoreFailures = annotated && !strings.EqualFold(strings.TrimSpace(value), "false")
	p.RestartsOnFailure = pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	// An eviction, a preemption, a deadline or a node's shutdown also leaves a pod Failed.
	disrupted := pod.Status.Reason != "" || p.Terminating() || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
	p.Failed = pod.Status.Phase == corev1.PodFailed && !disrupted
	p.Succeeded = pod.Status.Phase == corev1.PodSucceeded && !disrupted
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			p.readContainer(&statuses[i])
		}
	}
}

func (p *Pod) readContainer(c *corev1.ContainerStatus) {
	if !p.Ready {
		p.Crashing, p.CannotStart = p.Crashing || crashing(c), p.CannotStart || cannotStart(c)
	}
	for _, end := range []*corev1.ContainerStateTerminated{c.LastTerminationState.Terminated, c.State.Terminated} {
		// The runtime gives the reason Unknown for a container that a reboot has ended.
		if end != nil && end.ExitCode != 0 && end.Reason != "Unknown" && end.FinishedAt.After(p.LastCrash) {
			p.LastCrash, p.Restarts, p.RanFor = end.FinishedAt.Time, c.RestartCount, 0
			if !end.StartedAt.IsZero() && end.StartedAt.Unix() > 0 {
				p.RanFor = end.FinishedAt.Sub(end.StartedAt.Time)
			}
		}
	}
}

// crashing ignores a single crash, such as one caused by a dependency that was not up yet.
func crashing(c *corev1.ContainerStatus) bool {
	if waiting := c.State.Waiting; waiting != nil {
		return slices.Contains([]string{"CrashLoopBackOff", "RunContainerError", "CreateContainerError"}, waiting.Reason)
	}
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0 && c.RestartCount >= 2
}

func cannotStart(c *corev1.ContainerStatus) bool {
	return c.State.Waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError"}, c.State.Waiting.Reason)
}

const (
	// shortRun tells a container that cannot start, or crashes soon after, from one that has worked.
	shortRun = 2 * time.Minute
	// steadyRun is after how long the kubelet forgets a container's crashes.
	steadyRun = 10 * time.Minute
)

// CrashedSoon reports whether the pod's last crash came soon after a container's start, or it has crashed every few minutes all its life.
func (p *Pod) CrashedSoon() bool {
	if p.LastCrash.IsZero() || p.RanFor >= steadyRun {
		return false
	}
	return p.RanFor <= shortRun || p.Restarts >= 2 && p.LastCrash.Sub(p.CreationTimestamp.Time) < time.Duration(p.Restarts)*steadyRun
}

// Troubled reports whether the pod should be ready and is not, has had trouble starting, or has failed for good.
func (p *Pod) Troubled() bool { return p.Failed || p.Active() && (!p.Ready || p.CrashedSoon()) }
