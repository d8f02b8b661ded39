package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/tools/pager"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/version"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	componentLabel = kubeclient.ComponentLabel
	pageSize       = 2500
)

// result is the answer to one request, or its error.
type result[T any] struct {
	got T
	err error
}

// Facts are all that the checks look at.
type Facts struct {
	now        time.Time
	ownVersion string
	namespace  string

	kubernetes  result[string]
	crds        result[[]crdPair]
	deployments result[[]*appsv1.Deployment]
	daemonSets  result[[]*appsv1.DaemonSet]
	ownPods     result[[]*corev1.Pod]
	// lease is nil if there is none.
	lease result[*coordinationv1.Lease]
	// unlistedKey names a key that signs tokens, but that the API server does not publish. The bus reports it.
	unlistedKey string
	nodes       result[[]*corev1.Node]
	updates     result[[]*v1.NodeUpdate]
	policies    result[[]*v1.UpdatePolicy]
	patchSets   result[[]*v1.PatchSet]
	budgets     result[[]*policyv1.PodDisruptionBudget]
	pods        result[[]*cluster.Pod]
	// ledger is empty if the user may not read it.
	ledger v1.UpdateLedgerSpec
	integrationFacts
}

// Gather reads whatever the user has permission to read. It fails only if the cluster cannot be
// reached, has no Refit, or refuses every request. With an empty namespace, it looks in all.
func Gather(ctx context.Context, client *kubeclient.Client, namespace string) (*Facts, error) {
	f := &Facts{ownVersion: version.Version(), namespace: namespace}
	var server kubeversion.Info
	if f.kubernetes.err = getJSON(ctx, client, "/version", &server); f.kubernetes.err != nil && !apierrors.IsForbidden(f.kubernetes.err) {
		return nil, fmt.Errorf("cannot read the version of Kubernetes: %w", f.kubernetes.err)
	}
	f.kubernetes.got = server.GitVersion

	apps, core, refit := client.Kube.AppsV1(), client.Kube.CoreV1(), client.Refit.RefitV1()
	f.deployments = list(ctx, apps.Deployments(namespace).List, kubeclient.OwnLabel, whole[appsv1.Deployment])
	f.daemonSets = list(ctx, apps.DaemonSets(namespace).List, kubeclient.OwnLabel, whole[appsv1.DaemonSet])
	f.policies = list(ctx, refit.UpdatePolicies().List, "", whole[v1.UpdatePolicy])
	switch noWorkloads := len(f.deployments.got)+len(f.daemonSets.got) == 0; {
	case noWorkloads && f.deployments.err == nil && f.policies.err == nil && namespace != "":
		return nil, fmt.Errorf("there is no Refit in namespace %q: leave out --namespace to look in all", namespace)
	case noWorkloads && (f.deployments.err == nil || kubeclient.NotInstalled(f.policies.err)):
		return nil, kubeclient.ErrNotInstalled
	case len(f.deployments.got) > 0:
		f.namespace = f.deployments.got[0].Namespace
	}

	var group sync.WaitGroup
	group.Go(func() { f.crds.got, f.crds.err = readCRDs(ctx, client) })
	group.Go(func() { f.ownPods = list(ctx, core.Pods(f.namespace).List, kubeclient.OwnLabel, whole[corev1.Pod]) })
	group.Go(func() { f.ledger = client.LedgerIfReadable(ctx) })
	group.Go(func() { f.nodes = list(ctx, core.Nodes().List, "", cluster.TrimNode) })
	group.Go(func() { f.updates = list(ctx, refit.NodeUpdates().List, "", whole[v1.NodeUpdate]) })
	group.Go(func() { f.patchSets = list(ctx, refit.PatchSets().List, "", whole[v1.PatchSet]) })
	group.Go(func() {
		f.budgets = list(ctx, client.Kube.PolicyV1().PodDisruptionBudgets("").List, "", whole[policyv1.PodDisruptionBudget])
	})
	group.Go(func() { f.pods = list(ctx, core.Pods("").List, "", cluster.NewPod) })
	group.Go(func() {
		// The error is dropped, since other checks report a missing bus or a missing permission.
		if config, err := core.ConfigMaps(f.namespace).Get(ctx, kubeclient.BusName, metav1.GetOptions{}); err == nil {
			f.unlistedKey = config.Annotations[bus.UnlistedKeyAnnotation]
		}
	})
	group.Wait()
	f.now = time.Now()
	f.readIntegrations(ctx, client)
	// The Lease comes last, since it is judged against the clock.
	f.lease, f.now = readLease(ctx, client, f.namespace), time.Now()

	errs := []error{f.policies.err, f.deployments.err, f.daemonSets.err, f.crds.err, f.ownPods.err, f.nodes.err, f.updates.err, f.budgets.err, f.pods.err}
	if !slices.Contains(errs, nil) || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), f.policies.err)
	}
	return f, nil
}

func whole[T any](object *T) *T { return object }

// list reads in pages, and holds only what keep makes of each object.
func list[L runtime.Object, T runtime.Object, K any](
	ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error), selector string, keep func(T) K,
) (r result[[]K]) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return page(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	r.err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(object runtime.Object) error {
		r.got = append(r.got, keep(object.(T)))
		return nil
	})
	return r
}

func getJSON[T any](ctx context.Context, client *kubeclient.Client, path string, into *T) error {
	result := client.Refit.RefitV1().RESTClient().Get().AbsPath(path).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

func readLease(ctx context.Context, client *kubeclient.Client, namespace string) (r result[*coordinationv1.Lease]) {
	if namespace == "" {
		if namespace, r.err = client.Namespace(ctx); r.err != nil {
			return r
		}
	}
	if lease, err := client.Kube.CoordinationV1().Leases(namespace).Get(ctx, kubeclient.SchedulerName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		r.got, r.err = lease, err
	}
	return r
}

// statuses maps each node's name to the status in its NodeUpdate.
func (f *Facts) statuses() map[string]v1.NodeFacts {
	statuses := make(map[string]v1.NodeFacts, len(f.updates.got))
	for _, update := range f.updates.got {
		statuses[update.Name] = update.Status.NodeFacts
	}
	return statuses
}

// excluded is true for a node that no policy can cover.
func excluded(status v1.NodeFacts) bool {
	return status.Reason == v1.ReasonIgnored || status.Reason == v1.ReasonNoAgentPossible
}

// kubectl is a command in Refit's namespace, in quotes.
func (f *Facts) kubectl(format string, args ...any) string {
	return fmt.Sprintf(`"kubectl -n %s %s"`, cmp.Or(f.namespace, "NAMESPACE"), fmt.Sprintf(format, args...))
}
