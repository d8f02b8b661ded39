package scheduler

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/planner"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/informer"
	"github.com/refit-operator/refit/services/internal/service"
)

// Run is the scheduler service: a Scheduler on the real clock, API server and bus.
func Run(ctx context.Context, env *service.Env, opts Options) error {
	informers := informer.NewSet(env)
	s := New(Dependencies{
		Namespace: env.Namespace, Log: env.Log, Metrics: env.Metrics, Plan: planner.Plan,
		Runtime: realRuntime{woken: service.NewSignal(), busChanged: env.BusChanged},
		Caches:  realCaches(env, informers),
		API:     realAPI{env},
		Ledgers: env.Refit.RefitV1().UpdateLedgers(),
		Bus:     realBus{env.Bus, env},
	}, opts)
	return informers.Run(ctx,
		func(ctx context.Context) error { return env.Bus.WatchStates(ctx, s.Inbox.PutState) },
		func(ctx context.Context) error { return env.Bus.WatchResults(ctx, s.Inbox.PutResult) },
		func(ctx context.Context) error { return runElection(ctx, env, opts.LeaseDuration, s.Lead) },
	)
}

func realCaches(env *service.Env, informers *informer.Set) Caches {
	nodes, pods, budgets := informers.WatchNodes(), informers.WatchPods(), informers.WatchBudgets()
	policies, updates, overrides := informers.WatchPolicies(), informers.WatchNodeUpdates(), informers.WatchOverrides()
	sets := informers.WatchPatchSets()
	updateBudgets, requests, records := informers.WatchUpdateBudgets(), informers.WatchRequests(), informers.WatchRecords()
	return Caches{
		UpdateBudgets: updateBudgets, Requests: requests, Records: records,
		PatchSets: sets, PatchSetsUnusable: sets.Unusable,
		Nodes: nodes, Policies: policies, NodeUpdates: updates, Overrides: overrides, Ledgers: informers.WatchLedgers(),
		Pods: pods, Budgets: budgets, BudgetsIn: budgets.Budgets, Volumes: informers.WatchClaimedVolumes(),
		Stale: informers.Stale,
		Verify: func(ctx context.Context, names []string) error {
			return service.All(ctx, nodes.Verify, policies.Verify, overrides.Verify, updateBudgets.VerifyUnlessEmpty, requests.VerifyUnlessEmpty, records.VerifyUnlessEmpty, func(ctx context.Context) error {
				return updates.VerifyNamed(ctx, env.Refit.RefitV1().NodeUpdates().Get, names)
			})
		},
	}
}

type realRuntime struct{ woken, busChanged service.Signal }

func (realRuntime) Now() time.Time                             { return time.Now() }
func (realRuntime) Sleep(ctx context.Context, d time.Duration) { service.Sleep(ctx, d) }
func (realRuntime) Jitter(d time.Duration) time.Duration       { return wait.Jitter(d, 0.5) }
func (realRuntime) NewID() string                              { return randomID() }
func (r realRuntime) Wake()                                    { r.woken.Raise() }

func randomID() string { return strings.ToLower(rand.Text()[:12]) }

func (r realRuntime) Await(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-r.woken:
	case <-r.busChanged:
	case <-time.After(d):
		return false
	}
	return true
}

func (realRuntime) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

func (realRuntime) Parallel(limit int, work []func() error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, do := range work {
		group.Go(do)
	}
	return group.Wait()
}

type realAPI struct{ env *service.Env }

func (a realAPI) PodsOn(ctx context.Context, node string) ([]*cluster.Pod, error) {
	onNode := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	list, err := a.env.Kube.CoreV1().Pods(metav1.NamespaceAll).List(ctx, onNode)
	if err != nil {
		return nil, err
	}
	var pods []*cluster.Pod
	for i := range list.Items {
		pods = append(pods, cluster.NewPod(&list.Items[i]))
	}
	return pods, nil
}

func (a realAPI) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return a.env.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

func (a realAPI) Policy(ctx context.Context, name string) (*v1.UpdatePolicy, error) {
	return a.env.Refit.RefitV1().UpdatePolicies().Get(ctx, name, metav1.GetOptions{})
}

func (a realAPI) Request(ctx context.Context, name string) (*v1.MaintenanceRequest, error) {
	return a.env.Refit.RefitV1().MaintenanceRequests().Get(ctx, name, metav1.GetOptions{})
}

func (a realAPI) Overrides(ctx context.Context) ([]*v1.UpdateOverride, error) {
	list, err := a.env.Refit.RefitV1().UpdateOverrides().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var overrides []*v1.UpdateOverride
	for i := range list.Items {
		overrides = append(overrides, &list.Items[i])
	}
	return overrides, nil
}

func (a realAPI) DeleteOverride(ctx context.Context, override *v1.UpdateOverride) error {
	return a.env.Refit.RefitV1().UpdateOverrides().Delete(ctx, override.Name, *metav1.NewPreconditionDeleteOptions(string(override.UID)))
}

func (a realAPI) CreatePatchSet(ctx context.Context, set *v1.PatchSet) error {
	_, err := a.env.Refit.RefitV1().PatchSets().Create(ctx, set, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	return err
}

func (a realAPI) DeletePatchSet(ctx context.Context, set *v1.PatchSet) error {
	return a.env.Refit.RefitV1().PatchSets().Delete(ctx, set.Name, *metav1.NewPreconditionDeleteOptions(string(set.UID)))
}

func (a realAPI) Catalogs(ctx context.Context) ([]v1.UpdateCatalog, error) {
	list, err := a.env.Refit.RefitV1().UpdateCatalogs().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (a realAPI) StoreCatalog(ctx context.Context, catalog *v1.UpdateCatalog) (*v1.UpdateCatalog, error) {
	client := a.env.Refit.RefitV1().UpdateCatalogs()
	if catalog.ResourceVersion == "" {
		return client.Create(ctx, catalog, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	return client.Update(ctx, catalog, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
}

type realBus struct {
	*bus.Client
	env *service.Env
}

func (b realBus) PublishNodeStatus(about bus.Topic, view bus.View[v1.NodeUpdateStatus]) error {
	return bus.PublishView(b.Client, about, view)
}

func (b realBus) PublishPolicyStatus(about bus.Topic, view bus.View[v1.UpdatePolicyStatus]) error {
	return bus.PublishView(b.Client, about, view)
}

func (b realBus) PublishBudgetStatus(about bus.Topic, view bus.View[v1.UpdateBudgetStatus]) error {
	return bus.PublishView(b.Client, about, view)
}

func (b realBus) PublishRequestStatus(about bus.Topic, view bus.View[v1.MaintenanceRequestStatus]) error {
	return bus.PublishView(b.Client, about, view)
}

func (b realBus) Announce(about bus.Topic, event bus.Event) { b.env.Announce(about, event) }
