package policy

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

func (r *reader) nodeLabels(spec v1.UpdatePolicySpec, nodes labels.Selector) {
	r.labelSet("nodeLabels.during", spec.NodeLabels.During)
	r.labelSet("nodeLabels.after", spec.NodeLabels.After)

	// Setting such a label would move the node out of its own policy, or out of its topology domain.
	used := []string{spec.Budget.TopologyKey}
	requirements, _ := nodes.Requirements()
	for _, requirement := range requirements {
		used = append(used, requirement.Key())
	}
	for _, key := range used {
		if _, set := spec.NodeLabels.During[key]; set {
			r.fail("nodeLabels.during", "has the key %q, which nodeSelector or budget.topologyKey reads: use another, such as example.com/rebooting", key)
		}
	}
}

func (r *reader) labelSet(field string, set map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		domain, _, _ := strings.Cut(key, "/")
		switch {
		case len(validation.IsQualifiedName(key)) > 0:
			r.fail(field, "has the key %q: use the key of a label, such as example.com/rebooting", key)
		case strings.HasSuffix("."+domain, ".refit.dev"):
			r.fail(field, "has the key %q, which is Refit's own: use another, such as example.com/rebooting", key)
		case key == corev1.LabelNodeExcludeBalancers:
			r.fail(field, "has the key %q, which is Refit's own: use drain.loadBalancerDelay, such as 30s", key)
		case len(validation.IsValidLabelValue(set[key])) > 0:
			r.fail(field, "gives %s the value %q: use up to 63 letters, digits, dots, dashes and underscores, such as in-progress", key, set[key])
		}
	}
}
