package doctor

import (
	"cmp"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/drain"
	"github.com/refit-operator/refit/internal/policy"
	"github.com/refit-operator/refit/internal/text"
)

// budget is a PodDisruptionBudget with the number of its pods that a drain would evict.
type budget struct {
	*cluster.Budget
	object *policyv1.PodDisruptionBudget
	pods   int
	// leftToOperator counts those of them whose operator decides when they may go.
	leftToOperator int
	// surged counts those of them whose replacement is ready before their eviction.
	surged int
}

// label is a pod label within a namespace. One without a key stands for all pods of the namespace.
type label struct{ namespace, key, value string }

// budgetIndex files each budget under the rarest label that it requires, so
// that a pod is not tried against every budget of its namespace.
type budgetIndex map[label][]*budget

func indexBudgets(budgets []*budget) budgetIndex {
	required, uses := make([][]label, len(budgets)), map[label]int{}
	for i, b := range budgets {
		if selector := b.object.Spec.Selector; selector != nil {
			for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
				l := label{b.Namespace, key, selector.MatchLabels[key]}
				required[i] = append(required[i], l)
				uses[l]++
			}
		}
	}
	index := budgetIndex{}
	for i, b := range budgets {
		under := label{namespace: b.Namespace}
		if len(required[i]) > 0 {
			under = slices.MinFunc(required[i], func(a, b label) int { return uses[a] - uses[b] })
		}
		index[under] = append(index[under], b)
	}
	return index
}

func (index budgetIndex) covering(p *cluster.Pod) []*budget {
	candidates := slices.Clone(index[label{namespace: p.Namespace}])
	for key, value := range p.Labels {
		candidates = append(candidates, index[label{p.Namespace, key, value}]...)
	}
	return slices.DeleteFunc(candidates, func(b *budget) bool { return !b.Selector.Matches(labels.Set(p.Labels)) })
}

// leaving yields each pod that a drain would have to move, with the drain settings of its node's policy.
func (f *Facts) leaving(yield func(*cluster.Pod, drain.Drain) bool) {
	settings := map[string]*drain.Settings{}
	for _, pol := range f.policies.got {
		// An invalid policy has a finding of its own.
		read, _ := policy.Read(pol.Spec)
		settings[pol.Name] = &read.Drain
	}
	statuses, none := f.statuses(), &drain.Settings{}
	for _, p := range f.pods.got {
		status := statuses[p.Node]
		d := cmp.Or(settings[status.Policy], none).At(f.namespace, f.now, f.now)
		if p.Node != "" && p.Active() && d.MustLeave(p) && !excluded(status) && !yield(p, d) {
			return
		}
	}
}

func checkBudgets(f *Facts, found *findings) string {
	if found.cannotRead(f.budgets.err, f.pods.err) {
		return ""
	}
	var budgets []*budget
	for _, object := range f.budgets.got {
		budgets = append(budgets, &budget{Budget: cluster.NewBudget(object), object: object})
	}
	index := indexBudgets(budgets)
	for p, d := range f.leaving {
		if d.DeletePastBudget.Match(p) {
			continue
		}
		var (
			covering []*cluster.Budget
			names    []string
		)
		for _, b := range index.covering(p) {
			b.pods, covering, names = b.pods+1, append(covering, b.Budget), append(names, b.Key())
			if d.LeftToOperator(p, []*cluster.Budget{b.Budget}) {
				b.leftToOperator++
			}
			if f.surges(p, d) {
				b.surged++
			}
		}
		if d.BudgetObstacle(p, covering, false) == drain.SeveralBudgets {
			found.add(Finding{
				Status: Failed, Cause: "Several PodDisruptionBudgets select the same pod, and Kubernetes never evicts a pod that has two.", Kind: "budget",
				Detail: "Pod " + p.Key() + " is under " + text.List(names), Fix: "Change their selectors so that each pod has one.",
			}, names...)
		}
	}
	for _, b := range budgets {
		if b.pods == 0 || b.surged == b.pods && b.opensWithOneMorePod() {
			continue
		}
		if why, fix := b.neverAllows(); why != "" && b.leftToOperator == b.pods {
			found.add(Finding{
				Status: OK, Cause: "A PodDisruptionBudget allows no eviction, and an operator manages its pods. That operator decides when they may go.", Kind: "budget",
				Fix: "Nothing, if the operator moves them during a drain. If a drain times out on one, look at the operator's settings for node maintenance.",
			}, b.Key())
		} else if why != "" {
			found.add(Finding{
				Status: Failed, Cause: "A PodDisruptionBudget can never allow an eviction: " + why + ".", Kind: "budget",
				Fix: fix + ", or list its pods in the policy's drain.deletePastBudget.",
			}, b.Key())
		} else if b.Allowed == 0 {
			found.add(Finding{
				Status: Warning, Cause: "A PodDisruptionBudget allows no eviction just now, since too few of its pods are ready.", Kind: "budget",
				Fix: "Nothing, if they are being moved or deployed. Otherwise fix those pods.",
			}, b.Key())
		}
	}
	return "Every PodDisruptionBudget that a drain would meet allows an eviction."
}

// opensWithOneMorePod reports whether the budget has all the ready pods that it asks for, so that a surge lets it allow an eviction.
func (b *budget) opensWithOneMorePod() bool {
	spec, status := b.object.Spec, b.object.Status
	allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	computed := allowed == nil || allowed.Reason != policyv1.SyncFailedReason
	return computed && (spec.MinAvailable != nil || spec.MaxUnavailable != nil) && status.CurrentHealthy >= status.DesiredHealthy
}

// neverAllows says why a budget allows nothing even with all its pods ready. Like Kubernetes, it rounds percentages up.
func (b *budget) neverAllows() (why, fix string) {
	spec, expected := b.object.Spec, cmp.Or(int(b.object.Status.ExpectedPods), b.pods)
	scaled := func(value *intstr.IntOrString) int {
		// The API server has checked the form.
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, expected, true)
		return n
	}
	allowed := meta.FindStatusCondition(b.object.Status.Conditions, policyv1.DisruptionAllowedCondition)
	switch {
	case spec.MaxUnavailable != nil && scaled(spec.MaxUnavailable) == 0:
		return "its maxUnavailable is zero", "Set that to 1 or more"
	case spec.MinAvailable != nil && scaled(spec.MinAvailable) >= expected:
		return "its minAvailable requires all its pods", "Lower that or add a replica"
	case spec.MinAvailable == nil && spec.MaxUnavailable == nil:
		return "it has neither minAvailable nor maxUnavailable", "Set one"
	case allowed != nil && allowed.Reason == policyv1.SyncFailedReason:
		return "Kubernetes cannot work out how many pods it should have", "Use a whole number for minAvailable"
	default:
		return "", ""
	}
}
