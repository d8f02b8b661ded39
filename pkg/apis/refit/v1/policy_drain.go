package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DrainPolicy governs moving pods off a node.
type DrainPolicy struct {
	// timeout is how long pods get to leave. When it runs out, the node returns
	// to service without a reboot, and is tried again later.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// gracePeriod replaces each evicted pod's own terminationGracePeriodSeconds.
	// +optional
	GracePeriod Duration `json:"gracePeriod,omitempty"`

	// loadBalancerDelay, if above zero, takes the node out of external load
	// balancers, and waits this long before the first eviction.
	// +optional
	LoadBalancerDelay Duration `json:"loadBalancerDelay,omitempty"`

	// delay is the time between the cordon and the first eviction. It runs
	// alongside loadBalancerDelay.
	// +optional
	Delay Duration `json:"delay,omitempty"`

	// podSelector limits the drain to these pods. All others stay on the node
	// through its reboot. Omit it for every pod.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`

	// stuckPodTimeout ends the wait for a pod that is still there this long
	// after its grace period. Omit it to wait for every pod.
	// +optional
	StuckPodTimeout Duration `json:"stuckPodTimeout,omitempty"`

	// volumeTimeout is how long to wait for volumes to detach once the pods have
	// left. When it runs out, the node reboots, with a warning. Omit it for 2m,
	// or for timeout if that is shorter.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 2m"
	// +optional
	VolumeTimeout Duration `json:"volumeTimeout,omitempty"`

	// pendingTaint, if false, keeps the PreferNoSchedule taint off the nodes that
	// wait for their turn. Pods may then be moved more than once in a rollout.
	// +optional
	PendingTaint *bool `json:"pendingTaint,omitempty"`

	// mustFinish names pods that are waited for, not evicted.
	// +kubebuilder:default={}
	// +optional
	MustFinish MustFinish `json:"mustFinish,omitzero"`

	// evictOwnerless allows evicting these pods although no controller would
	// create them again. Any other such pod blocks its node.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	EvictOwnerless []PodMatch `json:"evictOwnerless,omitempty"`

	// evictLast names pods that are evicted after all others, such as a storage
	// pod whose PodDisruptionBudget opens only then. It is not needed if a
	// custom resource owns the pod or its budget.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	EvictLast []PodMatch `json:"evictLast,omitempty"`

	// deletePastBudget allows deleting these pods, in breach of their
	// PodDisruptionBudget, once the timeout has run out and all other pods have left.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	DeletePastBudget []PodMatch `json:"deletePastBudget,omitempty"`
}

// MustFinish protects pods that should run to their end.
type MustFinish struct {
	// pods adds to those annotated karpenter.sh/do-not-disrupt, which are always
	// waited for. Meanwhile the node is cordoned, and its other pods stay.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Pods []PodMatch `json:"pods,omitempty"`

	// timeout is how long to wait for them, before drain.timeout starts. When
	// it runs out, the node returns to service and is tried again later.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 1h"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// keepCordoned keeps a node that waits for these pods cordoned when the
	// schedule closes, so that it takes no new ones. Nothing is evicted until
	// the schedule opens again. The timeout keeps running.
	// +optional
	KeepCordoned bool `json:"keepCordoned,omitempty"`
}

// PodMatch picks the pods that meet all of its fields.
// +kubebuilder:validation:XValidation:rule=`has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)`,message="must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod"
type PodMatch struct {
	// namespaces are where the pods are. Omit it for any.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// selector picks pods by their labels. Omit it for any.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}
