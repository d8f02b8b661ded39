package controlplane

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// wiped lists what Reset removes, owners before what they own. A test that
// makes anything else, or changes what was installed, needs its own control plane.
var wiped = []schema.GroupVersionResource{
	refitv1.SchemeGroupVersion.WithResource("updatepolicies"),
	refitv1.SchemeGroupVersion.WithResource("updateoverrides"),
	refitv1.SchemeGroupVersion.WithResource("updateledgers"),
	refitv1.SchemeGroupVersion.WithResource("nodeupdates"),
	refitv1.SchemeGroupVersion.WithResource("patchsets"),
	refitv1.SchemeGroupVersion.WithResource("updatebudgets"),
	refitv1.SchemeGroupVersion.WithResource("maintenancerequests"),
	refitv1.SchemeGroupVersion.WithResource("promotionrecords"),
	refitv1.SchemeGroupVersion.WithResource("updatecatalogs"),
	refitv1.SchemeGroupVersion.WithResource("nodehistories"),
	rbacv1.SchemeGroupVersion.WithResource("rolebindings"),
	batchv1.SchemeGroupVersion.WithResource("cronjobs"),
	appsv1.SchemeGroupVersion.WithResource("deployments"),
	appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	appsv1.SchemeGroupVersion.WithResource("replicasets"),
	appsv1.SchemeGroupVersion.WithResource("controllerrevisions"),
	batchv1.SchemeGroupVersion.WithResource("jobs"),
	policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	storagev1.SchemeGroupVersion.WithResource("volumeattachments"),
	corev1.SchemeGroupVersion.WithResource("nodes"),
	corev1.SchemeGroupVersion.WithResource("pods"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumes"),
	corev1.SchemeGroupVersion.WithResource("configmaps"),
	corev1.SchemeGroupVersion.WithResource("secrets"),
	coordinationv1.SchemeGroupVersion.WithResource("leases"),
}

// Reset returns the cluster to what it was after Start, but for empty
// namespaces and for new Events about the installed pods, which wait for a
// node. Whatever else wrote to the cluster must have stopped.
func (c *ControlPlane) Reset(ctx context.Context) error {
	// A controller may create something just as its owner goes, so repeat
	// until a whole pass finds nothing.
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		clean := true
		for _, resource := range wiped {
			found, err := c.wipe(ctx, resource)
			if err != nil {
				return false, fmt.Errorf("%s: %w", resource.Resource, err)
			}
			clean = clean && !found
		}
		return clean, c.Err()
	})
	if err == nil {
		err = c.wipeEvents(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot reset the control plane: %w", err)
	}
	for _, object := range c.installed {
		if holdsState(object.GetKind()) {
			if err := c.apply(ctx, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdsState is true of the kinds that Refit writes to even if they were installed.
func holdsState(kind string) bool {
	return kind == "ConfigMap" || kind == "Secret" || kind == "Lease" || kind == "UpdateLedger"
}

func (c *ControlPlane) wipe(ctx context.Context, resource schema.GroupVersionResource) (found bool, err error) {
	list, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, ignoreNotFound(err)
	}
	for _, object := range list.Items {
		if c.survives(&object) {
			continue
		}
		found = true
		client := c.Dynamic.Resource(resource).Namespace(object.GetNamespace())
		err := client.Delete(ctx, object.GetName(), metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
		if err == nil && len(object.GetFinalizers()) > 0 {
			_, err = client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		}
		if ignoreNotFound(err) != nil {
			return true, err
		}
	}
	return found, nil
}

func (c *ControlPlane) survives(object *unstructured.Unstructured) bool {
	kind, namespace := object.GetKind(), object.GetNamespace()
	if holdsState(kind) {
		return namespace == metav1.NamespaceSystem // The API server keeps its own there.
	}
	if object.GetLabels()["kubernetes.io/bootstrapping"] != "" || slices.ContainsFunc(c.installed, func(i *unstructured.Unstructured) bool {
		return i.GetKind() == kind && i.GetNamespace() == namespace && i.GetName() == object.GetName()
	}) {
		return true
	}
	// What the installed workloads own stays too, unless it has been on a node.
	owner := metav1.GetControllerOf(object)
	node, _, _ := unstructured.NestedString(object.Object, "spec", "nodeName")
	if owner == nil || node != "" || kind == "Pod" && owner.Kind == "DaemonSet" {
		return false
	}
	return slices.ContainsFunc(c.installed, func(i *unstructured.Unstructured) bool {
		return i.GetKind() == "Namespace" && i.GetName() == namespace
	})
}

func (c *ControlPlane) wipeEvents(ctx context.Context) error {
	namespaces, err := c.Kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, namespace := range namespaces.Items {
		if err := c.Kube.CoreV1().Events(namespace.Name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
