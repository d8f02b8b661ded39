package lab

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Every calls do at that interval, until the lab ends.
func (l *Lab) Every(interval time.Duration, do func()) {
	l.background.Go(func() {
		for do(); l.sleep(interval); {
			do()
		}
	})
}

// operate plays an operator that owns its pods through a custom resource. It creates a
// missing pod again under the same name, and tries again after any error.
func (l *Lab) operate(w Workload, template corev1.PodTemplateSpec) {
	owner := metav1.OwnerReference{APIVersion: "lab.test/v1", Kind: "Cluster", Name: w.Name, UID: uuid.NewUUID(), Controller: new(true)}
	lastNode := map[string]string{}
	l.Every(100*time.Millisecond, func() {
		pods := l.Pods(w.Name)
		for replica := range w.Replicas {
			name := fmt.Sprint(w.Name, "-", replica)
			if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name }); i >= 0 {
				lastNode[name] = pods[i].Spec.NodeName
				continue
			}
			if node := l.Node(lastNode[name]); w.WaitsForUncordon && node != nil && node.Spec.Unschedulable {
				continue
			}
			pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			pod.Name, pod.OwnerReferences = name, []metav1.OwnerReference{owner}
			_, _ = l.Kube.CoreV1().Pods(w.Namespace).Create(l.ctx, pod, metav1.CreateOptions{})
		}
	})
}
