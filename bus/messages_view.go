package bus

import "time"

// View is the desired status of one of Refit's objects, which the status writer stores. Status is a
// type of the Kubernetes API, which this package may not import.
type View[Status any] struct {
	// Term rises with each leader, and Sequence with each view of that leader.
	Term     int64  `json:"term"`
	Sequence int64  `json:"sequence"`
	Status   Status `json:"status"`
	// Deleted is set on the last view of a Node that has gone, to when the scheduler saw that.
	Deleted time.Time `json:"deleted,omitzero"`
}

// The reasons of the events about a rollout as a whole.
const (
	ReasonRolloutStarted  = "RolloutStarted"
	ReasonRolloutHalted   = "RolloutHalted"
	ReasonRolloutResumed  = "RolloutResumed"
	ReasonRolloutFinished = "RolloutFinished"
	// ReasonRolloutSuperseded ends a rollout whose target was withdrawn.
	ReasonRolloutSuperseded = "RolloutSuperseded"
	// A suspicion begins with ReasonReleaseSuspected, and most end within minutes. ReasonSuspicionLasts
	// is for one that needs a person's attention, and ReasonSuspicionEnded for the end of such a one.
	ReasonReleaseSuspected = "ReleaseSuspected"
	ReasonSuspicionLasts   = "SuspicionLasts"
	ReasonSuspicionEnded   = "SuspicionEnded"
)

// The reasons of the events about steering. Those of a hold are about its node, and all others about a policy.
const (
	ReasonOverrideApplied = "OverrideApplied"
	ReasonOverrideEnded   = "OverrideEnded"
	// These two are for a change of spec.paused that no override explains.
	ReasonPolicyPaused   = "PolicyPaused"
	ReasonPolicyUnpaused = "PolicyUnpaused"
)

// Event says, for people, that something happened.
type Event struct {
	Time time.Time `json:"time"`
	// Reason is one CamelCase word.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
	// Source is the component that says it sent the event.
	Source string `json:"source"`
	Grant  string `json:"grant,omitempty"`
	// Policy is the policy of that grant. Only the scheduler sets it.
	Policy string `json:"policy,omitempty"`
	// Failed is set by the scheduler on the event that makes a node Failed.
	Failed bool `json:"failed,omitempty"`
	// Object is set by a service on an event that concerns an application. The Kubernetes Event is then about
	// that object, so that the application's team sees it in their own namespace.
	Object Object `json:"object,omitzero"`
}

// Object is a pod or a PodDisruptionBudget.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
}
