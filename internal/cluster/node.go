package cluster

import (
	"encoding/json"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/bus"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

// repelling are the conditions for which Kubernetes taints a Ready node against new pods.
var repelling = []corev1.NodeConditionType{corev1.NodeNetworkUnavailable, corev1.NodeDiskPressure, corev1.NodeMemoryPressure, corev1.NodePIDPressure}

func repelsPods(c corev1.NodeCondition) bool {
	return c.Status == corev1.ConditionTrue && slices.Contains(repelling, c.Type)
}

// startupTaint matches the keys with which cloud providers, network plugins and storage drivers say that a node is not set up yet.
var startupTaint = regexp.MustCompile(`(?i)not-?ready$|uninitialized$|unregistered$|^startup-taint\.|^readiness\.k8s\.io/`)

// ConditionsAgainstPods names the conditions and start-up taints that keep new pods off the node. Any other taint is someone's decision.
func ConditionsAgainstPods(node *corev1.Node) (names []string) {
	for _, c := range node.Status.Conditions {
		if repelsPods(c) {
			names = append(names, string(c.Type))
		}
	}
	for _, taint := range node.Spec.Taints {
		// Kubernetes' own taint only follows the Ready condition.
		if HardTaint(&taint) && taint.Key != corev1.TaintNodeNotReady && startupTaint.MatchString(taint.Key) {
			names = append(names, taint.Key)
		}
	}
	return names
}

// GrantOn returns the grant under which Refit cordoned the node, or nil. An
// annotation that is unreadable, or was copied from another Node, is no grant.
func GrantOn(node *corev1.Node) *v1.Grant {
	text, ok := node.Annotations[v1.GrantAnnotation]
	if !ok {
		return nil
	}
	var grant v1.Grant
	if json.Unmarshal([]byte(text), &grant) != nil || grant.ID == "" || grant.NodeUID != node.UID {
		return nil
	}
	return &grant
}

// HasGrant reports whether the node carries the annotation of this grant.
func HasGrant(node *corev1.Node, grantID string) bool {
	grant := GrantOn(node)
	return grant != nil && grant.ID == grantID
}

// maxInfoBytes is far more than any distribution's name or kernel release.
const maxInfoBytes = 128

// TrimNode keeps what Refit reads of a Node. Heartbeats do not change the result.
func TrimNode(node *corev1.Node) *corev1.Node {
	info := &node.Status.NodeInfo
	trimmed := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion,
			Labels: node.Labels, Annotations: node.Annotations,
			CreationTimestamp: node.CreationTimestamp, DeletionTimestamp: node.DeletionTimestamp,
		},
		Spec: corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{
			BootID: info.BootID, OSImage: bus.CleanText(info.OSImage, maxInfoBytes), KernelVersion: bus.CleanText(info.KernelVersion, maxInfoBytes),
		}},
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady || repelsPods(c) {
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
		}
	}
	return trimmed
}
