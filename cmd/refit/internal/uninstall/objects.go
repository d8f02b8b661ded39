package uninstall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// stopWithin is longer than the pods' grace period. A pod on a dead node never disappears, but cannot
// change anything either.
const stopWithin = 45 * time.Second

// Helm puts these annotations on all that it installs.
const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"
)

type kind struct {
	name     string
	resource schema.GroupVersionResource
}

var (
	workloadKinds = []kind{
		{"Deployment", appsv1.SchemeGroupVersion.WithResource("deployments")},
		{"DaemonSet", appsv1.SchemeGroupVersion.WithResource("daemonsets")},
	}
	// Deleting the Namespace deletes everything in it, so it comes last.
	installationKinds = []kind{
		{"ClusterRoleBinding", rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings")},
		{"ClusterRole", rbacv1.SchemeGroupVersion.WithResource("clusterroles")},
		{"RoleBinding", rbacv1.SchemeGroupVersion.WithResource("rolebindings")},
		{"Role", rbacv1.SchemeGroupVersion.WithResource("roles")},
		{"ValidatingAdmissionPolicyBinding", admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")},
		{"ValidatingAdmissionPolicy", admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")},
		{"PriorityClass", schedulingv1.SchemeGroupVersion.WithResource("priorityclasses")},
		namespaceKind,
	}
	namespaceKind  = kind{"Namespace", corev1.SchemeGroupVersion.WithResource("namespaces")}
	jobKind        = kind{"Job", batchv1.SchemeGroupVersion.WithResource("jobs")}
	podKind        = kind{"Pod", corev1.SchemeGroupVersion.WithResource("pods")}
	definitionKind = kind{"CustomResourceDefinition", schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}}

	policyKind     = kind{"UpdatePolicy", v1.SchemeGroupVersion.WithResource("updatepolicies")}
	nodeUpdateKind = kind{"NodeUpdate", v1.SchemeGroupVersion.WithResource("nodeupdates")}
	overrideKind   = kind{"UpdateOverride", v1.SchemeGroupVersion.WithResource("updateoverrides")}
	patchSetKind   = kind{"PatchSet", v1.SchemeGroupVersion.WithResource("patchsets")}
	budgetKind     = kind{"UpdateBudget", v1.SchemeGroupVersion.WithResource("updatebudgets")}
	requestKind    = kind{"MaintenanceRequest", v1.SchemeGroupVersion.WithResource("maintenancerequests")}
	recordKind     = kind{"PromotionRecord", v1.SchemeGroupVersion.WithResource("promotionrecords")}
	catalogKind    = kind{"UpdateCatalog", v1.SchemeGroupVersion.WithResource("updatecatalogs")}
	historyKind    = kind{"NodeHistory", v1.SchemeGroupVersion.WithResource("nodehistories")}
	ledgerKind     = kind{"UpdateLedger", v1.SchemeGroupVersion.WithResource("updateledgers")}
)

func (u *uninstaller) listOwn(ctx context.Context, k kind) ([]metav1.PartialObjectMetadata, error) {
	list, err := u.objects.Resource(k.resource).List(ctx, metav1.ListOptions{LabelSelector: kubeclient.OwnLabel})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", k.resource.Resource, err)
	}
	return slices.DeleteFunc(list.Items, func(o metav1.PartialObjectMetadata) bool {
		// Anyone may have used the label, so the name must match too.
		return o.DeletionTimestamp != nil || k != namespaceKind && !strings.HasPrefix(o.Name, "refit-")
	}), nil
}

func (u *uninstaller) delete(ctx context.Context, k kind, name cache.ObjectName) error {
	// By default the API server would leave a Job's pods.
	err := u.objects.Resource(k.resource).Namespace(name.Namespace).Delete(ctx, name.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	switch {
	case err == nil:
		u.did("Deleted %s %s", k.name, name)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("cannot delete %s %s: %w", k.name, name, err)
	}
	return nil
}

func (u *uninstaller) stopServices(ctx context.Context) error {
	for _, k := range workloadKinds {
		workloads, err := u.listOwn(ctx, k)
		if err != nil {
			return err
		}
		for i := range workloads {
			if err := u.delete(ctx, k, cache.MetaObjectToName(&workloads[i])); err != nil {
				return err
			}
		}
	}

	var left []string
	err := wait.PollUntilContextTimeout(ctx, pollEvery, stopWithin, true, func(context.Context) (bool, error) {
		pods, err := u.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: kubeclient.OwnLabel + "," + kubeclient.ComponentLabel + " in (scheduler,drainer,status-writer,integrator)"})
		if err != nil {
			return false, fmt.Errorf("cannot list Refit's pods: %w", err)
		}
		left = nil
		for i := range pods.Items {
			if pod := cluster.NewPod(&pods.Items[i]); !pod.Finished {
				left = append(left, pod.Key())
			}
		}
		return len(left) == 0, nil
	})
	if ctx.Err() == nil && wait.Interrupted(err) {
		u.note("Warning: these pods have not stopped; if their node comes back, run this again: %s", text.List(left))
		return nil
	}
	return err
}

// deleteState deletes the ledger, the NodeUpdates, the UpdateOverrides and the PatchSets, whose stale
// content would mislead people or a later installation.
func (u *uninstaller) deleteState(ctx context.Context) error {
	if err := u.delete(ctx, ledgerKind, cache.ObjectName{Name: v1.LedgerName}); err != nil {
		return err
	}
	for _, k := range []kind{overrideKind, patchSetKind} {
		if _, err := u.deleteAll(ctx, k); err != nil {
			return err
		}
	}
	served, err := u.deleteAll(ctx, nodeUpdateKind)
	if err != nil {
		return err
	}
	if !u.DeletePolicies {
		if served {
			u.note("The CRDs stay, and so do the policies, paused; --delete-policies removes them")
		}
		return nil
	}
	for _, k := range []kind{policyKind, nodeUpdateKind, overrideKind, patchSetKind, budgetKind, requestKind, recordKind, catalogKind, historyKind, ledgerKind} {
		if err := u.delete(ctx, definitionKind, cache.ObjectName{Name: k.resource.GroupResource().String()}); err != nil {
			return err
		}
	}
	return nil
}

// deleteAll deletes every object of one of Refit's kinds, and reports whether the cluster has its CRD.
func (u *uninstaller) deleteAll(ctx context.Context, k kind) (served bool, _ error) {
	objects := u.objects.Resource(k.resource)
	list, err := objects.List(ctx, metav1.ListOptions{})
	if err == nil && len(list.Items) > 0 {
		if err = objects.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err == nil {
			u.did("Deleted %s", text.Count(len(list.Items), k.name))
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("cannot delete the %ss: %w", k.name, err)
	}
	return err == nil, nil
}

func (u *uninstaller) deleteInstallation(ctx context.Context) error {
	for _, k := range installationKinds {
		objects, err := u.listOwn(ctx, k)
		if err != nil {
			return err
		}
		for i, object := range objects {
			if release := object.Annotations[helmRelease]; release != "" {
				u.did("To remove the rest, run: helm uninstall %s --namespace %s", release, object.Annotations[helmNamespace])
				return nil
			}
			if k == namespaceKind {
				if foreign, err := u.foreignIn(ctx, object.Name); err != nil {
					return err
				} else if len(foreign) > 0 {
					u.note("Namespace %s stays, since it holds what is not Refit's: %s", object.Name, text.List(foreign))
					continue
				}
			}
			if err := u.delete(ctx, k, cache.MetaObjectToName(&objects[i])); err != nil {
				return err
			}
		}
	}
	return nil
}

// foreignIn lists other people's workloads and data in a namespace.
func (u *uninstaller) foreignIn(ctx context.Context, namespace string) ([]string, error) {
	var foreign []string
	for _, k := range append([]kind{
		{"StatefulSet", appsv1.SchemeGroupVersion.WithResource("statefulsets")},
		{"CronJob", batchv1.SchemeGroupVersion.WithResource("cronjobs")},
		podKind,
		{"PersistentVolumeClaim", corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")},
	}, workloadKinds...) {
		list, err := u.objects.Resource(k.resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", k.resource.Resource, err)
		}
		for _, object := range list.Items {
			if !strings.HasPrefix(object.Name, "refit-") {
				foreign = append(foreign, k.name+" "+object.Name)
			}
		}
	}
	return foreign, nil
}
