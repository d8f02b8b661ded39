package integrator

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	"github.com/refit-operator/refit/bus"
	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
	"github.com/refit-operator/refit/services/internal/worker"
)

const (
	roomRole         = "refit-spare-room"
	placeholderClass = "refit-placeholder"
)

func roomWanted(g *v1.Grant) bool {
	return g != nil && g.Step == v1.StepDrain && g.Purpose != v1.PurposeQuarantine && g.SpareRoom.Since != nil
}

func isPlaceholder(pod corev1.Pod) bool { return pod.Labels[v1.PlaceholderLabel] != "" }

// askForRoom is done once every placeholder has had a node. It deletes them then: the
// real pods would otherwise go to any node with room, and not to the updated ones.
func (i *Integrator) askForRoom(ctx context.Context, node bus.Node, task bus.Task) (bus.Result, error) {
	namespace := task.Room.Namespace
	if namespace == i.namespace {
		return worker.Failed(v1.ReasonAwaitingSpareRoom, "Refit starts no pod in its own namespace. Name another in drain.spareRoom.namespace"), nil
	}
	placeholders, err := i.api.Pods(ctx, namespace, v1.PlaceholderLabel+","+v1.GrantLabelKey+"="+task.Grant)
	if err != nil {
		return bus.Result{}, fmt.Errorf("cannot list the placeholder pods: %w", err)
	}
	// A real pod may have taken a placeholder's place.
	missing := slices.DeleteFunc(slices.Clone(task.Room.Pods), func(uid string) bool {
		return slices.ContainsFunc(placeholders, func(pod corev1.Pod) bool { return pod.Name == placeholderName(task.Grant, uid) })
	})
	created, err := i.createPlaceholders(ctx, node, task, missing)
	switch unscheduled := slices.ContainsFunc(placeholders, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" }); {
	case deniedByRBAC(err):
		return worker.Failed(v1.ReasonAwaitingSpareRoom, "Refit may not create pods in namespace "+namespace+". "+i.bindAdvice(roomRole, namespace)), nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsNotFound(err):
		return worker.Failed(v1.ReasonAwaitingSpareRoom, "A placeholder pod was refused: "+err.Error()), nil
	case err != nil:
		return bus.Result{}, fmt.Errorf("cannot create a placeholder pod: %w", err)
	case created > 0 || unscheduled:
		return worker.Waiting(v1.ReasonAwaitingSpareRoom, "Waiting for an autoscaler to make room for the placeholder pods in namespace "+namespace), nil
	}
	for _, pod := range placeholders {
		if err := i.api.DeletePod(ctx, &pod); err != nil && !apierrors.IsNotFound(err) {
			return bus.Result{}, fmt.Errorf("cannot delete a placeholder pod: %w", err)
		}
	}
	return worker.Done("", "There is room elsewhere for "+text.Count(len(placeholders), "pod")), nil
}

func (i *Integrator) createPlaceholders(ctx context.Context, ref bus.Node, task bus.Task, uids []string) (created int, _ error) {
	if len(uids) == 0 {
		return 0, nil
	}
	if err := i.confirmGrant(ctx, ref, task, roomWanted); err != nil {
		return 0, err
	}
	node, err := i.api.Node(ctx, ref.Name)
	if err != nil {
		return 0, err
	}
	pods, err := i.api.PodsOn(ctx, ref.Name)
	if err != nil {
		return 0, err
	}
	err = i.writeIn(ctx, place{Holds: holdsPods, Namespace: task.Room.Namespace}, func() error {
		for _, pod := range pods {
			if !slices.Contains(uids, string(pod.UID)) {
				continue
			}
			placeholder := placeholderFor(&pod, node, i.PlaceholderImage)
			placeholder.Namespace, placeholder.Name, placeholder.Labels[v1.GrantLabelKey] = task.Room.Namespace, placeholderName(task.Grant, string(pod.UID)), task.Grant
			if err := i.api.CreatePod(ctx, placeholder); err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
			created++
		}
		return nil
	})
	return created, err
}

func placeholderName(grant, uid string) string {
	return fmt.Sprintf("refit-placeholder-%.6x", sha256.Sum256([]byte(grant+"/"+uid)))
}

// placeholderFor has what decides where the real pod can run, and nothing that it could do harm with.
func placeholderFor(original *corev1.Pod, node *corev1.Node, image string) *corev1.Pod {
	original = original.DeepCopy()
	requests := resource.PodRequests(original, resource.PodResourcesOptions{})
	spec := corev1.PodSpec{
		NodeSelector: original.Spec.NodeSelector, Tolerations: original.Spec.Tolerations, Affinity: &corev1.Affinity{},
		PriorityClassName: placeholderClass, TerminationGracePeriodSeconds: new(int64(0)),
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(65535)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			// Kubernetes requires a limit for a device, and a quota may for the rest.
			Name: "placeholder", Image: image, Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
	if terms := requiredTerms(&original.Spec); len(terms) > 0 {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	// Most volumes cannot leave their zone.
	if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" && slices.ContainsFunc(original.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
		spec.NodeSelector = merged(spec.NodeSelector, map[string]string{corev1.LabelTopologyZone: zone})
	}
	if terms := apartByNode(original); len(terms) > 0 {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1.PlaceholderLabel: "true"}, Annotations: map[string]string{v1.IgnoreFailuresAnnotation: "true"}},
		Spec:       spec,
	}
}

// apartByNode leaves out the rules about zones: the real pod still runs, and would keep its own placeholder out of its zone.
func apartByNode(original *corev1.Pod) (terms []corev1.PodAffinityTerm) {
	if original.Spec.Affinity == nil || original.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	for _, term := range original.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		if term.TopologyKey != corev1.LabelHostname {
			continue
		}
		if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
			term.Namespaces = []string{original.Namespace}
		}
		// The API server has merged these into the selector.
		term.MatchLabelKeys, term.MismatchLabelKeys = nil, nil
		terms = append(terms, term)
	}
	return terms
}
