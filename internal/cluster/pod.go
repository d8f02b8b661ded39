// Package cluster reads Kubernetes objects the one way that all of Refit's
// parts must agree on: which pods leave a node, and what counts as ready.
package cluster

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/peers"
)

// criticalPriority is where the built-in system priority classes begin.
const criticalPriority = 2_000_000_000

// Owner is the kind of controller that a pod has.
type Owner uint8

// The kinds of owner.
const (
	// OwnerNone is a pod that nothing would create again.
	OwnerNone Owner = iota
	// OwnerService keeps a number of long-running pods.
	OwnerService
	OwnerJob
	OwnerDaemonSet
	// OwnerKubelet is a mirror of a static pod.
	OwnerKubelet
)

// Pod is what Refit needs of a pod. Caches hold it in place of the whole object.
type Pod struct {
	metav1.ObjectMeta

	Node  string
	Owner Owner
	// Workload is kind/namespace/name of the pod's controller, or of the
	// Deployment behind its ReplicaSet.
	Workload string
	// Revision identifies the template that the pod was made from.
	Revision string
	// Run changes when the pod's containers start again. It is empty if the
	// kubelet reports no container.
	Run      string
	Ready    bool
	Finished bool
	Critical bool
	// Crashing means that a container keeps failing, or cannot start.
	Crashing bool
	// Unschedulable means that no node had room for the pod.
	Unschedulable bool
	// LastCrash is when a container last ended in failure.
	LastCrash time.Time
	// ReadyChanged is when the pod last became ready or unready.
	ReadyChanged time.Time
	GracePeriod  time.Duration
	// ToleratesCordon means that the pod may be scheduled on a cordoned node.
	ToleratesCordon bool
	// ProtectedUntil is when its DoNotDisrupt annotation ends, or nil if it has none.
	ProtectedUntil *time.Time
	// Claims names its PersistentVolumeClaims.
	Claims []string
	// Peer is the other updater whose agent this is, if any.
	Peer peers.Peer
}

// NewPod reduces a pod.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			Labels: pod.Labels, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Node:     pod.Spec.NodeName,
		Finished: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Critical: pod.Spec.Priority != nil && *pod.Spec.Priority >= criticalPriority,
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			p.Ready = c.Status == corev1.ConditionTrue && !p.Finished && !p.Terminating()
			p.ReadyChanged = c.LastTransitionTime.Time
		}
		if c.Type == corev1.PodScheduled {
			p.Unschedulable = c.Status == corev1.ConditionFalse
		}
	}
	p.ToleratesCordon = slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == corev1.TaintNodeUnschedulable) && t.Value == "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
	if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		p.GracePeriod = time.Duration(min(*seconds, math.MaxInt32)) * time.Second
	}
	p.Crashing = !p.Ready && (slices.ContainsFunc(pod.Status.ContainerStatuses, crashing) || slices.ContainsFunc(pod.Status.InitContainerStatuses, crashing))
	p.ProtectedUntil, p.Claims = protectedUntil(pod), claims(pod)
	for _, c := range pod.Status.ContainerStatuses {
		if end := c.LastTerminationState.Terminated; end != nil && end.ExitCode != 0 && end.FinishedAt.After(p.LastCrash) {
			p.LastCrash = end.FinishedAt.Time
		}
	}
	p.readOwner(pod)
	if p.Owner == OwnerDaemonSet {
		p.Run, p.Peer = run(pod), peers.AgentOf(pod)
	}
	return p
}

func (p *Pod) readOwner(pod *corev1.Pod) {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		p.Owner = OwnerKubelet
		return
	}
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil {
		return
	}
	kind, name := controller.Kind, controller.Name
	p.Owner, p.Revision = OwnerService, pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	switch kind {
	case "DaemonSet":
		p.Owner = OwnerDaemonSet
	case "ReplicaSet":
		hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		if deployment, ok := strings.CutSuffix(name, "-"+hash); ok {
			kind, name, p.Revision = "Deployment", deployment, hash
		}
	default:
		if kind == "Job" || pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
			p.Owner = OwnerJob
		}
	}
	if p.Revision == "" {
		// An operator's pods carry no hash, but its deploys change their images.
		images := fnv.New32a()
		for _, c := range pod.Spec.Containers {
			_, _ = fmt.Fprintln(images, c.Image)
		}
		p.Revision = fmt.Sprintf("%08x", images.Sum32())
	}
	p.Workload = kind + "/" + pod.Namespace + "/" + name
}

// crashing lets one crash pass, as after a dependency that was not up yet.
func crashing(c corev1.ContainerStatus) bool {
	if waiting := c.State.Waiting; waiting != nil {
		return slices.Contains([]string{"CrashLoopBackOff", "RunContainerError", "CreateContainerError"}, waiting.Reason)
	}
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0 && c.RestartCount >= 2
}

func run(pod *corev1.Pod) string {
	sum, reported := fnv.New32a(), false
	for _, c := range pod.Status.ContainerStatuses {
		reported = reported || c.ContainerID != ""
		_, _ = fmt.Fprint(sum, pod.UID, c.ContainerID, c.RestartCount)
	}
	if !reported {
		return ""
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

// Key is namespace/name.
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Terminating reports whether the pod has been told to stop.
func (p *Pod) Terminating() bool { return p.DeletionTimestamp != nil }

// Active reports whether the pod is meant to be running.
func (p *Pod) Active() bool { return !p.Finished && !p.Terminating() }

// DaemonSet is namespace/name of the pod's DaemonSet, or empty.
func (p *Pod) DaemonSet() string {
	if p.Owner != OwnerDaemonSet {
		return ""
	}
	return strings.TrimPrefix(p.Workload, "DaemonSet/")
}

// DescribeWorkload turns kind/namespace/name into "kind namespace/name".
func DescribeWorkload(workload string) string { return strings.Replace(workload, "/", " ", 1) }

// Keys lists namespace/name of each pod.
func Keys(pods []*Pod) []string {
	keys := make([]string, len(pods))
	for i, p := range pods {
		keys[i] = p.Key()
	}
	return keys
}

// CountReady counts the pods that are ready.
func CountReady(pods []*Pod) int32 {
	var n int32
	for _, p := range pods {
		if p.Ready {
			n++
		}
	}
	return n
}
