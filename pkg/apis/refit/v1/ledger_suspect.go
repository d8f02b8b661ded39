package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SuspectStage says how far Refit is in finding the cause of a failure.
type SuspectStage string

// The stages of a suspect.
const (
	// SuspectWatching waits to see whether the failure lasts.
	SuspectWatching SuspectStage = "Watching"
	// SuspectControl tries a new pod of the same template on a node that is not updated.
	SuspectControl SuspectStage = "Control"
	// SuspectRetrial tries another on an updated node, after the control has run well.
	SuspectRetrial SuspectStage = "Retrial"
	// SuspectNoControl is a lasting failure that cannot be tried on another node.
	SuspectNoControl SuspectStage = "NoControl"
	// SuspectConfirmed is a failure for which the release is barred.
	SuspectConfirmed SuspectStage = "Confirmed"
	// SuspectCleared no longer holds the rollout. What it showed counts if the failure returns.
	SuspectCleared SuspectStage = "Cleared"
)

// Symptom is how something fails.
type Symptom string

// The symptoms.
const (
	SymptomCrashing    Symptom = "Crashing"
	SymptomCannotStart Symptom = "CannotStart"
	SymptomNotReady    Symptom = "NotReady"
	SymptomJobFailed   Symptom = "JobFailed"
	SymptomNodeDown    Symptom = "NodeDown"
	SymptomTakesNoPods Symptom = "TakesNoPods"
	SymptomProbeFailed Symptom = "ProbeFailed"
	SymptomGateClosed  Symptom = "GateClosed"
)

// Suspect is something that was well, and has failed on an updated node.
type Suspect struct {
	// name is a workload's kind/namespace/name, Nodes for the updated nodes themselves,
	// or Gates for the gates that are part of the proof.
	Name string `json:"name"`
	// revision identifies the workload's pod template.
	// +optional
	Revision string `json:"revision,omitempty"`
	// symptom is Crashing, CannotStart, NotReady or JobFailed for pods, NodeDown,
	// TakesNoPods or ProbeFailed for a node, or GateClosed.
	Symptom Symptom `json:"symptom"`
	// detail names the failing pod, or the node's conditions or probes, or says why
	// the gate is closed.
	// +optional
	Detail string `json:"detail,omitempty"`
	// node is the updated node on which it failed last.
	// +optional
	Node string `json:"node,omitempty"`
	// since is when Refit first saw the failure.
	Since metav1.Time `json:"since"`
	// stage is Watching (does the failure last?), Control (does a new pod run on a
	// node that is not updated?), Retrial (does it fail again on an updated node?),
	// NoControl, Confirmed or Cleared.
	Stage SuspectStage `json:"stage"`
	// stageSince is when the stage began.
	StageSince metav1.Time `json:"stageSince"`
	// wellSince is when the failure was last seen to end.
	// +optional
	WellSince *metav1.Time `json:"wellSince,omitempty"`
	// trial is the pod that this stage moves to another node.
	// +optional
	Trial *Trial `json:"trial,omitempty"`
	// ranSeconds is how long the failing container ran before it crashed. A pod must
	// run for twice as long to count as well.
	// +optional
	RanSeconds int32 `json:"ranSeconds,omitempty"`
	// startSeconds is how long the last control took to become ready. A pod on an
	// updated node gets three times as long.
	// +optional
	StartSeconds int32 `json:"startSeconds,omitempty"`
	// failedOn lists the node of each lasting failure, since a pod last passed a retrial.
	// +listType=atomic
	// +optional
	FailedOn []string `json:"failedOn,omitempty"`
	// ranOn lists the node of each control that ran well in that time.
	// +listType=atomic
	// +optional
	RanOn []string `json:"ranOn,omitempty"`
	// ranAt is when the last of those ran. Only a later failure counts against the release.
	// +optional
	RanAt *metav1.Time `json:"ranAt,omitempty"`
	// misses counts the trials that could not be made, as when the eviction was
	// refused or the new pod landed on the wrong kind of node.
	// +optional
	Misses int32 `json:"misses,omitempty"`
	// failedElsewhere counts how often it also failed on nodes that are not updated.
	// +optional
	FailedElsewhere int32 `json:"failedElsewhere,omitempty"`
	// recoveries counts how often it has ended by itself.
	// +optional
	Recoveries int32 `json:"recoveries,omitempty"`
	// dismissed is true if a person has resumed the policy in spite of it.
	// +optional
	Dismissed bool `json:"dismissed,omitempty"`
	// reported is true once the suspicion has lasted long enough to tell a person.
	// +optional
	Reported bool `json:"reported,omitempty"`
}

// Trial is the start of one new pod on the kind of node that a suspect's stage asks for.
type Trial struct {
	// began is when the nodes' taints were in place.
	Began metav1.Time `json:"began"`
	// after is when the template's newest pod had been created. Only later pods count.
	After metav1.Time `json:"after"`
	// evicted is the pod that is evicted, so that its controller creates a new one.
	// It is absent for a Job, which creates new pods by itself.
	// +optional
	Evicted *Eviction `json:"evicted,omitempty"`
}

// Eviction names a pod that Refit evicts from a node that it does not drain.
type Eviction struct {
	// node is the name of the pod's Node.
	Node string `json:"node"`
	// uid is the pod's UID.
	UID types.UID `json:"uid"`
}

// Incident is a lasting failure on an updated node, after which a new pod of the same
// template ran well on a node that is not updated.
type Incident struct {
	// name is the workload's kind/namespace/name.
	Name string `json:"name"`
	// node is the updated node.
	Node string `json:"node"`
	// at is when the new pod had run well.
	At metav1.Time `json:"at"`
	// updated is how many nodes the rollout had updated by then.
	Updated int32 `json:"updated"`
}
