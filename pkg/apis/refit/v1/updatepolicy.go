package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UpdatePolicy says which nodes Refit updates, to which OS version, when, and how
// many at once. Refit updates no node until a policy selects it. An empty spec is
// a safe policy for the whole cluster: one node at a time, at any hour.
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

	// spec is the desired behaviour. Every field is optional.
	// +kubebuilder:default={}
	// +optional
	Spec UpdatePolicySpec `json:"spec"`
	// status reports the progress of the policy's updates. Refit writes it.
	// +optional
	Status UpdatePolicyStatus `json:"status,omitzero"`
}

// UpdatePolicySpec is the part of a policy that its user writes.
type UpdatePolicySpec struct {
	// nodeSelector selects the nodes that this policy updates. Omit it to select all
	// nodes. Nodes labelled refit.dev/ignore, and nodes that cannot run Refit's agent,
	// are always left out. A node that two policies select is not updated.
	// +kubebuilder:validation:XValidation:rule=`!has(self.matchExpressions) || self.matchExpressions.all(e, e.operator in ['In', 'NotIn', 'Exists', 'DoesNotExist'])`,message="an operator must be In, NotIn, Exists or DoesNotExist"
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// paused stops Refit from starting on any further node, and uncordons the nodes
	// that it is draining. A node that is already rebooting finishes its update, and
	// failing pods are still moved off a release that has proved bad. If the policy is
	// in Git, use refit pause instead, which a sync does not undo.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// resume lets a halted rollout continue, and allows a version again that this
	// policy barred as a bad release. The value is a request ID: Refit acts once on
	// each value, and never again on one that it has seen.
	// +optional
	Resume Token `json:"resume,omitempty"`

	// approve lets a rollout continue that waits for approval after its canary nodes
	// (see canary.requireApproval). The value is a request ID: Refit acts once on each
	// value, and never again on one that it has seen.
	// +optional
	Approve Token `json:"approve,omitempty"`

	// version chooses the OS version to install. Omit it to follow the newest release.
	// +optional
	Version VersionPolicy `json:"version,omitzero"`

	// packages chooses the updates of hosts with the apt or dnf driver. Omit it to
	// install security updates, after a drain.
	// +optional
	Packages PackagePolicy `json:"packages,omitzero"`

	// deadline is how long a node may lack an update, counted from when a host of its
	// kind was first offered it, such as 30d. Nodes nearest their deadline go first, and
	// the conditions DeadlineAtRisk and Overdue warn of it. It overrides nothing: windows,
	// budgets, pins and halts still apply. Omit it for no deadline.
	// +optional
	Deadline Deadline `json:"deadline,omitempty"`

	// deadlineBySeverity gives security updates deadlines of their own.
	// +optional
	DeadlineBySeverity DeadlineBySeverity `json:"deadlineBySeverity,omitzero"`

	// budget limits how many of the policy's nodes are out of service at once.
	// +kubebuilder:default={}
	// +optional
	Budget Budget `json:"budget,omitzero"`

	// canary tests each release on a few nodes, with real pods, before Refit updates
	// the rest.
	// +kubebuilder:default={}
	// +optional
	Canary CanaryPolicy `json:"canary,omitzero"`

	// schedule says when nodes may be drained and rebooted. Omit it to allow any time.
	// +optional
	Schedule Schedule `json:"schedule,omitzero"`

	// gates are checks of things outside Refit, such as Prometheus alerts. All of them
	// must be open (passing) before a node is drained, and again before it reboots. A
	// gate that cannot be checked counts as closed. A closed gate never keeps a node
	// from returning to service.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Gates []Gate `json:"gates,omitempty"`

	// hooks are Jobs or HTTP calls that run before and after each node's drain, before
	// and after its uncordon, and around a rollout. Those of one point run in this order,
	// one at a time.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +listMapKey=at
	// +optional
	Hooks []Hook `json:"hooks,omitempty"`

	// silences lists the Alertmanagers in which Refit silences a node's own alerts while
	// the node is out of service.
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	// +optional
	Silences []Silence `json:"silences,omitempty"`

	// drain controls how pods are moved off a node before its reboot.
	// +kubebuilder:default={}
	// +optional
	Drain DrainPolicy `json:"drain,omitzero"`

	// nodeLabels are labels that Refit sets on a node during and after its update, for
	// other programs to act on.
	// +optional
	NodeLabels NodeLabels `json:"nodeLabels,omitzero"`

	// reboot controls the restart of a drained node.
	// +kubebuilder:default={}
	// +optional
	Reboot RebootPolicy `json:"reboot,omitzero"`

	// verify controls the health checks that follow the reboot.
	// +kubebuilder:default={}
	// +optional
	Verify VerifyPolicy `json:"verify,omitzero"`
}

// Token is the ID of a one-off request. Use a new text for each request.
// +kubebuilder:validation:MaxLength=64
type Token string

// Duration is a length of time such as 90s, 15m or 1h30m. It is stored as text, so
// that one invalid value cannot stop a client from listing the other objects.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule=`self.matches('^(0|([0-9]+([.][0-9]+)?(ms|s|m|h))+)$')`,message="must be a duration in hours, minutes or seconds, such as 90s, 15m, 1h30m or 72h"
type Duration string

// The conditions of an UpdatePolicy.
const (
	// PolicyReady is true when the spec is valid and in force.
	PolicyReady = "Ready"
	// PolicyProgressing is true while nodes are being staged or updated. When
	// it is false, its reason says why.
	PolicyProgressing = "Progressing"
	// PolicyHalted is true when a failure keeps any further node from starting.
	PolicyHalted = "Halted"
	// PolicyStalled is true while the policy is halted or invalid. Tools that follow kstatus,
	// such as Flux, then report it as failed.
	PolicyStalled = "Stalled"
	// PolicySuspect is true while something that was well fails on an updated node, and the
	// cause is not known yet. No node starts. Its message has the evidence.
	PolicySuspect = "Suspect"
	// PolicyFallingBehind is true when the rollout will not fit into one window.
	PolicyFallingBehind = "FallingBehind"
	// PolicyNewNodesOutdated is true when nodes join the cluster on an old version.
	PolicyNewNodesOutdated = "NewNodesOutdated"
	// PolicyOverdue is true while a node has lacked an update for longer than its deadline.
	PolicyOverdue = "Overdue"
	// PolicyDeadlineAtRisk is true while a node that is not overdue yet is expected to miss its deadline.
	PolicyDeadlineAtRisk = "DeadlineAtRisk"
)

// UpdatePolicyStatus reports a policy's progress. Only the status writer writes
// it.
type UpdatePolicyStatus struct {
	PolicyFacts `json:",inline"`

	// conditions summarize the policy. Ready: the spec is valid and in force.
	// Progressing: nodes are being updated; if not, the reason says why. Halted: a
	// failure has stopped the rollout. Stalled: the policy is halted or invalid, which
	// Flux reads as failed. Suspect: something fails on an updated node, and the cause
	// is not known yet. FallingBehind: the rollout will not fit into one window.
	// NewNodesOutdated: nodes are joining the cluster on an old version. Overdue: a node
	// is past its deadline. DeadlineAtRisk: a node is expected to miss it.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// stamp is for Refit's own use. It keeps an older status from overwriting a newer
	// one.
	// +optional
	Stamp Stamp `json:"stamp,omitzero"`
}

// PolicyFacts is the part of a policy's status that the scheduler computes.
type PolicyFacts struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// progress is the number of up-to-date nodes out of all the policy's nodes, such
	// as 3/9.
	// +optional
	Progress string `json:"progress,omitempty"`
	// target is the version of the current rollout, or else of the last one. If OS
	// variants have different targets, it lists each.
	// +optional
	Target string `json:"target,omitempty"`
	// nextWindows are the next periods in which the schedule allows updates, including
	// the current one.
	// +listType=atomic
	// +optional
	NextWindows []Opening `json:"nextWindows,omitempty"`
	// rollouts lists the rollouts in progress, then the last ten that ended, newest
	// first. A rollout brings one group of similar hosts to one version.
	// +listType=atomic
	// +optional
	Rollouts []RolloutSummary `json:"rollouts,omitempty"`
	// versionsRun says how long the policy's hosts have run their last versions, newest
	// first. Policies that follow this one with spec.version.after go by it.
	// +listType=atomic
	// +optional
	VersionsRun []VersionRun `json:"versionsRun,omitempty"`
	// overrides lists what people have done to steer the policy and its nodes: first
	// what is in force, oldest first, and then what ended last, newest first.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Overrides []OverrideRecord `json:"overrides,omitempty"`
	// nodes counts the policy's nodes by what they are doing.
	// +optional
	Nodes NodeCounts `json:"nodes"`
	// compliance counts them by whether they have the updates that they should.
	// +optional
	Compliance ComplianceCounts `json:"compliance,omitzero"`
}

// NodeCounts counts a policy's nodes by state. The other counts add up to total.
type NodeCounts struct {
	// total is the number of nodes that the policy covers.
	Total int32 `json:"total"`
	// upToDate is the number of nodes that were checked and need no update.
	UpToDate int32 `json:"upToDate"`
	// waiting is the number of nodes that are downloading an update or waiting to
	// start it.
	Waiting int32 `json:"waiting"`
	// updating is the number of nodes between the start of their drain and their
	// return to service.
	Updating int32 `json:"updating"`
	// blocked is the number of nodes that need an update which something prevents. The
	// rollout continues with the other nodes.
	Blocked int32 `json:"blocked"`
	// failed is the number of nodes whose update failed. Any such node halts the
	// rollout.
	Failed int32 `json:"failed"`
	// unknown is the number of nodes that could not be checked for updates.
	Unknown int32 `json:"unknown"`
}

// Stamp keeps an older status from replacing a newer one.
type Stamp struct {
	// term increases each time that a scheduler becomes the leader.
	Term int64 `json:"term"`
	// sequence increases with each status that the same leader computes.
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
