package drainer

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func pod(name string, edits ...func(*cluster.Pod)) *cluster.Pod {
	p := &cluster.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), Labels: map[string]string{"app": name}},
		Owner:      cluster.OwnerService,
	}
	for _, edit := range edits {
		edit(p)
	}
	return p
}

func ownedBy(owner cluster.Owner) func(*cluster.Pod) { return func(p *cluster.Pod) { p.Owner = owner } }
func tolerant(p *cluster.Pod)                        { p.ToleratesCordon = true }
func late(p *cluster.Pod)                            { p.CreationTimestamp.Time = noon.Add(time.Second) }
func critical(p *cluster.Pod)                        { p.Critical = true }
func finished(p *cluster.Pod)                        { p.Finished = true }
func terminating(p *cluster.Pod)                     { p.DeletionTimestamp = &metav1.Time{Time: noon} }
func labelledRefit(p *cluster.Pod)                   { p.Labels["app.kubernetes.io/name"] = "refit" }
func inRefitSystem(p *cluster.Pod)                   { p.Namespace = "refit-system" }

func budget(name, app string, allowed int32) *cluster.Budget {
	return &cluster.Budget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: "7"},
		Selector:   labels.SelectorFromSet(labels.Set{"app": app}), Allowed: allowed,
	}
}

func TestWhatADrainDoesNext(t *testing.T) {
	type pods = []*cluster.Pod
	type budgets = []*cluster.Budget
	type tried = map[types.UID]eviction
	refused := eviction{at: noon, refusal: "no", byBudget: true}
	for name, tc := range map[string]struct {
		pods    pods
		budgets budgets
		tried   tried
		evict   string
		reason  v1.Reason
		says    string
	}{
		"SomePodsStay": {
			pods:   pods{pod("ds", ownedBy(cluster.OwnerDaemonSet)), pod("static", ownedBy(cluster.OwnerKubelet)), pod("done", finished), pod("bus", labelledRefit, inRefitSystem)},
			reason: v1.ReasonDrained, says: "refit-system/bus, shop/ds, shop/static",
		},
		"OnlyOurNamespaceCanClaimToBeRefit": {pods: pods{pod("fake", labelledRefit)}, evict: "shop/fake", reason: v1.ReasonEvicting},
		"BudgetedFirst":                     {pods: pods{pod("web"), pod("db")}, budgets: budgets{budget("db", "db", 1)}, evict: "shop/db", reason: v1.ReasonEvicting},
		"RestWaitUntilThoseHaveGone":        {pods: pods{pod("web"), pod("db", terminating)}, budgets: budgets{budget("db", "db", 0)}, reason: v1.ReasonEvicting, says: "shop/db"},
		"CriticalLast":                      {pods: pods{pod("web"), pod("dns", critical)}, budgets: budgets{budget("dns", "dns", 1)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"CriticalFirstIfItWouldBlock":       {pods: pods{pod("web"), pod("dns", critical)}, budgets: budgets{budget("dns", "dns", 0)}, evict: "shop/dns", reason: v1.ReasonEvicting},
		"OwnerlessPodDisturbsNothing":       {pods: pods{pod("web"), pod("bare", ownedBy(cluster.OwnerNone))}, reason: v1.ReasonOwnerlessPod, says: "shop/bare"},
		"AcceptedIsNotRepeated":             {pods: pods{pod("web")}, tried: tried{"web": {accepted: true}}, reason: v1.ReasonEvicting},
		"TolerantPodIsEvictedOnce":          {pods: pods{pod("web", tolerant)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"ItsReplacementStays":               {pods: pods{pod("web", tolerant, late)}, reason: v1.ReasonDrained, says: "shop/web"},
		"OtherLatePodIsEvicted":             {pods: pods{pod("web", late)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"ButNotForEver":                     {pods: pods{pod("web", late, func(p *cluster.Pod) { p.Workload = "pinned" })}, reason: v1.ReasonPodReturns},
		"RefusalNamesTheBudget": {
			pods: pods{pod("db")}, budgets: budgets{budget("quorum", "db", 0)}, tried: tried{"db": refused},
			reason: v1.ReasonDisruptionBudget, says: "Pod shop/db is protected by PodDisruptionBudget shop/quorum",
		},
		"OpenedBudgetIsTriedAtOnce": {pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 1)}, tried: tried{"db": refused}, evict: "shop/db", reason: v1.ReasonDisruptionBudget},
		"EachOpeningIsTriedOnce": {
			pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 1)}, tried: tried{"db": {at: noon, refusal: "no", byBudget: true, opening: "7"}},
			reason: v1.ReasonDisruptionBudget,
		},
		"TwoBudgets": {
			pods: pods{pod("db")}, budgets: budgets{budget("a", "db", 1), budget("b", "db", 1)}, tried: tried{"db": {at: noon, refusal: "500"}},
			reason: v1.ReasonDisruptionBudget, says: "shop/a, shop/b",
		},
		"OtherRefusalIsQuotedAndRetried": {
			pods: pods{pod("web")}, tried: tried{"web": {at: noon.Add(-retryAfter), refusal: "forbidden", opening: "unprotected"}},
			evict: "shop/web", reason: v1.ReasonEvictionRefused, says: "forbidden",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := drainState{Drain: cluster.Drain{OwnNamespace: "refit-system", Began: noon}, now: noon, chased: map[string]int{"pinned": maxChased}, pods: tc.pods, budgets: cluster.NewBudgetSet(tc.budgets...), tried: tc.tried}
			if got := cluster.Keys(s.due()); !slices.Equal(got, strings.Fields(tc.evict)) {
				t.Errorf("evicts %v, want %q", got, tc.evict)
			}
			if got := s.result(); got.Reason != string(tc.reason) || !strings.Contains(got.Message, tc.says) {
				t.Errorf("reports %s: %s; want %s with %q", got.Reason, got.Message, tc.reason, tc.says)
			}
		})
	}
}
