package integrator

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

// To surge a pod, Refit takes it out of its ReplicaSet, which then creates another. The pod keeps its other labels, and so
// its Services and its PodDisruptionBudget. Raising the Deployment's replicas instead would fight an HPA, Flux and Argo CD.

const (
	surgeRole = "refit-surge"
	// These keep the result within an event's size.
	maxSkipsShown, maxRefusalShown = 3, 250
)

var rbacDenial = regexp.MustCompile(`cannot [a-z]+ resource "`)

// deniedByRBAC goes by the text, since a refusal by admission control has the same code and reason.
func deniedByRBAC(err error) bool {
	return apierrors.IsForbidden(err) && rbacDenial.MatchString(err.Error())
}

// surge is done once each pod is out of its ReplicaSet, or cannot be. The scheduler then watches the replacements.
func (i *Integrator) surge(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	pods, err := i.api.PodsOn(ctx, node.Name)
	if err != nil {
		return bus.Result{}, fmt.Errorf("cannot list the node's pods: %w", err)
	}
	if err := i.confirmGrant(ctx, node, task, func(g *v1.Grant) bool { return g.Step == v1.StepDrain && g.Surge.Since != nil }); err != nil {
		return bus.Result{}, err
	}
	var surged, skipped []string
	var firstErr error
	for _, pod := range pods {
		if !slices.Contains(task.Surge.Pods, string(pod.UID)) || pod.DeletionTimestamp != nil {
			continue
		}
		switch why, err := i.surgePod(ctx, &pod, task.Grant); {
		case deniedByRBAC(err):
			skipped = append(skipped, fmt.Sprintf("Pod %s/%s gets no replacement first, since Refit may not change pods there. %s", pod.Namespace, pod.Name, i.bindAdvice(surgeRole, pod.Namespace)))
		case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
			skipped = append(skipped, fmt.Sprintf("Pod %s/%s gets no replacement first, since the API server refused: %.*s", pod.Namespace, pod.Name, maxRefusalShown, err))
		case apierrors.IsNotFound(err):
		case err != nil:
			// The error may come back at every try, and must not keep the other pods from their replacements.
			firstErr = cmp.Or(firstErr, fmt.Errorf("cannot surge pod %s/%s: %w", pod.Namespace, pod.Name, err))
		case why != "":
			skipped = append(skipped, fmt.Sprintf("Pod %s/%s gets no replacement first, since %s", pod.Namespace, pod.Name, why))
		default:
			surged = append(surged, string(pod.UID))
		}
	}
	if firstErr != nil {
		return bus.Result{}, firstErr
	}
	if more := len(skipped) - maxSkipsShown; more > 0 {
		skipped = append(skipped[:maxSkipsShown], fmt.Sprintf("Nor do %d more", more))
	}
	result := worker.Done(v1.ReasonSurging, strings.Join(skipped, ". "))
	result.Surged = strings.Join(surged, " ")
	return result, nil
}

// surgePod says why not, if two of the pod must not run at once.
func (i *Integrator) surgePod(ctx context.Context, pod *corev1.Pod, grant string) (why string, err error) {
	if cluster.SurgedFrom(pod) != nil && pod.Labels[v1.GrantLabelKey] == grant {
		return "", nil
	}
	name, ofDeployment := strings.CutPrefix(cluster.NewPod(pod).Workload, "Deployment/"+pod.Namespace+"/")
	if !ofDeployment {
		return "it belongs to no Deployment", nil
	}
	if pod.Namespace == i.namespace {
		return "it runs in Refit's own namespace", nil
	}
	deployment, err := i.api.Deployment(ctx, pod.Namespace, name)
	if apierrors.IsNotFound(err) {
		return "it belongs to no Deployment", nil
	}
	if err != nil {
		return "", err
	}
	if why := cluster.ForbidsSurge(deployment); why != "" {
		return why, nil
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := i.api.Claim(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return "", err
		}
		if cluster.ForOneNode(claim) {
			return "its PersistentVolumeClaim " + claim.Name + " cannot be used on two nodes at once", nil
		}
	}
	return "", i.writeIn(ctx, place{Holds: holdsPods, Namespace: pod.Namespace}, func() error { return i.api.PatchPod(ctx, pod, outOfReplicaSet(pod, grant)) })
}

// outOfReplicaSet leaves the ReplicaSet as an owner, so that the pod goes if its Deployment is deleted.
func outOfReplicaSet(pod *corev1.Pod, grant string) *corev1.Pod {
	next := pod.DeepCopy()
	if controller := metav1.GetControllerOfNoCopy(next); controller != nil {
		controller.Controller = new(false)
		next.Labels[v1.SurgeLabel] = next.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		delete(next.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	}
	next.Labels[v1.GrantLabelKey] = grant
	return next
}

// surgeWanted holds until the node is uncordoned. Until then an eviction may be on its way, and
// the ReplicaSet would delete the replacement at the same moment.
func surgeWanted(g *v1.Grant) bool {
	return g != nil && g.Step != v1.StepSettle && g.Purpose != v1.PurposeQuarantine && g.Failure == nil
}

// podLeftovers finds the surged pods and the placeholders of a namespace.
func (i *Integrator) podLeftovers(ctx context.Context, namespace string) (found []leftover, _ error) {
	pods, err := i.api.Pods(ctx, namespace, v1.GrantLabelKey)
	for _, pod := range pods {
		grant := pod.Labels[v1.GrantLabelKey]
		switch {
		case pod.DeletionTimestamp != nil:
		case cluster.SurgedFrom(&pod) != nil:
			found = append(found, leftover{
				wanted: func(ledger *v1.UpdateLedgerSpec) bool { return surgeWanted(grantOf(ledger, grant)) },
				undo: func(ctx context.Context, _ *v1.UpdateLedgerSpec) error {
					return i.api.PatchPod(ctx, &pod, cluster.BackInReplicaSet(&pod))
				},
			})
		case isPlaceholder(pod):
			found = append(found, leftover{
				wanted: func(ledger *v1.UpdateLedgerSpec) bool { return roomWanted(grantOf(ledger, grant)) },
				undo:   func(ctx context.Context, _ *v1.UpdateLedgerSpec) error { return i.api.DeletePod(ctx, &pod) },
			})
		}
	}
	return found, err
}
