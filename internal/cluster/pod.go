// Package cluster reduces Nodes, pods, PodDisruptionBudgets and volumes to what Refit needs of them.
// It is where all parts agree on who owns a pod, what counts as ready, and whether another updater
// runs on a node. It does no I/O.
package cluster

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// criticalPriority is where the built-in system priority classes begin.
const criticalPriority = 2_000_000_000

// Pod is what Refit needs of a pod. Caches hold it in place of the whole object.
type Pod struct {
	metav1.ObjectMeta

	Node  string
	Owner Owner
	// Workload is kind/namespace/name of the pod's controller, or of the
	// Deployment behind its ReplicaSet. For a static pod it is ControlPlane, or empty.
	Workload string
	// Series groups pods that are alike, but have no common controller: those of a CronJob's Jobs,
	// and the copies of a static pod. It is empty for all others.
	Series string
	// Revision identifies the template that the pod was made from.
	Revision string
	// Run changes when the pod's containers start again. It is empty if the
	// kubelet reports no container.
	Run      string
	Ready    bool
	Finished bool
	// Failed means that it has finished, and that a container of its own was the cause.
	Failed bool
	// Succeeded means that it has run to its end, undisturbed.
	Succeeded bool
	Critical  bool
	// Crashing means that a container keeps failing, or cannot start.
	Crashing bool
	// CannotStart means that the kubelet cannot pull an image, or set up a container.
	CannotStart bool
	// IgnoreFailures is set by the annotation that keeps a pod out of the verdict on a release.
	IgnoreFailures bool
	// RestartsOnFailure means that its restartPolicy is OnFailure.
	RestartsOnFailure bool
	// OneNode means that its node selector or affinity names a single node.
	OneNode bool
	// Unschedulable means that the pod's PodScheduled condition is false, usually because no node has room for it.
	Unschedulable bool
	// SchedulingDelayed means that a scheduling gate or a scheduler's error holds the pod back, so there may be room for it.
	SchedulingDelayed bool
	// LastCrash is when a container last ended in failure.
	LastCrash time.Time
	// RanFor is how long that container had run, and Restarts is how often it has been restarted.
	RanFor   time.Duration
	Restarts int32
	// WasReady means that it is not ready now, but has been.
	WasReady bool
	// ReadyChanged is when the pod last became ready or unready.
	ReadyChanged time.Time
	GracePeriod  time.Duration
	// ToleratesCordon means that the pod may be scheduled on a cordoned node.
	ToleratesCordon bool
	// FixedNode means that its creator chose its node, not a scheduler.
	FixedNode bool
	// OfOperator means that its controller is not one of Kubernetes' own kinds.
	OfOperator bool
	// NodeHelper is a pod with no controller that is marked to be treated as a DaemonSet's, or is one of Refit's placeholders.
	NodeHelper bool
	// Surged means that its Deployment no longer counts it, and so runs a replacement beside it.
	Surged bool
	// ProtectedUntil is when its DoNotDisrupt annotation ends, or nil if it has none.
	ProtectedUntil *time.Time
	// Claims names its PersistentVolumeClaims.
	Claims []string
	// Peer is the other updater whose agent this is, if any.
	Peer Peer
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
			// The kubelet first writes the condition when it starts the pod.
			p.WasReady = !p.Ready && pod.Status.StartTime != nil && p.ReadyChanged.Sub(pod.Status.StartTime.Time) > 2*time.Second
		}
		if c.Type == corev1.PodScheduled {
			p.Unschedulable = c.Status == corev1.ConditionFalse
			p.SchedulingDelayed = c.Reason == corev1.PodReasonSchedulingGated || c.Reason == corev1.PodReasonSchedulerError
		}
	}
	// A scheduler's binding leaves no trace in the managed fields.
	p.FixedNode = len(SpecManagers(pod.ManagedFields, "nodeName")) > 0
	p.ToleratesCordon = slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == corev1.TaintNodeUnschedulable) && t.Value == "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
	if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		p.GracePeriod = time.Duration(min(*seconds, math.MaxInt32)) * time.Second
	}
	p.ProtectedUntil, p.Claims, p.OneNode = protectedUntil(pod), claims(pod), namesOneNode(&pod.Spec)
	p.readFailures(pod)
	p.readOwner(pod)
	if p.Owner == OwnerDaemonSet {
		p.Peer = PeerOf(pod)
	}
	if p.Owner == OwnerDaemonSet || p.Owner == OwnerKubelet {
		p.Run = run(pod)
	}
	return p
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

// IgnoresCordon reports whether a pod like this one can land on a cordoned node.
func (p *Pod) IgnoresCordon() bool { return p.ToleratesCordon || p.FixedNode }

// Pinned reports whether the pod's replacement will name the same node. An operator may choose another.
func (p *Pod) Pinned() bool { return p.FixedNode && p.Owner != OwnerNone && !p.OfOperator }

// LongRunning reports whether the pod is meant to keep running, and its controller would replace it on any node.
func (p *Pod) LongRunning() bool {
	return p.Owner == OwnerService || p.Owner == OwnerJob && p.OfOperator && p.RestartsOnFailure
}

// Family names the pods that can be compared with this one. It is empty for a pod without a controller.
func (p *Pod) Family() string { return cmp.Or(p.Series, p.Workload) }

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
