package cluster

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// ControlPlane is the Workload of the static pods of etcd and Kubernetes itself, on all nodes.
const ControlPlane = "StaticPod/kube-system/control-plane"

// daemonSetPod is cluster-autoscaler's annotation for a pod that serves its node as a DaemonSet's would.
const daemonSetPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

// Owner is the kind of controller that a pod has.
type Owner uint8

// The kinds of owner.
const (
	// OwnerNone is a pod that nothing would create again.
	OwnerNone Owner = iota
	// OwnerService keeps a number of long-running pods.
	OwnerService
	OwnerJob
	OwnerDaemonSet
	// OwnerKubelet is a mirror of a static pod.
	OwnerKubelet
)

func (p *Pod) readOwner(pod *corev1.Pod) {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		p.Owner, p.Revision = OwnerKubelet, imagesHash(pod)
		p.Series = "StaticPod/" + pod.Namespace + "/" + strings.TrimSuffix(pod.Name, "-"+pod.Spec.NodeName)
		if pod.Namespace == metav1.NamespaceSystem && (pod.Labels["tier"] == "control-plane" || strings.HasPrefix(pod.Name, "etcd-")) {
			p.Workload = ControlPlane
		}
		return
	}
	controller, hash := metav1.GetControllerOfNoCopy(pod), pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if left := SurgedFrom(pod); left != nil {
		controller, hash, p.Surged = left, pod.Labels[v1.SurgeLabel], true
	}
	if controller == nil {
		_, placeholder := pod.Labels[v1.PlaceholderLabel]
		p.NodeHelper = pod.Annotations[daemonSetPod] == "true" || placeholder
		// A placeholder that fits no node is no application's trouble.
		p.Unschedulable = p.Unschedulable && !placeholder
		return
	}
	kind, name := controller.Kind, controller.Name
	p.Owner, p.Revision = OwnerService, pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	p.OfOperator = customKind(*controller)
	switch kind {
	case "DaemonSet":
		p.Owner = OwnerDaemonSet
	case "ReplicaSet":
		if deployment, ok := strings.CutSuffix(name, "-"+hash); ok {
			kind, name, p.Revision = "Deployment", deployment, hash
		}
	default:
		if p.OfOperator && kind == "StatefulSet" {
			// Without the group, the verifier would look for an apps/v1 StatefulSet, and take it for deleted.
			group, _, _ := strings.Cut(controller.APIVersion, "/")
			kind += "." + group
		}
		if kind == "Job" || pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
			p.Owner = OwnerJob
		}
	}
	if p.Revision == "" {
		// An operator's pods carry no hash, but its deploys change their images.
		p.Revision = imagesHash(pod)
	}
	p.Workload = kind + "/" + pod.Namespace + "/" + name
	if kind == "Job" {
		p.Series = "Job/" + pod.Namespace + "/" + runSuffix.ReplaceAllLiteralString(name, "-*")
	}
}

// SurgedFrom is the ReplicaSet that Refit has taken the pod out of, or nil. That still
// owns the pod, but is not its controller.
func SurgedFrom(pod *corev1.Pod) *metav1.OwnerReference {
	hash, surged := pod.Labels[v1.SurgeLabel]
	if !surged || metav1.GetControllerOfNoCopy(pod) != nil {
		return nil
	}
	for i, owner := range pod.OwnerReferences {
		if owner.Kind == "ReplicaSet" && strings.HasSuffix(owner.Name, "-"+hash) {
			return &pod.OwnerReferences[i]
		}
	}
	return nil
}

// OfDeployment reports whether the pod belongs to a Deployment.
func (p *Pod) OfDeployment() bool { return strings.HasPrefix(p.Workload, "Deployment/") }

// runSuffix matches what a CronJob, or generateName, adds to the name of each Job.
var runSuffix = regexp.MustCompile(`-([0-9]+|[bcdfghjklmnpqrstvwxz2456789]{5})$`)

func imagesHash(pod *corev1.Pod) string {
	images := fnv.New32a()
	for _, c := range pod.Spec.Containers {
		_, _ = fmt.Fprintln(images, c.Image)
	}
	return fmt.Sprintf("%08x", images.Sum32())
}

// customKind reports whether an owner is a custom resource. Only their API groups have a dot.
func customKind(owner metav1.OwnerReference) bool { return strings.Contains(owner.APIVersion, ".") }

// OfOperator reports whether a workload, as kind/namespace/name, is of none of Kubernetes' own kinds.
func OfOperator(workload string) bool {
	kind, _, namespaced := strings.Cut(workload, "/")
	return namespaced && !slices.Contains([]string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DaemonSet", "Job", "StaticPod"}, kind)
}
