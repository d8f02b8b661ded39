package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DrainPolicy controls how pods are moved off a node.
type DrainPolicy struct {
	// timeout is how long pods have to leave the node. When it runs out, Refit
	// uncordons the node without rebooting it, and tries again later.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// gracePeriod overrides the terminationGracePeriodSeconds of each evicted pod.
	// Omit it to use each pod's own.
	// +optional
	GracePeriod Duration `json:"gracePeriod,omitempty"`

	// loadBalancerDelay, if above zero, makes Refit exclude the node from external
	// load balancers and wait this long before the first eviction.
	// +optional
	LoadBalancerDelay Duration `json:"loadBalancerDelay,omitempty"`

	// delay is how long to wait between the cordon and the first eviction. It runs at
	// the same time as loadBalancerDelay.
	// +optional
	Delay Duration `json:"delay,omitempty"`

	// podSelector limits the drain to the pods that it selects. All other pods stay on
	// the node through its reboot. Omit it to drain every pod.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`

	// stuckPodTimeout is how long to wait for a pod that is still terminating after
	// its grace period. After that, the drain continues without it. Omit it to wait
	// for every pod.
	// +optional
	StuckPodTimeout Duration `json:"stuckPodTimeout,omitempty"`

	// volumeTimeout is how long to wait for volumes to detach once the pods have left.
	// When it runs out, the node reboots anyway, with a warning. It defaults to 2m, or
	// to timeout if that is shorter.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 2m"
	// +optional
	VolumeTimeout Duration `json:"volumeTimeout,omitempty"`

	// pendingTaint controls the PreferNoSchedule taint refit.dev/update-pending, which
	// Refit puts on nodes that are waiting for their update so that evicted pods
	// prefer updated nodes. It defaults to true. With false, a pod may be moved
	// several times in one rollout.
	// +optional
	PendingTaint *bool `json:"pendingTaint,omitempty"`

	// mustFinish selects pods that Refit does not evict, but waits for until they
	// finish, such as batch jobs.
	// +kubebuilder:default={}
	// +optional
	MustFinish MustFinish `json:"mustFinish,omitzero"`

	// evictOwnerless selects pods that may be evicted even though they have no
	// controller to create them again. Any other pod without a controller blocks the
	// drain of its node.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	EvictOwnerless []PodMatch `json:"evictOwnerless,omitempty"`

	// evictLast selects pods that are evicted after all others, such as a storage pod
	// whose PodDisruptionBudget allows an eviction only once the other pods have left.
	// It is not needed if a custom resource owns the pod or its PodDisruptionBudget.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	EvictLast []PodMatch `json:"evictLast,omitempty"`

	// deletePastBudget selects pods that Refit may delete in violation of their
	// PodDisruptionBudget. It does so only after timeout has run out and all other
	// pods have left.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	DeletePastBudget []PodMatch `json:"deletePastBudget,omitempty"`

	// surge selects pods of Deployments whose replacement must be ready before they are
	// evicted. The Deployment is not changed, so this works under an HPA and GitOps. If a
	// replacement is not ready within half of timeout, the pod is evicted as usual, as far
	// as its PodDisruptionBudget allows. An administrator must bind the ClusterRole
	// refit-surge in each of their namespaces.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Surge []PodMatch `json:"surge,omitempty"`

	// spareRoom has an autoscaler add room for a node's pods before any of them is evicted.
	// +optional
	SpareRoom *SpareRoom `json:"spareRoom,omitempty"`
}

// SpareRoom asks for room with placeholder pods, one for each pod that must leave the
// node. Refit deletes them once all have been scheduled, and then evicts the real pods.
type SpareRoom struct {
	// namespace is where the placeholder pods are created. An administrator must bind the
	// ClusterRole refit-spare-room there. It cannot be Refit's own namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// timeout is how long to wait for the room. After that the drain goes on without it.
	// drain.timeout starts only after this wait. It defaults to 10m.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 10m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// MustFinish protects pods that should run to completion.
type MustFinish struct {
	// pods selects the pods to wait for. Pods annotated karpenter.sh/do-not-disrupt
	// are always waited for. During the wait the node is cordoned, and none of its
	// pods is evicted.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Pods []PodMatch `json:"pods,omitempty"`

	// timeout is how long to wait for these pods. drain.timeout starts only after this
	// wait. When it runs out, Refit uncordons the node and tries again later.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 1h"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// keepCordoned keeps a node cordoned if the window closes while it waits for these
	// pods, so that no new pod lands on it. Nothing is evicted until the next window
	// opens. The timeout keeps running.
	// +optional
	KeepCordoned bool `json:"keepCordoned,omitempty"`
}

// PodMatch selects the pods that match all of its fields.
// +kubebuilder:validation:XValidation:rule=`has(self.namespaces) && size(self.namespaces) > 0 || has(self.selector)`,message="must have namespaces or a selector, such as {namespaces: [batch]}; selector: {} picks every pod"
type PodMatch struct {
	// namespaces limits the match to pods in these namespaces. Omit it for all
	// namespaces.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// selector limits the match to pods with these labels. Omit it for any labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}
