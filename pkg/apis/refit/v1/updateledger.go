package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// LedgerSchemaVersion is the newest ledger that this code may write. An older
// program would drop the fields that it does not know.
const LedgerSchemaVersion = 2

// UpdateLedger is Refit's internal record of which nodes may be out of service,
// and of each rollout's progress. A cluster has exactly one, so that a single
// conditional write can enforce a budget across all nodes. Do not edit or delete
// it.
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

	// spec is the record itself. Only Refit's scheduler writes it.
	Spec UpdateLedgerSpec `json:"spec"`
}

// UpdateLedgerSpec is all of the scheduler's stored state.
type UpdateLedgerSpec struct {
	// schemaVersion is the version of the ledger's format. A scheduler does not write
	// a ledger whose format is newer than it knows.
	SchemaVersion int32 `json:"schemaVersion"`
	// grants has one entry for each node that Refit may have out of service now.
	// +listType=atomic
	// +optional
	Grants []Grant `json:"grants,omitempty"`
	// policies has each policy's rollouts, and its halt if there is one.
	// +listType=atomic
	// +optional
	Policies []PolicyRecord `json:"policies,omitempty"`
	// hookSequences has the hooks around each rollout that is under way, and the closing
	// hooks that have outlived their grant.
	// +listType=atomic
	// +optional
	HookSequences []HookSequence `json:"hookSequences,omitempty"`
	// budgets has the zone in which each UpdateBudget with a topologyKey last let a node
	// start, so that Refit finishes that zone first.
	// +listType=atomic
	// +optional
	Budgets []BudgetRecord `json:"budgets,omitempty"`
	// backoffs lists the nodes that must wait before Refit tries them again, because
	// of their recent attempts.
	// +listType=atomic
	// +optional
	Backoffs []Backoff `json:"backoffs,omitempty"`
	// versions records when each available OS version was first seen, for
	// version.minAge.
	// +listType=atomic
	// +optional
	Versions []VersionSeen `json:"versions,omitempty"`
	// bars lists the releases that no policy may install, because pods failed on them.
	// +listType=atomic
	// +optional
	Bars []Bar `json:"bars,omitempty"`
	// requests records the last retry and reboot request that Refit handled for each
	// node, so that it handles none twice.
	// +listType=atomic
	// +optional
	Requests []NodeRequests `json:"requests,omitempty"`
	// requestDigests is a compact form of requests, used when there are many. Each
	// entry has hashes of a Node's UID, of its last spec.retry and of its last
	// spec.reboot.
	// +listType=atomic
	// +optional
	RequestDigests []string `json:"requestDigests,omitempty"`
	// overrides has the UpdateOverrides that are in force, and the last that ended.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Overrides []OverrideRecord `json:"overrides,omitempty"`
	// handled has hashes of the overrides that have ended, and of the values of
	// spec.resume and spec.approve that Refit has seen, so that none counts again.
	// +listType=atomic
	// +optional
	Handled []string `json:"handled,omitempty"`
	// outages are the recent periods in which Refit itself could not work. No timeout
	// counts that time.
	// +listType=atomic
	// +optional
	Outages []Outage `json:"outages,omitempty"`
}

// BudgetRecord is the scheduler's stored state for one UpdateBudget.
type BudgetRecord struct {
	// name is the UpdateBudget's name.
	Name string `json:"name"`
	// domain is the value of its topologyKey on the last node that started.
	Domain string `json:"domain"`
}

// Outage is a period in which Refit had no scheduler, no message bus or no API
// server.
type Outage struct {
	// from is when the outage began.
	From metav1.Time `json:"from"`
	// to is when the outage ended.
	To metav1.Time `json:"to"`
}

// Backoff delays the next attempt on a node, so that it is not disrupted again and
// again.
type Backoff struct {
	// node is the Node's name.
	Node string `json:"node"`
	// nodeUID distinguishes the Node from a later one with the same name.
	NodeUID types.UID `json:"nodeUID"`
	// attempts is the number of consecutive attempts that ended for this reason.
	Attempts int32 `json:"attempts"`
	// until is when the node may start again. If the reason is Updated, the node does
	// not wait: a host that asks for another reboot before this time counts as a
	// repeat.
	Until metav1.Time `json:"until"`
	// request is the UID of the MaintenanceRequest that the attempts were for, if any.
	// +optional
	Request types.UID `json:"request,omitempty"`
	// obstacle records what blocked the drain. If that changes, the wait ends early.
	// +optional
	Obstacle *Obstacle `json:"obstacle,omitempty"`

	Cause `json:",inline"`
}

// NodeRequests records the last requests in a NodeUpdate's spec that Refit
// handled.
type NodeRequests struct {
	// nodeUID is the UID of the Node that the requests were for.
	NodeUID types.UID `json:"nodeUID"`
	// retry is the last value of spec.retry that Refit handled.
	// +optional
	Retry Token `json:"retry,omitempty"`
	// reboot is the last value of spec.reboot that Refit handled.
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
