package preview

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/refit-operator/refit/internal/cluster"
)

// pod stands for a pod and for each replacement of it.
type pod struct {
	*cluster.Pod
	requirements *requirements
	// originalNode is the node that it really runs on.
	originalNode string
	// persistentClaims leaves out ephemeral volumes, which a replacement gets anew.
	persistentClaims []string
	// recovers is set if the pod becomes ready once it is scheduled.
	recovers bool
}

// requirements is what a pod needs from a node. Pods with equal requirements share one value.
type requirements struct {
	Selector    map[string]string
	Affinity    *corev1.NodeSelector
	Tolerations []corev1.Toleration
	// Requests are in thousandths.
	Requests map[corev1.ResourceName]int64
	// OnePerNode is set if it may not share a node with a pod of its own workload.
	OnePerNode bool

	affinity nodeaffinity.RequiredNodeAffinity
	// next is the index at which the next search for a node starts, so that such pods spread out.
	next int
}

func (c *Cluster) requirementsOf(whole *corev1.Pod, owner cluster.Owner) *requirements {
	req := &requirements{Requests: thousandths(resource.PodRequests(whole, resource.PodResourcesOptions{}))}
	req.Requests[corev1.ResourcePods] = 1000
	// Other pods are not placed again, and only take up room.
	if owner == cluster.OwnerService || owner == cluster.OwnerJob {
		req.Selector, req.Tolerations, req.OnePerNode = whole.Spec.NodeSelector, whole.Spec.Tolerations, hasSelfAntiAffinity(whole)
		if affinity := whole.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
			req.Affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		}
	}
	// Strings and numbers always encode.
	key, _ := json.Marshal(req)
	if known := c.requirements[string(key)]; known != nil {
		return known
	}
	req.affinity = nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{
		NodeSelector: req.Selector, Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: req.Affinity}},
	}})
	c.requirements[string(key)] = req
	return req
}

func thousandths(resources corev1.ResourceList) map[corev1.ResourceName]int64 {
	amounts := make(map[corev1.ResourceName]int64, len(resources)+1)
	for name, quantity := range resources {
		if !quantity.IsZero() {
			amounts[name] = quantity.MilliValue()
		}
	}
	return amounts
}

func hasSelfAntiAffinity(pod *corev1.Pod) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return err == nil && term.TopologyKey == corev1.LabelHostname && selector.Matches(labels.Set(pod.Labels))
	})
}

// volume is a PersistentVolume that only some nodes can reach.
type volume struct {
	*cluster.Volume
	reach *nodeaffinity.LazyErrorNodeSelector
	// host is set if it is on one machine.
	host string
}

func (c *Cluster) addVolume(whole *corev1.PersistentVolume) {
	reduced := cluster.NewVolume(whole)
	claim, affinity := reduced.Claim, whole.Spec.NodeAffinity
	c.claimOf[whole.Name] = claim
	if claim == "" || whole.Status.Phase == corev1.VolumeReleased || affinity == nil || affinity.Required == nil {
		return
	}
	v := &volume{Volume: reduced, reach: nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)}
	if terms := affinity.Required.NodeSelectorTerms; len(terms) == 1 {
		for _, e := range terms[0].MatchExpressions {
			if e.Key == corev1.LabelHostname && e.Operator == corev1.NodeSelectorOpIn && len(e.Values) == 1 {
				v.host = e.Values[0]
			}
		}
	}
	c.volumes[claim] = v
}

// volumeOfClaim is a cluster.Volumes.
func (c *Cluster) volumeOfClaim(claim string) *cluster.Volume {
	if v := c.volumes[claim]; v != nil {
		return v.Volume
	}
	return nil
}

func (c *Cluster) volumesOf(p *pod) (volumes []*volume) {
	for _, claim := range p.persistentClaims {
		if v := c.volumes[p.Namespace+"/"+claim]; v != nil {
			volumes = append(volumes, v)
		}
	}
	return volumes
}
