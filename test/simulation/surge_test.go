package simulation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// This file is what surges and placeholders meet: whole pods, the ReplicaSet controller and an autoscaler.

const roomNamespace = "spare"

// wholePod is a pod as the API server would return it.
func wholePod(pod *cluster.Pod) corev1.Pod {
	whole := corev1.Pod{ObjectMeta: *pod.DeepCopy(), Spec: corev1.PodSpec{NodeName: pod.Node}}
	if pod.OfDeployment() {
		whole.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: pod.Namespace + "-" + pod.Revision, Controller: new(!pod.Surged)}}
		if !pod.Surged {
			whole.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = pod.Revision
		}
	}
	return whole
}

// admitPod stores a pod that Refit has shaped.
func (w *world) admitPod(pod *corev1.Pod) {
	pod.UID, pod.CreationTimestamp = types.UID(w.newID("p")), w.stamp()
	w.history.bound[pod.UID] = w.now
	w.api.pods.put(w, cluster.NewPod(pod))
	w.reconcileSoon()
}

func (i *integratorProcess) listPods(ctx context.Context, keep func(*cluster.Pod) bool) ([]corev1.Pod, error) {
	i.stall(2)
	return fetch(ctx, i, func() (pods []corev1.Pod, _ error) {
		for _, pod := range filter(i.api.pods.objects, keep) {
			pods = append(pods, wholePod(pod))
		}
		return pods, nil
	})
}

func (i *integratorProcess) PodsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	return i.listPods(ctx, func(pod *cluster.Pod) bool { return pod.Node == node })
}

func (i *integratorProcess) Pods(ctx context.Context, namespace, labelSelector string) ([]corev1.Pod, error) {
	selector := must(labels.Parse(labelSelector))
	return i.listPods(ctx, func(pod *cluster.Pod) bool {
		return pod.Namespace == namespace && selector.Matches(labels.Set(pod.Labels))
	})
}

func (i *integratorProcess) Deployment(ctx context.Context, _, _ string) (*appsv1.Deployment, error) {
	return fetch(ctx, i, func() (*appsv1.Deployment, error) { return &appsv1.Deployment{}, nil })
}

// Claim finds none, since no simulated Deployment has a volume.
func (*integratorProcess) Claim(context.Context, string, string) (*corev1.PersistentVolumeClaim, error) {
	return nil, errNotFound
}

func (i *integratorProcess) PatchPod(ctx context.Context, read, next *corev1.Pod) error {
	return i.write(ctx, func() error {
		stored := i.api.pods.get(read.Name)
		switch {
		case stored == nil:
			return errNotFound
		case stored.ResourceVersion != read.ResourceVersion:
			return errConflict
		}
		out := next.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != stored.Revision
		if seen := cluster.NewPod(next); seen.Surged != out || seen.Workload != stored.Workload {
			i.fail("drain.surge: Refit no longer knows pod %s for what it is: %+v", read.Name, next.ObjectMeta)
		}
		i.logf("pod %s is out of its ReplicaSet: %t", read.Name, out)
		i.reachIf(surgeUndone, !out)
		i.editPod(stored, func(p *cluster.Pod) { p.Labels, p.Surged = maps.Clone(next.Labels), out })
		return nil
	})
}

// scaleDown deletes the pod that a ReplicaSet wants least. It decides from a cache, so its deletion lands a moment later.
func (w *world) scaleDown(pods []*cluster.Pod) {
	rank := func(pod *cluster.Pod) int {
		return len(filter([]bool{pod.Node != "", pod.Ready}, func(is bool) bool { return is }))
	}
	victim := slices.MinFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
	w.after(w.between(0, 100*time.Millisecond), func() {
		if w.stillRuns(victim) {
			w.logf("its ReplicaSet deletes pod %s", victim.Name)
			stored := w.api.pods.get(victim.Name)
			w.checkStaysUp(stored)
			w.terminate(stored, stored.GracePeriod)
		}
	})
}

func isPlaceholder(pod *cluster.Pod) bool { return pod.Labels[v1.PlaceholderLabel] != "" }

func (i *integratorProcess) CreatePod(ctx context.Context, pod *corev1.Pod) error {
	return i.write(ctx, func() error {
		if i.api.pods.get(pod.Name) != nil {
			return errExists
		}
		i.logf("placeholder %s is created for %s", pod.Name, pod.Labels[v1.GrantLabelKey])
		i.history.grants[pod.Labels[v1.GrantLabelKey]].askedForRoom = true
		i.admitPod(pod.DeepCopy())
		if i.chance(60) {
			i.after(i.between(time.Second, 15*time.Second), func() { i.giveRoom(pod.Name) })
		}
		return nil
	})
}

// giveRoom is the autoscaler. It finds the room on a node that is there, since a new node would only add to the run's length.
func (w *world) giveRoom(name string) {
	if pod, open := w.api.pods.get(name), w.openNodes(); pod != nil && pod.Node == "" && len(open) > 0 {
		w.editPod(pod, func(p *cluster.Pod) { p.Node = pick(&w.clock, open...).Name })
		w.history.grants[pod.Labels[v1.GrantLabelKey]].gotRoom = true
	}
}

func (i *integratorProcess) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	return i.write(ctx, func() error {
		switch stored := i.api.pods.get(pod.Name); {
		case stored == nil:
			return errNotFound
		case stored.UID != pod.UID:
			return errConflict
		case !isPlaceholder(stored):
			i.fail("promise 5: the integrator deletes pod %s, which is no placeholder", pod.Name)
		default:
			i.logf("placeholder %s is deleted", pod.Name)
			i.removePod(stored)
		}
		return nil
	})
}
