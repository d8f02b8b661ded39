package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/cmd/refit/internal/kubeclient"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// change is one object's new state.
type change struct {
	object  runtime.Object
	deleted bool
}

// feed delivers the changes of every watched object, in order for each resource.
type feed struct {
	changes chan change
	loaded  []chan struct{}
	health  connectionHealth
	// denied says what is left out for lack of a permission, and incomplete for any other cause.
	denied     []string
	incomplete error
}

var theLedger = metav1.ListOptions{FieldSelector: "metadata.name=" + v1.LedgerName}

// scope says what to watch. Each includes those before it.
type scope int

const (
	// statuses are the policies, the NodeUpdates and Refit's services.
	statuses scope = iota
	nodeLabels
	// everything adds the ledger, the UpdateBudgets and the MaintenanceRequests.
	everything
)

func newFeed() *feed {
	return &feed{changes: make(chan change), health: connectionHealth{faults: map[string]error{}, heard: time.Now()}}
}

// observed returns a client whose requests count for the feed's health.
func (f *feed) observed(client *kubeclient.Client) (*kubeclient.Client, error) {
	config := rest.CopyConfig(client.Config)
	config.Wrap(f.health.observe)
	return client.With(config)
}

// follow starts informers that run until ctx ends, and returns the empty snapshot that they fill. It takes an observed client.
func (f *feed) follow(ctx context.Context, client *kubeclient.Client, scope scope) (*Snapshot, error) {
	s, api, all := newSnapshot(), client.Refit.RefitV1(), metav1.ListOptions{}
	if err := inform(ctx, f, api.UpdatePolicies(), &v1.UpdatePolicy{}, all); err != nil {
		return nil, fmt.Errorf("cannot watch the policies: %w", err)
	}
	if err := inform(ctx, f, api.NodeUpdates(), &v1.NodeUpdate{}, all); err != nil {
		return nil, fmt.Errorf("cannot watch the NodeUpdates: %w", err)
	}
	if scope >= nodeLabels {
		f.optional("Zones and node pools are not shown", "Nodes", inform(ctx, f, client.NodeMetadata(), &metav1.PartialObjectMetadata{}, all))
	}
	if scope >= everything {
		f.optional("Barred releases and the details of a suspicion are not shown", "UpdateLedgers", inform(ctx, f, api.UpdateLedgers(), &v1.UpdateLedger{}, theLedger))
		f.optional("Shared budgets are not shown", "UpdateBudgets", inform(ctx, f, api.UpdateBudgets(), &v1.UpdateBudget{}, all))
		f.optional("Requests to borrow a node are not shown", "MaintenanceRequests", inform(ctx, f, api.MaintenanceRequests(), &v1.MaintenanceRequest{}, all))
	}
	f.optional("There is no warning if Refit's services stop", "Refit's Deployments and the scheduler's Lease", f.followServices(ctx, client, &s.Services))
	// What was left out is not tried again, so its refusal would stay a fault.
	f.health.forget()
	return s, nil
}

func (f *feed) followServices(ctx context.Context, client *kubeclient.Client, s *Services) (err error) {
	if *s, err = findServices(ctx, client); s.Gone {
		return nil
	} else if err != nil {
		return err
	}
	s.Ready = map[string]int32{}
	for _, name := range statusServices {
		if err = inform(ctx, f, client.Kube.AppsV1().Deployments(s.Namespace), &appsv1.Deployment{}, kubeclient.Named(name)); err != nil {
			s.Ready = nil
			break
		}
	}
	return cmp.Or(err, inform(ctx, f, client.Kube.CoordinationV1().Leases(s.Namespace), &coordinationv1.Lease{}, schedulerLease))
}

// optional notes the outcome of starting a watch that the feed can do without. An older installation may lack the CRD.
func (f *feed) optional(effect, resource string, err error) {
	switch {
	case apierrors.IsForbidden(err):
		f.denied = append(f.denied, fmt.Sprintf("%s, since you may not list and watch %s.", effect, resource))
	case err != nil && !apierrors.IsNotFound(err):
		f.incomplete = fmt.Errorf("cannot watch %s: %w", resource, err)
	}
}

type objectList interface {
	runtime.Object
	metav1.ListInterface
}

type resource[L objectList] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// inform starts an informer. It first tries a list and a watch, since an informer would retry a
// Forbidden error for ever.
func inform[L objectList](ctx context.Context, f *feed, r resource[L], kind runtime.Object, selection metav1.ListOptions) error {
	selected := func(options metav1.ListOptions) metav1.ListOptions {
		options.LabelSelector, options.FieldSelector = selection.LabelSelector, selection.FieldSelector
		return options
	}
	list, err := r.List(ctx, selected(metav1.ListOptions{Limit: 1}))
	if err != nil {
		return err
	}
	trial, err := r.Watch(ctx, selected(metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}))
	if err != nil {
		return err
	}
	trial.Stop()

	send := func(object any, deleted bool) {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if object, ok := object.(runtime.Object); ok {
			select {
			case f.changes <- change{object, deleted}:
			case <-ctx.Done():
			}
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: kind,
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				return r.List(ctx, selected(o))
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				return r.Watch(ctx, selected(o))
			},
		},
		Transform: func(object any) (any, error) {
			if object, ok := object.(metav1.Object); ok {
				object.SetManagedFields(nil)
			}
			return object, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { send(object, false) },
			UpdateFunc: func(_, object any) { send(object, false) },
			DeleteFunc: func(object any) { send(object, true) },
		},
	})
	go informer.RunWithContext(ctx)
	// HasSynced may wait for a handler, which in turn waits for the feed's reader.
	done := make(chan struct{})
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			close(done)
		}
	}()
	f.loaded = append(f.loaded, done)
	return nil
}

// complete reports whether every object that existed at the start has been delivered.
func (f *feed) complete() bool {
	for _, done := range f.loaded {
		select {
		case <-done:
		default:
			return false
		}
	}
	return true
}

func (s *Snapshot) apply(c change) {
	switch object := c.object.(type) {
	case *v1.UpdatePolicy:
		put(s.Policies, object.Name, object, c.deleted)
	case *v1.NodeUpdate:
		put(s.Nodes, object.Name, nodeOf(object), c.deleted)
		put(s.updates, object.Name, object, c.deleted)
	case *metav1.PartialObjectMetadata:
		put(s.uids, object.Name, object.UID, c.deleted)
		put(s.Zones, object.Name, object.Labels[corev1.LabelTopologyZone], c.deleted)
		put(s.Pools, object.Name, poolOf(object.Labels), c.deleted)
	case *v1.UpdateLedger:
		if s.Ledger = object.Spec; c.deleted {
			s.Ledger = v1.UpdateLedgerSpec{}
		}
	case *v1.UpdateBudget:
		s.Budgets = putSorted(s.Budgets, object, c.deleted)
	case *v1.MaintenanceRequest:
		s.Requests = putSorted(s.Requests, object, c.deleted)
	case *appsv1.Deployment:
		s.Services.note(object, c.deleted)
	case *coordinationv1.Lease:
		s.Services.Lease = object
	}
}

func put[T any](into map[string]T, name string, value T, deleted bool) {
	if into[name] = value; deleted {
		delete(into, name)
	}
}

// putSorted keeps a list in the order of names, as the API server lists it.
func putSorted[T any, P interface {
	*T
	GetName() string
}](list []T, object P, deleted bool) []T {
	i, found := slices.BinarySearchFunc(list, object.GetName(), func(item T, name string) int { return cmp.Compare(P(&item).GetName(), name) })
	if found {
		list = slices.Delete(list, i, i+1)
	}
	if deleted {
		return list
	}
	return slices.Insert(list, i, *object)
}

// poolLabels name a node's pool under Karpenter, EKS, GKE and AKS.
var poolLabels = []string{"karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"}

func poolOf(labels map[string]string) (pool string) {
	for _, key := range poolLabels {
		pool = cmp.Or(pool, labels[key])
	}
	return pool
}
