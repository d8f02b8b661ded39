package observer

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	refitv1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// Grace is how long Refit may take to learn of a change. Refit must have known of anything that
// happened longer than this before a decision.
const Grace = time.Second

// judgeBudget checks that taking one node out of service kept within the budget.
func (h history) judgeBudget(r *Report, fleet map[string]*nodeState, name string, at time.Time) {
	decided := at
	for _, s := range h.slots {
		if s.node == name && s.start.Before(decided) && (s.end.IsZero() || s.end.After(at)) {
			decided = s.start
		}
	}
	known := decided.Add(-Grace)
	// Watches of different kinds overtake each other, so look a little ahead too.
	policies := h.policiesBetween(known, at.Add(Grace))
	covering := h.nodeVersionsBetween(name, known, at)
	together := func(selector *metav1.LabelSelector, budget *intstr.IntOrString) (out []string, allowed bool) {
		covered := 0
		for other, s := range fleet {
			if other != name && !selects(selector, s.node) {
				continue
			}
			covered++
			if other == name || s.ours[cordonMark] || !s.lostSince.IsZero() && s.lostSince.Before(known) {
				out = append(out, other)
			}
		}
		slices.Sort(out)
		return out, len(out) <= limit(budget, covered)
	}

	// Only a budget that has not changed for a while is certain to have been known.
	for _, b := range between(h.budgets, known, known, func(*refitv1.UpdateBudget) bool { return true }) {
		changed := slices.ContainsFunc(h.budgets, func(v version[*refitv1.UpdateBudget]) bool {
			return v.object.Name == b.Name && v.time.After(known) && v.time.Before(at.Add(Grace)) && (v.deleted || v.object.Generation != b.Generation)
		})
		if changed || !selects(b.Spec.NodeSelector, fleet[name].node) {
			continue
		}
		out, allowed := together(b.Spec.NodeSelector, b.Spec.MaxUnavailable)
		key := b.Spec.TopologyKey
		if !allowed || slices.ContainsFunc(out, func(other string) bool {
			return fleet[other].ours[cordonMark] && fleet[other].node.Labels[key] != fleet[name].node.Labels[key]
		}) {
			r.violate(Budget, name, "UpdateBudget %s does not allow %s to be out together", b.Name, strings.Join(out, ", "))
		}
	}

	complaint := "no policy covers it"
	if len(h.borrowingsBetween(name, known, at.Add(Grace))) > 0 {
		complaint = ""
	}
	for _, policy := range policies {
		if !slices.ContainsFunc(covering, func(node *corev1.Node) bool { return covers(policy, node) }) {
			continue
		}
		out, allowed := together(policy.Spec.NodeSelector, policy.Spec.Budget.MaxUnavailable)
		if allowed {
			return
		}
		complaint = "policy " + policy.Name + " does not allow " + strings.Join(out, ", ") + " to be out together"
	}
	if complaint != "" {
		r.violate(Budget, name, "%s", complaint)
	}
}

func (h history) borrowingsBetween(node string, from, to time.Time) []*refitv1.MaintenanceRequest {
	return between(h.borrowings, from, to, func(request *refitv1.MaintenanceRequest) bool { return request.Spec.NodeName == node })
}

// between returns each version that was current at some time of the span.
func between[T metav1.Object](versions []version[T], from, to time.Time, wanted func(T) bool) []T {
	var found []T
	current := map[string]T{}
	for _, v := range versions {
		switch {
		case v.time.After(to) || !wanted(v.object):
		case v.time.After(from):
			found = append(found, v.object)
		case v.deleted:
			delete(current, v.object.GetName())
		default:
			current[v.object.GetName()] = v.object
		}
	}
	for _, object := range current {
		found = append(found, object)
	}
	return found
}

func (h history) policiesBetween(from, to time.Time) []*refitv1.UpdatePolicy {
	return between(h.policies, from, to, func(*refitv1.UpdatePolicy) bool { return true })
}

func (h history) nodeVersionsBetween(name string, from, to time.Time) []*corev1.Node {
	return between(h.nodes, from, to, func(node *corev1.Node) bool { return node.Name == name })
}

func covers(policy *refitv1.UpdatePolicy, node *corev1.Node) bool {
	return selects(policy.Spec.NodeSelector, node)
}

func selects(nodeSelector *metav1.LabelSelector, node *corev1.Node) bool {
	if value, ok := node.Labels[refitv1.IgnoreLabel]; ok && value != "false" {
		return false
	}
	if compute := node.Labels["eks.amazonaws.com/compute-type"]; compute == "fargate" || compute == "auto" ||
		node.Labels[corev1.LabelOSStable] == "windows" {
		return false
	}
	if nodeSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(nodeSelector)
	return err == nil && selector.Matches(labels.Set(node.Labels))
}

func limit(budget *intstr.IntOrString, nodes int) int {
	if budget == nil {
		return 1
	}
	if budget.Type == intstr.String && !strings.HasSuffix(budget.StrVal, "%") {
		return budget.IntValue()
	}
	count, err := intstr.GetScaledValueFromIntOrPercent(budget, nodes, false)
	if err != nil {
		return 0
	}
	return max(1, count)
}
