package nodestate

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-operator/refit/internal/cluster"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	// BalancerLabel takes a node out of external load balancers.
	BalancerLabel = corev1.LabelNodeExcludeBalancers
	// AutoscalerShield keeps cluster-autoscaler from removing a node.
	AutoscalerShield = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	// KarpenterShield keeps Karpenter from disrupting a node.
	KarpenterShield = cluster.DoNotDisrupt

	// on is the value of each label and annotation that Refit adds.
	on = "true"
)

// shields are the annotations that keep autoscalers from removing a node that Refit has emptied.
var shields = []string{AutoscalerShield, KarpenterShield}

// record is the value of v1.MarksAnnotation: what Refit added to a Node, so that it removes only that.
type record struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	// LeftBalancers is when the drain's load balancer delay began.
	LeftBalancers time.Time `json:"leftBalancers,omitzero"`
	// DelayBegan is when drain.delay began.
	DelayBegan time.Time `json:"delayBegan,omitzero"`
	Restored   time.Time `json:"restored,omitzero"`
}

func recordOn(node *corev1.Node) record {
	var r record
	text, ok := node.Annotations[v1.MarksAnnotation]
	if !ok || json.Unmarshal([]byte(text), &r) != nil {
		return record{}
	}
	return r
}

func (r record) writeTo(node *corev1.Node) {
	if len(r.Labels) == 0 && len(r.Annotations) == 0 && r.LeftBalancers.IsZero() && r.DelayBegan.IsZero() {
		delete(node.Annotations, v1.MarksAnnotation)
		return
	}
	text, _ := json.Marshal(r) // Plain data, which always encodes.
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1.MarksAnnotation, string(text))
}

// ours lists the recorded keys that still have Refit's value. A kubelet can
// edit its Node's record, so only keys that Refit ever adds count.
func ours(recorded, known []string, values map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(known), func(key string) bool { return !slices.Contains(recorded, key) || values[key] != on })
}

func (r *record) shield(node *corev1.Node) {
	r.Annotations = ours(r.Annotations, shields, node.Annotations)
	for _, key := range shields {
		if !metav1.HasAnnotation(node.ObjectMeta, key) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, on)
			r.Annotations = append(r.Annotations, key)
		}
	}
}

func (r *record) unshield(node *corev1.Node) {
	for _, key := range ours(r.Annotations, shields, node.Annotations) {
		delete(node.Annotations, key)
	}
	r.Annotations = nil
}

func (r *record) leaveBalancers(node *corev1.Node, now time.Time) {
	r.LeftBalancers = now.UTC()
	if !metav1.HasLabel(node.ObjectMeta, BalancerLabel) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, BalancerLabel, on)
		r.Labels = []string{BalancerLabel}
	}
}

// endDrain returns the node to its load balancers, and forgets the drain's times.
func (r *record) endDrain(node *corev1.Node) {
	for _, key := range ours(r.Labels, []string{BalancerLabel}, node.Labels) {
		delete(node.Labels, key)
	}
	r.Labels, r.LeftBalancers, r.DelayBegan = nil, time.Time{}, time.Time{}
}

// LeftBalancers is when the node's drain took it out of load balancers, or zero.
func LeftBalancers(node *corev1.Node) time.Time { return recordOn(node).LeftBalancers }

// DelayBegan is when the delay of the node's drain began, or zero.
func DelayBegan(node *corev1.Node) time.Time { return recordOn(node).DelayBegan }

// ShieldedSince reports whether Refit's shields are on a node that has no
// grant, and when that node was restored.
func ShieldedSince(node *corev1.Node) (time.Time, bool) {
	if r := recordOn(node); len(r.Annotations) > 0 && cluster.GrantOn(node) == nil {
		return r.Restored, true
	}
	return time.Time{}, false
}

// HasLeftoverAnnotation reports whether the node has a leftover grant annotation, which holds no valid grant.
func HasLeftoverAnnotation(node *corev1.Node) bool {
	_, annotated := node.Annotations[v1.GrantAnnotation]
	return annotated && cluster.GrantOn(node) == nil
}
