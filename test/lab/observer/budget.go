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
	complaint := "no policy covers it"
	for _, policy := range policies {
		if !slices.ContainsFunc(covering, func(node *corev1.Node) bool { return covers(policy, node) }) {
			continue
		}
		var out []string
		covered := 0
		for other, s := range fleet {
			if other != name && !covers(policy, s.node) {
				continue
			}
			covered++
			if other == name || s.ours[cordonMark] || !s.lostSince.IsZero() && s.lostSince.Before(known) {
				out = append(out, other)
			}
		}
		if len(out) <= limit(policy, covered) {
			return
		}
		slices.Sort(out)
		complaint = "policy " + policy.Name + " does not allow " + strings.Join(out, ", ") + " to be out together"
	}
	r.violate(Budget, name, "%s", complaint)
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
	if value, ok := node.Labels[refitv1.IgnoreLabel]; ok && value != "false" {
		return false
	}
	if compute := node.Labels["eks.amazonaws.com/compute-type"]; compute == "fargate" || compute == "auto" ||
		node.Labels[corev1.LabelOSStable] == "windows" {
		return false
	}
	if policy.Spec.NodeSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(policy.Spec.NodeSelector)
	return err == nil && selector.Matches(labels.Set(node.Labels))
}

func limit(policy *refitv1.UpdatePolicy, nodes int) int {
	budget := policy.Spec.Budget.MaxUnavailable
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
