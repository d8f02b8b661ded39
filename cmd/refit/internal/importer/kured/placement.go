package kured

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
)

// placement gives the policy and the agent the nodes that kured ran on.
func (conv *conversion) placement() error {
	required, err := requirements(conv.pod.Affinity)
	if err != nil {
		return fmt.Errorf("the node affinity %w, which a policy's nodeSelector cannot express: label those nodes, and import a copy that selects the label", err)
	}
	if len(conv.pod.NodeSelector)+len(required) > 0 {
		conv.Policy.NodeSelector = &metav1.LabelSelector{MatchLabels: conv.pod.NodeSelector, MatchExpressions: required}
	}
	conv.pool.Placement = importer.Placement{NodeSelector: conv.pod.NodeSelector, Tolerations: conv.pod.Tolerations}
	if affinity := conv.pod.Affinity; affinity != nil && *affinity != (corev1.Affinity{}) {
		conv.pool.Affinity = affinity
	}
	if len(conv.pool.Tolerations) == 0 {
		// A pool without tolerations tolerates everything. Every DaemonSet gets this one anyway.
		conv.pool.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	}
	if !slices.Contains(conv.pool.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists}) {
		conv.Note(importer.ToDo, "tolerations", "The agent gets kured's tolerations, but a policy cannot select by taint. If kured skipped some tainted nodes, give them the label refit.dev/ignore.")
	}

	conv.Values.Agent.Resources = conv.container.Resources
	conv.Values.Agent.PriorityClassName = conv.pod.PriorityClassName
	for _, secret := range conv.pod.ImagePullSecrets {
		conv.Values.ImagePullSecrets = append(conv.Values.ImagePullSecrets, secret.Name)
	}
	if len(conv.Values.ImagePullSecrets) > 0 {
		conv.Note(importer.ToDo, "imagePullSecrets", "Create them in Refit's namespace.")
	}
	if conv.Values.HostNetwork = conv.pod.HostNetwork; conv.pod.HostNetwork {
		conv.Note(importer.Differs, "hostNetwork", "It applies to Refit's services as well as its agent.")
	}
	return nil
}

// requirements joins the terms of a node affinity, which are alternatives, into one selector.
func requirements(affinity *corev1.Affinity) ([]metav1.LabelSelectorRequirement, error) {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil, nil
	}
	var joined []metav1.LabelSelectorRequirement
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if len(term.MatchFields) > 0 {
			return nil, errors.New("has matchFields")
		}
		var all []metav1.LabelSelectorRequirement
		for _, e := range term.MatchExpressions {
			if e.Operator == corev1.NodeSelectorOpGt || e.Operator == corev1.NodeSelectorOpLt {
				return nil, errors.New("has Gt or Lt")
			}
			all = append(all, metav1.LabelSelectorRequirement{Key: e.Key, Operator: metav1.LabelSelectorOperator(e.Operator), Values: e.Values})
		}
		switch {
		case len(all) == 0:
			// An empty term matches no node.
		case joined == nil:
			joined = all
		case isOneOf(joined) && isOneOf(all) && joined[0].Key == all[0].Key:
			joined[0].Values = slices.Concat(joined[0].Values, all[0].Values)
		default:
			return nil, errors.New("has alternative terms")
		}
	}
	if joined == nil {
		return nil, errors.New("matches no node")
	}
	return joined, nil
}

func isOneOf(all []metav1.LabelSelectorRequirement) bool {
	return len(all) == 1 && all[0].Operator == metav1.LabelSelectorOpIn
}
