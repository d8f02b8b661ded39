package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UpdatePolicy says which nodes Refit updates, and how. An empty spec is a safe
// policy for the whole cluster.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=refit
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Up-To-Date",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Updating",type=integer,JSONPath=`.status.nodes.updating`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.status.target`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].message`
type UpdatePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what you want.
	// +kubebuilder:default={}
	// +optional
	Spec UpdatePolicySpec `json:"spec"`
	// status is how far Refit has come.
	// +optional
	Status UpdatePolicyStatus `json:"status,omitzero"`
}

// UpdatePolicySpec is the part of a policy that its user writes.
type UpdatePolicySpec struct {
	// nodeSelector picks the nodes of this policy; omit it for all. Nodes
	// labelled refit.dev/ignore, and nodes that can run no agent, are left out.
	// A node that two policies select is not updated.
	// +kubebuilder:validation:XValidation:rule=`!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn', 'Exists', 'DoesNotExist'])`,message="an operator must be In, NotIn, Exists or DoesNotExist"
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// paused starts no node and returns draining nodes to service. A node that
	// is already rebooting is still verified and returned.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// resume lifts a halt, and the bar on a bad release. Set it to any text
	// that it did not have before; each text is honoured once.
	// +optional
	Resume Token `json:"resume,omitempty"`

	// approve lets a rollout that waits for approval go on. Set it to any text
	// that it did not have before; each text is honoured once.
	// +optional
	Approve Token `json:"approve,omitempty"`

	// version says what to install.
	// +optional
	Version VersionPolicy `json:"version,omitzero"`

	// budget limits how many nodes are out of service together.
	// +kubebuilder:default={}
	// +optional
	Budget Budget `json:"budget,omitzero"`

	// canary governs the first nodes of each rollout.
	// +kubebuilder:default={}
	// +optional
	Canary CanaryPolicy `json:"canary,omitzero"`

	// schedule says when nodes may be drained and rebooted. Omit it for any time.
	// +optional
	Schedule Schedule `json:"schedule,omitzero"`

	// gates must all be open before a node is drained, and before it reboots.
	// One that cannot be checked is closed. None keeps a node from returning to service.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Gates []Gate `json:"gates,omitempty"`

	// drain governs moving pods off a node.
	// +kubebuilder:default={}
	// +optional
	Drain DrainPolicy `json:"drain,omitzero"`

	// nodeLabels are set on a node during and after its update.
	// +optional
	NodeLabels NodeLabels `json:"nodeLabels,omitzero"`

	// reboot governs the restart of a drained node.
	// +kubebuilder:default={}
	// +optional
	Reboot RebootPolicy `json:"reboot,omitzero"`

	// verify governs the checks after the reboot.
	// +kubebuilder:default={}
	// +optional
	Verify VerifyPolicy `json:"verify,omitzero"`
}

// Token is a one-off request: any text that differs from the last one.
// +kubebuilder:validation:MaxLength=64
type Token string

// Duration is a length of time such as 90s, 15m or 1h30m. It is kept as text,
// so that one unreadable value cannot stop a client from listing the others.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')`,message="must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h"
type Duration string

// The conditions of an UpdatePolicy.
const (
	// PolicyReady is true when the spec is understood and in force.
	PolicyReady = "Ready"
	// PolicyProgressing is true while nodes are being staged or updated. When
	// it is false, its reason says why.
	PolicyProgressing = "Progressing"
	// PolicyHalted is true when a failure keeps any further node from starting.
	PolicyHalted = "Halted"
	// PolicyFallingBehind is true when the rollout will not fit into one window.
	PolicyFallingBehind = "FallingBehind"
	// PolicyNewNodesOutdated is true when nodes join the cluster on an old version.
	PolicyNewNodesOutdated = "NewNodesOutdated"
)

// UpdatePolicyStatus is written by the status writer alone.
type UpdatePolicyStatus struct {
	PolicyFacts `json:",inline"`

	// conditions are Ready, Progressing, Halted, FallingBehind and NewNodesOutdated.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// stamp orders the writes of this status.
	// +optional
	Stamp Stamp `json:"stamp,omitzero"`
}

// PolicyFacts is the scheduler's account of a policy.
type PolicyFacts struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// progress is the nodes that are up to date, out of all, such as 3/9.
	// +optional
	Progress string `json:"progress,omitempty"`
	// target is the version that is being rolled out, or was last. Where
	// variants differ, it lists each.
	// +optional
	Target string `json:"target,omitempty"`
	// nextWindows are the next times at which the schedule is open, the present one included.
	// +listType=atomic
	// +optional
	NextWindows []Opening `json:"nextWindows,omitempty"`
	// rollouts lists the open rollouts, then the last ten that ended, newest first.
	// +listType=atomic
	// +optional
	Rollouts []RolloutSummary `json:"rollouts,omitempty"`
	// nodes counts the policy's nodes by what they are doing.
	// +optional
	Nodes NodeCounts `json:"nodes"`
}

// NodeCounts divides a policy's nodes. The other counts add up to total.
type NodeCounts struct {
	// total is all nodes that the policy covers.
	Total int32 `json:"total"`
	// upToDate nodes were checked and need nothing.
	UpToDate int32 `json:"upToDate"`
	// waiting nodes are staging, or waiting for their turn.
	Waiting int32 `json:"waiting"`
	// updating nodes are between their drain and their return to service.
	Updating int32 `json:"updating"`
	// blocked nodes need an update that something prevents.
	Blocked int32 `json:"blocked"`
	// failed nodes halt the rollout.
	Failed int32 `json:"failed"`
	// unknown nodes could not be checked.
	Unknown int32 `json:"unknown"`
}

// Stamp keeps an older status from replacing a newer one.
type Stamp struct {
	// term rises with each leading scheduler.
	Term int64 `json:"term"`
	// sequence rises within a term.
	Sequence int64 `json:"sequence"`
}

// After reports whether s is newer than other.
func (s Stamp) After(other Stamp) bool {
	return s.Term > other.Term || s.Term == other.Term && s.Sequence > other.Sequence
}

// UpdatePolicyList is a list of UpdatePolicy objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type UpdatePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UpdatePolicy `json:"items"`
}
