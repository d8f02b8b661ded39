package kured

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

const (
	preLabels  = "pre-reboot-node-labels"
	postLabels = "post-reboot-node-labels"
	// maxNodeLabels is the schema's limit on each set of nodeLabels.
	maxNodeLabels = 8
)

// nodeLabels must run after the policy's nodeSelector and drain.delay are set.
func (conv *conversion) nodeLabels() error {
	during, preErr := conv.labelList(preLabels)
	after, postErr := conv.labelList(postLabels)
	if err := cmp.Or(preErr, postErr); err != nil {
		return err
	}
	conv.loadBalancerLabel(during, after)
	for _, key := range slices.Sorted(maps.Keys(during)) {
		if conv.selectsBy(key) {
			delete(during, key)
			conv.Note(importer.NoEquivalent, "--"+preLabels, "%s is left out. The policy selects nodes by it, so a node would leave the policy during its update.", key)
		} else if _, replaced := after[key]; !replaced {
			conv.Note(importer.Differs, "--"+preLabels, "kured leaves %s on the node. Refit puts it back as it was; to keep it, add it to nodeLabels.after.", key)
		}
	}
	if max(len(during), len(after)) > maxNodeLabels {
		return fmt.Errorf("--%s has %d labels and --%s has %d: a policy takes %d of each", preLabels, len(during), postLabels, len(after), maxNodeLabels)
	}
	if len(during)+len(after) == 0 {
		return nil
	}
	conv.Policy.NodeLabels.During, conv.Policy.NodeLabels.After = during, after
	conv.Values.AdmissionPolicy.ExtraNodeLabels = slices.Sorted(maps.Keys(labels.Merge(during, after)))
	return nil
}

func (conv *conversion) labelList(name string) (set map[string]string, err error) {
	for _, label := range conv.values[name] {
		key, value, found := strings.Cut(label, "=")
		if !found || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
			return nil, fmt.Errorf("--%s has %s: use a label such as example.com/rebooting=true", name, quote(label))
		}
		if domain, _, _ := strings.Cut(key, "/"); strings.HasSuffix("."+domain, ".refit.dev") {
			conv.Note(importer.NoEquivalent, "--"+name, "%s is left out, as keys under refit.dev are Refit's own.", key)
		} else {
			set = labels.Merge(set, labels.Set{key: value})
		}
	}
	return set, nil
}

// loadBalancerLabel turns the label that excludes a node from load balancers into
// drain.loadBalancerDelay, since Refit sets that label itself. In kured, --drain-delay is the only
// wait after it.
func (conv *conversion) loadBalancerLabel(during, after map[string]string) {
	const key = corev1.LabelNodeExcludeBalancers
	if _, set := during[key]; set {
		conv.Policy.Drain.LoadBalancerDelay = cmp.Or(conv.Policy.Drain.Delay, "1s")
		conv.Note(importer.Differs, "--"+preLabels, "%s becomes drain.loadBalancerDelay, of %s. Set that to the time that your load balancers need.", key, conv.Policy.Drain.LoadBalancerDelay)
	}
	if _, set := after[key]; set {
		conv.Note(importer.NoEquivalent, "--"+postLabels, "%s is left out. Refit removes it where it added it, so remove it once from the nodes on which kured left it.", key)
	}
	delete(during, key)
	delete(after, key)
}

func (conv *conversion) selectsBy(key string) bool {
	selector := cmp.Or(conv.Policy.NodeSelector, &metav1.LabelSelector{})
	_, found := selector.MatchLabels[key]
	return found || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == key })
}
