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
}

// Step is the part of its update that a granted node is in.
type Step string

// The steps of a grant, in order. Only a rollback starts them again.
const (
	StepDrain   Step = "Drain"
	StepReboot  Step = "Reboot"
	StepVerify  Step = "Verify"
	StepRestore Step = "Restore"
	StepSettle  Step = "Settle"
)

// Purpose is why a node was granted.
type Purpose string

// The purposes of a grant.
const (
	// PurposeUpdate installs the rollout's target.
	PurposeUpdate Purpose = ""
	// PurposeReboot only reboots, on a user's request.
	PurposeReboot Purpose = "Reboot"
	// PurposeQuarantine keeps pods off a node on which a release failed. It never reboots.
	PurposeQuarantine Purpose = "Quarantine"
	// PurposeRollback takes such a node back to its earlier version.
	PurposeRollback Purpose = "Rollback"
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
	// purpose is Reboot, Quarantine or Rollback, or empty for an update.
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`
	// group is that of the rollout which the grant is part of.
	// +optional
	Group string `json:"group,omitempty"`
	// witness may drain but not commit while its pods prove the release elsewhere.
	// +optional
	Witness bool `json:"witness,omitempty"`
	// unscheduled is set if a user let this reboot pass over the schedule.
	// +optional
	Unscheduled bool `json:"unscheduled,omitempty"`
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
	// seconds is how long the earlier steps took.
	// +optional
	Seconds StepSeconds `json:"seconds,omitzero"`
	// round counts the drains that pods arriving late made necessary.
	// +optional
	Round int32 `json:"round,omitempty"`
	// finishing is set while the drain waits for pods that must finish.
	// +optional
	Finishing bool `json:"finishing,omitempty"`
	// overdue is set once the drain may delete pods past their budget.
	// +optional
	Overdue bool `json:"overdue,omitempty"`
	// drained is when a witness had lost its last pod.
	// +optional
	Drained *metav1.Time `json:"drained,omitempty"`
	// emptied is when reboot.delay began.
	// +optional
	Emptied *metav1.Time `json:"emptied,omitempty"`
	// settled is when only budget.gap was left to wait for.
	// +optional
	Settled *metav1.Time `json:"settled,omitempty"`
	// labels are the policy's nodeLabels as they were at the grant.
	// +listType=atomic
	// +optional
	Labels []GrantLabel `json:"labels,omitempty"`
	// obstacle is what kept the drain from finishing.
	// +optional
	Obstacle *Obstacle `json:"obstacle,omitempty"`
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

// GrantLabel is a Node label that a grant changes.
type GrantLabel struct {
	// key is the label's.
	Key string `json:"key"`
	// before is the value that during replaces. It is absent if there was none.
	// +optional
	Before *string `json:"before,omitempty"`
	// during is the value to set with the cordon.
	// +optional
	During *string `json:"during,omitempty"`
	// after is the value to set when the node returns to service.
	// +optional
	After *string `json:"after,omitempty"`
}

// Obstacle is the state of what blocked a drain. When it changes, the node is tried again early.
type Obstacle struct {
	// budgets are the PodDisruptionBudgets that allowed no eviction.
	// +listType=atomic
	// +optional
	Budgets []BudgetSeen `json:"budgets,omitempty"`
	// room is how many nodes could take pods.
	Room int32 `json:"room"`
}

// BudgetSeen is one spec of a PodDisruptionBudget.
type BudgetSeen struct {
	// namespace is the budget's.
	Namespace string `json:"namespace"`
	// uid is the budget's.
	UID types.UID `json:"uid"`
	// generation rises with each change of its spec.
	Generation int64 `json:"generation"`
}

// VersionSeen starts the clock of version.minAge.
type VersionSeen struct {
	// version is the release.
	Version string `json:"version"`
	// node is set if only that node was offered it. The clock then counts for it alone.
	// +optional
	Node string `json:"node,omitempty"`
	// firstSeen is when a host was first offered it.
	FirstSeen metav1.Time `json:"firstSeen"`
}

// Bar keeps a bad release off all nodes of its group.
type Bar struct {
	// group is the driver, variant and architecture.
	Group string `json:"group"`
	// version is the release.
	Version string `json:"version"`
	// policy found the fault. Resuming it lifts the bar.
	Policy string `json:"policy"`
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
	// failing is how many pods of that revision were already failing.
	// +optional
	Failing int32 `json:"failing,omitempty"`
}

// PolicyRecord is what the scheduler remembers of one policy.
type PolicyRecord struct {
	// name is the UpdatePolicy's name.
	Name string `json:"name"`
	// resumed is the last spec.resume that was honoured.
	// +optional
	Resumed Token `json:"resumed,omitempty"`
	// approved is the last spec.approve that was honoured.
	// +optional
	Approved Token `json:"approved,omitempty"`
	// returns counts the nodes that have returned to service. A gate's health
	// must hold anew after each.
	// +optional
	Returns int64 `json:"returns,omitempty"`
	// domain is the value of budget.topologyKey on the last node that started.
	// +optional
	Domain string `json:"domain,omitempty"`
	// runningToEnd is set while schedule.runToEnd keeps the schedule open for
	// the nodes that a window left.
	// +optional
	RunningToEnd bool `json:"runningToEnd,omitempty"`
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
	// past has the last rollouts that ended, newest first.
	// +listType=atomic
	// +optional
	Past []RolloutSummary `json:"past,omitempty"`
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
	// from is the version that its first node ran before.
	// +optional
	From string `json:"from,omitempty"`
	// updated counts the updated nodes that speak for the release. It paces the rollout.
	// +optional
	Updated int32 `json:"updated,omitempty"`
	// updatedSinceStart counts the nodes that it has updated since it last opened.
	// +optional
	UpdatedSinceStart int32 `json:"updatedSinceStart,omitempty"`
	// rebooted names the last of them, if their hosts have no versions to tell by.
	// +listType=atomic
	// +optional
	Rebooted []string `json:"rebooted,omitempty"`
	// soaking is since when moved pods have run well on updated nodes.
	// +optional
	Soaking *metav1.Time `json:"soaking,omitempty"`
	// proven is set once they have done so for the whole soak.
	// +optional
	Proven bool `json:"proven,omitempty"`
	// approved is set once a person has let the rollout go past its canaries.
	// +optional
	Approved bool `json:"approved,omitempty"`
	// watched are the workloads that its drains moved lately.
	// +listType=atomic
	// +optional
	Watched []WatchedWorkload `json:"watched,omitempty"`
	// drainSeconds is how long its last node took to drain.
	// +optional
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
	// nodeSeconds is how long its last node held its slot.
	// +optional
	NodeSeconds int32 `json:"nodeSeconds,omitempty"`
}

// WatchedWorkload halts the rollout if it fails on updated nodes.
type WatchedWorkload struct {
	WorkloadBaseline `json:",inline"`
	// moved is when the node that it left returned to service.
	Moved metav1.Time `json:"moved"`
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
