package bus

import "time"

// Step names a piece of work that the scheduler hands to a service.
type Step string

// The drainer's steps.
const (
	StepDrain   Step = "drain"
	StepRestore Step = "restore"
	// StepMark sets Refit's taints or removes leftovers on a Node that has no grant. It has no result:
	// the scheduler watches the Node.
	StepMark Step = "mark"
	// StepEvict evicts single pods from a Node that is not being drained. It has no result: the
	// scheduler watches the pods.
	StepEvict Step = "evict"
)

// The verifier's steps.
const (
	StepVerify Step = "verify"
	StepSettle Step = "settle"
	// StepGate, before a node has been picked, has the policy's UID and name in its subject.
	StepGate Step = "gate"
)

// The integrator's steps.
const (
	// StepHook, for hooks that have no grant, has the ID of their sequence in its subject, as both UID and name.
	StepHook    Step = "hook"
	StepSilence Step = "silence"
	StepRoom    Step = "room"
	StepSurge   Step = "surge"
)

// These divide the work queue, and the right to publish results, between the services.
var (
	DrainerSteps    = []Step{StepDrain, StepRestore, StepMark, StepEvict}
	VerifierSteps   = []Step{StepVerify, StepSettle, StepGate}
	IntegratorSteps = []Step{StepHook, StepSilence, StepRoom, StepSurge}
)

// HasResult reports whether a service answers the step's tasks.
func (s Step) HasResult() bool { return s != StepMark && s != StepEvict }

// Ticket is the correlation ID that ties a result to the task that asked for it.
type Ticket struct {
	Grant string `json:"grant"`
	Step  Step   `json:"step"`
	// Nonce changes whenever an earlier answer must no longer count.
	Nonce string `json:"nonce"`
}

// Task asks for one step on one node. The scheduler resends it until it has a final result.
type Task struct {
	Ticket
	// Sent distinguishes the copies of a resent task, each of which may reach another replica.
	Sent   time.Time   `json:"sent,omitzero"`
	Drain  *DrainTask  `json:"drain,omitempty"`
	Mark   *MarkTask   `json:"mark,omitempty"`
	Evict  *EvictTask  `json:"evict,omitempty"`
	Gate   *GateTask   `json:"gate,omitempty"`
	Verify *VerifyTask `json:"verify,omitempty"`
	Settle *SettleTask `json:"settle,omitempty"`

	Hook    *HookTask    `json:"hook,omitempty"`
	Silence *SilenceTask `json:"silence,omitempty"`
	Room    *RoomTask    `json:"room,omitempty"`
	Surge   *SurgeTask   `json:"surge,omitempty"`
}

// PolicyRef names the UpdatePolicy whose settings a task follows. A service
// waits until it has seen that generation.
type PolicyRef struct {
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
}

// DrainTask says how to drain.
type DrainTask struct {
	Policy PolicyRef `json:"policy"`
	// Overdue allows deleting the pods that the policy's drain.deletePastBudget selects.
	Overdue bool `json:"overdue,omitempty"`
	// Quarantine evicts only the pods that have a controller, are not ready, and could run on another node.
	Quarantine bool `json:"quarantine,omitempty"`
	// Hold stops the drain just before its first eviction. The result then has the reason ReasonReadyToEvict.
	Hold bool `json:"hold,omitempty"`
}

// ReasonReadyToEvict says that only DrainTask.Hold keeps the drainer from evicting.
const ReasonReadyToEvict = "ReadyToEvict"

// MarkTask says which of Refit's taints and annotations a Node without a grant should have.
type MarkTask struct {
	// Pending says whether the Node should have the taint of a waiting node.
	Pending bool `json:"pending,omitempty"`
	// Avoid says whether the Node should have the taint of a node whose release is suspected or barred.
	Avoid bool `json:"avoid,omitempty"`
	// Unshield removes the protection from autoscalers that a restore left in place.
	Unshield bool `json:"unshield,omitempty"`
}

// EvictTask names the pods to evict. The drainer evicts only those that the ledger lists too.
type EvictTask struct {
	Policy PolicyRef `json:"policy"`
	// Pods has their UIDs.
	Pods []string `json:"pods"`
}

// GateTask asks whether a policy's gates are open.
type GateTask struct {
	Policy PolicyRef `json:"policy"`
	// BeforeReboot asks about a drained node. Otherwise it is about the next drain.
	BeforeReboot bool `json:"beforeReboot,omitempty"`
	// Proof asks about the gates that are part of a release's proof, in place of either.
	Proof bool `json:"proof,omitempty"`
	// UpdatedNodes names the policy's nodes that run the release, in order. It is set with Proof.
	UpdatedNodes []string `json:"updatedNodes,omitempty"`
}

// VerifyTask holds what a rebooted node must prove.
type VerifyTask struct {
	// OldBootID is empty after an install that needed no reboot.
	OldBootID string `json:"oldBootID"`
	Target    string `json:"target,omitempty"`
	// Borrowed is set for a node that a MaintenanceRequest has given back. It needs no new boot ID and no agent.
	Borrowed bool `json:"borrowed,omitempty"`
	// AgentBootID and AgentVersion are the boot and the OS version that the
	// node's agent last reported.
	AgentBootID  string          `json:"agentBootID,omitempty"`
	AgentVersion string          `json:"agentVersion,omitempty"`
	DaemonSets   []DaemonSetSeen `json:"daemonSets,omitempty"`
	StaticPods   []StaticPodSeen `json:"staticPods,omitempty"`
	// Conditions are the node conditions and taints that already kept pods off the node before the reboot.
	Conditions []string `json:"conditions,omitempty"`
	// Probes are those that passed before the reboot, with their latest result.
	Probes []Probe `json:"probes,omitempty"`
}

// DaemonSetSeen is a DaemonSet whose pod was ready before the reboot.
type DaemonSetSeen struct {
	// Name is namespace/name.
	Name string `json:"name"`
	// Run identifies the pod's containers at that time.
	Run string `json:"run,omitempty"`
	// Revision is the template that the pod was made from.
	Revision string `json:"revision,omitempty"`
}

// StaticPodSeen is a static pod that was ready before the reboot.
type StaticPodSeen struct {
	// Name is namespace/name.
	Name string `json:"name"`
	// Run identifies the pod's containers at that time.
	Run string `json:"run,omitempty"`
}

// SettleTask lists the workloads that a drain moved.
type SettleTask struct {
	Workloads []WorkloadSeen `json:"workloads"`
}

// WorkloadSeen is a workload's health before a drain.
type WorkloadSeen struct {
	// Name is kind/namespace/name.
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	Ready    int32  `json:"ready"`
}

// Outcome says whether a step is over.
type Outcome string

// The outcomes of a step.
const (
	OutcomeWaiting Outcome = "Waiting"
	OutcomeDone    Outcome = "Done"
	// OutcomeFailed means that waiting longer would not help.
	OutcomeFailed Outcome = "Failed"
)

// Result is a service's report on a task.
type Result struct {
	Ticket
	// TaskSent echoes Task.Sent, so that a replica with an earlier copy of the task can drop it.
	TaskSent time.Time `json:"taskSent,omitzero"`
	Outcome  Outcome   `json:"outcome"`
	Reason   string    `json:"reason,omitempty"`
	Message  string    `json:"message,omitempty"`
	// Surged has the UIDs of the pods that a surge task has had replaced, with a space between them.
	Surged string `json:"surged,omitempty"`
}
