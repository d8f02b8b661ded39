package drainer

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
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

func ready(p *cluster.Pod)      { p.Ready = true }
func replaced(p *cluster.Pod)   { p.Workload = "chased" }
func ofOperator(p *cluster.Pod) { p.OfOperator = true }

func claiming(claim string) func(*cluster.Pod) {
	return func(p *cluster.Pod) { p.Claims = []string{claim} }
}

func protected(left time.Duration) func(*cluster.Pod) {
	return func(p *cluster.Pod) { p.ProtectedUntil = new(noon.Add(left)) }
}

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
	const pastBudget = "deletePastBudget: [{namespaces: [shop]}]"
	overdue, quarantine := bus.DrainTask{Overdue: true}, bus.DrainTask{Quarantine: true}
	ownerless, daemon := ownedBy(cluster.OwnerNone), ownedBy(cluster.OwnerDaemonSet)
	operatorsBudget := budget("osd", "osd", 0)
	operatorsBudget.OfOperator = true
	refused := eviction{at: noon, refusal: "no", byBudget: true}
	for name, tc := range map[string]struct {
		pods    pods
		budgets budgets
		tried   tried
		policy  string
		task    bus.DrainTask
		// cordoned is how long ago the node left its load balancers.
		cordoned time.Duration
		// elapsed is how long ago the drain began.
		elapsed  time.Duration
		attached []drain.Volume
		wake     time.Duration
		evict    string
		delete   string
		reason   v1.Reason
		says     string
	}{
		"SomePodsStay": {
			pods:   pods{pod("ds", ownedBy(cluster.OwnerDaemonSet)), pod("static", ownedBy(cluster.OwnerKubelet)), pod("done", finished), pod("bus", labelledRefit, inRefitSystem)},
			reason: v1.ReasonDrained, says: "refit-system/bus, shop/ds, shop/static",
		},
		"OnlyOurNamespaceCanClaimToBeRefit":            {pods: pods{pod("fake", labelledRefit)}, evict: "shop/fake", reason: v1.ReasonEvicting},
		"BudgetedFirst":                                {pods: pods{pod("web"), pod("db")}, budgets: budgets{budget("db", "db", 1)}, evict: "shop/db", reason: v1.ReasonEvicting},
		"RestWaitUntilThoseHaveGone":                   {pods: pods{pod("web"), pod("db", terminating)}, budgets: budgets{budget("db", "db", 0)}, reason: v1.ReasonEvicting, says: "shop/db"},
		"CriticalLast":                                 {pods: pods{pod("web"), pod("dns", critical)}, budgets: budgets{budget("dns", "dns", 1)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"CriticalFirstIfItWouldBlock":                  {pods: pods{pod("web"), pod("dns", critical)}, budgets: budgets{budget("dns", "dns", 0)}, evict: "shop/dns", reason: v1.ReasonEvicting},
		"OwnerlessPodDisturbsNothing":                  {pods: pods{pod("web"), pod("bare", ownedBy(cluster.OwnerNone))}, reason: v1.ReasonOwnerlessPod, says: "shop/bare"},
		"AcceptedIsNotRepeated":                        {pods: pods{pod("web")}, tried: tried{"web": {accepted: true}}, reason: v1.ReasonEvicting},
		"TolerantPodIsEvictedOnce":                     {pods: pods{pod("web", tolerant)}, elapsed: time.Second, evict: "shop/web", reason: v1.ReasonEvicting},
		"ButNotInTheDrainsFirstSecond":                 {pods: pods{pod("web", tolerant)}, elapsed: time.Second / 4, wake: 3 * time.Second / 4, reason: v1.ReasonEvicting},
		"ItsReplacementStays":                          {pods: pods{pod("web", tolerant, late)}, reason: v1.ReasonDrained, says: "shop/web"},
		"OtherLatePodIsEvicted":                        {pods: pods{pod("web", late)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"ButNotForEver":                                {pods: pods{pod("web", late, replaced)}, reason: v1.ReasonPodReturns, says: "stay: shop/web"},
		"ReturningPodHoldsNoOther":                     {pods: pods{pod("web", late, replaced), pod("db")}, evict: "shop/db", reason: v1.ReasonEvicting},
		"PodFromBeforeTheFirstEvictionIsNoReplacement": {pods: pods{pod("web", replaced)}, evict: "shop/web", reason: v1.ReasonEvicting},
		"QuarantineLeavesPodsThatNameTheNode": {
			task: quarantine, pods: pods{pod("web"), pod("pinned", func(p *cluster.Pod) { p.FixedNode = true }), pod("selective", func(p *cluster.Pod) { p.OneNode = true })},
			elapsed: time.Second, evict: "shop/web", reason: v1.ReasonEvicting, says: "stay: shop/pinned, shop/selective",
		},
		"OwnerlessHelperHoldsNothingUp": {
			pods: pods{pod("mount", ownerless, protected(time.Hour), func(p *cluster.Pod) { p.NodeHelper = true }), pod("web")}, evict: "shop/web", reason: v1.ReasonEvicting, wake: time.Hour,
		},

		"OperatorsClosedBudgetHoldsNoOtherPod": {
			pods: pods{pod("web"), pod("storage", ofOperator)}, budgets: budgets{budget("storage", "storage", 0)}, evict: "shop/storage shop/web", reason: v1.ReasonEvicting,
		},
		"NorDoesABudgetThatAnOperatorOwns": {
			pods: pods{pod("dns", critical), pod("osd")}, budgets: budgets{operatorsBudget}, evict: "shop/dns shop/osd", reason: v1.ReasonEvicting,
		},
		"PlainClosedBudgetStillHoldsThem": {
			pods: pods{pod("web"), pod("api"), pod("storage", ofOperator)}, budgets: budgets{budget("storage", "storage", 0), budget("api", "api", 0)},
			tried: tried{"api": refused, "storage": refused}, reason: v1.ReasonDisruptionBudget, says: "Pod shop/api is protected",
		},
		"NamedPodGoesLast": {
			policy: "evictLast: [{selector: {matchLabels: {app: storage}}}]", pods: pods{pod("dns", critical), pod("storage")}, budgets: budgets{budget("storage", "storage", 0)},
			evict: "shop/dns", reason: v1.ReasonEvicting,
		},
		"PodPastItsGracePeriodHoldsNoOther": {
			pods: pods{pod("web"), pod("db", func(p *cluster.Pod) { p.DeletionTimestamp = &metav1.Time{Time: noon.Add(-time.Second)} })}, budgets: budgets{budget("db", "db", 0)},
			evict: "shop/web", reason: v1.ReasonEvicting,
		},
		"NothingIsDeletedWhilePlainPodsRemain": {
			policy: pastBudget, task: overdue, pods: pods{pod("web"), pod("storage")}, budgets: budgets{budget("storage", "storage", 0)},
			evict: "shop/storage shop/web", reason: v1.ReasonEvicting,
		},
		"NorWhileTheyAreStopping": {
			policy: pastBudget, task: overdue, pods: pods{pod("web", terminating), pod("storage")}, budgets: budgets{budget("storage", "storage", 0)},
			evict: "shop/storage", reason: v1.ReasonEvicting,
		},
		"StorageThatWaitsForAPodDoesNotDelayItsDeletion": {
			policy: "deletePastBudget: [{selector: {matchLabels: {app: db}}}]", task: overdue, pods: pods{pod("db"), pod("storage", ofOperator)},
			budgets: budgets{budget("db", "db", 0), budget("storage", "storage", 0)}, evict: "shop/db shop/storage", delete: "shop/db", reason: v1.ReasonEvicting,
		},
		"NamedPodWaitsForAnOperatorsDatabase": {
			policy: "evictLast: [{selector: {matchLabels: {app: storage}}}]", pods: pods{pod("db", ofOperator, claiming("data")), pod("storage")},
			budgets: budgets{budget("db", "db", 0)}, evict: "shop/db", reason: v1.ReasonEvicting,
		},
		"ReturningPodIsReportedBesideALeakedVolume": {pods: pods{pod("web", late, replaced)}, attached: []drain.Volume{{Name: "leaked"}}, reason: v1.ReasonPodReturns},
		"StorageIsDeletedAfterItsUsers": {
			policy: pastBudget, task: overdue, pods: pods{pod("db", ofOperator, claiming("data")), pod("storage", ofOperator)},
			budgets: budgets{budget("db", "db", 0), budget("storage", "storage", 0)}, evict: "shop/db shop/storage", delete: "shop/db", reason: v1.ReasonEvicting,
		},
		"RefusalNamesTheBudget": {
			pods: pods{pod("db")}, budgets: budgets{budget("quorum", "db", 0)}, tried: tried{"db": refused},
			reason: v1.ReasonDisruptionBudget, says: "Pod shop/db is protected by PodDisruptionBudget shop/quorum",
		},
		"OpenedBudgetIsTriedAtOnce": {pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 1)}, tried: tried{"db": refused}, evict: "shop/db", reason: v1.ReasonDisruptionBudget},
		"EachOpeningIsTriedOnce": {
			pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 1)}, tried: tried{"db": {at: noon, refusal: "no", byBudget: true, evictable: "7"}},
			reason: v1.ReasonDisruptionBudget,
		},
		"TwoBudgets": {
			pods: pods{pod("db")}, budgets: budgets{budget("a", "db", 1), budget("b", "db", 1)}, tried: tried{"db": {at: noon, refusal: "500"}},
			reason: v1.ReasonDisruptionBudget, says: "shop/a, shop/b",
		},
		"OtherRefusalIsQuotedAndRetried": {
			pods: pods{pod("web")}, tried: tried{"web": {at: noon.Add(-retryAfter), refusal: "forbidden", evictable: "unprotected"}},
			evict: "shop/web", reason: v1.ReasonEvictionRefused, says: "forbidden",
		},

		"LoadBalancersComeFirst": {
			policy: "loadBalancerDelay: 1m", cordoned: 45 * time.Second, pods: pods{pod("web")},
			reason: v1.ReasonLeavingLoadBalancers, says: "1m", wake: 15 * time.Second,
		},
		"DrainDelayOutlastsTheBalancers": {
			policy: "{delay: 3m, loadBalancerDelay: 1m}", cordoned: time.Minute, pods: pods{pod("web")}, reason: v1.ReasonDrainDelay, wake: 2 * time.Minute,
		},
		"DelaysRunTogether":    {policy: "{delay: 1m, loadBalancerDelay: 1m}", cordoned: time.Minute, pods: pods{pod("web")}, evict: "shop/web", reason: v1.ReasonEvicting},
		"NoDelayOnABadRelease": {policy: "delay: 1m", task: quarantine, pods: pods{pod("web")}, evict: "shop/web", reason: v1.ReasonEvicting},
		"OnlySelectedPodsLeave": {
			policy: "podSelector: {matchLabels: {app: web}}", pods: pods{pod("web"), pod("bare", ownerless)}, evict: "shop/web", reason: v1.ReasonEvicting, says: "stay: shop/bare",
		},
		"UnselectedPodStillMustFinish": {
			policy: "{podSelector: {matchLabels: {app: web}}, mustFinish: {pods: [{namespaces: [shop]}]}}", pods: pods{pod("job")}, reason: v1.ReasonPodMustFinish,
		},
		"StuckPodHasTimeLeft": {policy: "stuckPodTimeout: 1m", pods: pods{pod("web", terminating)}, reason: v1.ReasonEvicting, wake: time.Minute},
		"StuckPodAndItsVolumeStay": {
			policy: "stuckPodTimeout: 1m", pods: pods{pod("db", claiming("data"), func(p *cluster.Pod) { p.DeletionTimestamp = &metav1.Time{Time: noon.Add(-time.Minute)} })},
			attached: []drain.Volume{{Name: "pv-1", Claim: "shop/data"}}, reason: v1.ReasonDrained, says: "stay: shop/db",
		},
		"EvenOnAnEmptyNode": {policy: "loadBalancerDelay: 1m", reason: v1.ReasonLeavingLoadBalancers, wake: time.Minute},
		"DelayIsOver":       {policy: "loadBalancerDelay: 1m", cordoned: time.Minute, pods: pods{pod("web")}, evict: "shop/web", reason: v1.ReasonEvicting},

		"SelectedPodHoldsAllOthers": {
			policy: "mustFinish: {pods: [{selector: {matchLabels: {app: job}}}]}", pods: pods{pod("web"), pod("job"), pod("bare", ownerless)},
			reason: v1.ReasonPodMustFinish, says: ": shop/job",
		},
		"AnnotationHoldsUntilItEnds":  {pods: pods{pod("web"), pod("job", protected(time.Minute))}, reason: v1.ReasonPodMustFinish, says: "shop/job", wake: time.Minute},
		"EndedAnnotationHoldsNothing": {pods: pods{pod("job", protected(0))}, evict: "shop/job", reason: v1.ReasonEvicting},
		"OnlyAPodThatCanFinishIsWaitedFor": {
			policy: "mustFinish: {pods: [{namespaces: [shop]}]}", pods: pods{pod("done", finished), pod("ds", daemon), pod("old", terminating)},
			reason: v1.ReasonEvicting, says: "stop: shop/old;",
		},
		"LateTolerantPodMustFinishToo": {pods: pods{pod("job", tolerant, late, protected(time.Minute))}, reason: v1.ReasonPodMustFinish, wake: time.Minute},

		"OwnerlessMessageNamesClosedBudgets": {
			pods: pods{pod("bare", ownerless), pod("db"), pod("web")}, budgets: budgets{budget("quorum", "db", 0), budget("web", "web", 1)},
			reason: v1.ReasonOwnerlessPod, says: "shop/bare; also, these pods have a budget that allows no eviction: shop/db (PodDisruptionBudget shop/quorum)",
		},
		"OwnerlessOptIn":          {policy: "evictOwnerless: [{namespaces: [shop]}]", pods: pods{pod("bare", ownerless)}, evict: "shop/bare", reason: v1.ReasonEvicting},
		"OwnerlessOptInElsewhere": {policy: "evictOwnerless: [{namespaces: [ci]}]", pods: pods{pod("bare", ownerless)}, reason: v1.ReasonOwnerlessPod},
		"OwnerlessPodOutlastsABlockedDrain": {
			policy: "evictOwnerless: [{namespaces: [shop]}]", pods: pods{pod("bare", ownerless), pod("db")}, budgets: budgets{budget("db", "db", 0)},
			evict: "shop/db", reason: v1.ReasonEvicting,
		},

		"OverdueActsAtOnce": {
			policy: pastBudget, task: overdue, pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 0)}, tried: tried{"db": refused},
			evict: "shop/db", delete: "shop/db", reason: v1.ReasonDisruptionBudget,
		},
		"OverdueDoesNotSpin": {
			policy: pastBudget, task: overdue, pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 0)},
			tried: tried{"db": {at: noon, refusal: "forbidden", mayDelete: true}}, reason: v1.ReasonEvictionRefused,
		},
		"OptInWaitsForOverdue": {policy: pastBudget, pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 0)}, tried: tried{"db": refused}, reason: v1.ReasonDisruptionBudget},
		"OverdueNeedsTheOptIn": {task: overdue, pods: pods{pod("db")}, budgets: budgets{budget("db", "db", 0)}, tried: tried{"db": refused}, reason: v1.ReasonDisruptionBudget},

		"VolumeOutlivesItsPod": {
			pods: pods{pod("ds", daemon, claiming("logs"))}, attached: []drain.Volume{{Name: "pv-1", Claim: "shop/logs"}, {Name: "pv-2", Claim: "shop/data"}},
			reason: v1.ReasonVolumeAttached, says: "detach: pv-2 (claim shop/data)",
		},
		"StayingPodKeepsItsVolume":   {pods: pods{pod("ds", daemon, claiming("logs"))}, attached: []drain.Volume{{Name: "pv-1", Claim: "shop/logs"}}, reason: v1.ReasonDrained},
		"ButNotItsNamesakeElsewhere": {pods: pods{pod("ds", daemon, claiming("logs"))}, attached: []drain.Volume{{Name: "pv-1", Claim: "ci/logs"}}, reason: v1.ReasonVolumeAttached},
		"FinishedPodKeepsNone":       {pods: pods{pod("job", finished, claiming("data"))}, attached: []drain.Volume{{Name: "pv-1", Claim: "shop/data"}}, reason: v1.ReasonVolumeAttached},
		"VolumeWithoutAClaim":        {attached: []drain.Volume{{Name: "csi-12"}}, reason: v1.ReasonVolumeAttached, says: "csi-12"},

		"QuarantineEvictsOnlyFailingPodsAndAllAtOnce": {
			policy: "loadBalancerDelay: 1m", task: quarantine, budgets: budgets{budget("db", "db", 0)},
			pods:  pods{pod("web"), pod("db"), pod("fine", ready), pod("bare", ownerless), pod("ds", daemon)},
			evict: "shop/db shop/web", reason: v1.ReasonEvicting,
		},
		"QuarantineWaitsForNothingElse": {
			policy: "mustFinish: {pods: [{namespaces: [shop]}]}", task: quarantine, pods: pods{pod("job", ready), pod("bare", ownerless)},
			attached: []drain.Volume{{Name: "pv-1", Claim: "shop/data"}}, reason: v1.ReasonDrained, says: "shop/bare, shop/job",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := drainState{
				Drain: ordersFor(t, tc.policy, tc.task).at("refit-system", noon.Add(-tc.elapsed), noon),
				pods:  tc.pods, budgets: cluster.NewBudgetSet(tc.budgets...), tried: tc.tried, volumes: tc.attached,
				replaced: replacementCounts{"chased": {firstEviction: noon, replacements: maxReplacementEvictions}}, leftBalancers: noon.Add(-tc.cordoned), delayBegan: noon.Add(-tc.cordoned),
			}
			var deleted []*cluster.Pod
			for _, p := range s.due().Pods {
				if slices.Contains(s.due().Deletable, p) {
					deleted = append(deleted, p)
				}
			}
			if got := cluster.Keys(deleted); !slices.Equal(got, strings.Fields(tc.delete)) {
				t.Errorf("may delete %v, want %q", got, tc.delete)
			}
			if got := s.wakeAfter(); got != tc.wake {
				t.Errorf("wakes after %s, want %s", got, tc.wake)
			}
			if got := cluster.Keys(s.due().Pods); !slices.Equal(got, strings.Fields(tc.evict)) {
				t.Errorf("evicts %v, want %q", got, tc.evict)
			}
			if got := s.result(); got.Reason != string(tc.reason) || !strings.Contains(got.Message, tc.says) {
				t.Errorf("reports %s: %s; want %s with %q", got.Reason, got.Message, tc.reason, tc.says)
			}
		})
	}
}
