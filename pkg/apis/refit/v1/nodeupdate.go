package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeUpdate shows where one node is in its update, and why. Refit creates one for
// each Node, with the same name.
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
// +kubebuilder:printcolumn:name="Kernel",type=string,JSONPath=`.status.packages.kernel`,priority=1
// +kubebuilder:printcolumn:name="Missing",type=integer,JSONPath=`.status.packages.missing`,priority=1
// +kubebuilder:printcolumn:name="Missing-Since",type=date,JSONPath=`.status.packages.missingSince`,priority=1
// +kubebuilder:printcolumn:name="Compliance",type=string,JSONPath=`.status.compliance.state`,priority=1
// +kubebuilder:printcolumn:name="Due",type=string,JSONPath=`.status.compliance.due`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type NodeUpdate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds your requests and overrides for this node. Refit's services never
	// write it.
	// +optional
	Spec NodeUpdateSpec `json:"spec"`
	// status says where the node is in its update, and why.
	// +optional
	Status NodeUpdateStatus `json:"status,omitzero"`
}

// IsFor is false if the object belongs to another Node of the same name.
func (u *NodeUpdate) IsFor(node types.UID) bool {
	owner := u.NodeUID()
	return owner == "" || owner == node
}

// NodeUID is the UID of the Node that owns the object, or empty if none does.
func (u *NodeUpdate) NodeUID() types.UID {
	for _, owner := range u.OwnerReferences {
		if owner.Kind == "Node" {
			return owner.UID
		}
	}
	return ""
}

// NodeUpdateSpec holds a user's overrides for one node.
type NodeUpdateSpec struct {
	// retry returns a Failed node to service, so that it no longer halts the rollout,
	// or lets a Blocked node try again without waiting for its back-off. The command
	// refit retry sets it. The value is a request ID: Refit acts once each time that
	// it changes.
	// +optional
	Retry Token `json:"retry,omitempty"`

	// hold keeps this node from being updated. If the node is being drained, Refit
	// stops the drain and uncordons it.
	// +optional
	Hold bool `json:"hold,omitempty"`

	// reboot asks Refit to drain and reboot this node once, ahead of all other nodes,
	// and to install its update if it has one. Budgets, gates, a pause and a halt
	// still apply. The command refit reboot sets it. The value is a request ID: Refit
	// acts once each time that it changes.
	// +optional
	Reboot Token `json:"reboot,omitempty"`

	// ignoreSchedule allows the reboot requested in spec.reboot outside the policy's
	// windows and during its freezes.
	// +optional
	IgnoreSchedule bool `json:"ignoreSchedule,omitempty"`
}

// Phase is where a node is in its update.
type Phase string

// The phases of a node.
const (
	PhaseUnmanaged  Phase = "Unmanaged"
	PhaseUnknown    Phase = "Unknown"
	PhaseUpToDate   Phase = "UpToDate"
	PhaseStaging    Phase = "Staging"
	PhaseWaiting    Phase = "Waiting"
	PhaseBlocked    Phase = "Blocked"
	PhaseDraining   Phase = "Draining"
	PhaseRebooting  Phase = "Rebooting"
	PhaseInstalling Phase = "Installing"
	PhaseVerifying  Phase = "Verifying"
	PhaseRestoring  Phase = "Restoring"
	PhaseSettling   Phase = "Settling"
	PhaseFailed     Phase = "Failed"
	// PhaseMaintenance is a drained node that a MaintenanceRequest has borrowed.
	PhaseMaintenance Phase = "Maintenance"
)

// HoldsSlot reports whether a node in this phase has a grant, and so counts
// against its policy's budget.
func (p Phase) HoldsSlot() bool {
	switch p {
	case PhaseDraining, PhaseRebooting, PhaseInstalling, PhaseVerifying, PhaseRestoring, PhaseSettling, PhaseFailed, PhaseMaintenance:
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
	// NodeUpdating is true while the node has a grant.
	NodeUpdating = "Updating"
	// NodeFailed is true while the node halts its rollout.
	NodeFailed = "Failed"
	// NodeSelfUpdating is present, and true, while the host also patches or reboots itself.
	NodeSelfUpdating = "SelfUpdating"
	// NodeOverdue is present while the node lacks an update that has a deadline, and true once that has passed.
	NodeOverdue = "Overdue"
)

// NodeUpdateStatus reports a node's progress. Only the status writer writes it.
type NodeUpdateStatus struct {
	NodeFacts `json:",inline"`

	// since is when phase or reason last changed.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// conditions summarize the node. UpToDate: a check showed that the node needs no
	// update; Unknown if it could not be checked. Updating: the node is being updated,
	// and counts against its policy's budget. Failed: its update failed, and it halts
	// the rollout. SelfUpdating: present only while the host also patches or reboots
	// itself. Overdue: present while the node lacks an update that has a deadline, and true
	// once that has passed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// history lists the node's most recent update attempts and other reboots, newest
	// first.
	// +listType=atomic
	// +optional
	History []Attempt `json:"history,omitempty"`
	// stamp is for Refit's own use. It keeps an older status from overwriting a newer
	// one.
	// +optional
	Stamp Stamp `json:"stamp,omitzero"`
}

// NodeFacts is the part of a node's status that the scheduler computes.
type NodeFacts struct {
	// phase is where the node is in its update. An update goes through Staging
	// (downloading), Waiting, Draining, Rebooting, Installing (packages, with no drain),
	// Verifying (health checks),
	// Restoring (uncordoning) and Settling (workloads recover) to UpToDate. The other
	// phases are Unmanaged (no policy covers the node), Unknown (it could not be
	// checked), Blocked (something prevents its update; other nodes continue),
	// Maintenance (a MaintenanceRequest has borrowed it) and Failed (its update failed,
	// which halts the rollout).
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// reason is a CamelCase identifier for why the node is in this phase.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// message explains the reason, and names what to look at. The command refit why
	// adds what to do.
	// +optional
	Message string `json:"message,omitempty"`
	// policy is the UpdatePolicy that covers the node.
	// +optional
	Policy string `json:"policy,omitempty"`
	// driver is the method that Refit's agent uses to update this host, such as
	// bottlerocket.
	// +optional
	Driver string `json:"driver,omitempty"`
	// version is the running version of the operating system.
	// +optional
	Version string `json:"version,omitempty"`
	// target is the version that the node should run, if its driver has versions.
	// +optional
	Target string `json:"target,omitempty"`
	// joined is when the Node was created.
	// +optional
	Joined Timestamp `json:"joined,omitempty"`
	// bootID is the host's current boot ID, as its Node reports it.
	// +optional
	BootID string `json:"bootID,omitempty"`
	// os is the name of the operating system, as the Node reports it.
	// +optional
	OS string `json:"os,omitempty"`
	// kernel is the release of the running kernel, as the Node reports it.
	// +optional
	Kernel string `json:"kernel,omitempty"`
	// compliance says what the node lacks, since when, and by when it must have it.
	// +optional
	Compliance Compliance `json:"compliance,omitzero"`
	// packages describes the kernel and the missing updates of a host with the apt or
	// dnf driver.
	// +optional
	Packages PackageFacts `json:"packages,omitzero"`
	// selfUpdate is set if the host also patches or reboots itself.
	// +optional
	SelfUpdate SelfUpdateFacts `json:"selfUpdate,omitzero"`
}

// Attempt records one attempt to update a node, or a reboot that Refit did not
// start.
type Attempt struct {
	// grant is the ID of the attempt's grant in the UpdateLedger. The attempt's events
	// carry it too.
	Grant string `json:"grant"`
	// policy is the UpdatePolicy under which the attempt ran.
	// +optional
	Policy string `json:"policy,omitempty"`
	// request is the MaintenanceRequest that the node was drained for, if any.
	// +optional
	Request string `json:"request,omitempty"`
	// from is the version that the node ran before the attempt.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version that the attempt was to install.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the attempt began.
	Started metav1.Time `json:"started"`
	// finished is when the attempt ended.
	Finished metav1.Time `json:"finished"`
	// seconds is how long each step of the attempt took.
	// +optional
	Seconds StepSeconds `json:"seconds,omitzero"`
	// rebooted is true if the host restarted during the attempt.
	// +optional
	Rebooted bool `json:"rebooted,omitempty"`

	Cause `json:",inline"`
}

// Cause explains an outcome.
type Cause struct {
	// reason is a CamelCase identifier for the outcome.
	Reason Reason `json:"reason"`
	// message explains the outcome.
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
