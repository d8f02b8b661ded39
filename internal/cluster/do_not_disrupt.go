package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// DoNotDisrupt is Karpenter's annotation for a pod or a node that it must leave alone.
const DoNotDisrupt = "karpenter.sh/do-not-disrupt"

var forever = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// protectedUntil reads the annotation as Karpenter does: "true", or a duration
// from the pod's start. Anything else protects nothing.
func protectedUntil(pod *corev1.Pod) *time.Time {
	text, annotated := pod.Annotations[DoNotDisrupt]
	if !annotated {
		return nil
	}
	switch d, err := time.ParseDuration(text); {
	case text == "true":
		return &forever
	case err != nil || d <= 0:
		return nil
	case pod.Status.StartTime == nil:
		return &forever
	default:
		return new(pod.Status.StartTime.Add(d))
	}
}

// Protected reports whether the pod's DoNotDisrupt annotation is in force.
func (p *Pod) Protected(now time.Time) bool {
	return p.ProtectedUntil != nil && now.Before(*p.ProtectedUntil)
}
