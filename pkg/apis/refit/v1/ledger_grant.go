package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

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
	// since is when the step began, or in a drain, its present wait.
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
	// detaching is set while the drain waits for volumes.
	// +optional
	Detaching bool `json:"detaching,omitempty"`
	// waited is how long each of the drain's waits had lasted at since.
	// +optional
	Waited DrainSeconds `json:"waited,omitzero"`
	// awaitingWindow is set while the node stays cordoned outside the schedule. No pod is evicted then.
	// +optional
	AwaitingWindow bool `json:"awaitingWindow,omitempty"`
	// podsReturn is set if evicted pods were replaced on the cordoned node again and again. Those stay.
	// +optional
	PodsReturn bool `json:"podsReturn,omitempty"`
	// unverified is set if the node was uncordoned before its DaemonSets were
	// ready, since they may need a pod that has no other node, or have a broken template.
	// +optional
	Unverified bool `json:"unverified,omitempty"`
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
	// staticPods were ready on the node before the reboot.
	// +listType=atomic
	// +optional
	StaticPods []StaticPodBaseline `json:"staticPods,omitempty"`
	// conditions are those that kept pods off the node already before the reboot.
	// +listType=atomic
	// +optional
	Conditions []string `json:"conditions,omitempty"`
	// probes are the agent's network probes that passed before the reboot.
	// +listType=atomic
	// +optional
	Probes []string `json:"probes,omitempty"`
	// workloads had a pod on the node before the drain.
	// +listType=atomic
	// +optional
	Workloads []WorkloadBaseline `json:"workloads,omitempty"`
}

// DrainSeconds has a clock for each wait of a drain, so that none uses up or restarts another's time.
type DrainSeconds struct {
	// mustFinish is the time spent waiting for pods that must finish.
	// +optional
	MustFinish int32 `json:"mustFinish,omitempty"`
	// evictions is the time that counts toward drain.timeout.
	// +optional
	Evictions int32 `json:"evictions,omitempty"`
	// volumes is the time spent waiting for volumes to detach.
	// +optional
	Volumes int32 `json:"volumes,omitempty"`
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

// DaemonSetBaseline is a DaemonSet whose pod must be ready again after the reboot.
type DaemonSetBaseline struct {
	// name is namespace/name.
	Name string `json:"name"`
	// run identifies the pod's containers, so that a status left over from
	// before the reboot is not taken as proof.
	// +optional
	Run string `json:"run,omitempty"`
	// revision is the pod template that ran on the node.
	// +optional
	Revision string `json:"revision,omitempty"`
}

// StaticPodBaseline is a static pod that must be ready again after the reboot.
type StaticPodBaseline struct {
	// name is namespace/name.
	Name string `json:"name"`
	// run identifies the pod's containers, as for a DaemonSet.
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
