package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KeptAttempts is how many attempts a NodeUpdate's history keeps.
const KeptAttempts = 5

// UnplannedPrefix begins the grant of an Attempt that only records a reboot by something else. The boot ID follows it.
const UnplannedPrefix = "boot-"

// StepSeconds is how long a node spent in each step that it has left.
type StepSeconds struct {
	// drain runs from the grant to the commit.
	// +optional
	Drain int32 `json:"drain,omitempty"`
	// reboot runs from the commit to the new boot ID.
	// +optional
	Reboot int32 `json:"reboot,omitempty"`
	// verify runs until the node has proved healthy.
	// +optional
	Verify int32 `json:"verify,omitempty"`
	// restore runs until the cordon is gone.
	// +optional
	Restore int32 `json:"restore,omitempty"`
	// settle runs until the moved workloads have recovered.
	// +optional
	Settle int32 `json:"settle,omitempty"`
}

// Steps lists the steps of a grant in order.
var Steps = []Step{StepDrain, StepReboot, StepVerify, StepRestore, StepSettle}

// Of returns the count of one step, or nil for a step that this release does not know.
func (s *StepSeconds) Of(step Step) *int32 {
	switch step {
	case StepDrain:
		return &s.Drain
	case StepReboot:
		return &s.Reboot
	case StepVerify:
		return &s.Verify
	case StepRestore:
		return &s.Restore
	case StepSettle:
		return &s.Settle
	default:
		return nil
	}
}

// Total adds up all steps.
func (s *StepSeconds) Total() int32 { return s.Drain + s.Reboot + s.Verify + s.Restore + s.Settle }

// RolloutSummary is the account of one rollout, for people.
type RolloutSummary struct {
	// group is the hosts' driver and, if it has versions, their variant and architecture.
	Group string `json:"group"`
	// from is the version that its first node ran before.
	// +optional
	From string `json:"from,omitempty"`
	// target is the version that it installs.
	// +optional
	Target string `json:"target,omitempty"`
	// started is when it opened.
	Started metav1.Time `json:"started"`
	// finished is when it ended. It is missing while the rollout is open.
	// +optional
	Finished *metav1.Time `json:"finished,omitempty"`
	// superseded is set if it ended because another target took its place.
	// +optional
	Superseded bool `json:"superseded,omitempty"`
	// updated counts the nodes that it updated.
	// +optional
	Updated int32 `json:"updated,omitempty"`
	// nodeSeconds is how long its last node held its slot.
	// +optional
	NodeSeconds int32 `json:"nodeSeconds,omitempty"`
}
