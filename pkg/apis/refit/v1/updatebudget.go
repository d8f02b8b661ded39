package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// UpdateBudget limits how many nodes are out of service at once, across all
// UpdatePolicies and MaintenanceRequests. A node starts only if its policy's own budget
// and every UpdateBudget that selects it have room.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=refit
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Unavailable",type=integer,JSONPath=`.status.unavailable`
// +kubebuilder:printcolumn:name="Max-Unavailable",type=integer,JSONPath=`.status.maxUnavailable`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type UpdateBudget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the limit. An empty spec allows one node of the whole cluster at a time.
	// +kubebuilder:default={}
	// +optional
	Spec UpdateBudgetSpec `json:"spec"`
	// status says how much of the budget is in use. Refit writes it.
	// +optional
	Status UpdateBudgetStatus `json:"status,omitzero"`
}

// UpdateBudgetSpec is the part of a budget that its user writes.
type UpdateBudgetSpec struct {
	// nodeSelector selects the nodes that the budget covers, with or without a policy.
	// Omit it to select all nodes. Nodes labelled refit.dev/ignore are left out.
	// +kubebuilder:validation:XValidation:rule=`!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn', 'Exists', 'DoesNotExist'])`,message="an operator must be In, NotIn, Exists or DoesNotExist"
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// maxUnavailable is the maximum number of these nodes that may be out of service at
	// once. It is a count, or a percentage that is rounded down but never below 1. Nodes
	// that are not Ready, or that someone else cordoned, count too.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule=`type(self) == int ? (self >= 1 && self <= 100000) : self.matches('^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$')`,message="must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// topologyKey is the key of a node label, such as topology.kubernetes.io/zone. Refit
	// takes these nodes out together only if they have the same value for it.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	TopologyKey string `json:"topologyKey,omitempty"`
}

// BudgetReady is the condition of an UpdateBudget that is true when its spec is valid and in force.
const BudgetReady = "Ready"

// UpdateBudgetStatus reports the use of a budget. Only the status writer writes it.
type UpdateBudgetStatus struct {
	// nodes is the number of nodes that the budget covers.
	// +optional
	Nodes int32 `json:"nodes"`
	// unavailable is how many of them are out of service, whoever took them out.
	// +optional
	Unavailable int32 `json:"unavailable"`
	// maxUnavailable is spec.maxUnavailable as a count.
	// +optional
	MaxUnavailable int32 `json:"maxUnavailable"`

	ReportedConditions `json:",inline"`
}

// ReportedConditions is the part that the statuses of an UpdateBudget and a
// MaintenanceRequest have in common.
type ReportedConditions struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// observedUID is the UID of the object that this status describes. It keeps a
	// status from reaching a later object of the same name.
	// +optional
	ObservedUID types.UID `json:"observedUID,omitempty"`
	// conditions summarize the object. Ready: an UpdateBudget is valid and in force, or
	// a MaintenanceRequest's node is drained and may be worked on. Overdue: a
	// MaintenanceRequest has had its node for longer than spec.expectedDuration.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// stamp is for Refit's own use. It keeps an older status from overwriting a newer
	// one.
	// +optional
	Stamp Stamp `json:"stamp,omitzero"`
}

// UpdateBudgetList is a list of UpdateBudget objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type UpdateBudgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UpdateBudget `json:"items"`
}
