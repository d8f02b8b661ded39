// Package surge predicts which pods the integrator cannot replace before their eviction, for refit
// doctor and refit plan. It reads Deployments and PersistentVolumeClaims, and changes nothing.
package surge

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-operator/refit/internal/cluster"
)

// Obstacles says, by workload, why two of a Deployment's pods must not run at once.
type Obstacles map[string]string

// Read looks at the Deployments of some namespaces. After an error it returns what it has found until then.
func Read(ctx context.Context, kube kubernetes.Interface, namespaces []string) (Obstacles, error) {
	found := Obstacles{}
	for _, namespace := range namespaces {
		deployments, err := kube.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return found, fmt.Errorf("cannot list the Deployments under drain.surge: %w", err)
		}
		claims, err := kube.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return found, fmt.Errorf("cannot list the PersistentVolumeClaims under drain.surge: %w", err)
		}
		for _, d := range deployments.Items {
			if why := obstacleOf(&d, claims.Items); why != "" {
				found["Deployment/"+namespace+"/"+d.Name] = why
			}
		}
	}
	return found, nil
}

func obstacleOf(d *appsv1.Deployment, claims []corev1.PersistentVolumeClaim) string {
	if why := cluster.ForbidsSurge(d); why != "" {
		return why
	}
	for _, claim := range claims {
		mounted := slices.ContainsFunc(d.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
		if mounted && cluster.ForOneNode(&claim) {
			return "its PersistentVolumeClaim cannot be used on two nodes at once"
		}
	}
	return ""
}

// Of says why a pod that drain.surge selects gets no replacement first, or is empty. ownNamespace is Refit's.
func (o Obstacles) Of(pod *cluster.Pod, ownNamespace string) string {
	switch {
	case !pod.OfDeployment():
		return "it belongs to no Deployment"
	case pod.IgnoresCordon():
		return "its replacement could land on the cordoned node"
	case pod.Namespace == ownNamespace:
		return "it runs in Refit's own namespace"
	default:
		return o[pod.Workload]
	}
}
