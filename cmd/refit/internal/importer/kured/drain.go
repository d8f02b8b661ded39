package kured

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// maxPodMatches is the schema's limit on drain.mustFinish.pods.
const maxPodMatches = 32

func everyPod() []v1.PodMatch { return []v1.PodMatch{{Selector: &metav1.LabelSelector{}}} }

func (conv *conversion) drain() (err error) {
	drain := &conv.Policy.Drain
	drain.EvictOwnerless = everyPod()
	if drain.Timeout = optionalDuration(conv.duration("drain-timeout")); drain.Timeout == "" {
		conv.Note(importer.Differs, "--drain-timeout", "kured waits for ever. After drain.timeout, 15m by default, Refit returns the node to service and tries again later.")
	}
	if seconds := conv.number("drain-grace-period"); seconds == 0 {
		drain.GracePeriod = "0s"
	} else {
		drain.GracePeriod = optionalDuration(time.Duration(seconds) * time.Second)
	}
	drain.StuckPodTimeout = optionalDuration(time.Duration(conv.number("skip-wait-for-delete-timeout")) * time.Second)
	if drain.Delay = optionalDuration(conv.duration("drain-delay")); drain.Delay != "" {
		conv.Note(importer.Differs, "--drain-delay", "Refit waits after the cordon, and kured before it.")
	}
	// Without a timeout, kured never gets past a PodDisruptionBudget.
	if conv.on("force-reboot") && drain.Timeout == "" {
		conv.Note(importer.NoEquivalent, "--force-reboot", "Without --drain-timeout it never overrides a PodDisruptionBudget, so the policy does not either. See drain.deletePastBudget.")
	} else if conv.on("force-reboot") {
		drain.DeletePastBudget = everyPod()
		conv.Note(importer.Differs, "--force-reboot", "At the timeout Refit deletes the pods that a PodDisruptionBudget holds. It does not reboot after a drain that fails in any other way.")
	}
	if text := conv.text("drain-pod-selector"); strings.TrimSpace(text) != "" {
		if drain.PodSelector, err = podSelector("drain-pod-selector", text); err != nil {
			return err
		}
	}
	return conv.blockingPods()
}

func (conv *conversion) blockingPods() error {
	const name = "blocking-pod-selector"
	texts := slices.Compact(slices.Sorted(slices.Values(conv.values[name])))
	if len(texts) > maxPodMatches {
		return fmt.Errorf("--%s is given %d times: a policy takes %d", name, len(texts), maxPodMatches)
	}
	for _, text := range texts {
		selector, err := podSelector(name, text)
		if err != nil {
			return err
		}
		conv.Policy.Drain.MustFinish.Pods = append(conv.Policy.Drain.MustFinish.Pods, v1.PodMatch{Selector: selector})
	}
	if len(texts) > 0 {
		conv.Note(importer.Differs, "--"+name, "Refit cordons the node while it waits for these pods, and never waits for DaemonSet or static pods. After drain.mustFinish.timeout, 1h by default, it returns the node to service and tries again later.")
	}
	return nil
}

// podSelector parses a label selector. It cannot use metav1.ParseToLabelSelector, which rejects != and
// lets a=1,a=2 match a=2.
func podSelector(name, text string) (*metav1.LabelSelector, error) {
	parsed, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, fmt.Errorf("--%s is %s: use a label selector such as app=db,tier!=cache", name, quote(text))
	}
	selector := &metav1.LabelSelector{}
	for _, r := range parsed {
		e := metav1.LabelSelectorRequirement{Key: r.Key(), Values: slices.Sorted(maps.Keys(r.Values()))}
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			e.Operator = metav1.LabelSelectorOpIn
		case selection.NotEquals, selection.NotIn:
			e.Operator = metav1.LabelSelectorOpNotIn
		case selection.Exists:
			e.Operator = metav1.LabelSelectorOpExists
		case selection.DoesNotExist:
			e.Operator = metav1.LabelSelectorOpDoesNotExist
		default:
			return nil, fmt.Errorf("--%s is %s: a policy's selectors have no < or >", name, quote(text))
		}
		if _, taken := selector.MatchLabels[e.Key]; !taken && e.Operator == metav1.LabelSelectorOpIn && len(e.Values) == 1 {
			selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{e.Key: e.Values[0]})
		} else {
			selector.MatchExpressions = append(selector.MatchExpressions, e)
		}
	}
	return selector, nil
}
