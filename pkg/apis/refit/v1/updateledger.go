package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// LedgerSchemaVersion is the newest ledger that this code may write. An older
// program would drop the fields that it does not know.
const LedgerSchemaVersion = 1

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
	// requests are the last one-off requests honoured for each node.
	// +listType=atomic
	// +optional
	Requests []NodeRequests `json:"requests,omitempty"`
}

// Step is the part of its update that a granted node is in.
type Step string

// The steps of a grant, in order. A grant never goes back.
const (
	StepDrain   Step = "Drain"
	StepReboot  Step = "Reboot"
	StepVerify  Step = "Verify"
	StepRestore Step = "Restore"
	StepSettle  Step = "Settle"
)

// Grant allows one node to be out of service.
type Grant struct {
	// id is random, and is quoted by every task and command of this update.
	ID string `json:"id"`
	// node is the Node's name.
	Node string `json:"node"`
	// nodeUID tells the Node from a later one of the same name.
	NodeUID types.UID `json:"nodeUID"`
	// policy is the UpdatePolicy whose budget the grant spends.
	Policy string `json:"policy"`
	// bootID is the boot that the update will end.
	BootID string `json:"bootID"`
	// from is the version of that boot.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version to prove. It is empty for a driver without versions.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the grant was made.
	Started metav1.Time `json:"started"`
	// step is Drain, Reboot, Verify, Restore or Settle. Writing Reboot is the
	// commit: from then on the host may restart at any moment.
	Step Step `json:"step"`
	// since is when the step began.
	Since metav1.Time `json:"since"`
	// round counts the drains that pods arriving late made necessary.
	// +optional
	Round int32 `json:"round,omitempty"`
	// undo is why the node is to return to service without a proven update.
	// +optional
	Undo *Cause `json:"undo,omitempty"`
	// failure is why the node is Failed. It keeps its slot and halts the rollout.
	// +optional
	Failure *Cause `json:"failure,omitempty"`
	// daemonSets had a ready pod on the node before the reboot.
	// +listType=atomic
	// +optional
	DaemonSets []DaemonSetBaseline `json:"daemonSets,omitempty"`
	// probes are the agent's network probes that passed before the reboot.
	// +listType=atomic
	// +optional
	Probes []string `json:"probes,omitempty"`
	// workloads had a pod on the node before the drain.
	// +listType=atomic
	// +optional
	Workloads []WorkloadBaseline `json:"workloads,omitempty"`
}

// DaemonSetBaseline is a DaemonSet whose pod must be ready again after the reboot.
type DaemonSetBaseline struct {
	// name is namespace/name.
	Name string `json:"name"`
	// run identifies the pod's containers, so that a status left over from
	// before the reboot is not taken as proof.
	// +optional
	Run string `json:"run,omitempty"`
}

// WorkloadBaseline is how healthy a workload was before a drain.
type WorkloadBaseline struct {
	// name is kind/namespace/name.
	Name string `json:"name"`
	// revision is the pod template that ran on the node.
	// +optional
	Revision string `json:"revision,omitempty"`
	// ready is how many of its pods were ready, on all nodes.
	Ready int32 `json:"ready"`
}

// PolicyRecord is what the scheduler remembers of one policy.
type PolicyRecord struct {
	// name is the UpdatePolicy's name.
	Name string `json:"name"`
	// resumed is the last spec.resume that was honoured.
	// +optional
	Resumed Token `json:"resumed,omitempty"`
	// halt keeps nodes from starting until the policy is resumed.
	// +optional
	Halt *Cause `json:"halt,omitempty"`
	// lost names the nodes that were deleted after their commit, since the last
	// update that succeeded.
	// +listType=atomic
	// +optional
	Lost []string `json:"lost,omitempty"`
	// rollouts has the current or last rollout of each group of like hosts.
	// +listType=atomic
	// +optional
	Rollouts []Rollout `json:"rollouts,omitempty"`
}

// Rollout is one pass over a policy's like hosts.
type Rollout struct {
	// group is the hosts' driver and, if it has versions, their variant and
	// architecture.
	Group string `json:"group"`
	// target is the one version that the rollout installs.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the rollout opened.
	Started metav1.Time `json:"started"`
	// firstGrant is when its first node started. Nodes that join later wait
	// for another rollout.
	// +optional
	FirstGrant *metav1.Time `json:"firstGrant,omitempty"`
	// finished is when its last node was done.
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`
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

	Cause `json:",inline"`
}

// NodeRequests holds the last tokens of a NodeUpdate's spec that were honoured.
type NodeRequests struct {
	// nodeUID is the Node that they were for.
	NodeUID types.UID `json:"nodeUID"`
	// retry is the last spec.retry.
	// +optional
	Retry Token `json:"retry,omitempty"`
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
