package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// LedgerSchemaVersion is the newest ledger that this code may write. An older
// program would drop the fields that it does not know.
const LedgerSchemaVersion = 2

// UpdateLedger is the scheduler's record of which nodes may be out of service.
// A budget spans nodes and compare-and-swap protects one object, so there is one
// ledger for the cluster. Do not edit or delete it.
//
// +genclient
// +genclient:nonNamespaced
// +genclient:noStatus
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule=`self.metadata.name == 'cluster'`,message="the one UpdateLedger is named cluster"
// +kubebuilder:printcolumn:name="Nodes",type=string,JSONPath=`.spec.grants[*].node`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type UpdateLedger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is written by the scheduler alone.
	Spec UpdateLedgerSpec `json:"spec"`
}

// UpdateLedgerSpec is all that the scheduler must remember.
type UpdateLedgerSpec struct {
	// schemaVersion keeps an older scheduler from writing a newer ledger.
	SchemaVersion int32 `json:"schemaVersion"`
	// grants are the nodes that hold a slot.
	// +listType=atomic
	// +optional
	Grants []Grant `json:"grants,omitempty"`
	// policies hold each policy's rollouts and halt.
	// +listType=atomic
	// +optional
	Policies []PolicyRecord `json:"policies,omitempty"`
	// backoffs are the nodes whose recent attempts count against them.
	// +listType=atomic
	// +optional
	Backoffs []Backoff `json:"backoffs,omitempty"`
	// versions says when each version on offer was first seen.
	// +listType=atomic
	// +optional
	Versions []VersionSeen `json:"versions,omitempty"`
	// bars are the releases that no policy installs, since pods failed on them.
	// +listType=atomic
	// +optional
	Bars []Bar `json:"bars,omitempty"`
	// requests are the last one-off requests honoured for each node.
	// +listType=atomic
	// +optional
	Requests []NodeRequests `json:"requests,omitempty"`
	// requestDigests replace requests when there are many. Each has a hash of a
	// Node's UID, of its last spec.retry and of its last spec.reboot.
	// +listType=atomic
	// +optional
	RequestDigests []string `json:"requestDigests,omitempty"`
	// outages are the recent times in which Refit could not work. They count toward no timeout.
	// +listType=atomic
	// +optional
	Outages []Outage `json:"outages,omitempty"`
}

// Outage is a time without a scheduler, the bus or the API server.
type Outage struct {
	// from is when it began.
	From metav1.Time `json:"from"`
	// to is when it ended.
	To metav1.Time `json:"to"`
}

// Backoff keeps a node from being disrupted again and again.
type Backoff struct {
	// node is the Node's name.
	Node string `json:"node"`
	// nodeUID tells the Node from a later one of the same name.
	NodeUID types.UID `json:"nodeUID"`
	// attempts counts the attempts in a row that ended for this reason.
	Attempts int32 `json:"attempts"`
	// until is when the node may start again. For the reason Updated it is when
	// a further request stops counting as a repeat.
	Until metav1.Time `json:"until"`
	// obstacle ends the wait early if it changes.
	// +optional
	Obstacle *Obstacle `json:"obstacle,omitempty"`

	Cause `json:",inline"`
}

// NodeRequests holds the last tokens of a NodeUpdate's spec that were honoured.
type NodeRequests struct {
	// nodeUID is the Node that they were for.
	NodeUID types.UID `json:"nodeUID"`
	// retry is the last spec.retry.
	// +optional
	Retry Token `json:"retry,omitempty"`
	// reboot is the last spec.reboot.
	// +optional
	Reboot Token `json:"reboot,omitempty"`
}

// UpdateLedgerList is a list of UpdateLedger objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type UpdateLedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UpdateLedger `json:"items"`
}
