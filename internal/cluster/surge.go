package cluster

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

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

// ForbidsSurge says why two of a Deployment's pods must not run at once, or is empty.
func ForbidsSurge(deployment *appsv1.Deployment) (why string) {
	strategy := deployment.Spec.Strategy
	if strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return "its Deployment has the strategy Recreate"
	}
	if update := strategy.RollingUpdate; update != nil && update.MaxSurge != nil {
		if extra, err := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, 1, true); err == nil && extra == 0 {
			return "its Deployment has a maxSurge of 0"
		}
	}
	return ""
}

// ForOneNode reports whether a claim's volume cannot be used on two nodes at once.
func ForOneNode(claim *corev1.PersistentVolumeClaim) bool {
	return !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && !slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany)
}
