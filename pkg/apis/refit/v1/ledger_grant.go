package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Step is the part of its update that a node with a grant is in.
type Step string

// The steps of a grant, in order. Only a rollback starts them again.
const (
	StepDrain   Step = "Drain"
	StepReboot  Step = "Reboot"
	StepVerify  Step = "Verify"
	StepRestore Step = "Restore"
	StepSettle  Step = "Settle"
)

// Purpose is why a node has a grant.
type Purpose string

// The purposes of a grant.
const (
	// PurposeUpdate installs the rollout's target.
	PurposeUpdate Purpose = ""
	// PurposeReboot only reboots, on a user's request.
	PurposeReboot Purpose = "Reboot"
	// PurposeQuarantine keeps pods off a node on which a release failed. It never reboots.
	PurposeQuarantine Purpose = "Quarantine"
	// PurposeRollback returns a node on which a release failed to its previous
	// version.
	PurposeRollback Purpose = "Rollback"
	// PurposeMaintenance lends a drained node to a MaintenanceRequest. Its Reboot step lasts
	// for as long as the requester has the node.
	PurposeMaintenance Purpose = "Maintenance"
)

// Grant is the permission for one node to be out of service, and records how far
// its update has come. It counts against the policy's budget until it is removed.
type Grant struct {
	// id is a random identifier. Every task, command and event of this update carries
	// it.
	ID string `json:"id"`
	// node is the Node's name.
	Node string `json:"node"`
	// nodeUID distinguishes the Node from a later one with the same name.
	NodeUID types.UID `json:"nodeUID"`
	// policy is the UpdatePolicy whose budget the grant counts against. It is empty for a
	// MaintenanceRequest's node that no policy covers.
	Policy string `json:"policy"`
	// purpose is empty for an update. Otherwise it is Reboot (a user asked for one),
	// Quarantine (keep pods off a node on which the release failed), Rollback
	// (return such a node to its previous version) or Maintenance (lend the node to a
	// MaintenanceRequest).
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`
	// request is the MaintenanceRequest that the grant is for.
	// +optional
	Request *RequestRef `json:"request,omitempty"`
	// group identifies the rollout that the grant belongs to, among those of its
	// policy.
	// +optional
	Group string `json:"group,omitempty"`
	// witness is true if the node is drained to put real pods on the canary nodes. Its
	// reboot is delayed until the soak passes.
	// +optional
	Witness bool `json:"witness,omitempty"`
	// tested is true once pods have reached an updated node while this witness waited.
	// +optional
	Tested bool `json:"tested,omitempty"`
	// unscheduled is true if a user allowed this reboot outside the schedule, with the
	// NodeUpdate's spec.ignoreSchedule.
	// +optional
	Unscheduled bool `json:"unscheduled,omitempty"`
	// withoutDrain is true if the node installs a patch set while it runs its pods, with
	// no cordon and no reboot (see the policy's packages.withoutDrain).
	// +optional
	WithoutDrain bool `json:"withoutDrain,omitempty"`
	// bootID is the node's boot ID before the reboot. A different one proves that the
	// node has rebooted.
	BootID string `json:"bootID"`
	// from is the version that the node ran before the reboot.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version that the node must run after the reboot. It is empty if
	// the host's driver has no versions.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when the grant was made.
	Started metav1.Time `json:"started"`
	// step is Drain, Reboot, Verify, Restore or Settle. The change to Reboot is called
	// the commit: from then on, the host may restart at any moment.
	Step Step `json:"step"`
	// since is when the current step began. During a drain, it is when the current
	// wait began.
	Since metav1.Time `json:"since"`
	// seconds is how long the earlier steps took.
	// +optional
	Seconds StepSeconds `json:"seconds,omitzero"`
	// round counts how often a step's work had to be repeated, as when a pod arrives
	// late in a drain. Results from an earlier round are ignored.
	// +optional
	Round int32 `json:"round,omitempty"`
	// refusals counts the reboots for a rollback that were committed and did not happen.
	// An agent never accepts a reboot that it has refused, so each try has its own ID.
	// +optional
	Refusals int32 `json:"refusals,omitempty"`
	// finishing is true while the drain waits for pods that must finish (see the
	// policy's drain.mustFinish).
	// +optional
	Finishing bool `json:"finishing,omitempty"`
	// detaching is true while the drain waits for volumes to detach.
	// +optional
	Detaching bool `json:"detaching,omitempty"`
	// waited is how long the drain had already spent on each kind of wait at the time
	// in since.
	// +optional
	Waited DrainSeconds `json:"waited,omitzero"`
	// awaitingWindow is true while the node stays cordoned between two windows (see
	// the policy's drain.mustFinish.keepCordoned). No pod is evicted in that time.
	// +optional
	AwaitingWindow bool `json:"awaitingWindow,omitempty"`
	// podsReturn is true if the replacements of evicted pods kept landing on the
	// cordoned node. Those pods stay through the reboot.
	// +optional
	PodsReturn bool `json:"podsReturn,omitempty"`
	// unverified is true if the node was uncordoned before its DaemonSet pods were
	// ready. Refit does that if they may depend on a pod that has no other node to run
	// on, or if their template is broken.
	// +optional
	Unverified bool `json:"unverified,omitempty"`
	// overdue is true once drain.timeout has run out, so that the pods in
	// drain.deletePastBudget may be deleted.
	// +optional
	Overdue bool `json:"overdue,omitempty"`
	// drained is when the last pod left a witness node.
	// +optional
	Drained *metav1.Time `json:"drained,omitempty"`
	// emptied is when the drain finished and reboot.delay began.
	// +optional
	Emptied *metav1.Time `json:"emptied,omitempty"`
	// settled is when the workloads had recovered and budget.gap began.
	// +optional
	Settled *metav1.Time `json:"settled,omitempty"`
	// labels are the policy's nodeLabels as they were when the grant was made.
	// +listType=atomic
	// +optional
	Labels []GrantLabel `json:"labels,omitempty"`
	// hooks are the policy's hooks for each node, as they were when the grant was made.
	// +listType=atomic
	// +optional
	Hooks []HookRun `json:"hooks,omitempty"`
	// silence is On while Refit keeps the node's alerts silenced, and Ended once a failure
	// or a halt has ended that.
	// +optional
	Silence SilenceState `json:"silence,omitempty"`
	// spareRoom is the wait for an autoscaler's room (see the policy's drain.spareRoom).
	// +optional
	SpareRoom EvictionWait `json:"spareRoom,omitzero"`
	// surge is the wait for replacement pods (see the policy's drain.surge).
	// +optional
	Surge EvictionWait `json:"surge,omitzero"`
	// obstacle records what kept the drain from finishing.
	// +optional
	Obstacle *Obstacle `json:"obstacle,omitempty"`
	// undo is why the update was aborted. The node returns to service without counting
	// as updated.
	// +optional
	Undo *Cause `json:"undo,omitempty"`
	// failure is why the node is Failed. A failed node still counts against the
	// budget, and halts the rollout.
	// +optional
	Failure *Cause `json:"failure,omitempty"`
	// daemonSets are the DaemonSets that had a ready pod on the node before the
	// reboot. Each must have one again afterwards.
	// +listType=atomic
	// +optional
	DaemonSets []DaemonSetBaseline `json:"daemonSets,omitempty"`
	// staticPods are the static pods that were ready before the reboot. Each must be
	// ready again afterwards.
	// +listType=atomic
	// +optional
	StaticPods []StaticPodBaseline `json:"staticPods,omitempty"`
	// conditions are the node conditions and taints that already kept pods off the
	// node before the reboot. They are not blamed on the update.
	// +listType=atomic
	// +optional
	Conditions []string `json:"conditions,omitempty"`
	// probes are the agent's network probes that passed before the reboot. Each must
	// pass again afterwards.
	// +listType=atomic
	// +optional
	Probes []string `json:"probes,omitempty"`
	// workloads are the workloads that had a pod on the node before the drain. The
	// grant ends when they have recovered.
	// +listType=atomic
	// +optional
	Workloads []WorkloadBaseline `json:"workloads,omitempty"`
}

// RequestRef identifies a MaintenanceRequest.
type RequestRef struct {
	// name is the MaintenanceRequest's name.
	Name string `json:"name"`
	// uid distinguishes it from a later one with the same name.
	UID types.UID `json:"uid"`
	// overdue is true once it has had the node for longer than it expected.
	// +optional
	Overdue bool `json:"overdue,omitempty"`
}

// SilenceState says whether a node's alerts are to be silenced.
type SilenceState string

// The states of a grant's silences.
const (
	SilenceOn    SilenceState = "On"
	SilenceEnded SilenceState = "Ended"
)

// EvictionWait is a wait between the cordon and the first eviction.
type EvictionWait struct {
	// since is when the wait began, while it lasts.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// over is true once the wait has ended.
	// +optional
	Over bool `json:"over,omitempty"`
}

// DrainSeconds counts the seconds of each kind of wait in a drain separately,
// since each has its own timeout.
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
	// key is the label's key.
	Key string `json:"key"`
	// before is the label's value before the update. It is absent if the node did not
	// have the label.
	// +optional
	Before *string `json:"before,omitempty"`
	// during is the value to set with the cordon.
	// +optional
	During *string `json:"during,omitempty"`
	// after is the value to set when the node returns to service.
	// +optional
	After *string `json:"after,omitempty"`
}

// Obstacle records what blocked a drain. If that changes, Refit tries the node
// again before its back-off ends.
type Obstacle struct {
	// budgets are the PodDisruptionBudgets that allowed no eviction.
	// +listType=atomic
	// +optional
	Budgets []BudgetSeen `json:"budgets,omitempty"`
	// room is how many nodes could accept pods at that time.
	Room int32 `json:"room"`
}

// BudgetSeen identifies a PodDisruptionBudget as it was when it blocked a drain.
type BudgetSeen struct {
	// namespace is the PodDisruptionBudget's namespace.
	Namespace string `json:"namespace"`
	// uid is the PodDisruptionBudget's UID.
	UID types.UID `json:"uid"`
	// generation is the PodDisruptionBudget's metadata.generation.
	Generation int64 `json:"generation"`
}

// DaemonSetBaseline is a DaemonSet whose pod must be ready again after the reboot.
type DaemonSetBaseline struct {
	// name is the DaemonSet's namespace/name.
	Name string `json:"name"`
	// run identifies the pod's containers before the reboot, so that a leftover Ready
	// status is not mistaken for a new one.
	// +optional
	Run string `json:"run,omitempty"`
	// revision identifies the pod template that ran on the node.
	// +optional
	Revision string `json:"revision,omitempty"`
}

// StaticPodBaseline is a static pod that must be ready again after the reboot.
type StaticPodBaseline struct {
	// name is the pod's namespace/name.
	Name string `json:"name"`
	// run identifies the pod's containers before the reboot, so that a leftover Ready
	// status is not mistaken for a new one.
	// +optional
	Run string `json:"run,omitempty"`
}

// WorkloadBaseline is how healthy a workload was before a drain.
type WorkloadBaseline struct {
	// name is the workload's kind/namespace/name.
	Name string `json:"name"`
	// revision identifies the pod template that ran on the node.
	// +optional
	Revision string `json:"revision,omitempty"`
	// ready is how many of its pods were ready, on all nodes. It is 0 if the node does
	// not wait for the workload to recover.
	Ready int32 `json:"ready"`
	// failing is how many pods of that revision were already failing.
	// +optional
	Failing int32 `json:"failing,omitempty"`
	// pods is how many pods it had, ready or not. It is recorded only for a witness,
	// and for an operator's pods that may end by themselves.
	// +optional
	Pods int32 `json:"pods,omitempty"`
}
