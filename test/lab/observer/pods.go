package observer

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/test/lab/controlplane"
)

func mayStay(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	helper := owner == nil && pod.Annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"] == "true"
	return mirror || helper || isPlaceholder(pod) || owner != nil && owner.Kind == "DaemonSet" || pod.Namespace == Namespace ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isPlaceholder(pod *corev1.Pod) bool { return pod.Labels[refitv1.PlaceholderLabel] != "" }

// cameBack is true for a pod that tolerates every taint or was created with its
// node's name, and took the place of one that left the same node.
func (h history) cameBack(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	pinned := slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
	if owner == nil || !pinned && !slices.Contains(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists}) {
		return false
	}
	for _, life := range h.pods {
		if before := metav1.GetControllerOf(life.pod); before != nil && before.UID == owner.UID && life.pod.Spec.NodeName == pod.Spec.NodeName && !life.gone.IsZero() {
			return true
		}
	}
	return false
}

// excused is true for a pod that the node's policy does not drain, or has stopped waiting for.
func (h history) excused(pod *corev1.Pod, boot reboot) bool {
	from := boot.time.Add(-Grace)
	return slices.ContainsFunc(h.policiesBetween(from, boot.time), func(policy *refitv1.UpdatePolicy) bool {
		if !slices.ContainsFunc(h.nodeVersionsBetween(boot.name, from, boot.time), func(node *corev1.Node) bool { return covers(policy, node) }) {
			return false
		}
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(policy.Spec.Drain.PodSelector, &metav1.LabelSelector{}))
		if err == nil && !selector.Matches(labels.Set(pod.Labels)) {
			return true
		}
		patience, err := time.ParseDuration(string(policy.Spec.Drain.StuckPodTimeout))
		return err == nil && patience > 0 && pod.DeletionTimestamp != nil && boot.time.Sub(pod.DeletionTimestamp.Time) >= patience
	})
}

func (h history) judgeReboots(r *Report) {
	for _, boot := range h.reboots {
		r.Reboots[boot.name]++
		h.judgeSchedule(r, boot.name, "rebooted", boot.time)
		h.judgePause(r, boot.name, boot.time)
		if !boot.cordoned {
			r.violate(UnsafeReboot, boot.name, "it was not cordoned")
		}
		for _, pod := range boot.pods {
			if !mayStay(pod) && !h.cameBack(pod) && !h.excused(pod, boot) {
				r.violate(UnsafeReboot, boot.name, "pod %s was still on it", podName(pod))
			}
		}
	}
}

func (h history) judgeEvictions(r *Report) {
	counted := map[*podLife]bool{}
	for _, request := range h.requests {
		evicts := request.Verb == "create" && request.Subresource == "eviction" || request.Verb == "delete"
		if request.Resource != "pods" || !evicts || request.DryRun || request.Account(Namespace) == "" {
			continue
		}
		name := request.Namespace + "/" + request.Name
		if request.Namespace == Namespace {
			r.violate(OwnEviction, name, "asked by %s", request.Account(Namespace))
		}
		life := h.target(request)
		if request.Code >= http.StatusMultipleChoices || life == nil || counted[life] || isPlaceholder(life.pod) {
			continue
		}
		counted[life] = true
		r.Evictions[name]++
		if request.Verb == "delete" {
			h.judgeDeletion(r, request, life.pod)
		}
		node, listed := life.pod.Spec.NodeName, h.listed[life.pod.UID]
		switch {
		case life.leaving.revision == 0:
		case listed > 0 && listed < life.leaving.revision && request.Verb != "delete":
			r.ListedEvictions[name]++
		case !h.cordonedBefore(node, life.leaving):
			r.violate(EarlyEviction, name, "node %q was not cordoned, and the ledger did not list the pod", node)
		}
	}
}

func (h history) judgeDeletion(r *Report, request controlplane.Request, pod *corev1.Pod) {
	r.Deletions[podName(pod)]++
	picks := func(match refitv1.PodMatch) bool {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(match.Selector, &metav1.LabelSelector{}))
		return err == nil && selector.Matches(labels.Set(pod.Labels)) && (len(match.Namespaces) == 0 || slices.Contains(match.Namespaces, pod.Namespace))
	}
	allows := func(policy *refitv1.UpdatePolicy) bool {
		return slices.ContainsFunc(policy.Spec.Drain.DeletePastBudget, picks)
	}
	if request.UID == "" {
		r.violate(Deletion, podName(pod), "the request named no UID")
	} else if !slices.ContainsFunc(h.policiesBetween(request.Received.Add(-Grace), request.Received.Add(Grace)), allows) {
		r.violate(Deletion, podName(pod), "it is in no drain.deletePastBudget")
	}
}

// target finds the pod that a request hit: a StatefulSet's pods share a name.
func (h history) target(request controlplane.Request) (found *podLife) {
	for _, life := range h.pods {
		if life.pod.Namespace != request.Namespace || life.pod.Name != request.Name {
			continue
		}
		if life.pod.UID == request.UID || request.UID == "" && (found == nil || life.created.Before(request.Received)) {
			found = life
		}
	}
	return found
}

// cordonedBefore is true if a cordon was stored before the write, and was not
// lifted so long before it that Refit must have known.
func (h history) cordonedBefore(name string, write moment) bool {
	var cordoned bool
	var lifted time.Time
	for _, v := range h.nodes {
		if v.object.Name != name || v.revision > write.revision {
			continue
		}
		now := v.object.Spec.Unschedulable && !v.deleted
		if cordoned && !now {
			lifted = v.time
		}
		cordoned = now
	}
	return cordoned || write.time.Sub(lifted) < Grace
}

func (h history) measureOwnTime(r *Report) {
	for _, s := range h.slots {
		if !s.end.IsZero() {
			r.OwnTime[s.node] += uncovered(s.span, h.waits(s))
		}
	}
}

// waits lists the spans in which a slot's node waited for the cluster. A pod
// that never got ready excuses nothing.
func (h history) waits(s slot) []span {
	var waits []span
	moved := map[types.UID]bool{}
	for _, life := range h.pods {
		if life.pod.Spec.NodeName == s.node && life.gone.After(s.start) && life.leaving.time.Before(s.end) {
			waits = append(waits, span{life.leaving.time, life.gone})
			if owner := metav1.GetControllerOf(life.pod); owner != nil {
				moved[owner.UID] = true
			}
		}
	}
	for _, life := range h.pods {
		owner := metav1.GetControllerOf(life.pod)
		if life.pod.Spec.NodeName == s.node || owner != nil && moved[owner.UID] {
			waits = append(waits, life.notReady...)
		}
	}
	for _, boot := range h.reboots {
		if boot.name == s.node {
			waits = append(waits, span{boot.time, h.returned(boot)})
		}
	}
	return waits
}

// returned is when the Node was first Ready in a later boot.
func (h history) returned(boot reboot) time.Time {
	var old string
	for _, v := range h.nodes {
		switch {
		case v.object.Name != boot.name:
		case v.time.Before(boot.time):
			old = v.object.Status.NodeInfo.BootID
		case v.object.Status.NodeInfo.BootID != old && nodeReady(v.object):
			return v.time
		}
	}
	return time.Time{}
}

// uncovered is how much of whole lies in none of the closed spans.
func uncovered(whole span, spans []span) (total time.Duration) {
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	reached := whole.start
	for _, s := range spans {
		if s.end.After(reached) && s.start.Before(whole.end) {
			total += max(0, s.start.Sub(reached))
			reached = s.end
		}
	}
	return total + max(0, whole.end.Sub(reached))
}
