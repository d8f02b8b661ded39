package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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

	// resume lifts a halt that no single node explains. Set it to any text
	// that it did not have before; each text is honoured once.
	// +optional
	Resume Token `json:"resume,omitempty"`

	// version says what to install.
	// +optional
	Version VersionPolicy `json:"version,omitzero"`

	// budget limits how many nodes are out of service together.
	// +kubebuilder:default={}
	// +optional
	Budget Budget `json:"budget,omitzero"`

	// drain governs moving pods off a node.
	// +kubebuilder:default={}
	// +optional
	Drain DrainPolicy `json:"drain,omitzero"`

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

// VersionPolicy chooses among the versions that hosts are offered. It has no
// effect on hosts whose driver has no versions.
type VersionPolicy struct {
	// pin is the one version to run, such as 1.31.0. It may be older than the
	// running version, and overrides a host's own version lock. Omit it to
	// follow the newest release.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')`,message="must be one whole version, such as 1.31.0; omit it to follow the newest release"
	// +optional
	Pin string `json:"pin,omitempty"`
}

// Budget limits disruption.
type Budget struct {
	// maxUnavailable is the most nodes of this policy that may be out of
	// service at once: a count, or a percentage that rounds down to at least 1.
	// Nodes that are not ready, or that someone else cordoned, count too.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule=`type(self) == int ? (self >= 1 && self <= 100000) : self.matches('^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$')`,message="must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%; to start nothing, set paused: true"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// DrainPolicy governs moving pods off a node.
type DrainPolicy struct {
	// timeout is how long pods get to leave. When it runs out, the node returns
	// to service without a reboot, and is tried again later.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// RebootPolicy governs the restart of a drained node.
type RebootPolicy struct {
	// timeout is how long a node gets to come back with a new boot ID. When it
	// runs out, the node is Failed, stays cordoned and halts the rollout.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// VerifyPolicy governs the checks after the reboot.
type VerifyPolicy struct {
	// timeout is how long a rebooted node gets to prove healthy, and then how
	// long the workloads that it ran get to recover. When it runs out, the node
	// is Failed and halts the rollout.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// The conditions of an UpdatePolicy.
const (
	// PolicyReady is true when the spec is understood and in force.
	PolicyReady = "Ready"
	// PolicyProgressing is true while nodes are being staged or updated. When
	// it is false, its reason says why.
	PolicyProgressing = "Progressing"
	// PolicyHalted is true when a failure keeps any further node from starting.
	PolicyHalted = "Halted"
)

// UpdatePolicyStatus is written by the status writer alone.
type UpdatePolicyStatus struct {
	PolicyFacts `json:",inline"`

	// conditions are Ready, Progressing and Halted.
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
