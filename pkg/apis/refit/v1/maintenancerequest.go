package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaintenanceRequest borrows a node. Refit waits for room in the budgets, drains the
// node, and sets the condition Ready. Delete the request to give the node back: Refit
// then waits until the node is healthy, and uncordons it. The node needs no agent and no
// policy. Do not keep a request in Git, since a sync would create it again.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=refit
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name="Requester",type=string,JSONPath=`.spec.requester`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Overdue",type=string,JSONPath=`.status.conditions[?(@.type=="Overdue")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type MaintenanceRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which node is needed, by whom, and why.
	Spec MaintenanceRequestSpec `json:"spec"`
	// status says whether the node may be worked on. Refit writes it.
	// +optional
	Status MaintenanceRequestStatus `json:"status,omitzero"`
}

// MaintenanceRequestSpec is the part of a request that its requester writes.
type MaintenanceRequestSpec struct {
	// nodeName is the name of the Node to borrow. It cannot be changed.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`self == oldSelf`,message="cannot be changed: delete this request, and create another"
	NodeName string `json:"nodeName"`

	// requester names the tool or the person to ask about this request.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Requester string `json:"requester,omitempty"`

	// reason says why the node is needed, for others to read.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`

	// expectedDuration is how long the work should take once the node is drained. After
	// that the condition Overdue is true, which raises an alert. Refit never takes the
	// node back. It defaults to 4h, and can be raised at any time.
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 4h"
	// +optional
	ExpectedDuration Duration `json:"expectedDuration,omitempty"`

	// ignoreSchedule lets the drain start outside the windows of the node's policy, and
	// during its freezes.
	// +optional
	IgnoreSchedule bool `json:"ignoreSchedule,omitempty"`
}

// The conditions of a MaintenanceRequest.
const (
	// RequestReady is true while the node is cordoned and drained for this request.
	RequestReady = "Ready"
	// RequestOverdue is true once the request has had its node for longer than expected.
	RequestOverdue = "Overdue"
)

// MaintenanceRequestStatus reports on a request. Only the status writer writes it.
type MaintenanceRequestStatus struct {
	// grant is the ID of the request's grant in the UpdateLedger, once it has one.
	// +optional
	Grant string `json:"grant,omitempty"`

	ReportedConditions `json:",inline"`
}

// MaintenanceRequestList is a list of MaintenanceRequest objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type MaintenanceRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MaintenanceRequest `json:"items"`
}
