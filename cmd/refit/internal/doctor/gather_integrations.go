package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	"github.com/refit-operator/refit/cmd/refit/internal/surge"
	"github.com/refit-operator/refit/internal/policy/gates"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const integratorAccount = "refit-integrator"

// integrationFacts are read only as far as a policy needs them.
type integrationFacts struct {
	// cronJobs has nil for one that does not exist.
	cronJobs map[cache.ObjectName]result[*batchv1.CronJob]
	bound    map[binding]result[bool]
	surge    result[surge.Obstacles]
	// secretKeys has the keys of the Secret refit-gates that have a value. The values are not kept.
	secretKeys result[[]string]
	// firstUses has the URLs to which the verifier has bound each name of credentials.
	firstUses     result[map[string]string]
	updateBudgets result[[]v1.UpdateBudget]
	requests      result[[]v1.MaintenanceRequest]
	records       result[[]v1.PromotionRecord]
}

func optional[T any](listed kubeclient.Optional[T], err error) result[[]T] {
	return result[[]T]{listed.Items, cmp.Or(err, listed.Forbidden)}
}

// readIntegrations needs the policies, the NodeUpdates and the pods.
func (f *Facts) readIntegrations(ctx context.Context, client *kubeclient.Client) {
	f.updateBudgets, f.requests, f.records = optional(client.UpdateBudgets(ctx)), optional(client.MaintenanceRequests(ctx)), optional(client.PromotionRecords(ctx))
	f.cronJobs, f.bound = map[cache.ObjectName]result[*batchv1.CronJob]{}, map[binding]result[bool]{}
	for _, hook := range f.jobHooks() {
		if _, read := f.cronJobs[hook.cronJob]; read {
			continue
		}
		cronJob, err := client.Kube.BatchV1().CronJobs(hook.cronJob.Namespace).Get(ctx, hook.cronJob.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			cronJob, err = nil, nil
		}
		f.cronJobs[hook.cronJob] = result[*batchv1.CronJob]{cronJob, err}
	}
	for _, b := range f.neededBindings() {
		f.bound[b] = f.isBound(ctx, client, b)
	}
	namespaces := map[string]bool{}
	for pod := range f.underSurge {
		namespaces[pod.Namespace] = true
	}
	f.surge.got, f.surge.err = surge.Read(ctx, client.Kube, slices.Sorted(maps.Keys(namespaces)))
	if len(f.credentialUses()) > 0 {
		f.secretKeys, f.firstUses = readSecretKeys(ctx, client, f.namespace), readFirstUses(ctx, client, f.namespace)
	}
}

// roleRights has a right of each role that the integrator gets in no other way.
var roleRights = map[string]authorizationv1.ResourceAttributes{
	hooksRole:     {Verb: "create", Group: batchv1.GroupName, Resource: "jobs"},
	surgeRole:     {Verb: "patch", Resource: "pods"},
	spareRoomRole: {Verb: "create", Resource: "pods"},
}

// isBound asks the API server, since the right may come from any binding of any role.
func (f *Facts) isBound(ctx context.Context, client *kubeclient.Client, b binding) result[bool] {
	own := f.namespace
	if own == "" {
		var err error
		if own, err = client.Namespace(ctx); err != nil {
			return result[bool]{err: err}
		}
	}
	right := roleRights[b.role]
	right.Namespace = b.namespace
	review, err := client.Kube.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "system:serviceaccount:" + own + ":" + integratorAccount, ResourceAttributes: &right,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + own, "system:authenticated"},
	}}, metav1.CreateOptions{})
	return result[bool]{err == nil && review.Status.Allowed, err}
}

func readSecretKeys(ctx context.Context, client *kubeclient.Client, namespace string) (r result[[]string]) {
	if namespace == "" {
		if namespace, r.err = client.Namespace(ctx); r.err != nil {
			return r
		}
	}
	switch secret, err := client.Kube.CoreV1().Secrets(namespace).Get(ctx, v1.GateSecret, metav1.GetOptions{}); {
	case err == nil:
		for key, value := range secret.Data {
			if len(value) > 0 {
				r.got = append(r.got, key)
			}
		}
	case !apierrors.IsNotFound(err):
		r.err = err
	}
	return r
}

func readFirstUses(ctx context.Context, client *kubeclient.Client, namespace string) (r result[map[string]string]) {
	if namespace == "" {
		if namespace, r.err = client.Namespace(ctx); r.err != nil {
			return r
		}
	}
	switch record, err := client.Kube.CoreV1().ConfigMaps(namespace).Get(ctx, gates.FirstUseRecord, metav1.GetOptions{}); {
	case err == nil:
		r.got = record.Data
	case !apierrors.IsNotFound(err):
		r.err = err
	}
	return r
}
