package cluster

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Budget is what Refit needs of a PodDisruptionBudget.
type Budget struct {
	metav1.ObjectMeta

	Selector labels.Selector
	// Allowed is how many of its pods may be evicted now.
	Allowed int32
	// LetsUnreadyGo means that an unready pod may be evicted even while Allowed is zero.
	LetsUnreadyGo bool
	// NeverAllows means that it would allow no eviction even if all of its pods were healthy.
	NeverAllows bool
	// OfOperator means that a custom resource owns the budget.
	OfOperator bool
}

// NewBudget reduces a PodDisruptionBudget.
func NewBudget(pdb *policyv1.PodDisruptionBudget) *Budget {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		// The eviction API, too, lets such a budget match nothing.
		selector = labels.Nothing()
	}
	unhealthy := pdb.Spec.UnhealthyPodEvictionPolicy
	return &Budget{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pdb.Namespace, Name: pdb.Name, UID: pdb.UID,
			ResourceVersion: pdb.ResourceVersion, Generation: pdb.Generation,
		},
		Selector: selector,
		Allowed:  pdb.Status.DisruptionsAllowed,
		LetsUnreadyGo: unhealthy != nil && *unhealthy == policyv1.AlwaysAllow ||
			pdb.Status.DesiredHealthy > 0 && pdb.Status.CurrentHealthy >= pdb.Status.DesiredHealthy,
		NeverAllows: pdb.Status.ExpectedPods > 0 && pdb.Status.DesiredHealthy >= pdb.Status.ExpectedPods,
		OfOperator:  slices.ContainsFunc(pdb.OwnerReferences, customKind),
	}
}

// Refuses reports whether the eviction API would refuse one of the budget's pods.
func (b *Budget) Refuses(pod *Pod) bool { return b.Allowed <= 0 && (pod.Ready || !b.LetsUnreadyGo) }

// Key is namespace/name.
func (b *Budget) Key() string { return b.Namespace + "/" + b.Name }

// Compare orders budgets by namespace and name.
func (b *Budget) Compare(other *Budget) int {
	return cmp.Or(cmp.Compare(b.Namespace, other.Namespace), cmp.Compare(b.Name, other.Name))
}

// Budgets finds the disruption budgets of a namespace.
type Budgets func(namespace string) []*Budget

// Covering lists the budgets that select the pod.
func (in Budgets) Covering(pod *Pod) []*Budget {
	var covering []*Budget
	for _, b := range in(pod.Namespace) {
		if b.Selector.Matches(labels.Set(pod.Labels)) {
			covering = append(covering, b)
		}
	}
	return covering
}

// NewBudgetSet indexes a fixed list of budgets.
func NewBudgetSet(budgets ...*Budget) Budgets {
	byNamespace := map[string][]*Budget{}
	for _, b := range budgets {
		byNamespace[b.Namespace] = append(byNamespace[b.Namespace], b)
	}
	return func(namespace string) []*Budget { return byNamespace[namespace] }
}
