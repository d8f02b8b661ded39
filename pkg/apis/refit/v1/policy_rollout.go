package v1

import "k8s.io/apimachinery/pkg/util/intstr"

// VersionPolicy chooses among the versions that hosts are offered. It has no
// effect on hosts whose driver has no versions.
type VersionPolicy struct {
	// pin is the one version to run, such as 1.31.0. It may be older than the
	// running version, and overrides a host's own version lock. Omit it to
	// follow the newest release.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self == '' || self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')`,message="must be one whole version, such as 1.31.0; omit it to follow the newest release"
	// +optional
	Pin string `json:"pin,omitempty"`

	// minAge is how long ago Refit must first have seen a version before it
	// installs it, such as 72h. A pin does not wait.
	// +optional
	MinAge Duration `json:"minAge,omitempty"`

	// deny lists versions that are never installed.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^[vV]?[0-9]+[.][0-9]+[.][0-9]+([-+][0-9A-Za-z.+-]+)?$')`,message="must be one whole version, such as 1.31.0"
	// +listType=atomic
	// +optional
	Deny []string `json:"deny,omitempty"`

	// autoRollback takes a node on which a release has failed back to its
	// earlier version, if its agent still answers. The rollout stays halted.
	// +optional
	AutoRollback bool `json:"autoRollback,omitempty"`
}

// Budget limits disruption.
type Budget struct {
	// maxUnavailable is the most nodes of this policy that may be out of
	// service at once: a count, or a percentage that rounds down to at least 1.
	// Nodes that are not ready, or that someone else cordoned, count too.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule=`type(self) == int ? (self >= 1 && self <= 100000) : self.matches('^([1-9][0-9]{0,4}|([1-9][0-9]?|100)%)$')`,message="must be a count from 1, such as 3, or a percentage from 1% to 100%, such as 10%; to start nothing, set paused: true"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// gap is how long a node keeps its place in the budget after it is back in service.
	// +optional
	Gap Duration `json:"gap,omitempty"`

	// topologyKey is a node label, such as topology.kubernetes.io/zone. Nodes
	// that differ in it are never updated together.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	TopologyKey string `json:"topologyKey,omitempty"`
}

// CanaryPolicy governs the first nodes of a rollout.
type CanaryPolicy struct {
	// nodes is how many go first. After them, the number of nodes at a time
	// doubles up to the budget. 0 skips the canary, its proof and the doubling.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Nodes *int32 `json:"nodes,omitempty"`

	// soak is how long pods that Refit moved must run well on updated nodes
	// before the release counts as proven. 0s skips the proof.
	// +kubebuilder:default="10m"
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// requireApproval stops each rollout after its canaries, until spec.approve changes.
	// +optional
	RequireApproval bool `json:"requireApproval,omitempty"`
}

// RebootPolicy governs the restart of a drained node.
type RebootPolicy struct {
	// delay is the time between the end of the drain and the reboot.
	// +optional
	Delay Duration `json:"delay,omitempty"`

	// timeout is how long a node gets to come back with a new boot ID. When it
	// runs out, the node is Failed, stays cordoned and halts the rollout.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// VerifyPolicy governs the checks after the reboot.
type VerifyPolicy struct {
	// timeout is how long a rebooted node gets to prove healthy, and then how
	// long the workloads that it ran get to recover. When it runs out, the node
	// is Failed and halts the rollout.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule=`self.matches('[1-9]')`,message="must be above zero, such as 15m"
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
}

// NodeLabels tell other programs where a node is in its update. The value
// admissionPolicy.extraNodeLabels must list their keys.
type NodeLabels struct {
	// during are set with the cordon, and put back as they were when it is lifted.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	During map[string]string `json:"during,omitempty"`

	// after are set when the node returns to service, and stay.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	After map[string]string `json:"after,omitempty"`
}
