package main

import (
	_ "embed"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed size_node.yaml
	nodeText []byte
	//go:embed size_pod.yaml
	podText []byte

	nodeTemplate, podTemplate = parse[corev1.Node](nodeText), parse[corev1.Pod](podText)
)

func parse[T any](text []byte) (object T) {
	if err := yaml.UnmarshalStrict(text, &object); err != nil {
		panic(err)
	}
	return object
}

func newMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), Generation: 1, CreationTimestamp: metav1.NewTime(time.Now().Add(-24 * time.Hour))}
}

func metaLike(template metav1.ObjectMeta, namespace, name string) metav1.ObjectMeta {
	meta := newMeta(namespace, name)
	meta.Labels, meta.Annotations, meta.ManagedFields = maps.Clone(template.Labels), template.Annotations, template.ManagedFields
	return meta
}

func nodeName(i int) string {
	return fmt.Sprintf("ip-10-0-%d-%d.eu-west-1.compute.internal", i/250, i%250)
}

func fullNode(i int, bootID string) *corev1.Node {
	node := nodeTemplate
	node.ObjectMeta = metaLike(node.ObjectMeta, "", nodeName(i))
	node.Labels[corev1.LabelHostname], node.Labels[corev1.LabelTopologyZone] = node.Name, fmt.Sprintf("eu-west-1%c", 'a'+i%3)
	node.Status.NodeInfo.BootID, node.Status.Images = bootID, nil
	for image := range 30 {
		name := fmt.Sprint("registry.example.com/team/service-", i+image)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064x", name, i+image), name + ":1.4.2"}, SizeBytes: 1 << 27})
	}
	return &node
}

func fullPod(ownerKind, namespace, workload string, i int, node string) *corev1.Pod {
	const hash = "5d8f7c9b6d"
	pod, owner := podTemplate, workload
	revision := "controller-revision-hash"
	if ownerKind == "ReplicaSet" {
		owner, revision = workload+"-"+hash, "pod-template-hash"
	}
	pod.ObjectMeta = metaLike(pod.ObjectMeta, namespace, fmt.Sprintf("%s-%05x", owner, i))
	pod.Labels["app.kubernetes.io/name"], pod.Labels["app.kubernetes.io/instance"], pod.Labels[revision] = workload, workload+"-production", hash
	pod.GenerateName = owner + "-"
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: owner, UID: uuid.NewUUID(), Controller: new(true)}}
	pod.Spec.NodeName, pod.Spec.ServiceAccountName = node, workload
	return &pod
}

// fullBudget lets a tenth of a Deployment's pods go at once.
func fullBudget(namespace, workload string, replicas int32) *policyv1.PodDisruptionBudget {
	allowed := max(1, replicas/10)
	return &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: newMeta(namespace, workload),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(allowed)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": workload}},
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, DisruptionsAllowed: allowed, CurrentHealthy: replicas, DesiredHealthy: replicas - allowed, ExpectedPods: replicas,
		},
	}
}
