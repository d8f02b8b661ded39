package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeUpdate shows where one node is in its update, and why. Refit creates one
// for each Node, under the Node's name.
//
// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=refit,shortName=nu
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.status.target`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.since`
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=`.status.policy`,priority=1
// +kubebuilder:printcolumn:name="Driver",type=string,JSONPath=`.status.driver`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type NodeUpdate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds your overrides for this node. Refit never writes it.
	// +optional
	Spec NodeUpdateSpec `json:"spec"`
	// status says where the node is, and why.
	// +optional
	Status NodeUpdateStatus `json:"status,omitzero"`
}

// IsFor is false if the object belongs to another Node of the same name.
func (u *NodeUpdate) IsFor(node types.UID) bool {
	for _, owner := range u.OwnerReferences {
		if owner.Kind == "Node" {
			return owner.UID == node
		}
	}
	return true
}

// NodeUpdateSpec holds a user's overrides for one node.
type NodeUpdateSpec struct {
	// retry returns a Failed node to service and frees its slot, or ends a
	// Blocked node's back-off. Set it to any text that it did not have before;
	// each text is honoured once.
	// +optional
	Retry Token `json:"retry,omitempty"`

	// hold keeps this node from being updated, and ends a drain that has begun.
	// +optional
	Hold bool `json:"hold,omitempty"`

	// reboot asks for one drain and reboot ahead of all other nodes, with the
	// update if there is one. Budgets, gates, a pause and a halt still apply. Set
	// it to any text that it did not have before; each text is honoured once.
	// +optional
	Reboot Token `json:"reboot,omitempty"`

	// ignoreSchedule lets the reboot asked for in spec.reboot pass over windows and freezes.
	// +optional
	IgnoreSchedule bool `json:"ignoreSchedule,omitempty"`
}

// Phase is where a node is in its update.
type Phase string

// The phases of a node.
const (
	PhaseUnmanaged Phase = "Unmanaged"
	PhaseUnknown   Phase = "Unknown"
	PhaseUpToDate  Phase = "UpToDate"
	PhaseStaging   Phase = "Staging"
	PhaseWaiting   Phase = "Waiting"
	PhaseBlocked   Phase = "Blocked"
	PhaseDraining  Phase = "Draining"
	PhaseRebooting Phase = "Rebooting"
	PhaseVerifying Phase = "Verifying"
	PhaseRestoring Phase = "Restoring"
	PhaseSettling  Phase = "Settling"
	PhaseFailed    Phase = "Failed"
)

// HoldsSlot reports whether a node in this phase spends its policy's budget.
func (p Phase) HoldsSlot() bool {
	switch p {
	case PhaseDraining, PhaseRebooting, PhaseVerifying, PhaseRestoring, PhaseSettling, PhaseFailed:
		return true
	default:
		return false
	}
}

// The conditions of a NodeUpdate.
const (
	// NodeUpToDate is true when a check has shown that the node needs nothing,
	// and unknown when it could not be checked.
	NodeUpToDate = "UpToDate"
	// NodeUpdating is true while the node holds a slot of its policy's budget.
	NodeUpdating = "Updating"
	// NodeFailed is true while the node halts its rollout.
	NodeFailed = "Failed"
)

// NodeUpdateStatus is written by the status writer alone.
type NodeUpdateStatus struct {
	NodeFacts `json:",inline"`

	// since is when phase or reason last changed.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// conditions are UpToDate, Updating and Failed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// history lists the node's last attempts, newest first.
	// +listType=atomic
	// +optional
	History []Attempt `json:"history,omitempty"`
	// stamp orders the writes of this status.
	// +optional
	Stamp Stamp `json:"stamp,omitzero"`
}

// NodeFacts is the scheduler's account of a node.
type NodeFacts struct {
	// phase is Unmanaged, Unknown, UpToDate, Staging, Waiting, Blocked,
	// Draining, Rebooting, Verifying, Restoring, Settling or Failed.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// reason says in one word why the node is in this phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// message says the same for people, and names what to look at.
	// +optional
	Message string `json:"message,omitempty"`
	// policy is the UpdatePolicy that covers the node.
	// +optional
	Policy string `json:"policy,omitempty"`
	// driver is how the agent updates this host.
	// +optional
	Driver string `json:"driver,omitempty"`
	// version is the running version of the operating system.
	// +optional
	Version string `json:"version,omitempty"`
	// target is the version that the node should run, if its driver has versions.
	// +optional
	Target string `json:"target,omitempty"`
	// bootID is the host's present boot, as its Node reports it.
	// +optional
	BootID string `json:"bootID,omitempty"`
}

// Attempt records one time that a node held a slot, or was rebooted by something else.
type Attempt struct {
	// grant is the ID under which the attempt ran. Events carry it too.
	Grant string `json:"grant"`
	// policy is the UpdatePolicy under which it ran.
	// +optional
	Policy string `json:"policy,omitempty"`
	// from is the version before.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version aimed at.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the slot was granted.
	Started metav1.Time `json:"started"`
	// finished is when the slot was freed.
	Finished metav1.Time `json:"finished"`
	// seconds divides the time from started to finished among the steps.
	// +optional
	Seconds StepSeconds `json:"seconds,omitzero"`
	// rebooted is set if the host restarted during the attempt.
	// +optional
	Rebooted bool `json:"rebooted,omitempty"`

	Cause `json:",inline"`
}

// Cause explains an outcome.
type Cause struct {
	// reason is one word for the outcome.
	Reason Reason `json:"reason"`
	// message says the same for people.
	// +optional
	Message string `json:"message,omitempty"`
}

// NodeUpdateList is a list of NodeUpdate objects.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type NodeUpdateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeUpdate `json:"items"`
}
