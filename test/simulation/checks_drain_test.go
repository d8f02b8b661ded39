package simulation

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// The checks of this file hold a drain to spec.drain and spec.nodeLabels.

// checkEviction runs as an eviction or a deletion takes effect. It goes by the
// policy in the drainer's cache, and lets work that was under way when the drain ended finish.
func (w *world) checkEviction(work workInfo, pod *cluster.Pod, options *metav1.DeleteOptions) {
	t, drain, name := w.history.grants[work.task.Grant], work.policy.Spec.Drain, pod.Name
	w.checkGracePeriod(drain, pod, options)
	if !work.task.Drain.Quarantine {
		w.checkWaitsBeforeEviction(drain, t, pod)
	}
	switch quarantine := work.task.Drain.Quarantine; {
	case pod.Node != work.node:
		w.fail("promise 5: the drain of %s evicted %s from %q", work.node, name, pod.Node)
	case !mustLeave(drain, pod, w.now), ofHook(pod), pod.Owner == cluster.OwnerNone && !picks(drain.EvictOwnerless, pod):
		w.fail("promise 5: pod %s was evicted, which must stay", name)
	case !t.drainEnded.IsZero() && t.drainEnded.Before(work.began) && !t.lostByLedger:
		w.fail("promise 5: %s was evicted by work that began after the drain of %s had ended", name, work.node)
	case quarantine:
		// Failing pods leave at once, in any order.
	case w.now.Sub(t.cordonSent) < max(duration(drain.Delay), duration(drain.LoadBalancerDelay)):
		w.fail("drain.delay: pod %s was evicted %s after the cordon", name, w.now.Sub(t.cordonSent))
	case slices.ContainsFunc(work.pods, func(other *cluster.Pod) bool { return w.stillRuns(other) && picks(drain.MustFinish.Pods, other) }):
		w.fail("drain.mustFinish: pod %s was evicted while a pod on its node had yet to finish", name)
	case picks(drain.EvictLast, pod) && slices.ContainsFunc(work.pods, func(other *cluster.Pod) bool {
		return w.stillRuns(other) && mustLeave(drain, other, w.now) && !picks(drain.EvictLast, other) && w.history.bound[other.UID].Before(t.started)
	}):
		w.fail("drain.evictLast: pod %s was evicted before the others", name)
	}
	// A drainer whose cache is behind can report a drain as done before it evicts.
	if w.history.bound[pod.UID].Before(t.started) && !w.faults.cachesLag() {
		t.drainedAfter = w.now
	}
}

func (w *world) checkGracePeriod(drain v1.DrainPolicy, pod *cluster.Pod, options *metav1.DeleteOptions) {
	if drain.GracePeriod != "" && gracePeriodOf(pod, options) != max(time.Second, duration(drain.GracePeriod)) || drain.GracePeriod == "" && options.GracePeriodSeconds != nil {
		w.fail("drain.gracePeriod: pod %s got %s to stop, under a gracePeriod of %q", pod.Name, gracePeriodOf(pod, options), drain.GracePeriod)
	}
}

func (w *world) checkDeletion(work workInfo, pod *cluster.Pod) {
	w.tally.deleted++
	if drain := work.policy.Spec.Drain; !picks(drain.DeletePastBudget, pod) {
		w.fail("promise 5: pod %s was deleted, which its policy does not allow", pod.Name)
	} else if w.now.Sub(w.history.grants[work.task.Grant].started) < duration(drain.Timeout) {
		w.fail("drain.deletePastBudget: pod %s was deleted before the drain's timeout", pod.Name)
	}
}

// checkVolumes lets a node reboot with the volume of a pod that has left only after volumeTimeout.
func (w *world) checkVolumes(policy policyVersion, g *v1.Grant, t *grantHistory) {
	wait := duration(cmp.Or(policy.Spec.Drain.VolumeTimeout, policy.Spec.Drain.Timeout))
	for _, a := range w.api.attachments.objects {
		pod := w.api.pods.get(a.Volume)
		left := pod == nil || string(pod.UID) != a.Name
		if a.Node == g.Node && left && w.now.Sub(t.cordonSent) < wait && !w.faults.cachesLag() && w.history.neverReplaced(g.Policy) {
			w.fail("drain.volumeTimeout: %s may reboot with the volume of %s, less than %s after its cordon", g.Node, a.Volume, wait)
		}
	}
}

// checkMarks runs as a drainer's write of a Node takes effect.
func (w *world) checkMarks(work workInfo, old, next *corev1.Node) {
	m := w.machine(old.Name)
	w.checkAvoidTaint(old, next)
	if hasTaint(next, v1.PendingTaint) && !hasTaint(old, v1.PendingTaint) && !slices.ContainsFunc(w.history.policies, func(p policyVersion) bool {
		return covers(p.UpdatePolicy, old) && p.Spec.Drain.PendingTaint == nil
	}) {
		w.fail("drain.pendingTaint: %s was tainted, which none of its policies allows", old.Name)
	}
	t := m.markedFor
	if t == nil || t.id != work.task.Grant || t.lostByLedger {
		return
	}
	switch cordons, uncordons := next.Spec.Unschedulable && !old.Spec.Unschedulable, old.Spec.Unschedulable && !next.Spec.Unschedulable; {
	case cordons && !hasLabels(next, t.labels.During):
		w.fail("nodeLabels.during: %s was cordoned without them", old.Name)
	case cordons && work.policy.Spec.Drain.LoadBalancerDelay != "" && !work.task.Drain.Quarantine && !hasKey(next.Labels, balancerKey):
		w.fail("drain.loadBalancerDelay: %s was cordoned, but stays in the load balancers", old.Name)
	case uncordons && !hasLabels(next, t.labels.After):
		w.fail("nodeLabels.after: %s was uncordoned without them", old.Name)
	}
}

// stillRuns reports whether a pod from a cache is still in the API server, and has not been told to stop.
func (w *world) stillRuns(pod *cluster.Pod) bool {
	stored := w.api.pods.get(pod.Name)
	return stored != nil && stored.UID == pod.UID && stored.DeletionTimestamp == nil
}

// mustLeave knows the one podSelector that the simulation's policies have.
func mustLeave(drain v1.DrainPolicy, pod *cluster.Pod, now time.Time) bool {
	partOfNode := pod.Owner == cluster.OwnerDaemonSet || pod.Owner == cluster.OwnerKubelet || isPlaceholder(pod)
	unselected := drain.PodSelector != nil && pod.Labels[appLabel] == cacheApp
	stuck := drain.StuckPodTimeout != "" && pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) >= duration(drain.StuckPodTimeout)
	return !partOfNode && !unselected && !stuck && !pod.Finished
}

func picks(matches []v1.PodMatch, pod *cluster.Pod) bool {
	return slices.ContainsFunc(matches, func(m v1.PodMatch) bool {
		return (m.Namespaces == nil || slices.Contains(m.Namespaces, pod.Namespace)) && (m.Selector == nil || m.Selector.MatchLabels[appLabel] == pod.Labels[appLabel])
	})
}

func hasLabels(node *corev1.Node, labels map[string]string) bool {
	for key, value := range labels {
		if node.Labels[key] != value {
			return false
		}
	}
	return true
}

func hasKey(labels map[string]string, key string) bool {
	_, has := labels[key]
	return has
}
