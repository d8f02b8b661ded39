package informer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// WatchNodes caches trimmed Nodes.
func (s *Set) WatchNodes() Cache[*corev1.Node] {
	nodes := newCache(s, "nodes", s.env.Kube.CoreV1().Nodes(), cluster.TrimNode)
	s.env.Metrics.MustRegister(cordonCollector{nodes})
	return nodes
}

// PodCache is cluster.Pods over an informer.
type PodCache struct {
	Cache[*cluster.Pod]
	onNode, ofWorkload func(string) []*cluster.Pod
}

// WatchPods caches the pods of all namespaces.
func (s *Set) WatchPods() PodCache {
	pods := newCache(s, "pods", s.env.Kube.CoreV1().Pods(metav1.NamespaceAll), new(cluster.PodReducer).Reduce)
	must(pods.informer.AddIndexers(cache.Indexers{peerIndex: nodeOfPeerAgent, seriesIndex: seriesOfPod, troubledIndex: ifTroubled}))
	return PodCache{
		Cache:      pods,
		onNode:     pods.index("node", func(p *cluster.Pod) string { return p.Node }),
		ofWorkload: pods.index("workload", func(p *cluster.Pod) string { return p.Workload }),
	}
}

// OnNode lists the pods bound to a node.
func (c PodCache) OnNode(name string) []*cluster.Pod { return c.onNode(name) }

// OfWorkload lists the pods of a workload.
func (c PodCache) OfWorkload(workload string) []*cluster.Pod { return c.ofWorkload(workload) }

// These indexes leave most pods out, so that those cost no memory.
const (
	peerIndex     = "peer"
	seriesIndex   = "series"
	troubledIndex = "troubled"
)

func seriesOfPod(object any) ([]string, error) {
	if pod := object.(*cluster.Pod); pod.Series != "" {
		return []string{pod.Series}, nil
	}
	return nil, nil
}

func ifTroubled(object any) ([]string, error) {
	if object.(*cluster.Pod).Troubled() {
		return []string{""}, nil
	}
	return nil, nil
}

func nodeOfPeerAgent(object any) ([]string, error) {
	if pod := object.(*cluster.Pod); pod.Peer != cluster.NoPeer {
		return []string{pod.Node}, nil
	}
	return nil, nil
}

// PeerAgentsOn lists the agents of other updaters that are bound to a node.
func (c PodCache) PeerAgentsOn(node string) []*cluster.Pod { return c.byIndex(peerIndex, node) }

// OfSeries lists the pods of a series.
func (c PodCache) OfSeries(series string) []*cluster.Pod { return c.byIndex(seriesIndex, series) }

// Troubled lists the pods that are down, or have had trouble starting.
func (c PodCache) Troubled() []*cluster.Pod { return c.byIndex(troubledIndex, "") }

func (c PodCache) byIndex(index, value string) []*cluster.Pod {
	objects, _ := c.informer.GetIndexer().ByIndex(index, value)
	return typed[*cluster.Pod](objects)
}

// BudgetCache holds the PodDisruptionBudgets.
type BudgetCache struct {
	Cache[*cluster.Budget]
	cluster.Budgets
}

// WatchBudgets caches the PodDisruptionBudgets of all namespaces.
func (s *Set) WatchBudgets() BudgetCache {
	budgets := newCache(s, "poddisruptionbudgets", s.env.Kube.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll), cluster.NewBudget)
	return BudgetCache{budgets, budgets.index("namespace", (*cluster.Budget).GetNamespace)}
}

// WatchPolicies caches UpdatePolicies, with the managers of their spec.
func (s *Set) WatchPolicies() Cache[*v1.UpdatePolicy] {
	return newCache(s, "updatepolicies", s.env.Refit.RefitV1().UpdatePolicies(), func(pol *v1.UpdatePolicy) *v1.UpdatePolicy {
		ofStatus := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" }
		if slices.ContainsFunc(pol.ManagedFields, ofStatus) {
			pol.ManagedFields = slices.DeleteFunc(pol.ManagedFields, ofStatus)
		}
		return pol
	})
}

// WatchOverrides caches UpdateOverrides.
func (s *Set) WatchOverrides() Cache[*v1.UpdateOverride] {
	return newCache(s, "updateoverrides", s.env.Refit.RefitV1().UpdateOverrides(), withoutManagedFields[*v1.UpdateOverride])
}

// WatchPatchSets caches PatchSets. Only some hosts need them, so the service goes on if it cannot read them.
func (s *Set) WatchPatchSets() Cache[*v1.PatchSet] {
	sets := newCache(s, "patchsets", s.env.Refit.RefitV1().PatchSets(), withoutManagedFields[*v1.PatchSet])
	last := len(s.caches) - 1
	s.caches, s.optional = s.caches[:last], append(s.optional, s.caches[last])
	return sets
}

// WatchUpdateBudgets caches UpdateBudgets.
func (s *Set) WatchUpdateBudgets() Cache[*v1.UpdateBudget] {
	return seldomUsed(newCache(s, "updatebudgets", s.env.Refit.RefitV1().UpdateBudgets(), withoutManagedFields[*v1.UpdateBudget]))
}

// WatchRequests caches MaintenanceRequests.
func (s *Set) WatchRequests() Cache[*v1.MaintenanceRequest] {
	return seldomUsed(newCache(s, "maintenancerequests", s.env.Refit.RefitV1().MaintenanceRequests(), withoutManagedFields[*v1.MaintenanceRequest]))
}

// WatchRecords caches PromotionRecords.
func (s *Set) WatchRecords() Cache[*v1.PromotionRecord] {
	return seldomUsed(newCache(s, "promotionrecords", s.env.Refit.RefitV1().PromotionRecords(), withoutManagedFields[*v1.PromotionRecord]))
}

// seldomUsed is for a kind that most clusters have none of. Its watches last longer, so that those pay next to nothing for it.
func seldomUsed[T metav1.Object](c Cache[T]) Cache[T] {
	c.watchdog.limits = longWatchLimits
	return c
}

// WatchNodeUpdates caches NodeUpdates.
func (s *Set) WatchNodeUpdates() Cache[*v1.NodeUpdate] {
	return newCache(s, "nodeupdates", s.env.Refit.RefitV1().NodeUpdates(), withoutManagedFields[*v1.NodeUpdate])
}

// WatchLedgers caches the UpdateLedger.
func (s *Set) WatchLedgers() Cache[*v1.UpdateLedger] {
	return newCache(s, "updateledgers", s.env.Refit.RefitV1().UpdateLedgers(), withoutManagedFields[*v1.UpdateLedger])
}

func withoutManagedFields[T metav1.Object](object T) T {
	if object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	return object
}
