package kured

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/cmd/refit/internal/importer"
	"github.com/refit-operator/refit/internal/cluster"
	"github.com/refit-operator/refit/internal/text"
)

const (
	ownPods       = "Refit's pods have their own."
	noAnnotations = "Refit's workloads take no further annotations."
)

func isKured(c corev1.Container) bool {
	return cluster.RunsKured(c) || slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variableOf("node-id") })
}

// readWorkloads finds kured's pod among manifests.
func (conv *conversion) readWorkloads(in importer.Input) error {
	var found appsv1.DaemonSet
	var names []string
	for _, set := range in.DaemonSets {
		if slices.ContainsFunc(set.Spec.Template.Spec.Containers, isKured) {
			found, names = set, append(names, path.Join(set.Namespace, set.Name))
		}
	}
	if len(names) == 0 {
		return importer.ErrForeign
	}
	if len(names) > 1 {
		return fmt.Errorf("kured has %d DaemonSets (%s): import each as a policy of its own, by --namespace or from a file of its own", len(names), text.List(names))
	}
	conv.annotations, conv.pod = found.Annotations, found.Spec.Template.Spec
	at := slices.IndexFunc(conv.pod.Containers, isKured)
	if conv.container = conv.pod.Containers[at]; conv.container.Image == "" {
		return importer.PatchError("kured's container has no image")
	}
	if found.Spec.Selector == nil && len(conv.container.Command)+len(conv.container.Args)+len(conv.container.Env) == 0 {
		return importer.PatchError("the DaemonSet has no selector and no command")
	}
	if found.Spec.Selector == nil {
		conv.Note(importer.ToDo, "the DaemonSet", `It has no selector. If it is a patch, settings are missing here: import the output of "kustomize build".`)
	}
	for i, c := range conv.pod.Containers {
		if i != at {
			conv.Note(importer.NoEquivalent, "container "+c.Name, "Refit's agent takes no further containers.")
		}
	}
	conv.podLabels(found.Spec.Template.Labels, cmp.Or(found.Spec.Selector, &metav1.LabelSelector{}).MatchLabels)

	var others []string
	for _, other := range in.Others {
		if other.Kind == "ServiceMonitor" && strings.Contains(other.Name, "kured") {
			conv.Values.Metrics.ServiceMonitor.Enabled = true
			conv.Note(importer.ToDo, "ServiceMonitor", "Copy its labels and its interval to metrics.serviceMonitor.")
		} else {
			others = append(others, other.Kind+" "+other.Name)
		}
	}
	if len(others) > 0 {
		conv.Note(importer.NoEquivalent, "other objects", "Refit brings its own accounts, roles and Services. Not read: %s.", text.List(others))
	}
	return conv.noteRest(found)
}

// podLabels keeps the labels that do not mark a pod as kured's or as Helm's.
func (conv *conversion) podLabels(labels, selected map[string]string) {
	var left []string
	conv.Values.PodLabels = map[string]string{}
	for key, value := range labels {
		if _, selects := selected[key]; selects {
			continue
		}
		if strings.HasPrefix(key, "app.kubernetes.io/") ||
			slices.Contains([]string{"app", "name", "chart", "release", "heritage", "helm.sh/chart"}, key) {
			left = append(left, key)
		} else {
			conv.Values.PodLabels[key] = value
		}
	}
	if slices.Sort(left); len(left) > 0 {
		conv.Note(importer.NoEquivalent, "pod labels", "Not carried over: %s. %s", strings.Join(left, ", "), ownPods)
	}
}

// noteRest names each field of the DaemonSet that no step reads.
func (conv *conversion) noteRest(set appsv1.DaemonSet) error {
	if len(set.Annotations)+len(set.Spec.Template.Annotations) > 0 {
		conv.Note(importer.NoEquivalent, "annotations", noAnnotations)
	}
	// Those that the pods have too are dealt with as pod labels.
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(set.Labels)), func(key string) bool {
		_, shared := set.Spec.Template.Labels[key]
		return shared
	})
	if len(own) > 0 {
		conv.Note(importer.NoEquivalent, "the DaemonSet's labels", "Not carried over: %s. Refit's workloads take no further labels.", strings.Join(own, ", "))
	}
	for _, part := range []struct {
		subject string
		spec    any
		read    []string
	}{
		{"the DaemonSet", set.Spec, []string{"selector", "template"}},
		{"the pod", conv.pod, []string{"containers", "nodeSelector", "affinity", "tolerations", "priorityClassName", "imagePullSecrets", "hostNetwork"}},
		{"the container", conv.container, []string{"name", "command", "args", "env", "envFrom", "resources"}},
	} {
		var fields map[string]json.RawMessage
		encoded, err := json.Marshal(part.spec)
		if err == nil {
			err = json.Unmarshal(encoded, &fields)
		}
		if err != nil {
			return fmt.Errorf("cannot list the fields of %s: %w", part.subject, err)
		}
		maps.DeleteFunc(fields, func(key string, value json.RawMessage) bool {
			return slices.Contains(part.read, key) || string(value) == "{}"
		})
		if len(fields) > 0 {
			conv.Note(importer.NoEquivalent, part.subject, "Not carried over: %s. %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "), ownPods)
		}
	}
	return nil
}
