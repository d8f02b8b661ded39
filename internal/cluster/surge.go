package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// BackInReplicaSet returns a copy of a surged pod, as it was before the surge. The ReplicaSet
// then has one pod too many, and deletes the one that is unready or newer.
func BackInReplicaSet(pod *corev1.Pod) *corev1.Pod {
	next := pod.DeepCopy()
	SurgedFrom(next).Controller = new(true)
	next.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = next.Labels[v1.SurgeLabel]
	delete(next.Labels, v1.SurgeLabel)
	delete(next.Labels, v1.GrantLabelKey)
	return next
}
